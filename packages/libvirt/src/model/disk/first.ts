// A machine's first disk, which is the one that `disk_size` is about.
import type { Domain, Session } from "../../api/index.ts";
import { findAll, valueAt, type XmlElement } from "../../api/xml.ts";
import { readMetadata } from "../domain/metadata.ts";
import { GIB } from "../values.ts";
import { grow } from "../volume/growth.ts";
import { findDiskVolume, readIfPresent, type VolumeInfo } from "../volume/read.ts";
import { diskSource, isPrivate } from "./drives.ts";

export interface FirstDisk {
  readonly target: string;
  readonly location: string;
  /** What the guest writes to. Undefined if no running pool lists it. */
  readonly top: VolumeInfo | undefined;
  readonly capacity: number;
}

export async function readFirstDisk(
  session: Session,
  domain: Domain,
  definition: XmlElement,
): Promise<FirstDisk | undefined> {
  const drives = findAll(definition, "devices/disk").filter((drive) => isPrivate(drive) && diskSource(drive));
  // Its volume's name ends in its target. A disk that was attached by hand may be listed before it.
  const made = /-(\w+)\.\w+$/.exec(readMetadata(definition).volumes[0]?.name ?? "")?.[1];
  const drive = drives.find((each) => valueAt(each, "target/@dev") === made) ?? drives[0];
  if (!drive) return undefined;
  const target = valueAt(drive, "target/@dev") ?? "";
  const top = await readIfPresent(session, await findDiskVolume(session, drive));
  const { capacity } = top ?? (await session.call("domainGetBlockInfo", { domain, disk: target }));
  return { target, location: top?.path ?? diskSource(drive) ?? "", top, capacity };
}

/** Does nothing to a disk that is large enough. */
export async function growFirstDisk(
  session: Session,
  domain: Domain,
  definition: XmlElement,
  gibibytes: number,
): Promise<void> {
  const disk = await readFirstDisk(session, domain, definition);
  const capacity = gibibytes * GIB;
  if (!disk || disk.capacity >= capacity) return;
  const active = await session.call("domainIsActive", { domain });
  const openedBy = active ? { domain, disk: disk.target } : undefined;
  await grow(session, { location: disk.location, capacity, openedBy });
}
