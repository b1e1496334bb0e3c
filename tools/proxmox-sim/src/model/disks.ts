import { fail } from "../errors.ts";
import { GIB, MIB, parseProperties, parseSize, printProperties, printSize } from "./values.ts";
import type { Config, Guest, Storage, Volume, World } from "./world.ts";

export const DISK_KEY = /^((ide|sata|scsi|virtio|efidisk|tpmstate|mp|unused)\d+|rootfs)$/;

export interface Disk {
  readonly key: string;
  readonly volid: string;
  readonly storage: string;
  readonly size: number;
  readonly cloudInit: boolean;
}

function parseDisk(value: string | undefined): Record<string, string> {
  const { file, volume, ...rest } = parseProperties(value);
  return { "": file ?? volume ?? "", ...rest };
}

/** The volumes that a guest owns; ISO images and host paths are not among them. */
export function disksOf(config: Config): Disk[] {
  return Object.entries(config).flatMap(([key, value]) => {
    if (!DISK_KEY.test(key)) return [];
    const { "": volid = "", size = "0", media } = parseDisk(value);
    const cloudInit = volid.includes("cloudinit");
    if (!volid.includes(":") || (media === "cdrom" && !cloudInit)) return [];
    return { key, volid, cloudInit, storage: volid.slice(0, volid.indexOf(":")), size: parseSize(size) };
  });
}

export function findStorage(world: World, name: string): Storage {
  return world.storages.get(name) ?? fail(`storage '${name}' does not exist`);
}

export function localDisk(world: World, config: Config): Disk | undefined {
  return disksOf(config).find((disk) => !findStorage(world, disk.storage).shared);
}

export function volumesOn(world: World, node: string, storage: Storage): Volume[] {
  const owned = [...world.guests.values()].flatMap(({ config, vmid, type, node: home }) =>
    disksOf(config).map(({ volid, size }) => {
      return { volid, size, vmid, node: home, content: type === "qemu" ? "images" : "rootdir" };
    }),
  );
  return [...world.volumes, ...owned].filter(
    (volume) =>
      volume.volid.startsWith(`${storage.name}:`) && (storage.shared || (volume.node ?? node) === node),
  );
}

export function changeDisk(value: string | undefined, changes: Record<string, string>): string {
  return printProperties({ ...parseDisk(value), ...changes });
}

/** Names a new volume that `taken` does not use yet. */
export function allocate(world: World, guest: Guest, name: string, taken: Config, cloudInit = false): string {
  const storage = findStorage(world, name);
  if (!storage.content.includes(guest.type === "qemu" ? "images" : "rootdir")) {
    fail(
      `storage '${name}' does not support ${guest.type === "qemu" ? "vm images" : "container directories"}`,
    );
  }
  if (world.trouble.fullStorages.has(name))
    fail(`unable to create image on '${name}': No space left on device`);
  const used = disksOf(taken).map(({ volid }) => /-disk-(\d+)[^/]*$/.exec(volid)?.[1]);
  let index = 0;
  while (used.includes(String(index))) index++;
  const file = `vm-${guest.vmid}-${cloudInit ? "cloudinit" : `disk-${index}`}`;
  return ["dir", "nfs"].includes(storage.type) ? `${name}:${guest.vmid}/${file}.raw` : `${name}:${file}`;
}

/** Turns `storage:32` and `storage:cloudinit` into volumes, and keeps the size of an existing one. */
export function realiseDisk(world: World, guest: Guest, value: string, config: Config): string {
  const { "": volid = "", "import-from": source, ...options } = parseDisk(value);
  const [, storage, wanted] = /^([^:]+):(cloudinit|\d+(?:\.\d+)?)$/.exec(volid) ?? [];
  const known = (id: string): { size: number } =>
    [...world.volumes, ...[...world.guests.values()].flatMap((each) => disksOf(each.config))].find(
      (volume) => volume.volid === id,
    ) ?? fail(`volume '${id}' does not exist`);
  if (!storage) {
    if (!volid.includes(":")) return value;
    return printProperties({ ...options, "": volid, size: printSize(known(volid).size) });
  }
  const created = allocate(world, guest, storage, config, wanted === "cloudinit");
  if (wanted === "cloudinit") return printProperties({ ...options, "": created, media: "cdrom" });
  const size = source ? known(source).size : Math.max(Number(wanted) * GIB, 4 * MIB);
  return printProperties({ ...options, "": created, size: printSize(Math.round(size)) });
}

export function convertToTemplate(guest: Guest): void {
  for (const { key, volid, cloudInit } of disksOf(guest.config)) {
    if (!cloudInit)
      guest.config[key] = changeDisk(guest.config[key], { "": volid.replace(/\bvm-/, "base-") });
  }
  guest.config.template = "1";
}
