import type { Config } from "../api/wire.ts";
import { formatProperties, isSame, parseProperties, satisfies } from "./properties.ts";
import { ALLOCATION, isDiskSlot, leadsTo, storageOf, volumeIn, volumesOf } from "./volumes.ts";

const UNITS = "BKMGT";
/** Storage rounds a size up to its own blocks. */
const ROUNDING_BYTES = 8 * 2 ** 20;
/** Options that choose what a new volume is filled with, and their defaults. */
const LAYOUT = { efitype: "2m", "pre-enrolled-keys": "0", version: "v1.2" };

export function parseSize(size: string, unit = "B"): number {
  const power = UNITS.indexOf(/[KMGT]$/i.exec(size)?.[0].toUpperCase() ?? unit);
  return Math.ceil(Number.parseFloat(size) * 1024 ** power);
}

export function formatSize(bytes: number): string {
  const power = [4, 3, 2, 1].find((candidate) => bytes % 1024 ** candidate === 0);
  return power ? `${bytes / 1024 ** power}${UNITS[power]}` : String(bytes);
}

function holdsData(slot: string, value: string | undefined): boolean {
  return isDiskSlot(slot) && volumeIn(slot, value)?.use === "disk";
}

/** The storages that hold a guest's own volumes. */
export function storagesOf(config: Config): string[] {
  return volumesOf(config).flatMap(({ slot, storage }) => (holdsData(slot, config[slot]) && storage) || []);
}

export function bootDisk(config: Config): string | undefined {
  const order = parseProperties("boot", config.boot).get("order")?.split(";") ?? [];
  return ["rootfs", ...order, config.bootdisk ?? "", "scsi0", "virtio0", "sata0", "ide0"].find((slot) =>
    holdsData(slot, config[slot]),
  );
}

/**
 * What to write so that a slot is as declared, if anything. A volume that is already there is kept:
 * sending `local-lvm:32` again would swap it for an empty one. Options in `earlier` go unless they are declared.
 */
export function diskSetting(
  slot: string,
  declared: string,
  current: string | undefined,
  earlier: readonly string[] = [],
): string | undefined {
  if (current === undefined) return declared;
  const have = parseProperties(slot, current);
  const wanted = parseProperties(slot, declared);
  const volume = wanted.get("volume") ?? have.get("volume") ?? "";
  const held = volumeIn(slot, current);
  if (volume.endsWith(":cloudinit")) return held?.use === "cloud-init" ? undefined : declared;
  const stays = ALLOCATION.test(volume)
    ? held?.use === "disk" || held?.use === "bind mount"
    : volume === have.get("volume") || (held?.storage && storageOf(volume) && leadsTo(volume, held.id));
  if (!stays) return declared;
  for (const spent of ["volume", "size", "import-from", "format"]) wanted.delete(spent);
  const kept = [...have].filter(([name]) => wanted.has(name) || !earlier.includes(name));
  if (kept.length === have.size && satisfies(have, wanted)) return undefined;
  return formatProperties(slot, new Map([...kept, ...wanted]));
}

/** Whether writing `next` takes a disk out of its slot, or has its content read in another way. */
export function displaces(slot: string, current: string | undefined, next: string | undefined): boolean {
  if (!holdsData(slot, current)) return false;
  const [from, to] = [parseProperties(slot, current), parseProperties(slot, next)];
  const differs = ([name, fallback]: [string, string]): boolean =>
    !isSame(name, from.get(name) ?? fallback, to.get(name) ?? fallback);
  return !holdsData(slot, next) || Object.entries({ volume: "", ...LAYOUT }).some(differs);
}

export interface Resize {
  readonly slot: string;
  /** Undefined when the guest has no such disk. */
  readonly from: number | undefined;
  readonly to: number;
}

/** The disks whose size is not the declared one. */
export function resizes(
  config: Config,
  declared: Config,
  sizes: readonly { readonly slot: string; readonly bytes: number }[],
): Resize[] {
  const wanted = new Map<string, number>();
  for (const [slot, value] of Object.entries(declared)) {
    if (!isDiskSlot(slot) || /^(efidisk|tpmstate)/.test(slot)) continue;
    if (!holdsData(slot, value) || !holdsData(slot, config[slot])) continue;
    const properties = parseProperties(slot, value);
    const gibibytes = ALLOCATION.exec(properties.get("volume") ?? "")?.[2];
    const bytes = gibibytes ? parseSize(gibibytes, "G") : parseSize(properties.get("size") ?? "0");
    if (bytes > 0) wanted.set(slot, bytes);
  }
  for (const { slot, bytes } of sizes) wanted.set(slot === "boot" ? (bootDisk(config) ?? slot) : slot, bytes);

  return [...wanted].flatMap(([slot, to]): Resize[] => {
    // A size that is declared for another volume is not this one's.
    const next = declared[slot] && diskSetting(slot, declared[slot], config[slot]);
    if (next && displaces(slot, config[slot], next)) return [];
    if (!holdsData(slot, config[slot])) return [{ slot, from: undefined, to }];
    const from = parseSize(parseProperties(slot, config[slot]).get("size") ?? "0");
    return from >= to && from - to < ROUNDING_BYTES ? [] : [{ slot, from, to }];
  });
}
