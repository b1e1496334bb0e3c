// Finding and reading volumes.
import { ifPresent, type Session, type Volume } from "../../api/index.ts";
import { find, findAll, textOf, valueAt, type XmlElement } from "../../api/xml.ts";
import { tidyPath } from "../paths.ts";
import { findPool } from "../pool/read.ts";
import { fingerprintOf, type StoredFile } from "../usage/aliases.ts";

export interface VolumeName {
  readonly pool: string;
  readonly name: string;
}

export interface VolumeInfo extends StoredFile {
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

export const showVolume = ({ pool, name }: VolumeName): string => `${pool}/${name}`;

export async function readVolume(session: Session, volume: Volume): Promise<VolumeInfo> {
  const xml = await session.xml("volumeGetXml", { volume });
  const backing = valueAt(xml, "backingStore/path");
  return {
    volume,
    type: xml.attributes.type ?? "unknown",
    path: tidyPath(valueAt(xml, "target/path") ?? volume.key),
    fingerprint: fingerprintOf(xml),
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

/** Undefined if there is no volume, or it has gone meanwhile. */
export async function readIfPresent(
  session: Session,
  volume: Volume | undefined,
): Promise<VolumeInfo | undefined> {
  return volume && ifPresent(readVolume(session, volume));
}

export async function findVolume(session: Session, wanted: VolumeName): Promise<Volume | undefined> {
  const pool = await findPool(session, wanted.pool);
  return pool && session.find("volumeLookupByName", { pool, name: wanted.name });
}

export async function findVolumeAt(
  session: Session,
  path: string | undefined,
): Promise<VolumeInfo | undefined> {
  return path ? readIfPresent(session, await session.find("volumeLookupByPath", { path })) : undefined;
}

export async function findDiskVolume(session: Session, drive: XmlElement): Promise<Volume | undefined> {
  const { pool, volume, file, dev } = find(drive, "source")?.attributes ?? {};
  if (pool && volume) return findVolume(session, { pool, name: volume });
  const path = file ?? dev;
  return path ? session.find("volumeLookupByPath", { path }) : undefined;
}
