// Moves disks between storages.
import type { Change, MachineSpecRequest } from "@spindrift/core";
import type { Client } from "../../../api/client.ts";
import { perform } from "../../../api/tasks.ts";
import * as wire from "../../../api/wire.ts";
import { refuse } from "../../../create/findings.ts";
import { type Guest, guestPath, hibernatedError, isHibernated, withGuest } from "../../../model/guests.ts";
import { demand } from "../../../model/permissions.ts";
import { findSharers, refuseShared } from "../../../model/volume-users.ts";
import { formatOf } from "../../../model/volumes.ts";
import { pinnedHost, type Spec } from "../spec.ts";
import { type Counts, type Move, movesOf } from "./moves.ts";
import { storagesOn } from "./preview.ts";
import { FORMAT_HINT, formatFault } from "./space.ts";

type Request = MachineSpecRequest<Spec>;

export async function moveChanges(
  client: Client,
  request: Request,
  guest: Guest,
  counts: Counts,
): Promise<Change[]> {
  const moves = movesOf(guest, request.spec, counts);
  const possible = moves.filter(({ needs }) => needs !== "replace");
  for (const move of possible) await checkMove(client, request, guest, move);
  const originals = possible.map(({ volume }) => volume.id);
  if (originals.length > 0) refuseShared(guest, await findSharers(client, guest, originals, request.signal));
  return moves.flatMap(({ changes }) => changes);
}

/** A container is stopped for a move, so what Proxmox would refuse is found first. */
async function checkMove(
  client: Client,
  { spec, signal }: Request,
  guest: Guest,
  { volume, storage: name = volume.storage, format }: Move,
): Promise<void> {
  const node = pinnedHost(spec) ?? guest.node;
  const storages = await storagesOn(client, node, signal);
  if (!storages) return;
  const storage = storages.find((entry) => entry.storage === name && entry.enabled !== false);
  const content = wire.DISK_CONTENT[guest.type];
  const hint = `Choose another for ${volume.slot}, which is on ${volume.storage}.`;
  if (!storage) refuse({ message: `${node} has no storage ${name} that this login can see`, hint });
  if (storage.content?.includes(content) === false)
    refuse({ message: `Storage ${name} does not hold \`${content}\``, hint });
  const message = format && (await formatFault(client, storage, format, signal));
  if (message) refuse({ message, hint: FORMAT_HINT });
  const purpose = `moving ${volume.slot} of ${guest.name}`;
  await demand(client, ["Datastore.AllocateSpace", `/storage/${name}`], purpose, signal);
  await demand(client, ["VM.Config.Disk", `/vms/${guest.vmid}`], purpose, signal);
}

/** Makes each of these moves, as far as it is still needed. */
export async function moveDisks(client: Client, request: Request, moves: readonly Move[]): Promise<void> {
  for (const { changes } of moves) {
    const counts: Counts = (field) => changes.some((change) => change.field === field);
    await withGuest(client, request, async (guest) => {
      const [move] = movesOf(guest, request.spec, counts);
      if (move && move.needs !== "replace") await moveDisk(client, request, guest, move);
    });
  }
}

async function moveDisk(client: Client, request: Request, guest: Guest, move: Move): Promise<void> {
  const { spec, signal } = request;
  const { volume, storage = volume.storage, format = formatOf(volume.id) } = move;
  if (isHibernated(guest)) throw hibernatedError(guest);
  refuseShared(guest, await findSharers(client, guest, [volume.id], signal));
  // Snapshots are not copied, so the original stays for them, as an unused disk.
  const snapshots = await client.api.get(guestPath(guest, "snapshot"), wire.snapshots, signal);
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
