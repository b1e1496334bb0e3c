// Every document in which a domain names a file, and the files that they name.
import { describeError, isDriverError } from "@spindrift/core";
import { type Domain, DomainXml, ifPresent, ListDomains, readEach, type Session } from "../../api/index.ts";
import { descendants, find, findAll, textOf, valueAt, type XmlElement } from "../../api/xml.ts";
import { isPrivate, locate, locationOf } from "../disk/drives.ts";
import { readSaved } from "../domain/read.ts";
import { tidyPath } from "../paths.ts";
import type { PoolInfo } from "../pool/read.ts";

export interface DomainRecord {
  readonly domain: Domain;
  readonly definition: XmlElement;
  readonly live: XmlElement | undefined;
  readonly hibernated: boolean;
  /** What a hibernated domain wakes up with. */
  readonly saved: XmlElement | undefined;
  /** Why that cannot be read. */
  readonly gap: string | undefined;
  readonly snapshots: readonly XmlElement[];
}

/** A domain's reference to a file, and so to the layers below it. */
export interface FileRef {
  readonly record: DomainRecord;
  /** False if only a snapshot has it. */
  readonly current: boolean;
  /** Undefined for a file that is no disk, such as a kernel. */
  readonly drive: XmlElement | undefined;
  readonly top: string;
  /** The top, and the layers that the documents name. */
  readonly layers: readonly string[];
  /** The lowest of those, if there may be more below it. */
  readonly open: string | undefined;
}

/** An external snapshot put `overlay` on `base`, which had been a disk that the domain wrote to. */
interface SnapshotOverlay {
  readonly base: string;
  readonly overlay: string;
}

/** Whether a guest has its disks open, or will find them open when it wakes. */
export const hasGuest = ({ live, hibernated }: DomainRecord): boolean => hibernated || live !== undefined;

async function readMemory(session: Session, domain: Domain): Promise<Partial<DomainRecord>> {
  try {
    return { saved: await readSaved(session, domain) };
  } catch (error) {
    if (isDriverError(error, "fatal")) return { gap: describeError(error) };
    throw error;
  }
}

async function readSnapshots(session: Session, domain: Domain): Promise<XmlElement[]> {
  return readEach(await session.call("listAllSnapshots", { domain }), (snapshot) =>
    session.xml("snapshotGetXml", { snapshot }),
  );
}

export async function readRecords(session: Session): Promise<DomainRecord[]> {
  const list = (flags: number): Promise<readonly Domain[]> => session.call("listAllDomains", { flags });
  const [all, asleep, snapped] = await Promise.all([
    list(0),
    list(ListDomains.managedSave),
    list(ListDomains.hasSnapshot),
  ]);
  return readEach(all, async (domain): Promise<DomainRecord> => {
    const read = (flags: number): Promise<XmlElement> => session.xml("domainGetXml", { domain, flags });
    const isIn = (some: readonly Domain[]): boolean => some.some(({ uuid }) => uuid === domain.uuid);
    const hibernated = isIn(asleep);
    const [definition, live, memory, snapshots] = await Promise.all([
      read(DomainXml.persistent),
      domain.id < 0 ? undefined : read(0),
      hibernated ? readMemory(session, domain) : undefined,
      isIn(snapped) ? ifPresent(readSnapshots(session, domain)) : [],
    ]);
    const { saved, gap } = memory ?? {};
    return { domain, definition, live, hibernated, saved, gap, snapshots: snapshots ?? [] };
  });
}

const currentDocuments = ({ definition, live, saved }: DomainRecord): XmlElement[] =>
  [definition, live, saved].filter((document) => document !== undefined);

/** The definitions that a revert would bring back. */
export const definitionsIn = (snapshot: XmlElement): XmlElement[] =>
  ["domain", "inactiveDomain"].flatMap((name) => findAll(snapshot, name));

export const documentsOf = (record: DomainRecord): XmlElement[] => [
  ...currentDocuments(record),
  ...record.snapshots.flatMap(definitionsIn),
];

export function overlaysOf(snapshot: XmlElement, pools: readonly PoolInfo[]): SnapshotOverlay[] {
  const drives = findAll(snapshot, "domain/devices/disk").filter(isPrivate);
  return findAll(snapshot, "disks/disk").flatMap((disk) => {
    const drive = drives.find((each) => valueAt(each, "target/@dev") === disk.attributes.name);
    const [base, overlay] = [drive, disk].map((each) => locationOf(each, pools));
    return base && overlay ? [{ base, overlay }] : [];
  });
}

/**
 * The `<source>` of the lowest layer named, if there may be more below it. libvirt follows a chain to its
 * end only when it starts the domain, and then closes it with an empty `<backingStore/>`.
 */
function openEnd(layer: XmlElement): XmlElement | undefined {
  const below = find(layer, "backingStore");
  if (below) return openEnd(below);
  const format = valueAt(layer, "driver/@type") ?? valueAt(layer, "format/@type");
  return format === "raw" ? undefined : find(layer, "source");
}

/** With the target of a copy in progress. */
function layersOf(drive: XmlElement, pools: readonly PoolInfo[]): string[] {
  return descendants(drive).flatMap((each) => (each.name === "source" && locate(each, pools)) || []);
}

/** Kernels, firmware, and whatever else has a path: libvirt keeps adding to them, and QEMU's options may hold any. */
function otherPaths(document: XmlElement): string[] {
  const parts = [
    ...findAll(document, "*").filter(({ name }) => name === "os" || name.endsWith(":commandline")),
    ...findAll(document, "devices/*").filter(({ name }) => name !== "disk"),
  ];
  const texts = parts
    .flatMap(descendants)
    .flatMap((each) => [textOf(each), ...Object.values(each.attributes)])
    .flatMap((text) => [text, ...text.split(/[,="]/)]);
  return [...new Set(texts.filter((text) => text.startsWith("/")).map(tidyPath))];
}

export function refsOf(record: DomainRecord, pools: readonly PoolInfo[]): FileRef[] {
  const running = findAll(record.live, "devices/disk")
    .filter((drive) => !openEnd(drive))
    .map((drive) => layersOf(drive, pools));
  const overlays = record.snapshots.flatMap((snapshot) => overlaysOf(snapshot, pools));

  function onDrive(drive: XmlElement, current: boolean): FileRef[] {
    const top = locationOf(drive, pools);
    if (!top) return [];
    const open = locate(openEnd(drive), pools);
    const shown = open === undefined ? undefined : running.find((chain) => chain.includes(open));
    const layers = new Set([
      top,
      ...layersOf(drive, pools),
      ...(shown?.slice(shown.indexOf(open ?? "")) ?? []),
    ]);
    // A set's loop also visits what is added during it, and visits nothing twice.
    for (const layer of layers) layers.add(overlays.find(({ overlay }) => overlay === layer)?.base ?? layer);
    return [{ record, current, drive, top, layers: [...layers], open: shown ? undefined : open }];
  }
  function onFile(top: string, current: boolean): FileRef {
    return { record, current, drive: undefined, top, layers: [top], open: undefined };
  }
  const inDocument = (document: XmlElement, current: boolean): FileRef[] => [
    ...findAll(document, "devices/disk").flatMap((drive) => onDrive(drive, current)),
    ...otherPaths(document).map((path) => onFile(path, current)),
  ];

  return [
    ...currentDocuments(record).flatMap((document) => inDocument(document, true)),
    ...record.snapshots.flatMap((snapshot) => [
      ...definitionsIn(snapshot).flatMap((document) => inDocument(document, false)),
      ...["disks/disk", "revertDisks/disk"]
        .flatMap((path) => findAll(snapshot, path))
        .flatMap((drive) => onDrive(drive, false)),
      ...memoryFiles(snapshot).map((path) => onFile(path, false)),
    ]),
  ];
}

export function memoryFiles(snapshot: XmlElement): string[] {
  const path = valueAt(snapshot, "memory/@file");
  return path ? [tidyPath(path)] : [];
}
