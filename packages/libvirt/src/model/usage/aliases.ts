// libvirt knows a volume only by its path: it resolves no links, and shows no inode numbers.
import { valueAt, type XmlElement } from "../../api/xml.ts";

export interface StoredFile {
  readonly path: string;
  /** What libvirt saw on opening it, which is the same under each of its names. Only files have one. */
  readonly fingerprint: string | undefined;
}

export function fingerprintOf(volume: XmlElement): string | undefined {
  const changed = valueAt(volume, "target/timestamps/ctime");
  if (!changed || volume.attributes.type !== "file") return undefined;
  const rest = ["target/timestamps/mtime", "capacity", "physical"].map((path) => valueAt(volume, path));
  return [changed, ...rest].join(" ");
}

/** The device mapper's names for the logical volume `/dev/GROUP/NAME`. */
function mapperNames(path: string): string[] {
  const parts = /^\/dev\/([^/]+)\/([^/]+)$/.exec(path)?.slice(1);
  const name = parts?.map((part) => part.replaceAll("-", "--")).join("-");
  return name ? [`/dev/mapper/${name}`, `/dev/disk/by-id/dm-name-${name}`] : [];
}

/** A volume made for a machine has part of the machine's UUID in its name, so any path with that ending leads to it. */
export const hasUniqueName = (path: string): boolean => /-[\da-f]{12}-\w+\.(qcow2|raw|iso)$/.test(path);

/** Its path, then those that may lead to the same data. Two files made in one clock tick can pass for one. */
export function namesOf({ path, fingerprint }: StoredFile, all: readonly StoredFile[]): string[] {
  // Machines are made many at a time, and no volume of theirs is a link.
  const isApart = (other: string): boolean => other === path || (hasUniqueName(path) && hasUniqueName(other));
  const twins = all.filter(
    (other) => fingerprint && other.fingerprint === fingerprint && !isApart(other.path),
  );
  return [path, ...mapperNames(path), ...twins.map((twin) => twin.path)];
}
