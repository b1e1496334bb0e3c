import type { Config } from "./api/wire.ts";
import { formatProperties, parseProperties, satisfies } from "./properties.ts";

const UNITS = "BKMGT";
/** Storage rounds a size up to its own blocks. */
const ROUNDING_BYTES = 8 * 2 ** 20;
/** `local-lvm:32` asks for a new volume of 32 GiB. */
const ALLOCATION = /^(?:[^:]+:)?(\d+(?:\.\d+)?)$/;

export function parseSize(size: string, unit = "B"): number {
  const power = UNITS.indexOf(/[KMGT]$/i.exec(size)?.[0].toUpperCase() ?? unit);
  return Math.ceil(Number.parseFloat(size) * 1024 ** power);
}

export function formatSize(bytes: number): string {
  const power = [4, 3, 2, 1].find((candidate) => bytes % 1024 ** candidate === 0);
  return power ? `${bytes / 1024 ** power}${UNITS[power]}` : String(bytes);
}

export function isDiskSlot(key: string): boolean {
  return /^(rootfs|(ide|sata|scsi|virtio|mp|efidisk|tpmstate)\d+)$/.test(key);
}

function holdsData(value: string | undefined): value is string {
  return value !== undefined && !/media=cdrom|cloudinit/.test(value);
}

/** The storages that hold a guest's own volumes. */
export function storagesOf(config: Config): string[] {
  return Object.entries(config)
    .filter(([key, value]) => isDiskSlot(key) && holdsData(value))
    .flatMap(([key, value]) => /^([^:/]+):/.exec(parseProperties(key, value).get("volume") ?? "")?.[1] ?? []);
}

function bootDisk(config: Config): string | undefined {
  const order = parseProperties("boot", config.boot).get("order")?.split(";") ?? [];
  return ["rootfs", ...order, config.bootdisk ?? "", "scsi0", "virtio0", "sata0", "ide0"].find(
    (slot) => isDiskSlot(slot) && holdsData(config[slot]),
  );
}

/**
 * What to write so that a slot is as declared, if anything. A volume that is already there is kept:
 * sending `local-lvm:32` again would swap it for an empty one.
 */
export function diskSetting(slot: string, declared: string, current: string | undefined): string | undefined {
  if (current === undefined) return declared;
  const have = parseProperties(slot, current);
  const wanted = parseProperties(slot, declared);
  const volume = wanted.get("volume") ?? have.get("volume") ?? "";
  if (volume.endsWith(":cloudinit")) return current.includes("cloudinit") ? undefined : declared;
  if (ALLOCATION.test(volume) ? !holdsData(current) : volume !== have.get("volume")) return declared;
  for (const spent of ["volume", "size", "import-from", "format"]) wanted.delete(spent);
  return satisfies(have, wanted) ? undefined : formatProperties(slot, new Map([...have, ...wanted]));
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
    if (!holdsData(value) || !holdsData(config[slot])) continue;
    const properties = parseProperties(slot, value);
    const gibibytes = ALLOCATION.exec(properties.get("volume") ?? "")?.[1];
    const bytes = gibibytes ? parseSize(gibibytes, "G") : parseSize(properties.get("size") ?? "0");
    if (bytes > 0) wanted.set(slot, bytes);
  }
  for (const { slot, bytes } of sizes) wanted.set(slot === "boot" ? (bootDisk(config) ?? slot) : slot, bytes);

  return [...wanted].flatMap(([slot, to]): Resize[] => {
    if (!isDiskSlot(slot) || !holdsData(config[slot])) return [{ slot, from: undefined, to }];
    const from = parseSize(parseProperties(slot, config[slot]).get("size") ?? "0");
    return from >= to && from - to < ROUNDING_BYTES ? [] : [{ slot, from, to }];
  });
}
