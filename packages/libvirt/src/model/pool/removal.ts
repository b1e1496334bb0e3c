import { posix } from "node:path";
import { DriverError, type Loss } from "@spindrift/core";
import type { Pool, Session } from "../../api/index.ts";
import { setActive } from "../lifecycle.ts";
import { volumeLosses } from "../usage/losses.ts";
import { chainOf, type Scan, scanHost, withDeepScan } from "../usage/scan.ts";
import { domainsOf, reasonsToKeep, usesOf } from "../usage/uses.ts";
import type { VolumeInfo } from "../volume/read.ts";
import { deleteFiles } from "../volume/removal.ts";
import { refresh } from "./directories.ts";
import { findPool, hasFixedVolumes, type PoolInfo, readPool } from "./read.ts";
import { forgetPassword } from "./secrets.ts";

export interface PoolRemoval {
  readonly name: string;
  readonly purge: boolean;
  readonly found: PoolInfo | undefined;
  readonly volumes: readonly VolumeInfo[];
  readonly losses: readonly Loss[];
}

const DELETABLE = ["dir", "fs", "netfs", "logical", "vstorage", "zfs"];
/** Deleting one of these takes every volume along, listed or not. The others go only when empty. */
const DELETED_WHOLE = ["logical", "zfs"];

/** The code of a refusal, which comes before anything is deleted. */
export const REFUSED = "needed";

const refusal = (problem: string, hint = "Remove those first, or leave purge out."): DriverError =>
  new DriverError("fatal", `Failed deleting pool: ${problem}`, { hint, code: REFUSED });

function requireNoDisksIn(scan: Scan, { pool, type, path }: PoolInfo): void {
  if (!DELETED_WHOLE.includes(type)) return;
  const mapped = `/dev/mapper/${posix.basename(path ?? "").replaceAll("-", "--")}-`;
  const isInside = (layer: string): boolean => layer.startsWith(`${path}/`) || layer.startsWith(mapped);
  const users = domainsOf(scan.refs.filter(({ layers }) => chainOf(scan, layers).some(isInside)));
  if (users.length > 0)
    throw refusal(`volumes of ${pool.name} are used by ${users.join(", ")}`, "Remove those first.");
}

const volumesIn = ({ volumes }: Scan, { pool }: PoolInfo): VolumeInfo[] =>
  [...volumes.values()]
    .filter(({ volume }) => volume.pool === pool.name)
    .sort((a, b) => (a.path < b.path ? -1 : 1));

/** A purge deletes all of a pool's volumes or none. */
function requireUnused(scan: Scan, found: PoolInfo, paths: readonly string[]): void {
  requireNoDisksIn(scan, found);
  const reasons = reasonsToKeep(scan, paths);
  const [first] = reasons;
  if (!first) return;
  const users = [...reasons.keys()].flatMap((path) => {
    const { refs, overlays } = usesOf(scan, path, { overlay: (overlay) => !paths.includes(overlay) });
    const isLoose = (overlay: string): boolean => !refs.some(({ layers }) => layers.includes(overlay));
    return [...domainsOf(refs), ...overlays.map((overlay) => overlay.path).filter(isLoose)];
  });
  if (users.length === 0)
    throw refusal(`${first[0]} must stay: ${first[1].reason}`, "Mend that, or leave purge out.");
  throw refusal(`volumes of ${found.pool.name} are used by ${[...new Set(users)].join(", ")}`);
}

/** Deletes the planned volumes. It refuses if a deep scan finds a use of one, or a volume that was not planned. */
async function purgeVolumes(
  session: Session,
  found: PoolInfo,
  planned: readonly VolumeInfo[],
  onDeleted: (volume: VolumeInfo) => void,
): Promise<void> {
  await refresh(session, found.pool);
  const scan = await scanHost(session);
  const paths = volumesIn(scan, found).map(({ path }) => path);
  await withDeepScan(session, scan, paths, async (deep) => {
    requireUnused(deep, found, paths);
    const unplanned = paths.filter((path) => !planned.some((volume) => volume.path === path));
    if (unplanned.length > 0) {
      const hint =
        "Nothing was deleted. It lists them now, so test mode names them and the next run deletes them.";
      throw refusal(`${found.pool.name} had not listed ${unplanned.join(", ")}`, hint);
    }
    await deleteFiles(session, deep, paths, onDeleted);
  });
}

export const poolLoss = (name: string): Loss => ({ what: `the storage of pool ${name}` });

export async function deletePool(session: Session, pool: Pool): Promise<void> {
  requireNoDisksIn(await scanHost(session), await readPool(session, pool));
  await session.call("poolDelete", { pool });
}

export async function planPoolRemoval(session: Session, name: string, purge: boolean): Promise<PoolRemoval> {
  const pool = await findPool(session, name);
  const found = pool && (await readPool(session, pool));
  if (!found?.active || !purge || hasFixedVolumes(found))
    return { name, purge, found, volumes: [], losses: [] };
  const scan = await scanHost(session);
  const volumes = volumesIn(scan, found);
  const paths = volumes.map(({ path }) => path);
  requireUnused(scan, found, paths);
  const owned = volumes.flatMap((volume) => volumeLosses(scan, volume)).filter(({ machine }) => machine);
  return { name, purge, found, volumes, losses: [poolLoss(name), ...owned] };
}

export async function undefinePool(session: Session, pool: Pool): Promise<void> {
  const { xml } = await readPool(session, pool);
  await session.call("poolUndefine", { pool });
  await forgetPassword(session, pool.name, xml);
}

export const deletesStorage = ({ purge, found }: PoolRemoval): boolean =>
  purge && found?.active === true && DELETABLE.includes(found.type);

/** How far a removal has got. */
type RemovalProgress = { stopped: boolean; deleted: boolean; deleted_volumes: string[] };

/** Notes each step in `done`, in case a later one fails. */
export async function removePool(session: Session, plan: PoolRemoval, done: RemovalProgress): Promise<void> {
  const { found, purge } = plan;
  if (!found) return;
  const { pool, active } = found;
  if (purge && active && !hasFixedVolumes(found)) {
    await purgeVolumes(session, found, plan.volumes, ({ volume }) => done.deleted_volumes.push(volume.name));
    done.deleted_volumes.sort();
  }
  // A transient pool would be gone once stopped, with no way left to delete it.
  if (!(await session.call("poolIsPersistent", { pool })))
    await session.call("poolDefineXml", { xml: await session.call("poolGetXml", { pool }) });
  if (active) await setActive(session, "pool", pool, false);
  done.stopped = active;
  if (deletesStorage(plan)) await session.call("poolDelete", { pool });
  done.deleted = deletesStorage(plan);
  await undefinePool(session, pool);
}
