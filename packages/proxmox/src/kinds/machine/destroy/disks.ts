// The volumes and snapshots that Proxmox's destroy deletes, and those that it leaves.
import type { Part } from "@spindrift/core";
import type { ZodType } from "zod";
import { type Client, ifAnswered, nodePath } from "../../../api/client.ts";
import { fatal } from "../../../api/errors.ts";
import * as wire from "../../../api/wire.ts";
import { bootDisk, goesWith, leadsTo, ownerOf, type Volume, volumesOf } from "../../../model/disks.ts";
import { type Guest, guestPath, readConfig } from "../../../model/guests.ts";
import { isGranted } from "../../../model/permissions.ts";
import { refuseInUse } from "../../../model/volume-users.ts";
import { type Removal, unlisted } from "./removal.ts";

interface DiskPart extends Part {
  /** It may hold data that the guest's profile cannot make again. */
  readonly data?: boolean;
}

export async function diskParts(client: Client, removal: Removal, unreferenced: boolean): Promise<Part[]> {
  const { guest, signal } = removal;
  const [present, snapshots, stored] = await Promise.all([
    readConfig(client, guest, signal, { current: true }),
    snapshotParts(client, removal),
    storedParts(client, removal, unreferenced),
  ]);
  const attached = [present, guest.config].flatMap(volumesOf).map((volume) => describe(guest, volume));
  const entries: DiskPart[] = [];
  // A volume may have several references, and goes if any of them takes it along.
  for (const entry of [...attached, ...snapshots, ...stored.volumes]) {
    const same = entries.find(
      ({ id }) => id === entry.id || (ownerOf(id) && ownerOf(entry.id) && leadsTo(entry.id, id)),
    );
    if (!same) entries.push(entry);
    else if (same.fate === "stays" && entry.fate === "goes") entries[entries.indexOf(same)] = entry;
  }

  const isDoomed = ({ kind, fate }: Part): boolean => fate === "goes" && kind === "disk";
  const doomed = entries.filter(isDoomed).map(({ id }) => id);
  const usage = await refuseInUse(client, guest, doomed, signal);
  const parts = entries.map(({ data, ...part }): Part => {
    const unread = isDoomed(part) ? usage.unread(part.id).join(", ") : "";
    if (!unread) return part;
    if (!data) return { ...part, note: `${part.note}; guest ${unread} could not be checked for it` };
    throw fatal(
      `Volume ${part.id} of ${guest.name} would be deleted, and guest ${unread}, which could be using it, cannot be read`,
      "Try again when every node answers.",
    );
  });
  return [...parts, ...stored.unseen];
}

function describe({ vmid, config }: Guest, volume: Volume): DiskPart {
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

async function snapshotParts(client: Client, { guest, signal }: Removal): Promise<Part[]> {
  const snapshots = await client.tryGet(guestPath(guest, "snapshot"), wire.snapshots, signal);
  if (!snapshots) return [unlisted("snapshot")];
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
  { guest: { node, vmid, type }, signal }: Removal,
  deleted: boolean,
): Promise<{ volumes: DiskPart[]; unseen: Part[] }> {
  const content = wire.DISK_CONTENT[type];
  const list = async <T>(schema: ZodType<T[]>, path: string, query: wire.Parameters): Promise<T[]> => {
    const read = client.get(path, schema, signal, { query, impatient: true });
    // What is to be deleted must be named. What stays is named if it can be.
    return (deleted ? await read : await ifAnswered(client, signal, read)) ?? [];
  };
  const lists = (await list(wire.storages, nodePath(node, "storage"), { content }))
    .filter(({ active }) => deleted || active !== false)
    .map(({ storage }) =>
      list(wire.volumes, nodePath(node, "storage", storage, "content"), { content, vmid }),
    );
  const volumes = (await Promise.all(lists)).flat().map(({ volid: id }): DiskPart => {
    if (/-fleece-\d+/.test(id)) return { kind: "disk", id, fate: "goes", note: "left over from a backup" };
    return { kind: "disk", id, fate: deleted ? "goes" : "stays", note: "unreferenced", data: true };
  });
  // Proxmox deletes from every storage, but lists only what the login may use.
  const seesAll =
    !deleted ||
    (await isGranted(client, "Datastore.Allocate", "/storage", signal)) ||
    ((await isGranted(client, "Datastore.Audit", "/storage", signal)) &&
      (await isGranted(client, "VM.Config.Disk", `/vms/${vmid}`, signal)));
  return { volumes, unseen: seesAll ? [] : [unlisted("unreferenced disk", "Datastore.Audit on /storage")] };
}
