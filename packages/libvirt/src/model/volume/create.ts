import { DriverError, type Operation, waitFor } from "@spindrift/core";
import { type Host, ifPresent, type Pool, type Volume } from "../../api/rpc/index.ts";
import { element, find, parseXml, serializeXml, valueAt, type XmlElement } from "../../api/xml.ts";

/** A copy that a killed run began goes on in the daemon, and its volume cannot be deleted until it ends. */
const BUSY_TIMEOUT_MS = 1_800_000;

export interface VolumeName {
  readonly pool: string;
  readonly name: string;
}

/** A volume that can be copied or overlaid. */
export interface Source {
  readonly volume: Volume;
  readonly path: string;
  readonly format: string;
  readonly capacity: number;
  readonly owner?: Ownership | undefined;
}

interface Ownership {
  readonly user: string | undefined;
  readonly group: string | undefined;
}

export interface Storage {
  readonly pool: Pool;
  /** How a domain refers to its volumes. Block volumes are always raw. */
  readonly holds: "file" | "block";
}

const POOL_TYPES: ReadonlyMap<string | undefined, Storage["holds"]> = new Map([
  ["dir", "file"],
  ["fs", "file"],
  ["netfs", "file"],
  ["logical", "block"],
  ["zfs", "block"],
]);

export const showVolume = ({ pool, name }: VolumeName): string => `${pool}/${name}`;

export async function openStorage(host: Host, name: string, request: Operation): Promise<Storage> {
  const pool = await host.call("poolLookupByName", { name }, request);
  const [active, xml] = await Promise.all([
    host.call("poolIsActive", { pool }, request),
    host.call("poolGetXml", { pool }, request),
  ]);
  if (!active)
    throw new DriverError("fatal", `The pool ${name} is not running`, {
      hint: "Start it with virsh pool-start.",
    });
  const type = valueAt(parseXml(xml), "@type");
  const holds = POOL_TYPES.get(type);
  if (holds) return { pool, holds };
  throw new DriverError("unsupported", `Cannot make volumes in the ${type} pool ${name}`, {
    hint: `Set pool to one of type ${[...POOL_TYPES.keys()].join(", ")}.`,
  });
}

export async function findVolume(
  host: Host,
  { pool: poolName, name }: VolumeName,
  request: Operation,
): Promise<Volume | undefined> {
  const pool = await ifPresent(host.call("poolLookupByName", { name: poolName }, request));
  return pool && ifPresent(host.call("volumeLookupByName", { pool, name }, request));
}

export async function describeSource(host: Host, volume: Volume, request: Operation): Promise<Source> {
  const xml = parseXml(await host.call("volumeGetXml", { volume }, request));
  const format = valueAt(xml, "target/format/@type");
  return {
    volume,
    path: valueAt(xml, "target/path") ?? volume.key,
    format: format === undefined || ["iso", "none", "unknown"].includes(format) ? "raw" : format,
    capacity: Number(valueAt(xml, "capacity")),
    owner: {
      user: valueAt(xml, "target/permissions/owner"),
      group: valueAt(xml, "target/permissions/group"),
    },
  };
}

export interface NewVolume {
  readonly name: string;
  readonly capacity: number;
  readonly format: string;
  readonly backing?: Source | undefined;
  readonly owner?: Ownership | undefined;
}

export function volumeXml({ holds }: Storage, { name, capacity, format, backing, owner }: NewVolume): string {
  const permissions = element(
    "permissions",
    {},
    owner?.user && element("owner", {}, owner.user),
    owner?.group && element("group", {}, owner.group),
  );
  // Left to itself, libvirt makes qcow2 in the format of 2009.
  const target = element(
    "target",
    {},
    element("format", { type: format }),
    format === "qcow2" && element("compat", {}, "1.1"),
    permissions,
  );
  return serializeXml(
    element(
      "volume",
      {},
      element("name", {}, name),
      element("capacity", {}, capacity),
      holds === "file" && element("allocation", {}, 0),
      holds === "file" && target,
      backing &&
        element(
          "backingStore",
          {},
          element("path", {}, backing.path),
          element("format", { type: backing.format }),
        ),
    ),
  );
}

/** Succeeds if it is already gone. */
export async function deleteVolume(host: Host, name: VolumeName, request: Operation): Promise<void> {
  const attempt = async (): Promise<true> => {
    const volume = await findVolume(host, name, request);
    if (volume) await ifPresent(host.call("volumeDelete", { volume }, request));
    return true;
  };
  const what = `${showVolume(name)} to be free to delete`;
  await waitFor(attempt, { what, clock: host.clock, signal: request.signal, timeoutMs: BUSY_TIMEOUT_MS });
}

/** A `<source>` as a path, or `POOL/VOLUME`. */
function showSource(source: XmlElement | undefined): string | undefined {
  const { file, dev, dir, pool, volume, name } = source?.attributes ?? {};
  return pool && volume ? showVolume({ pool, name: volume }) : (file ?? dev ?? dir ?? name);
}

/** Where a disk's top layer is. Undefined for an empty drive. */
export const diskSource = (disk: XmlElement): string | undefined => showSource(find(disk, "source"));
