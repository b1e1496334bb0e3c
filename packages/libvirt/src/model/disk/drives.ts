// Reading a <disk>, and the locations that it leads to.
import { posix } from "node:path";
import { find, findAll, valueAt, type XmlElement } from "../../api/xml.ts";
import { tidyPath } from "../paths.ts";
import type { PoolInfo } from "../pool/read.ts";
import { showVolume } from "../volume/read.ts";

/** Where a disk's `<source>` leads: the same text whether it names a volume or that volume's path. */
export function locate(source: XmlElement | undefined, pools: readonly PoolInfo[]): string | undefined {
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

export function locationOf(drive: XmlElement | undefined, pools: readonly PoolInfo[]): string | undefined {
  return locate(find(drive, "source"), pools);
}

/** Where a disk's top layer is, for messages: a path, or `POOL/VOLUME`. Undefined for an empty drive. */
export function diskSource(drive: XmlElement): string | undefined {
  const { file, dev, dir, pool, volume, name } = find(drive, "source")?.attributes ?? {};
  return pool && volume ? showVolume({ pool, name: volume }) : (file ?? dev ?? dir ?? name);
}

export const isRemovable = (device: string | null | undefined): boolean =>
  device === "cdrom" || device === "floppy";

/** A disk that one domain writes to, as opposed to media and disks that are meant to be shared. */
export const isPrivate = (drive: XmlElement): boolean =>
  !isRemovable(drive.attributes.device) && !find(drive, "readonly") && !find(drive, "shareable");

/** Marks the disk from which cloud-init reads. */
export const SEED_SERIAL = "spindrift-seed";
export const isSeedDisk = (drive: XmlElement): boolean => valueAt(drive, "serial") === SEED_SERIAL;

export function driveAt(
  document: XmlElement | undefined,
  location: string,
  pools: readonly PoolInfo[],
): XmlElement | undefined {
  return findAll(document, "devices/disk").find((drive) => locationOf(drive, pools) === location);
}
