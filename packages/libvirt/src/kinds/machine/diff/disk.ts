// The disk that `disk_size`, `pool` and `clone_strategy` are compared with.
import { posix } from "node:path";
import { type Change, DriverError } from "@spindrift/core";
import type { Domain } from "../../../api/rpc/index.ts";
import type { Session } from "../../../api/session.ts";
import { find, findAll, valueAt, type XmlElement } from "../../../api/xml.ts";
import { readStored } from "../../../model/domain/metadata.ts";
import { findVolumeAt, readPool, readVolume, type VolumeFacts } from "../../../model/pool/read.ts";
import { isPrivate } from "../../../model/usage/refs.ts";
import { diskSource, findVolume } from "../../../model/volume/create.ts";
import { grow } from "../../../model/volume/growth.ts";
import type { Spec } from "../spec.ts";

const GIB = 2 ** 30;
const MAX_LAYERS = 64;

interface FirstDisk {
  readonly target: string;
  readonly location: string;
  /** What the guest writes to. Undefined if no running pool lists it. */
  readonly top: VolumeFacts | undefined;
  readonly capacity: number;
}

async function volumeOf(session: Session, drive: XmlElement): Promise<VolumeFacts | undefined> {
  const { pool, volume: name, file, dev } = find(drive, "source")?.attributes ?? {};
  if (!pool || !name) return findVolumeAt(session, file ?? dev);
  const volume = await findVolume(session.host, { pool, name }, session);
  return volume && readVolume(session, volume);
}

async function readFirstDisk(
  session: Session,
  domain: Domain,
  definition: XmlElement,
): Promise<FirstDisk | undefined> {
  const drives = findAll(definition, "devices/disk").filter((drive) => isPrivate(drive) && diskSource(drive));
  // Its volume's name ends in its target. A disk that was attached by hand may be listed before it.
  const made = /-(\w+)\.\w+$/.exec(readStored(definition).volumes[0]?.name ?? "")?.[1];
  const drive = drives.find((each) => valueAt(each, "target/@dev") === made) ?? drives[0];
  if (!drive) return undefined;
  const target = valueAt(drive, "target/@dev") ?? "";
  const top = await volumeOf(session, drive);
  const { capacity } = top ?? (await session.call("domainGetBlockInfo", { domain, disk: target }));
  return { target, location: top?.path ?? diskSource(drive) ?? "", top, capacity };
}

/** The volume that the machine was made with, which lies below the overlays of its external snapshots. */
async function ownLayer(
  session: Session,
  { top }: FirstDisk,
  definition: XmlElement,
): Promise<VolumeFacts | undefined> {
  const [made] = readStored(definition).volumes;
  if (!top) {
    const volume = made && (await findVolume(session.host, made, session));
    return volume && readVolume(session, volume);
  }
  let own = top;
  let layer: VolumeFacts | undefined = top;
  for (let depth = 0; layer && depth < MAX_LAYERS; depth++) {
    if (layer.volume.name === made?.name) return layer;
    // libvirt names an overlay after the disk, with the snapshot's name for its ending.
    if (posix.parse(layer.path).name === posix.parse(top.path).name) own = layer;
    layer = await findVolumeAt(session, layer.backing?.path);
  }
  return own;
}

async function placeChanges(
  session: Session,
  disk: FirstDisk,
  definition: XmlElement,
  spec: Spec,
): Promise<Change[]> {
  const { pool, clone_strategy: to, base_domain } = spec;
  if (!pool && !to) return [];
  const own = await ownLayer(session, disk, definition);
  if (!own) {
    throw new DriverError(
      "fatal",
      `Cannot compare ${pool ? "pool" : "clone_strategy"}: no running pool lists ${disk.location}`,
      {
        hint: "Start its pool, or run virsh pool-refresh.",
      },
    );
  }
  const changes: Change[] = [];
  // Two pools may list one folder, and libvirt then names either.
  const isMadeThere = readStored(definition).volumes.some(
    (made) => made.pool === pool && made.name === own.volume.name,
  );
  if (pool && pool !== own.volume.pool && !isMadeThere)
    changes.push({ field: "pool", from: own.volume.pool, to: pool, needs: "replace" });
  const from = own.backing ? "quick" : "full";
  const isAlwaysCopied = own.type === "block" || (Boolean(base_domain) && own.format !== "qcow2");
  if (to && to !== from && !isAlwaysCopied)
    changes.push({ field: "clone_strategy", from, to, needs: "replace" });
  return changes;
}

export async function diskChanges(
  session: Session,
  domain: Domain,
  definition: XmlElement,
  spec: Spec,
): Promise<Change[]> {
  const { disk_size: to, pool, clone_strategy } = spec;
  if (!to && !pool && !clone_strategy) return [];
  const disk = await readFirstDisk(session, domain, definition);
  if (!disk) return to ? [{ field: "disk_size", from: null, to, needs: "replace" }] : [];
  const changes = await placeChanges(session, disk, definition, spec);
  if (!to || disk.capacity === to * GIB) return changes;
  // libvirt cannot resize a logical volume.
  const canGrow = disk.capacity < to * GIB && !(await isLogical(session, disk));
  return [
    ...changes,
    { field: "disk_size", from: disk.capacity / GIB, to, ...(!canGrow && { needs: "replace" }) },
  ];
}

async function isLogical(session: Session, { top }: FirstDisk): Promise<boolean> {
  if (top?.type !== "block") return false;
  const pool = await session.call("poolLookupByVolume", { volume: top.volume });
  return (await readPool(session, pool)).type === "logical";
}

/** Does nothing to a disk that is large enough. */
export async function growFirstDisk(
  session: Session,
  domain: Domain,
  definition: XmlElement,
  gibibytes: number,
): Promise<void> {
  const disk = await readFirstDisk(session, domain, definition);
  const capacity = gibibytes * GIB;
  if (!disk || disk.capacity >= capacity) return;
  const active = await session.call("domainIsActive", { domain });
  await grow(session, {
    location: disk.location,
    capacity,
    holder: active ? { domain, disk: disk.target } : undefined,
  });
}
