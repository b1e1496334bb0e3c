import type { Difference } from "@spindrift/core";
import * as z from "zod";
import { ifPresent, type Pool } from "../../api/rpc/index.ts";
import { find, findAll, valueAt } from "../../api/xml.ts";
import { type Hypervisor, type States, state } from "../../functions/define.ts";
import { createVolume, declaredVolume, type NewVolume, volumeArgs } from "../../functions/volumes.ts";
import type { Declared } from "../edit.ts";
import { refresh } from "../pool/directories.ts";
import {
  findPool,
  locate,
  poolAwaited,
  readVolume,
  runningPool,
  tidyPath,
  type VolumeFacts,
} from "../pool/read.ts";
import { type Survey, surveyHost } from "../usage/scan.ts";
import { usersByLocation } from "../usage/uses.ts";
import { MIB, name } from "../values.ts";
import { type Growth, grow, isLarger } from "./growth.ts";

interface VolumePlan {
  readonly pool: string;
  /** The volumes of a pool that is absent or stopped cannot be seen. */
  readonly poolRuns: boolean;
  readonly wanted: NewVolume;
  readonly found?: VolumeFacts | undefined;
  /** How it differs in a way that cannot be mended. */
  readonly refusal?: string | undefined;
  readonly growth?: Growth | undefined;
}

const differs = (value: Declared<string | number>, actual: string | undefined): boolean =>
  value !== undefined && value !== null && value !== "" && String(value) !== actual;

function hasOtherContents({ format, backing }: NewVolume, found: VolumeFacts): boolean {
  return (
    // A raw volume with a disc image in it is listed as `iso`.
    (differs(format, found.format) && !(format === "raw" && (found.format ?? "iso") === "iso")) ||
    differs(backing && tidyPath(backing.path), found.backing?.path) ||
    differs(backing?.format, found.backing?.format)
  );
}

function holderOf({ records, pools }: Survey, path: string): Growth["holder"] {
  for (const { domain, live } of records) {
    const drive = findAll(live, "devices/disk").find((each) => locate(find(each, "source"), pools) === path);
    if (drive) return { domain, disk: valueAt(drive, "target/@dev") ?? path };
  }
  return undefined;
}

async function compare(
  hypervisor: Hypervisor,
  wanted: NewVolume,
  found: VolumeFacts,
): Promise<Pick<VolumePlan, "refusal" | "growth">> {
  const { path, capacity, permissions } = found;
  const refuse = (difference: string) => ({ refusal: `Volume ${wanted.name} ${difference}` });
  if (hasOtherContents(wanted, found))
    return { refusal: "A volume with the same name but different backing store or format is existing" };
  if (differs(wanted.type, found.type)) return refuse(`has the type ${found.type}, not ${wanted.type}`);
  if (isLarger(capacity, wanted.capacity, path))
    return refuse(
      `has ${Math.floor(capacity / MIB)} MiB, and is not shrunk to ${wanted.capacity / MIB}. Declare the size that it has.`,
    );
  const unequal = Object.entries(wanted.permissions ?? {}).filter(
    ([key, value]) => key in permissions && value !== -1 && differs(value, permissions[key]),
  );
  if (unequal.length === 0 && capacity >= wanted.capacity) return {};

  const survey = await surveyHost(hypervisor);
  // libvirt itself changes the owner and label of a domain's disks.
  const [key, value] = unequal.find(([each]) => each === "mode" || !usersByLocation(survey).has(path)) ?? [];
  if (key)
    return refuse(
      `has the ${key} ${permissions[key]}, not ${value}. libvirt cannot change that, so change it on the host.`,
    );
  if (capacity >= wanted.capacity) return {};
  return { growth: { location: path, capacity: wanted.capacity, holder: holderOf(survey, path) } };
}

async function planVolume(hypervisor: Hypervisor, pool: Pool, wanted: NewVolume): Promise<VolumePlan> {
  const volume = await ifPresent(hypervisor.call("volumeLookupByName", { pool, name: wanted.name }));
  const found = volume && (await readVolume(hypervisor, volume));
  return {
    pool: pool.name,
    poolRuns: true,
    wanted,
    found,
    ...(found && (await compare(hypervisor, wanted, found))),
  };
}

function describeVolume(
  { pool, poolRuns, wanted, found, refusal, growth }: VolumePlan,
  tense: string,
): Difference {
  const key = `${pool}/${wanted.name}`;
  if (!found) {
    const note = poolRuns ? "" : `; ${poolAwaited(pool)}`;
    const comment = `Volume ${wanted.name} ${tense}defined in pool ${pool}${note}`;
    return { pending: true, comment, changes: { [key]: { old: "", new: "defined" } } };
  }
  if (refusal) return { pending: false, failed: true, comment: refusal, changes: {} };
  if (!growth) return { pending: false, comment: "volume is existing", changes: {} };
  const changes = { [key]: { old: { size: found.capacity / MIB }, new: { size: wanted.capacity / MIB } } };
  return { pending: true, comment: `Volume ${wanted.name} ${tense}grown in pool ${pool}`, changes };
}

export const volumeStates: States = {
  "virt.volume_defined": state({
    doc: "Makes sure that a pool has a volume as declared. One that exists may be grown, and is never shrunk or converted.",
    args: z.object({ pool: name, ...volumeArgs.shape }),
    async read(hypervisor, volume, args): Promise<VolumePlan> {
      const wanted = declaredVolume(volume, args);
      const pool = await findPool(hypervisor, args.pool);
      if (pool && (await hypervisor.call("poolIsActive", { pool })))
        return planVolume(hypervisor, pool, wanted);
      return { pool: args.pool, poolRuns: false, wanted };
    },
    diff: (plan) => describeVolume(plan, "would be "),
    async apply(hypervisor, predicted) {
      const pool = await runningPool(hypervisor, predicted.pool);
      // A file may have been put there since libvirt last looked.
      await refresh(hypervisor, pool);
      const plan = await planVolume(hypervisor, pool, predicted.wanted);
      if (!plan.found) await createVolume(hypervisor, pool, plan.wanted);
      if (plan.growth) await grow(hypervisor, plan.growth);
      const { pending: _, ...report } = describeVolume(plan, "");
      return report;
    },
  }),
};
