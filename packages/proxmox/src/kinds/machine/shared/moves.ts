// Which disks are on another storage, or in another format, than the declared one.
import type { Change } from "@spindrift/core";
import { bootDisk, diskSetting, displaces } from "../../../model/disks.ts";
import type { Guest } from "../../../model/guests.ts";
import { parseProperties } from "../../../model/properties.ts";
import {
  ALLOCATION,
  formatOf,
  goesWith,
  isDiskSlot,
  storageOf,
  type Volume,
  volumesOf,
} from "../../../model/volumes.ts";
import { declaredConfig, type Spec } from "../spec.ts";

export interface Move {
  readonly volume: Volume;
  /** Each is undefined where the volume has it already. */
  readonly storage: string | undefined;
  readonly format: string | undefined;
  readonly needs: Change["needs"];
  /** Each field is within the key that asks for it: `scsi0.storage`, or `storage.scsi0`. */
  readonly changes: readonly Change[];
}

/** Says whether a difference in this field is to be acted on. */
export type Counts = (field: string) => boolean;

type Subject = Pick<Guest, "type" | "vmid" | "config" | "notes">;

/** Whether `storage` and `clone_format` speak for this volume. They do not for a disk that was added by hand. */
function cameWithGuest({ type, config, notes }: Subject, spec: Spec, { slot, use }: Volume): boolean {
  if (use === "cloud-init") return spec.clone !== undefined;
  const isCopy = spec.clone !== undefined || type === "lxc" || spec.parameters.archive !== undefined;
  return isCopy && (notes.stamp?.cloned ?? [bootDisk(config)]).includes(slot);
}

function needsOf({ type, vmid }: Subject, volume: Volume): Change["needs"] {
  // A move ends by deleting the original, which must be the guest's own.
  if (!goesWith(vmid, volume)) return "replace";
  return type === "lxc" || volume.use === "cloud-init" || volume.slot === "tpmstate0" ? "restart" : undefined;
}

export function movesOf(guest: Subject, spec: Spec, counts: Counts = () => true): Move[] {
  const { type, config } = guest;
  const declared = declaredConfig(spec, type);
  return volumesOf(config).flatMap((volume): Move[] => {
    const { slot, use } = volume;
    if (!isDiskSlot(slot) || use === "ISO image") return [];
    const own = parseProperties(slot, declared[slot]);
    const named = own.get("volume");
    // A volume that is named in full is where it is, and one that is to leave its slot stays too.
    if (named && !ALLOCATION.test(named) && !named.endsWith(":cloudinit")) return [];
    const next = declared[slot] && diskSetting(slot, declared[slot], config[slot]);
    if (next && (next === declared[slot] || displaces(slot, config[slot], next))) return [];

    const general = cameWithGuest(guest, spec, volume)
      ? { storage: spec.storage, format: spec.clone?.format }
      : {};
    const needs = needsOf(guest, volume);
    const change = (field: string, from: string, to: string | undefined): (Change & { to: string })[] =>
      to && to !== from && counts(field) ? [{ field, from, to, needs }] : [];
    const [ownStorage, ownFormat] = [storageOf(named ?? ""), own.get("format")];
    const home = volume.storage ?? volume.id;
    const storage = change(
      ownStorage ? `${slot}.storage` : `storage.${slot}`,
      home,
      ownStorage ?? general.storage,
    );
    const hasFormat = type === "qemu" && use === "disk" && slot !== "tpmstate0";
    const formatField = ownFormat ? `${slot}.format` : `clone_format.${slot}`;
    const format = hasFormat ? change(formatField, formatOf(volume.id), ownFormat ?? general.format) : [];
    const changes = [...storage, ...format];
    return changes.length > 0
      ? [{ volume, storage: storage[0]?.to, format: format[0]?.to, needs, changes }]
      : [];
  });
}

/** Whether a change to this field moves or grows a volume. */
export const isAboutVolume = (field: string): boolean =>
  /\.(size|storage|format)$|^(storage|clone_format)\./.test(field);
