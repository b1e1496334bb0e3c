// Reading a host's storage pools.
import { posix } from "node:path";
import type { DriverError } from "@spindrift/core";
import { fatal, notFound, type Pool, readEach, type Session } from "../../api/index.ts";
import { valueAt, type XmlElement } from "../../api/xml.ts";
import { tidyPath } from "../paths.ts";

/** Begins the name of a transient pool through which a run reads a directory. It is no one's storage. */
export const VIEW_PREFIX = "spindrift-view-";

export interface PoolInfo {
  readonly pool: Pool;
  readonly active: boolean;
  readonly type: string;
  readonly path: string | undefined;
  readonly xml: XmlElement;
}

export async function readPool(session: Session, pool: Pool): Promise<PoolInfo> {
  const [xml, active] = await Promise.all([
    session.xml("poolGetXml", { pool }),
    session.call("poolIsActive", { pool }),
  ]);
  const path = valueAt(xml, "target/path");
  return { pool, active, type: xml.attributes.type ?? "", path: path && tidyPath(path), xml };
}

export async function listPools(session: Session): Promise<PoolInfo[]> {
  const pools = (await session.call("listAllPools", {})).filter(({ name }) => !name.startsWith(VIEW_PREFIX));
  return readEach(pools, (pool) => readPool(session, pool));
}

export const isFilePool = ({ type = "" }: { readonly type?: string }): boolean =>
  ["dir", "fs", "netfs", "vstorage"].includes(type);

/** Its volumes are someone else's devices, which libvirt can neither make nor delete. */
export const hasFixedVolumes = ({ type }: Pick<PoolInfo, "type">): boolean =>
  ["iscsi", "iscsi-direct", "mpath", "scsi"].includes(type);

/** The stopped pool that a location lies in. One that is mounted hides its subdirectories too. */
export function stoppedPoolOf(pools: readonly PoolInfo[], location: string): PoolInfo | undefined {
  const contains = ({ pool, type, path = pool.name }: PoolInfo): boolean =>
    ["fs", "netfs", "vstorage"].includes(type)
      ? location.startsWith(`${path}/`)
      : posix.dirname(location) === path;
  const containing = pools.filter((pool) => !hasFixedVolumes(pool) && contains(pool));
  return containing.some(({ active }) => active) ? undefined : containing[0];
}

export function findPool(session: Session, name: string): Promise<Pool | undefined> {
  return session.find("poolLookupByName", { name });
}

export function poolStopped(name: string): DriverError {
  return fatal(`Storage pool ${name} is not running`, "Start it with virt.pool_running or virsh pool-start.");
}

/** For a state's comment. An earlier state may make or start the pool, which test mode does not see. */
export function poolAwaited(name: string): string {
  return `the pool ${name} must be running first`;
}

export async function runningPool(session: Session, name: string): Promise<Pool> {
  const pool = await findPool(session, name);
  if (!pool) throw notFound(`Storage pool ${name} not existing`);
  if (!(await session.call("poolIsActive", { pool }))) throw poolStopped(name);
  return pool;
}
