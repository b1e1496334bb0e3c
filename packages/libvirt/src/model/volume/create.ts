// Making volumes.
import { fatal, type Pool, type Session, unsupported, type Volume } from "../../api/index.ts";
import { element, serializeXml, valueAt } from "../../api/xml.ts";
import { type Declared, editPermissions, type Permissions } from "../edit.ts";
import { readPool } from "../pool/read.ts";

/** A volume that can be copied or overlaid. */
export interface SourceVolume {
  readonly volume: Volume;
  readonly path: string;
  readonly format: string;
  readonly capacity: number;
  /** Its owner and group, which what is made from it inherits. */
  readonly permissions?: Permissions | undefined;
}

/** A pool that a machine's volumes can be made in. */
export interface TargetPool {
  readonly pool: Pool;
  /** How a domain refers to its volumes. Block volumes are always raw. */
  readonly volumeType: "file" | "block";
}

const POOL_TYPES: ReadonlyMap<string, TargetPool["volumeType"]> = new Map([
  ["dir", "file"],
  ["fs", "file"],
  ["netfs", "file"],
  ["logical", "block"],
  ["zfs", "block"],
]);

export async function openTargetPool(session: Session, name: string): Promise<TargetPool> {
  const { pool, active, type } = await readPool(session, await session.call("poolLookupByName", { name }));
  if (!active) throw fatal(`The pool ${name} is not running`, "Start it with virsh pool-start.");
  const volumeType = POOL_TYPES.get(type);
  if (volumeType) return { pool, volumeType };
  throw unsupported(
    `Cannot make volumes in the ${type} pool ${name}`,
    `Set pool to one of type ${[...POOL_TYPES.keys()].join(", ")}.`,
  );
}

export async function describeSource(session: Session, volume: Volume): Promise<SourceVolume> {
  const xml = await session.xml("volumeGetXml", { volume });
  const format = valueAt(xml, "target/format/@type");
  return {
    volume,
    path: valueAt(xml, "target/path") ?? volume.key,
    format: format === undefined || ["iso", "none", "unknown"].includes(format) ? "raw" : format,
    capacity: Number(valueAt(xml, "capacity")),
    permissions: {
      owner: valueAt(xml, "target/permissions/owner"),
      group: valueAt(xml, "target/permissions/group"),
    },
  };
}

export interface NewVolume {
  readonly name: string;
  /** In bytes. */
  readonly capacity: number;
  /** In bytes: none by default, and the pool's own choice if null. */
  readonly allocation?: number | null;
  readonly format?: Declared<string>;
  /** The version of qcow2. */
  readonly compat?: string | undefined;
  readonly type?: Declared<string>;
  readonly permissions?: Declared<Permissions>;
  readonly backing?: Declared<{ readonly path: string; readonly format?: Declared<string> }>;
  readonly nocow?: Declared<boolean>;
}

function volumeXml(wanted: NewVolume): string {
  const { allocation = 0, compat, backing } = wanted;
  const format = (type: Declared<string>) => (type ? element("format", { type }) : undefined);
  const volume = element(
    "volume",
    { type: wanted.type },
    element("name", {}, wanted.name),
    element("capacity", {}, wanted.capacity),
    allocation !== null && element("allocation", {}, allocation),
    element(
      "target",
      {},
      format(wanted.format),
      compat && element("compat", {}, compat),
      wanted.nocow && element("nocow"),
    ),
    backing && element("backingStore", {}, element("path", {}, backing.path), format(backing.format)),
  );
  editPermissions(volume, wanted.permissions);
  return serializeXml(volume);
}

/** A machine's volume, as this pool needs it described. */
export function fitTo({ volumeType }: TargetPool, wanted: NewVolume): NewVolume {
  if (volumeType === "block") return { name: wanted.name, capacity: wanted.capacity, allocation: null };
  // Left to itself, libvirt makes qcow2 in the format of 2009.
  return { ...wanted, compat: wanted.format === "qcow2" ? "1.1" : undefined };
}

export function createVolume(session: Session, pool: Pool, wanted: NewVolume): Promise<Volume> {
  // Allocating may mean writing every block.
  const call = wanted.allocation ? session.slowCall : session.call;
  return call("volumeCreateXml", { pool, xml: volumeXml(wanted) });
}

/** Makes `wanted` as a copy of `source`, and then grows it to `capacity`. */
export async function copyVolume(
  session: Session,
  pool: Pool,
  wanted: NewVolume,
  source: Volume,
  capacity: number,
): Promise<Volume> {
  const volume = await session.slowCall("volumeCreateXmlFrom", { pool, xml: volumeXml(wanted), source });
  if (capacity > wanted.capacity) await session.call("volumeResize", { volume, capacity });
  return volume;
}
