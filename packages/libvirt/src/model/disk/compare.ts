// Comparing the volume of a disk that exists with what is declared of it.
import { type Domain, fatal, type Session } from "../../api/index.ts";
import { findAll, valueAt, type XmlElement } from "../../api/xml.ts";
import { isFile, tidyPath } from "../paths.ts";
import { type PoolInfo, stoppedPoolOf } from "../pool/read.ts";
import { MIB } from "../values.ts";
import { type Growth, isLarger } from "../volume/growth.ts";
import { findVolumeAt } from "../volume/read.ts";
import type { PlacedDisk } from "./declaration.ts";
import { isRemovable, locationOf } from "./drives.ts";

/** The domain as it stands: what it runs with, or else its definition. */
interface Present {
  readonly domain: Domain | undefined;
  readonly document: XmlElement;
  readonly running: boolean;
  readonly pools: readonly PoolInfo[];
}

/** Another base under an overlay would corrupt it, so a difference is refused. */
export function checkBacking({ declared, volume }: PlacedDisk): void {
  const base = declared.overlay_image ? declared.image : declared.backing_store_path;
  if (!volume || !base) return;
  const { path = "nothing", format } = volume.backing ?? {};
  const wanted = declared.backing_store_format ?? format;
  if (path === tidyPath(base) && format === wanted) return;
  const difference =
    path === tidyPath(base) ? `${path} as ${format}, not as ${wanted}` : `${path}, not on ${base}`;
  throw fatal(
    `Disk ${declared.name ?? volume.path}: it rests on ${difference}`,
    "Declare what it rests on, or give the disk another name to make a new one.",
  );
}

/** The growth of a disk that is smaller than its size. Throws for one that is larger. */
export async function planGrowth(
  session: Session,
  { declared, location: own, volume, overlays = [] }: PlacedDisk,
  { domain, document, running, pools }: Present,
): Promise<Growth[]> {
  if (!declared.size || declared.sizeIsDefault || !own || isRemovable(declared.device)) return [];
  const placeOf = (drive: XmlElement): string => locationOf(drive, pools) ?? "";
  const drive = findAll(document, "devices/disk").find((each) => [own, ...overlays].includes(placeOf(each)));
  const location = drive ? placeOf(drive) : own;
  const disk = valueAt(drive, "target/@dev");
  const attached = domain && disk ? { domain, disk } : undefined;
  const listed = location === own ? volume : await findVolumeAt(session, location);
  const canAsk = attached && (running || (isFile(location) && !stoppedPoolOf(pools, location)));
  const found = listed ?? (canAsk ? await session.call("domainGetBlockInfo", attached) : undefined);
  if (!found) return [];

  const capacity = declared.size * MIB;
  if (found.capacity < capacity) return [{ location, capacity, openedBy: running ? attached : undefined }];
  // A disk that is made from an image is as large as that, whatever its size.
  if (declared.image || declared.backing_store_path || !isLarger(found.capacity, capacity, location))
    return [];
  const size = Math.floor(found.capacity / MIB);
  throw fatal(
    `Disk ${declared.name ?? own}: it has ${size} MiB, and is not shrunk to ${declared.size}`,
    `Set its size to ${size}, or leave size out.`,
  );
}
