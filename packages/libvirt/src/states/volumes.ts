import type { Difference } from "@spindrift/core";
import { destinationKey } from "../model/disk/declaration.ts";
import { refresh } from "../model/pool/directories.ts";
import { findPool, poolAwaited, runningPool } from "../model/pool/read.ts";
import { MIB, name } from "../model/values.ts";
import { createVolume } from "../model/volume/create.ts";
import { grow } from "../model/volume/growth.ts";
import { declaredVolume, planVolume, type VolumePlan, volumeArgs } from "../model/volume/plan.ts";
import { type States, state, toReport } from "./define.ts";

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
    args: { pool: name, ...volumeArgs.shape },
    async read(session, volume, args): Promise<VolumePlan> {
      const wanted = declaredVolume(volume, args);
      const pool = await findPool(session, args.pool);
      if (pool && (await session.call("poolIsActive", { pool }))) return planVolume(session, pool, wanted);
      return { pool: args.pool, poolRuns: false, wanted };
    },
    makes: ({ pool, wanted }) => ({ volumes: [destinationKey({ pool, name: wanted.name })], domains: [] }),
    diff: (plan) => describeVolume(plan, "would be "),
    async apply(session, predicted) {
      const pool = await runningPool(session, predicted.pool);
      // A file may have been put there since libvirt last looked.
      await refresh(session, pool);
      const plan = await planVolume(session, pool, predicted.wanted);
      if (!plan.found) await createVolume(session, pool, plan.wanted);
      if (plan.growth) await grow(session, plan.growth);
      return toReport(describeVolume(plan, ""));
    },
  }),
};
