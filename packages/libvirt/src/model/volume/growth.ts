// Making a disk larger. Nothing is ever made smaller, since that cuts off the guest's data.
import { posix } from "node:path";
import { BlockResize, type Domain, notFound, type Session } from "../../api/index.ts";
import { isFile } from "../paths.ts";
import { withDirectories } from "../pool/directories.ts";
import { findVolumeAt } from "./read.ts";

export interface Growth {
  readonly location: string;
  /** In bytes. */
  readonly capacity: number;
  /** The running domain that has the disk open, and its target there. Only its QEMU may then touch the file. */
  readonly openedBy?: { readonly domain: Domain; readonly disk: string } | undefined;
}

/** Whether a volume is larger than rounding explains. Some formats round to a MiB, and block pools to an extent. */
export function isLarger(capacity: number, declared: number, location: string): boolean {
  return capacity - declared >= (isFile(location) ? 2 ** 20 : 2 ** 25);
}

export async function grow(session: Session, { location, capacity, openedBy }: Growth): Promise<void> {
  session.progress(`growing ${posix.basename(location)}`);
  const listed = await findVolumeAt(session, location);
  // QEMU can lengthen a file, but of a device it only takes note.
  if (listed && listed.capacity < capacity && (!openedBy || listed.type === "block"))
    await session.call("volumeResize", { volume: listed.volume, capacity });
  if (openedBy) {
    // This call would also shrink a disk, and someone may have grown it since it was compared.
    if ((await session.call("domainGetBlockInfo", openedBy)).capacity < capacity)
      await session.call("domainBlockResize", { ...openedBy, size: capacity, flags: BlockResize.bytes });
    return;
  }
  if (listed) return;
  await withDirectories(session, async (directories) => {
    const found = await directories.find(location);
    if (!found) {
      throw notFound(`Cannot grow ${location}, which no running pool has`, "Start its pool.");
    }
    if (found.capacity < capacity) await session.call("volumeResize", { volume: found.volume, capacity });
  });
}
