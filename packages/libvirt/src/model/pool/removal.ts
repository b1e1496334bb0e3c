import { posix } from "node:path";
import {
  type Difference,
  DriverError,
  describeError,
  isDriverError,
  type Loss,
  type StateReport,
} from "@spindrift/core";
import type { Pool } from "../../api/rpc/index.ts";
import { failedAfter, type Hypervisor } from "../../functions/define.ts";
import { volumeLosses } from "../usage/losses.ts";
import { chainOf, deleteFiles, lookCloser, type Survey, surveyHost } from "../usage/scan.ts";
import { domainsOf, findNeeds, usesOf } from "../usage/uses.ts";
import { refresh } from "./directories.ts";
import { setActive } from "./plan.ts";
import { findPool, hasFixedVolumes, type PoolFacts, readPool, type VolumeFacts } from "./read.ts";
import { forgetPassword } from "./secrets.ts";

export interface PoolRemoval {
  readonly name: string;
  readonly purge: boolean;
  readonly found: PoolFacts | undefined;
  readonly volumes: readonly VolumeFacts[];
  readonly losses: readonly Loss[];
}

const DELETABLE = ["dir", "fs", "netfs", "logical", "vstorage", "zfs"];
/** Deleting one of these takes every volume along, listed or not. The others go only when empty. */
const DELETED_WHOLE = ["logical", "zfs"];

/** The code of a refusal, which comes before anything is deleted. */
const REFUSED = "needed";

const refusal = (problem: string, hint = "Remove those first, or leave purge out."): DriverError =>
  new DriverError("fatal", `Failed deleting pool: ${problem}`, { hint, code: REFUSED });

function requireUnclaimed(survey: Survey, { pool, type, path }: PoolFacts): void {
  if (!DELETED_WHOLE.includes(type)) return;
  const mapped = `/dev/mapper/${posix.basename(path ?? "").replaceAll("-", "--")}-`;
  const isInside = (layer: string): boolean => layer.startsWith(`${path}/`) || layer.startsWith(mapped);
  const users = domainsOf(survey.claims.filter(({ layers }) => chainOf(survey, layers).some(isInside)));
  if (users.length > 0)
    throw refusal(`volumes of ${pool.name} are used by ${users.join(", ")}`, "Remove those first.");
}

const volumesIn = ({ volumes }: Survey, { pool }: PoolFacts): VolumeFacts[] =>
  [...volumes.values()]
    .filter(({ volume }) => volume.pool === pool.name)
    .sort((a, b) => (a.path < b.path ? -1 : 1));

/** A purge deletes all of a pool's volumes or none. */
function requireUnneeded(survey: Survey, found: PoolFacts, paths: readonly string[]): void {
  requireUnclaimed(survey, found);
  const needs = findNeeds(survey, paths);
  const [first] = needs;
  if (!first) return;
  const users = [...needs.keys()].flatMap((path) => {
    const { claims, overlays } = usesOf(survey, path, { overlay: (overlay) => !paths.includes(overlay) });
    const isLoose = (overlay: string): boolean => !claims.some(({ layers }) => layers.includes(overlay));
    return [...domainsOf(claims), ...overlays.map((overlay) => overlay.path).filter(isLoose)];
  });
  if (users.length === 0)
    throw refusal(`${first[0]} must stay: ${first[1].reason}`, "Mend that, or leave purge out.");
  throw refusal(`volumes of ${found.pool.name} are used by ${[...new Set(users)].join(", ")}`);
}

/** Deletes the planned volumes. It refuses if a closer look finds a use of one, or a volume that was not planned. */
async function purgeVolumes(
  hypervisor: Hypervisor,
  found: PoolFacts,
  planned: readonly VolumeFacts[],
  onDeleted: (volume: VolumeFacts) => void,
): Promise<void> {
  await refresh(hypervisor, found.pool);
  const survey = await surveyHost(hypervisor);
  const paths = volumesIn(survey, found).map(({ path }) => path);
  await lookCloser(hypervisor, survey, paths, async (closer) => {
    requireUnneeded(closer, found, paths);
    const unplanned = paths.filter((path) => !planned.some((volume) => volume.path === path));
    if (unplanned.length > 0) {
      const hint =
        "Nothing was deleted. It lists them now, so test mode names them and the next run deletes them.";
      throw refusal(`${found.pool.name} had not listed ${unplanned.join(", ")}`, hint);
    }
    await deleteFiles(hypervisor, closer, paths, onDeleted);
  });
}

export const poolLoss = (name: string): Loss => ({ what: `the storage of pool ${name}` });

export async function deletePool(hypervisor: Hypervisor, pool: Pool): Promise<void> {
  requireUnclaimed(await surveyHost(hypervisor), await readPool(hypervisor, pool));
  await hypervisor.call("poolDelete", { pool });
}

export async function planPoolRemoval(
  hypervisor: Hypervisor,
  name: string,
  purge: boolean,
): Promise<PoolRemoval> {
  const pool = await findPool(hypervisor, name);
  const found = pool && (await readPool(hypervisor, pool));
  if (!found?.active || !purge || hasFixedVolumes(found))
    return { name, purge, found, volumes: [], losses: [] };
  const survey = await surveyHost(hypervisor);
  const volumes = volumesIn(survey, found);
  requireUnneeded(
    survey,
    found,
    volumes.map(({ path }) => path),
  );
  const owned = volumes.flatMap((volume) => volumeLosses(survey, volume)).filter(({ machine }) => machine);
  return { name, purge, found, volumes, losses: [poolLoss(name), ...owned] };
}

export function describePoolRemoval({ name, purge, found, volumes }: PoolRemoval): Difference {
  if (!found) return { pending: false, comment: `Storage pool could not be found: ${name}`, changes: {} };
  const { active, type } = found;
  const deleted = purge && active && DELETABLE.includes(type);
  const unsupported = [hasFixedVolumes(found) && "deleting volume", "deleting pool"]
    .filter(Boolean)
    .join(", ");
  const whyNot = active
    ? `Unsupported actions for pool of type "${type}": ${unsupported}`
    : "The pool was not running, so purge left its volumes where they are";
  return {
    pending: true,
    comment: purge && !deleted ? whyNot : "",
    changes: {
      stopped: active,
      deleted,
      undefined: true,
      deleted_volumes: volumes.map(({ volume }) => volume.name),
    },
  };
}

export async function undefinePool(hypervisor: Hypervisor, pool: Pool): Promise<void> {
  const { xml } = await readPool(hypervisor, pool);
  await hypervisor.call("poolUndefine", { pool });
  await forgetPassword(hypervisor, pool.name, xml);
}

export async function removePool(hypervisor: Hypervisor, plan: PoolRemoval): Promise<StateReport> {
  const { found, purge } = plan;
  const { comment } = describePoolRemoval(plan);
  if (!found) return { comment, changes: {} };
  const { pool, active, type } = found;
  const changes = { stopped: false, deleted: false, undefined: false, deleted_volumes: [] as string[] };
  try {
    if (purge && active && !hasFixedVolumes(found)) {
      await purgeVolumes(hypervisor, found, plan.volumes, ({ volume }) =>
        changes.deleted_volumes.push(volume.name),
      );
      changes.deleted_volumes.sort();
    }
    const deletable = purge && active && DELETABLE.includes(type);
    // A transient pool would be gone once stopped, with no way left to delete it.
    if (!(await hypervisor.call("poolIsPersistent", { pool }))) {
      await hypervisor.call("poolDefineXml", { xml: await hypervisor.call("poolGetXml", { pool }) });
    }
    if (active) await setActive(hypervisor, pool, false);
    changes.stopped = active;
    if (deletable) await hypervisor.call("poolDelete", { pool });
    changes.deleted = deletable;
    await undefinePool(hypervisor, pool);
    return { comment, changes: { ...changes, undefined: true } };
  } catch (error) {
    if (isDriverError(error) && error.code === REFUSED) throw error;
    return { ...failedAfter(changes, error), comment: `Failed deleting pool: ${describeError(error)}` };
  }
}
