// What a guest's disk slots refer to, and whose it is.
import type { Config } from "../api/wire.ts";
import { parseProperties } from "./properties.ts";

/** `local-lvm:32` asks for a new volume of 32 GiB. */
export const ALLOCATION = /^(?:([^:/]+):)?(\d+(?:\.\d+)?)$/;
const CLOUD_INIT = /[:/](vm-\d+-)?cloudinit(\.\w+)?$/;
/** A directory storage has a folder for each guest. The others put its id in the name. */
const OWNER = /[:/](?:(\d+)\/[^/]+|(?:vm|base|subvol|basevol)-(\d+)-[^/]+)$/;
const ISCSI_LUN = /:(\d+\.\d+\.\d+\.|lun\d+$)/;

export interface Volume {
  readonly slot: string;
  /** `STORAGE:NAME`, or a path on the node. */
  readonly id: string;
  /** Undefined for a path. */
  readonly storage: string | undefined;
  readonly use: "disk" | "cloud-init" | "ISO image" | "bind mount" | "saved state";
  readonly size: string | undefined;
}

export function isDiskSlot(key: string): boolean {
  return /^(rootfs|(ide|sata|scsi|virtio|mp|efidisk|tpmstate)\d+)$/.test(key);
}

export const storageOf = (id: string): string | undefined => /^([^:/]+):/.exec(id)?.[1];

/** Undefined for any other setting, and for an empty drive. */
export function volumeIn(slot: string, value: string | undefined): Volume | undefined {
  if (!isDiskSlot(slot) && !/^(unused\d+|vmstate)$/.test(slot)) return undefined;
  const properties = parseProperties(slot, value);
  const id = properties.get("volume");
  if (!id || id === "none" || id === "cdrom") return undefined;
  const volume = { slot, id, storage: storageOf(id), size: properties.get("size") };
  if (slot === "vmstate") return { ...volume, use: "saved state" };
  if (volume.storage && CLOUD_INIT.test(id)) return { ...volume, use: "cloud-init" };
  if (properties.get("media") === "cdrom") return { ...volume, use: "ISO image" };
  return { ...volume, use: /^(mp|rootfs)/.test(slot) && /^\/(?!dev\/)/.test(id) ? "bind mount" : "disk" };
}

export function volumesOf(config: Config): Volume[] {
  // Proxmox sends the keys in another order each time.
  return Object.keys(config)
    .sort()
    .flatMap((slot) => volumeIn(slot, config[slot]) ?? []);
}

/** The guest whose id the volume's name bears. */
export function ownerOf(id: string): number | undefined {
  const [, folder, named] = (storageOf(id) && OWNER.exec(id)) || [];
  return Number(folder ?? named) || undefined;
}

/** Whether Proxmox deletes it with this guest. A name from a storage plugin that is not known here is taken to. */
export function goesWith(vmid: number, { id, storage, use }: Volume): boolean {
  return (
    storage !== undefined && use !== "ISO image" && !ISCSI_LUN.test(id) && (ownerOf(id) ?? vmid) === vmid
  );
}

/** Whether `reference` leads to the volume: by its id, or by a path through it such as /dev/pve/vm-100-disk-1. */
export function leadsTo(reference: string, id: string): boolean {
  const name = id.split(/[:/]/).at(-1) ?? id;
  if (reference.startsWith("/") && ownerOf(id))
    return reference.split("/").some((part) => part.replace(/-part\d+$/, "") === name);
  // A linked clone's volume may be written with its base or without.
  const same = storageOf(reference) === storageOf(id) && ownerOf(reference) === ownerOf(id);
  return reference === id || (same && ownerOf(id) !== undefined && reference.split(/[:/]/).at(-1) === name);
}

/** A volume in any other format than raw has it in its name. */
export const formatOf = (id: string): string => /\.(qcow2|vmdk)$/.exec(id)?.[1] ?? "raw";
