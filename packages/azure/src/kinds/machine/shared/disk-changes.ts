// How a VM's disks differ from its profile.
import type { Change, MachineSpecRequest } from "@spindrift/core";
import { compare } from "@spindrift/core/kit";
import type { Client } from "../../../api/client.ts";
import { isAmong, nameOf, same } from "../../../api/ids.ts";
import {
  attachersOf,
  isConvertible,
  isNamedAfter,
  isShared,
  LARGE_DISK_GB,
  listedDisk,
  type SizeAndType,
} from "../../../model/disks.ts";
import { compareNoCase, type Reported, type ReportedDisk } from "../../../model/reported.ts";
import { ownerOf } from "../../../model/tags.ts";
import type { Spec } from "../spec.ts";
import { type Volume, volumesOf } from "./volumes.ts";

/** A change, and the work that it takes. */
export interface DiskChange {
  readonly change: Change;
  /** The disk that the VM has, unless one is to be added. */
  readonly id?: string | undefined;
  readonly add?: Volume;
  readonly drop?: true;
  /** What to write to the disk. */
  readonly shape?: SizeAndType;
  /** What to write to its entry in the VM. */
  readonly entry?: { readonly lun?: number; readonly caching?: string | undefined };
  /** Azure allows it only while the disk is detached. */
  readonly detached?: boolean;
}

type Request = MachineSpecRequest<Spec>;

/** For the volume of this name or, with no name, for the OS disk. */
async function sizeAndTypeChanges(
  client: Client,
  entry: ReportedDisk,
  { name, sizeGb, storageType }: SizeAndType & { readonly name?: string },
  request: Request,
): Promise<DiskChange[]> {
  const isOs = name === undefined;
  const sizeField = isOs ? "os_disk_size_gb" : `volumes.${name}.disk_size_gb`;
  const typeField = isOs ? "os_disk_type" : `volumes.${name}.storage_account_type`;
  const { id, storage_account_type: listedType } = entry.managed_disk ?? {};
  const agrees =
    (sizeGb === undefined || sizeGb === entry.disk_size_gb) &&
    (storageType === undefined || same(storageType, listedType));
  if (agrees) return [];
  // A deallocated VM's record has neither value, so the disk has the last word.
  const disk = id && !entry.diff_disk_settings ? await listedDisk(client, id, request) : undefined;
  const [size, type] = [disk?.properties?.diskSizeGB ?? entry.disk_size_gb, disk?.sku?.name ?? listedType];
  const grows = disk && size !== undefined && sizeGb !== undefined && sizeGb > size;
  const detached =
    grows &&
    !isOs &&
    size <= LARGE_DISK_GB &&
    sizeGb >= LARGE_DISK_GB &&
    !/^(PremiumV2|Ultra)/i.test(type ?? "");
  const growth = isOs || detached || (disk && isShared(disk)) ? "restart" : undefined;
  const conversion = disk && storageType && isConvertible(disk, storageType) ? "restart" : "replace";
  const growing = compare(sizeField, size, sizeGb, grows ? growth : "replace");
  const converting = compareNoCase(typeField, type, storageType, conversion);
  // So large a disk takes no cache.
  const whileDetached = detached && { detached, entry: { caching: "None" } };
  return [
    ...growing.map((change) => ({ change, id, shape: { sizeGb }, ...whileDetached })),
    ...converting.map((change) => ({ change, id, shape: { storageType } })),
  ];
}

/** A volume is known by its name or, if the profile gives it none, by its LUN. */
function matchEntries(
  volumes: readonly Volume[],
  entries: readonly ReportedDisk[],
): Map<Volume, ReportedDisk> {
  const matched = new Map<Volume, ReportedDisk>();
  const match = (volume: Volume, fits: (entry: ReportedDisk) => boolean): void => {
    const entry = entries.find((one) => fits(one) && ![...matched.values()].includes(one));
    if (entry && !matched.has(volume)) matched.set(volume, entry);
  };
  for (const volume of volumes) {
    match(volume, ({ name, managed_disk: disk }) =>
      volume.attach ? same(disk?.id, volume.id) : same(disk?.id ? nameOf(disk.id) : name, volume.name),
    );
  }
  for (const volume of volumes) if (!volume.declared.name) match(volume, ({ lun }) => lun === volume.lun);
  return matched;
}

/** Whether a profile gave the VM this disk. One that was attached by other means is left alone. */
async function wasVolume(client: Client, entry: ReportedDisk, request: Request): Promise<boolean> {
  const { machine } = request;
  const id = entry.managed_disk?.id;
  const disk = id && (await listedDisk(client, id, request));
  if (!disk) return false;
  const named = isNamedAfter(disk, machine.name);
  const owner = ownerOf(disk) ?? (named && !same(entry.create_option, "Attach") ? machine.id : undefined);
  return isAmong(machine.id, [owner, ...attachersOf(disk)]);
}

async function volumeChanges(
  client: Client,
  entries: readonly ReportedDisk[],
  request: Request,
): Promise<DiskChange[]> {
  const volumes = volumesOf(client, request.machine.name, request.spec);
  const matched = matchEntries(volumes, entries);
  const dropped: ReportedDisk[] = [];
  for (const entry of entries) {
    if (![...matched.values()].includes(entry) && (await wasVolume(client, entry, request)))
      dropped.push(entry);
  }
  const moved = [...matched].flatMap(([{ declared, lun }, entry]) =>
    declared.lun && lun !== entry.lun ? [entry] : [],
  );
  function needsForLun(lun: number): Change["needs"] {
    const occupant = entries.find((entry) => entry.lun === lun);
    return occupant && ([...dropped, ...moved].includes(occupant) ? "restart" : "replace");
  }

  async function changesOf(volume: Volume): Promise<DiskChange[]> {
    const { lun, caching, declared, sizeGb } = volume;
    const field = `volumes.${volume.name}`;
    const entry = matched.get(volume);
    if (!entry) {
      const needs = volume.fromImage ? "replace" : declared.lun ? needsForLun(lun) : undefined;
      const to = sizeGb ? `attached, ${sizeGb} GB` : "attached";
      return compare(field, null, to, needs).map((change) => ({ change, add: volume }));
    }
    const id = entry.managed_disk?.id;
    // Azure detaches a disk for either of these, which a running guest would not survive.
    const relocation = declared.lun
      ? compare(`${field}.lun`, entry.lun, lun, (id && (needsForLun(lun) ?? "restart")) || "replace")
      : [];
    const recaching = declared.caching
      ? compareNoCase(`${field}.caching`, entry.caching ?? "None", caching, id ? "restart" : "replace")
      : [];
    return [
      ...(await sizeAndTypeChanges(client, entry, volume, request)),
      ...relocation.map((change) => ({ change, id, entry: { lun }, detached: true })),
      ...recaching.map((change) => ({ change, id, entry: { caching } })),
    ];
  }

  const drops = dropped.map(({ name, managed_disk: disk }): DiskChange => {
    const field = `volumes.${disk?.id ? nameOf(disk.id) : name}`;
    const change: Change = { field, from: "attached", to: "detached and kept", needs: "restart" };
    return { change, id: disk?.id, drop: true };
  });
  return [...(await Promise.all(volumes.map(changesOf))).flat(), ...drops];
}

export async function diskChanges(
  client: Client,
  current: Reported,
  request: Request,
): Promise<DiskChange[]> {
  const { spec } = request;
  const { os_disk: entry = {}, data_disks: entries = [] } = current.storage_profile ?? {};
  const shape = { sizeGb: spec.os_disk_size_gb, storageType: spec.os_disk_type };
  return [
    ...(await sizeAndTypeChanges(client, entry, shape, request)),
    ...(spec.volumes ? await volumeChanges(client, entries, request) : []),
  ];
}
