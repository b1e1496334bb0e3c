// The volumes and snapshots that Proxmox's destroy deletes, and those that it leaves.
import { DriverError, type Part } from "@spindrift/core";
import type { Client } from "../../../api/client.ts";
import { ifAnswered, inquire } from "../../../api/optional.ts";
import { nodePath } from "../../../api/transport.ts";
import * as wire from "../../../api/wire.ts";
import { bootDisk } from "../../../model/disks.ts";
import { type Guest, guestPath, readConfig } from "../../../model/guests.ts";
import { holds } from "../../../model/permissions.ts";
import { findSharers, refuseShared } from "../../../model/volume-users.ts";
import { goesWith, leadsTo, ownerOf, type Volume, volumesOf } from "../../../model/volumes.ts";
import { unknown } from "./unlisted.ts";

interface Entry extends Part {
  /** It may hold data that the guest's profile cannot make again. */
  readonly data?: boolean;
}

export async function diskParts(
  client: Client,
  guest: Guest,
  unreferenced: boolean,
  signal: AbortSignal,
): Promise<Part[]> {
  const [present, snapshots, strays] = await Promise.all([
    readConfig(client, guest, signal, { current: true }),
    snapshotParts(client, guest, signal),
    storedParts(client, guest, unreferenced, signal),
  ]);
  const attached = [present, guest.config].flatMap(volumesOf).map((volume) => describe(guest, volume));
  const entries: Entry[] = [];
  // A volume may have several references, and goes if any of them takes it along.
  for (const entry of [...attached, ...snapshots, ...strays.volumes]) {
    const same = entries.find(
      ({ id }) => id === entry.id || (ownerOf(id) && ownerOf(entry.id) && leadsTo(entry.id, id)),
    );
    if (!same) entries.push(entry);
    else if (same.fate === "stays" && entry.fate === "goes") entries[entries.indexOf(same)] = entry;
  }

  const doomed = entries.filter(({ kind, fate }) => fate === "goes" && kind === "disk");
  const sharing = await findSharers(
    client,
    guest,
    doomed.map(({ id }) => id),
    signal,
  );
  refuseShared(guest, sharing);
  const parts = entries.map(({ data, ...part }): Part => {
    const unread = part.fate === "goes" && part.kind === "disk" ? sharing.unread(part.id).join(", ") : "";
    if (!unread) return part;
    if (!data) return { ...part, note: `${part.note}; guest ${unread} could not be checked for it` };
    throw new DriverError(
      "fatal",
      `Volume ${part.id} of ${guest.name} would be deleted, and guest ${unread}, which could be using it, cannot be read`,
      { hint: "Try again when every node answers." },
    );
  });
  return [...parts, ...strays.unseen];
}

function describe({ vmid, config }: Guest, volume: Volume): Entry {
  const { slot, id, use, size, storage } = volume;
  const kind = use === "cloud-init" ? "disk" : use;
  const note = (remark?: string): string => [slot, size, remark].filter(Boolean).join(", ");
  if (!goesWith(vmid, volume)) {
    const owner = ownerOf(id);
    const remark = owner && owner !== vmid ? `owned by guest ${owner}` : undefined;
    return { kind, id, fate: "stays", note: note(use === "disk" && !storage ? "passed through" : remark) };
  }
  if (use === "saved state") return { kind, id, fate: "goes", note: "the memory of the hibernated guest" };
  if (use === "cloud-init") return { kind, id, fate: "goes", note: `${slot}, cloud-init` };
  if (slot === bootDisk(config)) return { kind, id, fate: "goes", note: note("boot disk") };
  if (/^(efidisk|tpmstate)/.test(slot)) return { kind, id, fate: "goes", note: note() };
  return { kind, id, fate: "goes", note: note("Proxmox deletes every volume with its owner"), data: true };
}

async function snapshotParts(client: Client, guest: Guest, signal: AbortSignal): Promise<Part[]> {
  const snapshots = await inquire(client, guestPath(guest, "snapshot"), wire.snapshots, signal);
  if (!snapshots) return [unknown("snapshot")];
  const parts = snapshots.map(async ({ name, vmstate }): Promise<Part[]> => {
    const { vmstate: memory } = Number(vmstate)
      ? await readConfig(client, guest, signal, { snapshot: name })
      : {};
    const snapshot: Part = { kind: "snapshot", id: name, fate: "goes" };
    return memory
      ? [snapshot, { kind: "saved state", id: memory, fate: "goes", note: `of snapshot ${name}` }]
      : [snapshot];
  });
  return (await Promise.all(parts)).flat();
}

/** Each volume on the node's storages that bears the guest's id, as if nothing referred to it. */
async function storedParts(
  client: Client,
  { node, vmid, type }: Guest,
  deleted: boolean,
  signal: AbortSignal,
): Promise<{ volumes: Entry[]; unseen: Part[] }> {
  const content = wire.DISK_CONTENT[type];
  // What is to be deleted must be named. What stays is named if it can be.
  const answer = async <T>(read: Promise<T[]>): Promise<T[]> =>
    (deleted ? await read : await ifAnswered(client, signal, read)) ?? [];
  const options = { query: { content }, impatient: true };
  const storages = await answer(client.api.get(nodePath(node, "storage"), wire.storages, signal, options));
  const lists = storages
    .filter(({ active }) => deleted || active !== false)
    .map(({ storage }) =>
      answer(
        client.api.get(nodePath(node, "storage", storage, "content"), wire.volumes, signal, {
          ...options,
          query: { content, vmid },
        }),
      ),
    );
  const volumes = (await Promise.all(lists)).flat().map(({ volid: id }): Entry => {
    if (/-fleece-\d+/.test(id)) return { kind: "disk", id, fate: "goes", note: "left over from a backup" };
    return { kind: "disk", id, fate: deleted ? "goes" : "stays", note: "unreferenced", data: true };
  });
  // Proxmox deletes from every storage, but lists only what the login may use.
  const seesAll =
    !deleted ||
    (await holds(client, "Datastore.Allocate", "/storage", signal)) ||
    ((await holds(client, "Datastore.Audit", "/storage", signal)) &&
      (await holds(client, "VM.Config.Disk", `/vms/${vmid}`, signal)));
  return { volumes, unseen: seesAll ? [] : [unknown("unreferenced disk", "Datastore.Audit on /storage")] };
}
