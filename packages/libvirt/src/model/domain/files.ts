// The files of a domain that is to be removed, and which of them go with it.
import { posix } from "node:path";
import { find, valueAt, type XmlElement } from "../../api/xml.ts";
import { isPrivate, isRemovable, isSeedDisk, locate } from "../disk/drives.ts";
import { isFile, tidyPath } from "../paths.ts";
import { hasFixedVolumes, poolStopped, stoppedPoolOf } from "../pool/read.ts";
import { type DomainRecord, type FileRef, memoryFiles, overlaysOf } from "../usage/refs.ts";
import { chainOf, isMissing, type Scan, volumeNamed } from "../usage/scan.ts";
import { describeUses, type KeepReason, reasonsToKeep, unseenLayer, usesOf } from "../usage/uses.ts";
import { readMetadata } from "./metadata.ts";

/** What the caller is entitled to delete: only the volumes made for the domain, or all its disks, or its CDs too. */
export type RemovalMode = "made" | "disks" | "media";

export interface DomainFile {
  readonly location: string;
  readonly kind: "disk" | "seed" | "medium" | "layer" | "memory file" | "UEFI variables";
  /** It is among the volumes that were made for the domain. */
  readonly made: boolean;
  /** Why it stays. Undefined if it goes. */
  readonly kept: KeepReason | undefined;
}

/** Gives a reason for any file that an earlier plan did not let go. */
export type WhyKept = (location: string) => KeepReason | undefined;

function madeFor(scan: Scan, { definition }: DomainRecord): string[] {
  return readMetadata(definition).volumes.flatMap((made) => {
    const directory = scan.pools.find(({ pool }) => pool.name === made.pool)?.path;
    return volumeNamed(scan, made)?.path ?? (directory ? posix.join(directory, made.name) : []);
  });
}

function whyNotOwn(drive: XmlElement, mode: RemovalMode): string | undefined {
  if (isRemovable(drive.attributes.device)) return mode === "media" ? undefined : "removable media";
  if (!isPrivate(drive)) return "shareable or read-only";
  return mode === "made" ? "not made for this machine" : undefined;
}

function whyNotDeletable({ pools, volumes }: Scan, location: string): string | undefined {
  const name = volumes.get(location)?.volume.pool;
  const pool = pools.find((each) => each.pool.name === name);
  if (pool && hasFixedVolumes(pool)) return `a volume of a pool of type ${pool.type}`;
  return name || isFile(location) ? undefined : "not a file or a volume";
}

/** Every file of the domain's, with a reason to keep each that is not the caller's to delete. */
function listFiles(scan: Scan, record: DomainRecord, mode: RemovalMode): DomainFile[] {
  const made = madeFor(scan, record);
  const files = new Map<string, DomainFile>();
  function add(location: string, kind: DomainFile["kind"], reason: string | undefined): void {
    const kept = reason ? { reason } : undefined;
    if (!files.has(location)) files.set(location, { location, kind, made: made.includes(location), kept });
  }
  const drives = scan.refs.filter((ref) => ref.record === record && ref.drive);
  const attached = drives.filter(({ current }) => current);
  const layersOf = (refs: readonly FileRef[]): string[] =>
    refs.flatMap(({ layers }) => chainOf(scan, layers));

  for (const { drive, top } of attached) {
    if (!drive) continue;
    const medium = isRemovable(drive.attributes.device);
    if (made.includes(top) && (medium || isSeedDisk(drive))) add(top, "seed", undefined);
    else add(top, medium ? "medium" : "disk", whyNotOwn(drive, made.includes(top) ? "disks" : mode));
  }
  for (const location of made) {
    const hidden = attached.find((ref) => !made.includes(ref.top) && unseenLayer(scan, ref))?.top;
    // The disk that took this volume's place is likely to be an overlay of it.
    const detached = `no longer attached${hidden ? `, and disk ${hidden} may use it` : ""}`;
    if (location.endsWith("-seed.iso")) add(location, "seed", undefined);
    else add(location, "disk", layersOf(attached).includes(location) ? undefined : detached);
  }

  // The layers of a disk that goes, from one snapshot to the next. One that has been merged away is a copy by now.
  const overlays = record.snapshots
    .flatMap((snapshot) => overlaysOf(snapshot, scan.pools))
    .filter(({ base, overlay }) => !scan.volumes.has(overlay) || chainOf(scan, [overlay]).includes(base));
  // A map's loop also visits what is added during it.
  for (const { location, kept } of mode === "made" ? [] : files.values()) {
    for (const { base, overlay } of kept ? [] : overlays) {
      if (location === base || location === overlay)
        add(location === base ? overlay : base, "layer", undefined);
    }
  }
  for (const { top } of drives) add(top, "layer", "only a snapshot names it");
  for (const path of record.snapshots.flatMap(memoryFiles))
    add(path, "memory file", mode === "made" ? "not made for this machine" : undefined);

  // What lies below a made volume is its base's, and never was this domain's.
  const source = chainOf(
    scan,
    layersOf(attached).filter((layer) => made.includes(layer)),
  );
  for (const ref of attached.filter(({ top }) => !files.get(top)?.kept)) {
    const layers = layersOf([ref]);
    const end = layers.findIndex((layer) => source.includes(layer));
    for (const layer of end < 0 ? layers : layers.slice(0, end))
      add(layer, "layer", `a layer below ${ref.top}`);
  }
  return [...files.values()];
}

/** The file that libvirt deletes with the definition. Left to choose, it names the file after the domain. */
function nvramOf(definition: XmlElement): string | undefined {
  const named = locate(find(definition, "os/nvram/source"), []) ?? valueAt(definition, "os/nvram")?.trim();
  if (named) return tidyPath(named);
  const chosen = valueAt(definition, "os/@firmware") === "efi" || find(definition, "os/nvram");
  return chosen ? `${valueAt(definition, "name")}_VARS.fd` : undefined;
}

function nvramFile(scan: Scan, record: DomainRecord): DomainFile[] {
  const location = nvramOf(record.definition);
  if (!location) return [];
  const isSame = (other: string | undefined): boolean =>
    other !== undefined && (location.endsWith(`/${other}`) || other.endsWith(`/${location}`));
  const sharer = scan.records.find((other) => other !== record && isSame(nvramOf(other.definition)));
  const uses = usesOf(scan, location, { ref: (ref) => ref.record !== record });
  const kept = sharer ? { reason: `used by ${sharer.domain.name}` } : describeUses(scan, uses);
  return [{ location, kind: "UEFI variables", made: false, kept }];
}

/** Sorts a domain's files into those that go and those that stay. Throws if one that should go is out of reach. */
export function classifyFiles(
  scan: Scan,
  record: DomainRecord,
  mode: RemovalMode,
  whyKept: WhyKept = () => undefined,
): DomainFile[] {
  const files = listFiles(scan, record, mode).map((file): DomainFile => {
    const { location } = file;
    if (file.kept) return file;
    const stopped = stoppedPoolOf(scan.pools, location);
    if (stopped) throw poolStopped(stopped.pool.name);
    const reason = whyNotDeletable(scan, location);
    return reason ? { ...file, kept: { reason } } : file;
  });
  const own = files.flatMap(({ location, kept }) => (kept ? [] : location));
  const { uuid } = record.domain;
  // The first gives the better reason, and the second also keeps what lies below a spared file.
  const reasons = reasonsToKeep(scan, own, uuid);
  const wanted = own.filter((location) => !whyKept(location));
  const later = wanted.length < own.length ? reasonsToKeep(scan, wanted, uuid) : reasons;
  return [...files, ...nvramFile(scan, record)]
    .filter(({ location }) => !isMissing(scan, location))
    .map(({ location, kept, ...file }) => ({
      ...file,
      location,
      kept: kept ?? reasons.get(location) ?? later.get(location) ?? whyKept(location),
    }));
}
