// What the actions would destroy.

import type { ActionRequest, Loss } from "@spindrift/core";
import type { Client } from "../../../api/client.ts";
import type { Config } from "../../../api/wire.ts";
import { goesWith, leadsTo, type Volume, volumeIn, volumesOf } from "../../../model/disks.ts";
import { type Guest, readConfig, snapshotsOf, withGuest } from "../../../model/guests.ts";
import { readNotes } from "../../../model/notes.ts";
import { splitList } from "../../../model/properties.ts";
import { findUsers } from "../../../model/volume-users.ts";

const isOn = (value = ""): boolean => /^(1|on|yes|true)$/i.test(value);

function machineOf({ vmid, name, notes }: Pick<Guest, "vmid" | "name" | "notes">): Loss["machine"] {
  return { id: String(vmid), name, mark: notes.meta?.mark };
}

/** The volumes that a write with these arguments takes out of their slots, and which of them it deletes at once. */
export async function displacedBy(
  client: Client,
  guest: Guest,
  args: Config,
  signal: AbortSignal,
): Promise<(Volume & { readonly deleted: boolean })[]> {
  const slotOf = (key: string): string => (key === "cdrom" ? "ide2" : key);
  const removed = splitList(args.delete).map(slotOf);
  const written = Object.fromEntries(Object.entries(args).map(([key, value]) => [slotOf(key), value]));
  const present = await readConfig(client, guest, signal, { current: true });
  const volumes = new Map([present, guest.config].flatMap(volumesOf).map((volume) => [volume.id, volume]));
  return [...volumes.values()].flatMap((volume) => {
    const { slot, id, use } = volume;
    const swapped = slot in written && !leadsTo(volumeIn(slot, written[slot])?.id ?? "", id);
    if (use === "ISO image" || use === "bind mount" || !(swapped || removed.includes(slot))) return [];
    const freed = removed.includes(slot) && (isOn(args.force) || /^(unused|vmstate)/.test(slot));
    return { ...volume, deleted: freed && goesWith(guest.vmid, volume) };
  });
}

export function reconfigureLosses(client: Client, request: ActionRequest<Config>): Promise<Loss[]> {
  const { args, signal } = request;
  return withGuest(client, request, async (guest) => {
    const volumes = await displacedBy(client, guest, args, signal);
    return [
      ...volumes.map(({ id, slot }) => `volume ${id} (${slot} of ${guest.name})`),
      ...(isOn(args.template) ? [`${guest.name}, which would become a template for good`] : []),
    ].map((what) => ({ what, machine: machineOf(guest) }));
  });
}

/** A volume is rolled back for every guest that has it, whichever of them owns it. */
export function rollbackLosses<Args extends { readonly snapname: string }>(
  client: Client,
  request: ActionRequest<Args>,
): Promise<Loss[]> {
  const { args, signal } = request;
  return withGuest(client, request, async (guest) => {
    const snapshots = await snapshotsOf(client, guest, signal);
    // The action itself says that there is none.
    const exists = snapshots.some(({ name }) => name === args.snapname);
    const config = exists ? await readConfig(client, guest, signal, { snapshot: args.snapname }) : {};
    const disks = volumesOf(config).flatMap(({ id, use, storage }) => (use === "disk" && storage ? id : []));
    const { users } = await findUsers(client, guest, disks, signal);
    return [
      {
        what: `all that ${guest.name} has written since snapshot ${args.snapname}`,
        machine: machineOf(guest),
      },
      ...users.map(({ vmid, name, description, volume }) => ({
        what: `all that was written to volume ${volume} of ${name} since then`,
        machine: machineOf({ vmid, name, notes: readNotes(vmid, description) }),
      })),
    ];
  });
}
