// Reading what storage a host has, and who uses it.
import { posix } from "node:path";
import { DriverError } from "@spindrift/core";
import { type StoredFile, stampOf } from "../../aliases.ts";
import { readDocuments } from "../../domains.ts";
import { sourcesBelow } from "../../layers.ts";
import { mapLimited } from "../../limit.ts";
import { ifPresent, type Pool, type Volume } from "../../rpc/index.ts";
import { findAll, parseXml, textOf, valueAt, type XmlElement } from "../../xml.ts";
import type { Hypervisor } from "../hypervisor.ts";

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
  readonly format: string | undefined;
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

export async function readPool(hypervisor: Hypervisor, pool: Pool): Promise<PoolFacts> {
  const [text, active] = await Promise.all([
    hypervisor.call("poolGetXml", { pool }),
    hypervisor.call("poolIsActive", { pool }),
  ]);
  const xml = parseXml(text);
  const path = valueAt(xml, "target/path");
  return { pool, active, type: xml.attributes.type ?? "", path: path && tidyPath(path), xml };
}

export async function listPools(hypervisor: Hypervisor): Promise<PoolFacts[]> {
  return readEach(await hypervisor.call("listAllPools", {}), (pool) => readPool(hypervisor, pool));
}

export function findPool(hypervisor: Hypervisor, name: string): Promise<Pool | undefined> {
  return ifPresent(hypervisor.call("poolLookupByName", { name }));
}

export function poolStopped(name: string): DriverError {
  return new DriverError("fatal", `Storage pool ${name} is not running`, {
    hint: "Start it with virt.pool_running.",
  });
}

/** For a state's comment. An earlier state may make or start the pool, which test mode does not see. */
export function poolAwaited(name: string): string {
  return `the pool ${name} must be running first`;
}

export async function runningPool(hypervisor: Hypervisor, name: string): Promise<Pool> {
  const pool = await findPool(hypervisor, name);
  if (!pool) throw new DriverError("not-found", `Storage pool ${name} not existing`);
  if (!(await hypervisor.call("poolIsActive", { pool }))) throw poolStopped(name);
  return pool;
}

export async function readVolume(hypervisor: Hypervisor, volume: Volume): Promise<VolumeFacts> {
  const xml = parseXml(await hypervisor.call("volumeGetXml", { volume }));
  const backing = valueAt(xml, "backingStore/path");
  return {
    volume,
    type: xml.attributes.type ?? "unknown",
    path: tidyPath(valueAt(xml, "target/path") ?? volume.key),
    stamp: stampOf(xml),
    capacity: Number(valueAt(xml, "capacity")),
    allocation: Number(valueAt(xml, "allocation")),
    format: valueAt(xml, "target/format/@type"),
    backing: backing
      ? { path: tidyPath(backing), format: valueAt(xml, "backingStore/format/@type") }
      : undefined,
  };
}

export async function findVolumeAt(
  hypervisor: Hypervisor,
  path: string | undefined,
): Promise<VolumeFacts | undefined> {
  const volume = path && (await ifPresent(hypervisor.call("volumeLookupByPath", { path })));
  return volume ? ifPresent(readVolume(hypervisor, volume)) : undefined;
}

/** The volumes of those pools that are running. */
export async function listVolumes(
  hypervisor: Hypervisor,
  pools: readonly PoolFacts[],
): Promise<VolumeFacts[]> {
  const running = pools.filter(({ active }) => active);
  const volumes = await readEach(running, ({ pool }) => hypervisor.call("listAllVolumes", { pool }));
  return readEach(volumes.flat(), (volume) => readVolume(hypervisor, volume));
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

export interface DomainFiles {
  readonly name: string;
  /** With the layers below them that the documents name. */
  readonly disks: readonly string[];
  readonly bootFiles: readonly string[];
}

export async function listDomainFiles(
  hypervisor: Hypervisor,
  pools: readonly PoolFacts[],
): Promise<DomainFiles[]> {
  return readEach(await hypervisor.call("listAllDomains", {}), async (domain) => {
    const documents = await readDocuments(hypervisor.host, domain, hypervisor);
    const all = (path: string): XmlElement[] => documents.flatMap((document) => findAll(document, path));
    return {
      name: domain.name,
      disks: all("devices/disk")
        .flatMap(sourcesBelow)
        .flatMap((source) => locate(source, pools) ?? []),
      bootFiles: all("os/*")
        .map(textOf)
        .filter((text) => text.startsWith("/"))
        .map(tidyPath),
    };
  });
}

/** The domains that need each location, directly or as a layer below one of their disks. */
export function usersByLocation(
  domains: readonly DomainFiles[],
  volumes: readonly VolumeFacts[],
): Map<string, string[]> {
  const below = new Map(volumes.map(({ path, backing }) => [path, backing?.path]));
  const users = new Map<string, string[]>();
  for (const { name, disks, bootFiles } of domains) {
    const needed = new Set([...disks, ...bootFiles]);
    // A set's loop also visits what is added during it, and visits nothing twice.
    for (const location of needed) {
      needed.add(below.get(location) ?? location);
      users.set(location, [...(users.get(location) ?? []), name].sort());
    }
  }
  return users;
}
