// Reading what storage a host has.
import { posix } from "node:path";
import { DriverError, describeError } from "@spindrift/core";
import { mapLimited } from "../../api/limit.ts";
import { ifPresent, type Pool, type Volume } from "../../api/rpc/index.ts";
import type { Session } from "../../api/session.ts";
import { element, findAll, parseXml, serializeXml, textOf, valueAt, type XmlElement } from "../../api/xml.ts";
import { type StoredFile, stampOf } from "../usage/aliases.ts";

/** Begins the name of a transient pool through which a run reads a directory. It is no one's storage. */
export const VIEW_PREFIX = "spindrift-view-";

export interface PoolFacts {
  readonly pool: Pool;
  readonly active: boolean;
  readonly type: string;
  readonly path: string | undefined;
  readonly xml: XmlElement;
}

export interface VolumeFacts extends StoredFile {
  readonly volume: Volume;
  readonly type: string;
  readonly capacity: number;
  readonly allocation: number;
  /** The length of the file. */
  readonly physical: number;
  readonly format: string | undefined;
  readonly permissions: Readonly<Record<string, string>>;
  readonly backing: { readonly path: string; readonly format: string | undefined } | undefined;
}

export function tidyPath(path: string): string {
  return path.startsWith("/") ? posix.resolve(path) : path;
}

export function isDevicePath(path: string): boolean {
  return path.startsWith("/dev/") && !path.startsWith("/dev/shm/");
}

export const isFile = (location: string): boolean => location.startsWith("/") && !isDevicePath(location);

/** Reads each of `items`, leaving out those that vanish meanwhile. */
export async function readEach<Item, Facts>(
  items: readonly Item[],
  read: (item: Item) => Promise<Facts>,
): Promise<Facts[]> {
  return (await mapLimited(items, (item) => ifPresent(read(item)))).filter((facts) => facts !== undefined);
}

export async function readPool(session: Session, pool: Pool): Promise<PoolFacts> {
  const [text, active] = await Promise.all([
    session.call("poolGetXml", { pool }),
    session.call("poolIsActive", { pool }),
  ]);
  const xml = parseXml(text);
  const path = valueAt(xml, "target/path");
  return { pool, active, type: xml.attributes.type ?? "", path: path && tidyPath(path), xml };
}

export async function listPools(session: Session): Promise<PoolFacts[]> {
  const pools = (await session.call("listAllPools", {})).filter(({ name }) => !name.startsWith(VIEW_PREFIX));
  return readEach(pools, (pool) => readPool(session, pool));
}

export const holdsFiles = ({ type }: PoolFacts): boolean => ["dir", "fs", "netfs", "vstorage"].includes(type);

/** Its volumes are someone else's devices, which libvirt can neither make nor delete. */
export const hasFixedVolumes = ({ type }: Pick<PoolFacts, "type">): boolean =>
  ["iscsi", "iscsi-direct", "mpath", "scsi"].includes(type);

/** The stopped pool that a location lies in. One that is mounted hides its subdirectories too. */
export function stoppedPoolOf(pools: readonly PoolFacts[], location: string): PoolFacts | undefined {
  const holds = ({ pool, type, path = pool.name }: PoolFacts): boolean =>
    ["fs", "netfs", "vstorage"].includes(type)
      ? location.startsWith(`${path}/`)
      : posix.dirname(location) === path;
  const holders = pools.filter((pool) => !hasFixedVolumes(pool) && holds(pool));
  return holders.some(({ active }) => active) ? undefined : holders[0];
}

export function directoryPoolXml(name: string, path: string): string {
  const target = element("target", {}, element("path", {}, path));
  return serializeXml(element("pool", { type: "dir" }, element("name", {}, name), target));
}

/** Stops a transient pool of ours. On the connection's signal, so that an interrupted run tidies up too. */
export async function closePool({ host, context }: Session, pool: Pool): Promise<void> {
  await host.call("poolDestroy", { pool }, { signal: context.signal }).catch((error: unknown) => {
    context.log.warn(`The temporary pool ${pool.name} is left on ${host.label}: ${describeError(error)}`);
  });
}

export function findPool(session: Session, name: string): Promise<Pool | undefined> {
  return ifPresent(session.call("poolLookupByName", { name }));
}

export function poolStopped(name: string): DriverError {
  return new DriverError("fatal", `Storage pool ${name} is not running`, {
    hint: "Start it with virt.pool_running or virsh pool-start.",
  });
}

/** For a state's comment. An earlier state may make or start the pool, which test mode does not see. */
export function poolAwaited(name: string): string {
  return `the pool ${name} must be running first`;
}

export async function runningPool(session: Session, name: string): Promise<Pool> {
  const pool = await findPool(session, name);
  if (!pool) throw new DriverError("not-found", `Storage pool ${name} not existing`);
  if (!(await session.call("poolIsActive", { pool }))) throw poolStopped(name);
  return pool;
}

export async function readVolume(session: Session, volume: Volume): Promise<VolumeFacts> {
  const xml = parseXml(await session.call("volumeGetXml", { volume }));
  const backing = valueAt(xml, "backingStore/path");
  return {
    volume,
    type: xml.attributes.type ?? "unknown",
    path: tidyPath(valueAt(xml, "target/path") ?? volume.key),
    stamp: stampOf(xml),
    capacity: Number(valueAt(xml, "capacity")),
    allocation: Number(valueAt(xml, "allocation")),
    physical: Number(valueAt(xml, "physical")),
    format: valueAt(xml, "target/format/@type"),
    permissions: Object.fromEntries(
      findAll(xml, "target/permissions/*").map((each) => [each.name, textOf(each)]),
    ),
    backing: backing
      ? { path: tidyPath(backing), format: valueAt(xml, "backingStore/format/@type") }
      : undefined,
  };
}

export async function findVolumeAt(
  session: Session,
  path: string | undefined,
): Promise<VolumeFacts | undefined> {
  const volume = path && (await ifPresent(session.call("volumeLookupByPath", { path })));
  return volume ? ifPresent(readVolume(session, volume)) : undefined;
}

/** Where a disk's `<source>` leads: the same text whether it names a volume or that volume's path. */
export function locate(source: XmlElement | undefined, pools: readonly PoolFacts[]): string | undefined {
  const { file, dev, dir, pool, volume, protocol, name = "", query } = source?.attributes ?? {};
  if (pool && volume) return posix.join(pools.find((each) => each.pool.name === pool)?.path ?? pool, volume);
  if (protocol === "rbd") return name;
  if (protocol) {
    const path = posix.join("/", name);
    return `${protocol}://${valueAt(source, "host/@name") ?? ""}${path}${query ? `?${query}` : ""}`;
  }
  const path = file ?? dev ?? dir;
  return path && tidyPath(path);
}
