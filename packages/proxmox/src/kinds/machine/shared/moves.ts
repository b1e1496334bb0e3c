// Which disks are on another storage, or in another format, than the declared one, and moving them.

import type { Change } from "@spindrift/core";
import { compare } from "@spindrift/core/kit";
import type { Client } from "../../../api/client.ts";
import { fatal } from "../../../api/errors.ts";
import { perform } from "../../../api/tasks.ts";
import * as wire from "../../../api/wire.ts";
import {
  ALLOCATION,
  bootDisk,
  diskSetting,
  displaces,
  formatOf,
  goesWith,
  isDiskSlot,
  storageOf,
  type Volume,
  volumesOf,
} from "../../../model/disks.ts";
import {
  type Guest,
  type GuestConfig,
  guestPath,
  refuseHibernated,
  snapshotsOf,
  withGuest,
} from "../../../model/guests.ts";
import { requireGrant } from "../../../model/permissions.ts";
import { parseProperties } from "../../../model/properties.ts";
import { FORMAT_HINT, formatFault, storagesOn } from "../../../model/storages.ts";
import { refuseInUse } from "../../../model/volume-users.ts";
import { declaredConfig, type GuestRequest, pinnedHost, type Spec } from "../spec.ts";

interface Move {
  readonly volume: Volume;
  /** Each is undefined where the volume has it already. */
  readonly storage: string | undefined;
  readonly format: string | undefined;
  readonly needs: Change["needs"];
  /** Each field is within the key that asks for it: `scsi0.storage`, or `storage.scsi0`. */
  readonly changes: readonly Change[];
}

/** Says whether a difference in this field is to be acted on. */
export type FieldFilter = (field: string) => boolean;

/** A guest as it was just read, to be compared with its spec in the fields that are wanted. */
export interface Comparison extends GuestRequest {
  readonly guest: Guest;
  readonly wants: FieldFilter;
}

/** Whether `storage` and `clone_format` speak for this volume. They do not for a disk that was added by hand. */
function cameWithGuest({ type, config, notes }: GuestConfig, spec: Spec, { slot, use }: Volume): boolean {
  if (use === "cloud-init") return spec.clone !== undefined;
  const isCopy = spec.clone !== undefined || type === "lxc" || spec.parameters.archive !== undefined;
  return isCopy && (notes.meta?.cloned ?? [bootDisk(config)]).includes(slot);
}

function needsOf({ type, vmid }: GuestConfig, volume: Volume): Change["needs"] {
  // A move ends by deleting the original, which must be the guest's own.
  if (!goesWith(vmid, volume)) return "replace";
  return type === "lxc" || volume.use === "cloud-init" || volume.slot === "tpmstate0" ? "restart" : undefined;
}

export function movesOf(guest: GuestConfig, spec: Spec, wants: FieldFilter = () => true): Move[] {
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
    const change = (field: string, from: string, to: string | undefined): Change[] =>
      to && wants(field) ? compare(field, from, to, needs) : [];
    const [ownStorage, ownFormat] = [storageOf(named ?? ""), own.get("format")];
    const [storage, format] = [ownStorage ?? general.storage, ownFormat ?? general.format];
    const storageField = ownStorage ? `${slot}.storage` : `storage.${slot}`;
    const formatField = ownFormat ? `${slot}.format` : `clone_format.${slot}`;
    const hasFormat = type === "qemu" && use === "disk" && slot !== "tpmstate0";
    const [moved] = change(storageField, volume.storage ?? volume.id, storage);
    const [converted] = hasFormat ? change(formatField, formatOf(volume.id), format) : [];
    const changes = [moved, converted].filter((each) => each !== undefined);
    if (changes.length === 0) return [];
    return [{ volume, storage: moved && storage, format: converted && format, needs, changes }];
  });
}

/** Whether a change to this field moves or grows a volume. */
export const isAboutVolume = (field: string): boolean =>
  /\.(size|storage|format)$|^(storage|clone_format)\./.test(field);

export async function moveChanges(client: Client, comparison: Comparison): Promise<Change[]> {
  const { guest, spec, wants, signal } = comparison;
  const moves = movesOf(guest, spec, wants);
  const possible = moves.filter(({ needs }) => needs !== "replace");
  for (const move of possible) await checkMove(client, comparison, move);
  const originals = possible.map(({ volume }) => volume.id);
  if (originals.length > 0) await refuseInUse(client, guest, originals, signal);
  return moves.flatMap(({ changes }) => changes);
}

/** A container is stopped for a move, so what Proxmox would refuse is found first. */
async function checkMove(client: Client, { guest, spec, signal }: Comparison, move: Move): Promise<void> {
  const { volume, storage: name = volume.storage, format } = move;
  const node = pinnedHost(spec) ?? guest.node;
  const storages = await storagesOn(client, node, signal);
  if (!storages) return;
  const storage = storages.get(name);
  const content = wire.DISK_CONTENT[guest.type];
  const hint = `Choose another for ${volume.slot}, which is on ${volume.storage}.`;
  if (!storage || storage.enabled === false)
    throw fatal(`${node} has no storage ${name} that this login can see`, hint);
  if (storage.content?.includes(content) === false)
    throw fatal(`Storage ${name} does not hold \`${content}\``, hint);
  const message = format && (await formatFault(client, storage, format, signal));
  if (message) throw fatal(message, FORMAT_HINT);
  const purpose = `moving ${volume.slot} of ${guest.name}`;
  await requireGrant(client, ["Datastore.AllocateSpace", `/storage/${name}`], purpose, signal);
  await requireGrant(client, ["VM.Config.Disk", `/vms/${guest.vmid}`], purpose, signal);
}

/** Makes each of these moves, as far as it is still needed. */
export async function moveDisks(
  client: Client,
  request: GuestRequest,
  moves: readonly Move[],
): Promise<void> {
  for (const { changes } of moves) {
    const wants: FieldFilter = (field) => changes.some((change) => change.field === field);
    await withGuest(client, request, async (guest) => {
      const [move] = movesOf(guest, request.spec, wants);
      if (move && move.needs !== "replace") await moveDisk(client, request, guest, move);
    });
  }
}

async function moveDisk(client: Client, request: GuestRequest, guest: Guest, move: Move): Promise<void> {
  const { spec, signal } = request;
  const { volume, storage = volume.storage, format = formatOf(volume.id) } = move;
  refuseHibernated(guest);
  await refuseInUse(client, guest, [volume.id], signal);
  // Snapshots are not copied, so the original stays for them, as an unused disk.
  const snapshots = await snapshotsOf(client, guest, signal);
  const own = guest.type === "qemu" ? { disk: volume.slot, format } : { volume: volume.slot };
  await perform(client, request, {
    what: `moving ${volume.slot} of ${guest.name} to ${storage}`,
    path: guestPath(guest, guest.type === "qemu" ? "move_disk" : "move_volume"),
    parameters: {
      ...own,
      storage,
      delete: snapshots.length === 0,
      digest: guest.config.digest,
      bwlimit: spec.bwlimit,
    },
  });
}
