// Comparing `disk_size`, `pool` and `clone_strategy` with a machine's first disk.
import { posix } from "node:path";
import type { Change } from "@spindrift/core";
import { compare } from "@spindrift/core/kit";
import { type Domain, fatal, type Session } from "../../../api/index.ts";
import type { XmlElement } from "../../../api/xml.ts";
import { type FirstDisk, readFirstDisk } from "../../../model/disk/first.ts";
import { readMetadata } from "../../../model/domain/metadata.ts";
import { readPool } from "../../../model/pool/read.ts";
import { GIB } from "../../../model/values.ts";
import { findVolume, findVolumeAt, readIfPresent, type VolumeInfo } from "../../../model/volume/read.ts";
import type { Spec } from "../spec.ts";

const MAX_LAYERS = 64;

/** The volume that the machine was made with, which lies below the overlays of its external snapshots. */
async function ownLayer(
  session: Session,
  { top }: FirstDisk,
  definition: XmlElement,
): Promise<VolumeInfo | undefined> {
  const [made] = readMetadata(definition).volumes;
  if (!top) return readIfPresent(session, made && (await findVolume(session, made)));
  let own = top;
  let layer: VolumeInfo | undefined = top;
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
    throw fatal(
      `Cannot compare ${pool ? "pool" : "clone_strategy"}: no running pool lists ${disk.location}`,
      "Start its pool, or run virsh pool-refresh.",
    );
  }
  // Two pools may list one folder, and libvirt then names either.
  const isMadeThere = readMetadata(definition).volumes.some(
    (made) => made.pool === pool && made.name === own.volume.name,
  );
  const isAlwaysCopied = own.type === "block" || (Boolean(base_domain) && own.format !== "qcow2");
  return [
    ...(isMadeThere ? [] : compare("pool", own.volume.pool, pool, "replace")),
    ...(isAlwaysCopied ? [] : compare("clone_strategy", own.backing ? "quick" : "full", to, "replace")),
  ];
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
  if (!disk) return compare("disk_size", null, to, "replace");
  const changes = await placeChanges(session, disk, definition, spec);
  if (!to || disk.capacity === to * GIB) return changes;
  // libvirt cannot resize a logical volume.
  const canGrow = disk.capacity < to * GIB && !(await isLogical(session, disk));
  return [...changes, ...compare("disk_size", disk.capacity / GIB, to, canGrow ? undefined : "replace")];
}

async function isLogical(session: Session, { top }: FirstDisk): Promise<boolean> {
  if (top?.type !== "block") return false;
  const pool = await session.call("poolLookupByVolume", { volume: top.volume });
  return (await readPool(session, pool)).type === "logical";
}
