// Whether the declared disks can be given to a domain without swapping, spoiling or sharing any.
import { posix } from "node:path";
import type { DriverError } from "@spindrift/core";
import { fatal } from "../../api/index.ts";
import { find, findAll, valueAt, type XmlElement } from "../../api/xml.ts";
import { isFile } from "../paths.ts";
import type { PoolInfo } from "../pool/read.ts";
import type { FileRef } from "../usage/refs.ts";
import { chainOf, isMissing, type Scan } from "../usage/scan.ts";
import { describeUses, domainsOf, unseenLayer, usesOf } from "../usage/uses.ts";
import type { PlacedDisk } from "./declaration.ts";
import { driveAt, isPrivate, isRemovable, locationOf } from "./drives.ts";

type DataDisk = PlacedDisk & { readonly location: string };

interface DiskReview {
  readonly disks: readonly PlacedDisk[];
  /** The files that are to be attached or given another format, and so deserve a deep scan. */
  readonly touched: readonly string[];
  readonly notes: readonly string[];
}

const FORMAT_ENDING = /\.(qcow2?|raw|qed|vmdk|vdi|vpc|vhdx|img)$/;

const refusal = ({ declared, location }: DataDisk, problem: string, hint: string): DriverError =>
  fatal(`Disk ${declared.name ?? location}: ${problem}`, hint);

/** Media hold no data of the guest's, and are changed at will. */
function isData(disk: PlacedDisk): disk is DataDisk {
  return disk.location !== undefined && !isRemovable(disk.declared.device);
}

function isRelabelled({ declared: { format } }: DataDisk, drive: XmlElement): boolean {
  return Boolean(format) && format !== valueAt(drive, "driver/@type");
}

/** Whether each of these documents has every declared disk as declared, which leaves nothing to review. */
export function areInPlace(
  disks: readonly PlacedDisk[],
  documents: readonly XmlElement[],
  pools: readonly PoolInfo[],
): boolean {
  return disks.filter(isData).every((disk) =>
    documents.every((document) => {
      const drive = driveAt(document, disk.location, pools);
      return drive && !isRelabelled(disk, drive);
    }),
  );
}

/** Whether the name that is generated for this disk is also this file's, but for an ending. */
function hasGeneratedName({ declared }: DataDisk, domain: string, path: string): boolean {
  const [name, file] = [`${domain}_${declared.name}`, posix.basename(path)];
  return !declared.source_file && (file === name || file.startsWith(`${name}.`));
}

/** libvirt names a snapshot's overlay after the disk, with the snapshot's name for its ending. */
function restsOn(scan: Scan, { top, layers, record }: FileRef, disk: DataDisk): boolean {
  const beside = posix.dirname(top) === posix.dirname(disk.location);
  if (beside && hasGeneratedName(disk, record.domain.name, top) && !FORMAT_ENDING.test(top)) return true;
  return chainOf(scan, layers).includes(disk.location);
}

/** A format is only a label: under a wrong one the guest sees the container's bytes, and its first write ruins it. */
function checkFormat(scan: Scan, disk: DataDisk, relabelled: boolean): void {
  const { location, declared } = disk;
  const volume = scan.volumes.get(location);
  const found = volume?.type === "block" ? undefined : volume?.format?.replace(/^iso$/, "raw");
  if (found && declared.format && found !== declared.format) {
    const hint = "Declare that format. If you have converted the file, run virt.pool_refresh.";
    throw refusal(disk, `${location} is ${found}, not ${declared.format}, and is not converted`, hint);
  }
  const unknowable = !isFile(location) || scan.unreadable.has(posix.dirname(location));
  if (relabelled && !found && unknowable) {
    const hint = "If you are sure, change the definition with virt.define_xml_str.";
    throw refusal(disk, `libvirt cannot show whether ${location} is ${declared.format}`, hint);
  }
}

/** `leaving` are the domain's disks that the declaration drops. */
function checkSwap(scan: Scan, disk: DataDisk, leaving: readonly FileRef[]): void {
  for (const ref of leaving) {
    const { top, record } = ref;
    if (hasGeneratedName(disk, record.domain.name, top)) {
      const hint =
        "Declare the pool and format that it has, or name the file that you mean with source_file.";
      throw refusal(disk, `it is ${top}, and ${disk.location} would take its place without its data`, hint);
    }
    const { cause } = unseenLayer(scan, ref) ?? {};
    if (cause && scan.volumes.has(disk.location)) {
      const problem = `it would replace ${top}, which may be an overlay of it and cannot be checked: ${cause}`;
      throw refusal(disk, problem, "If it is not, take that disk out of the list first.");
    }
  }
}

/** Returns a note if the user has asked, by naming the file, to share it. */
function checkSharing(scan: Scan, disk: DataDisk, domain: string, starts: boolean): string[] {
  const { location, declared } = disk;
  const isOwn = ({ record }: FileRef): boolean => record.domain.name === domain;
  const uses = usesOf(scan, location, {
    ref: (ref) => {
      const shareable = ref.top === location && find(ref.drive, "shareable");
      return isOwn(ref) ? ref.current && ref.top !== location : !shareable;
    },
  });
  const reason = describeUses(scan, uses)?.reason;
  if (!reason) return [];
  const backs = uses.overlays.length > 0 || uses.refs.some(({ layers }) => layers.indexOf(location) > 0);
  if (declared.source_file && !(backs && (starts || domainsOf(uses.refs).includes(domain))))
    return [`${location} is also ${reason}`];
  const hint = backs
    ? "Writing to it would ruin its overlays. Give the disk another name, or make an overlay with backing_store_path."
    : "Give the disk another name, or name that file with source_file to share it.";
  throw refusal(disk, `${location} is ${reason}`, hint);
}

/** Finds the overlays that stand for declared disks, and throws for a change that would cost data. */
export function reviewDisks(
  scan: Scan,
  declared: readonly PlacedDisk[],
  { definition, starts }: { readonly definition: XmlElement; readonly starts: boolean },
): DiskReview {
  const domain = valueAt(definition, "name") ?? "";
  const undeclared = scan.refs.filter(
    ({ record, current, drive, top }) =>
      record.domain.name === domain &&
      current &&
      drive !== undefined &&
      isPrivate(drive) &&
      !declared.some(({ location }) => location === top),
  );
  const disks = declared.map((disk) => {
    const above = isData(disk) ? undeclared.filter((ref) => restsOn(scan, ref, disk)) : [];
    return { ...disk, overlays: above.map(({ top }) => top) };
  });
  const isAttached = (location: string): boolean => driveAt(definition, location, scan.pools) !== undefined;
  const leaving = undeclared.filter(
    ({ top }) =>
      isAttached(top) && !isMissing(scan, top) && !disks.some(({ overlays }) => overlays.includes(top)),
  );

  const touched: string[] = [];
  const notes: string[] = [];
  for (const disk of disks) {
    if (!isData(disk) || disk.overlays.some(isAttached)) continue;
    const drive = driveAt(definition, disk.location, scan.pools);
    if (drive && (!isRelabelled(disk, drive) || isRemovable(drive.attributes.device))) continue;
    touched.push(disk.location);
    checkFormat(scan, disk, drive !== undefined);
    if (drive) continue;
    checkSwap(scan, disk, leaving);
    notes.push(...checkSharing(scan, disk, domain, starts));
  }
  return { disks, touched, notes };
}

/** A hibernated guest wakes up with the disks that it had, and with unwritten data for them in its memory. */
export function checkHibernated(after: XmlElement, before: XmlElement, pools: readonly PoolInfo[]): void {
  const label = (drive: XmlElement): string =>
    `${locationOf(drive, pools)} as ${valueAt(drive, "driver/@type")}`;
  const staying = findAll(after, "devices/disk").map(label);
  const lost = findAll(before, "devices/disk").find(
    (drive) => isPrivate(drive) && !staying.includes(label(drive)),
  );
  if (!lost) return;
  const name = valueAt(before, "name");
  throw fatal(
    `Domain ${name} is hibernated, and its saved memory still uses ${label(lost)}`,
    "Start it and shut it down first.",
  );
}
