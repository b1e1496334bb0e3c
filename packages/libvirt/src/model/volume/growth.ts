// Making a disk larger. Nothing is ever made smaller, since that cuts off the guest's data.
import { posix } from "node:path";
import { DriverError } from "@spindrift/core";
import { BlockResize, type Domain } from "../../api/rpc/index.ts";
import type { Session } from "../../api/session.ts";
import { withDirectories } from "../pool/directories.ts";
import { findVolumeAt, isFile } from "../pool/read.ts";

export interface Growth {
  readonly location: string;
  /** In bytes. */
  readonly capacity: number;
  /** The running domain that has the disk open, and its target there. Only its QEMU may then touch the file. */
  readonly holder?: { readonly domain: Domain; readonly disk: string } | undefined;
}

/** Whether a volume is larger than rounding explains. Some formats round to a MiB, and block pools to an extent. */
export function isLarger(capacity: number, declared: number, location: string): boolean {
  return capacity - declared >= (isFile(location) ? 2 ** 20 : 2 ** 25);
}

export async function grow(session: Session, { location, capacity, holder }: Growth): Promise<void> {
  session.progress(`growing ${posix.basename(location)}`);
  const listed = await findVolumeAt(session, location);
  // QEMU can lengthen a file, but of a device it only takes note.
  if (listed && listed.capacity < capacity && (!holder || listed.type === "block"))
    await session.call("volumeResize", { volume: listed.volume, capacity });
  if (holder) {
    // This call would also shrink a disk, and someone may have grown it since it was compared.
    if ((await session.call("domainGetBlockInfo", holder)).capacity < capacity)
      await session.call("domainBlockResize", { ...holder, size: capacity, flags: BlockResize.bytes });
    return;
  }
  if (listed) return;
  await withDirectories(session, async (directories) => {
    await directories.open(posix.dirname(location));
    const found = await findVolumeAt(session, location);
    if (!found) {
      throw new DriverError("not-found", `Cannot grow ${location}, which no running pool has`, {
        hint: "Start its pool.",
      });
    }
    if (found.capacity < capacity) await session.call("volumeResize", { volume: found.volume, capacity });
  });
}
