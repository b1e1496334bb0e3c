import { type Difference, DriverError, describeError, type StateReport } from "@spindrift/core";
import { namesOf } from "../../aliases.ts";
import { ifPresent, type Pool } from "../../rpc/index.ts";
import { failedAfter, type Hypervisor } from "../hypervisor.ts";
import {
  findPool,
  listDomainFiles,
  listPools,
  listVolumes,
  type PoolFacts,
  readPool,
  usersByLocation,
  type VolumeFacts,
} from "./catalogue.ts";
import { refresh, revealLayers, withDirectories } from "./directories.ts";
import { setActive } from "./pool-converge.ts";
import { forgetPassword } from "./pool-secrets.ts";

export interface PoolRemoval {
  readonly name: string;
  readonly purge: boolean;
  readonly found: PoolFacts | undefined;
  readonly volumes: readonly VolumeFacts[];
}

const FIXED_VOLUMES = ["iscsi", "iscsi-direct", "mpath", "scsi"];
const DELETABLE = ["dir", "fs", "netfs", "logical", "vstorage", "zfs"];

/** The volumes that a purge deletes. It is refused if a domain or an overlay elsewhere needs one of them. */
async function doomedVolumes(
  hypervisor: Hypervisor,
  { pool, type, active }: PoolFacts,
): Promise<VolumeFacts[]> {
  if (!active || FIXED_VOLUMES.includes(type)) return [];
  const pools = await listPools(hypervisor);
  const all = await listVolumes(hypervisor, pools);
  const users = usersByLocation(await listDomainFiles(hypervisor, pools), all);
  const own = all.filter(({ volume }) => volume.pool === pool.name);
  const names = new Set(own.flatMap((volume) => namesOf(volume, all)));
  const overlays = all.filter(({ path, backing }) => backing && names.has(backing.path) && !names.has(path));
  const needing = new Set([
    ...[...names].flatMap((name) => users.get(name) ?? []),
    ...overlays.filter(({ path }) => !users.has(path)).map(({ path }) => path),
  ]);
  if (needing.size === 0) return own.sort((a, b) => (a.path < b.path ? -1 : 1));
  throw new DriverError(
    "fatal",
    `Failed deleting pool: volumes of ${pool.name} are used by ${[...needing].join(", ")}`,
    {
      hint: "Remove those first, or leave purge out.",
    },
  );
}

/** Looks again, this time also at the disks outside every pool, which may be overlays or links. */
function confirmDoomed(hypervisor: Hypervisor, found: PoolFacts): Promise<VolumeFacts[]> {
  return withDirectories(hypervisor, async (directories) => {
    await refresh(hypervisor, found.pool);
    await revealLayers(
      hypervisor,
      directories,
      await listDomainFiles(hypervisor, await listPools(hypervisor)),
    );
    return doomedVolumes(hypervisor, found);
  });
}

export async function planPoolRemoval(
  hypervisor: Hypervisor,
  name: string,
  purge: boolean,
): Promise<PoolRemoval> {
  const pool = await findPool(hypervisor, name);
  const found = pool && (await readPool(hypervisor, pool));
  return { name, purge, found, volumes: found && purge ? await doomedVolumes(hypervisor, found) : [] };
}

export function describePoolRemoval({ name, purge, found, volumes }: PoolRemoval): Difference {
  if (!found) return { pending: false, comment: `Storage pool could not be found: ${name}`, changes: {} };
  const { active, type } = found;
  const deleted = purge && active && DELETABLE.includes(type);
  const unsupported = [FIXED_VOLUMES.includes(type) && "deleting volume", "deleting pool"]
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
  const volumes = purge && active ? await confirmDoomed(hypervisor, found) : [];
  const changes = { stopped: false, deleted: false, undefined: false, deleted_volumes: [] as string[] };
  try {
    for (const { volume } of volumes) {
      await ifPresent(hypervisor.call("volumeDelete", { volume }));
      changes.deleted_volumes.push(volume.name);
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
    return { ...failedAfter(changes, error), comment: `Failed deleting pool: ${describeError(error)}` };
  }
}
