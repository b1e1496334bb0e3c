// Migrates a guest to its declared node.

import type { Change } from "@spindrift/core";
import { compare } from "@spindrift/core/kit";
import type { Client } from "../../../api/client.ts";
import { fatal, lockedError } from "../../../api/errors.ts";
import { perform } from "../../../api/tasks.ts";
import { volumesOf } from "../../../model/disks.ts";
import { type Guest, guestPath, refuseHibernated, waitForGuest, withGuest } from "../../../model/guests.ts";
import { requireGrant } from "../../../model/permissions.ts";
import { SETTLE_MS } from "../../../model/power.ts";
import { type Storages, storagesOn } from "../../../model/storages.ts";
import { type GuestRequest, pinnedHost } from "../spec.ts";
import { type Comparison, type FieldFilter, moveDisks, movesOf } from "./moves.ts";
import { checkNode } from "./placement.ts";

const lacks = (storages: Storages | undefined, name: string | undefined): boolean =>
  storages?.get(name)?.enabled === false;

/** A running guest cannot take a device of its node along. */
function migratesLive({ type, config }: Guest): boolean {
  const isTied = ([key, value]: [string, string]): boolean =>
    /^(hostpci|virtiofs)\d/.test(key) || (/^usb\d/.test(key) && !/^(host=)?spice\b/i.test(value));
  return type === "qemu" && !Object.entries(config).some(isTied);
}

export async function hostChanges(client: Client, comparison: Comparison): Promise<Change[]> {
  const { guest, spec, wants, signal } = comparison;
  const host = pinnedHost(spec);
  if (!host || host === guest.node) return [];
  const [fault] = await checkNode(client, host, signal);
  if (fault) throw fatal(fault.message, fault.hint);
  const purpose = `migrating ${guest.name} to ${host}`;
  await requireGrant(client, ["VM.Migrate", `/vms/${guest.vmid}`], purpose, signal);
  const there = await storagesOn(client, host, signal);
  const moved = movesOf(guest, spec, wants).flatMap(({ volume, storage }) => (storage ? volume.slot : []));
  const stranded = volumesOf(guest.config).find(
    ({ slot, storage }) => lacks(there, storage) && !moved.includes(slot),
  );
  if (stranded) {
    throw fatal(
      `${stranded.slot} of ${guest.name} is on storage ${stranded.storage}, which ${host} does not have`,
      "Declare a storage for it that the node has.",
    );
  }
  return compare("host", guest.node, host, migratesLive(guest) ? undefined : "restart");
}

/** Of the disks that are to be moved anyway, those that could not follow the guest are moved first. */
export async function changeHost(client: Client, request: GuestRequest, wants: FieldFilter): Promise<void> {
  const { spec, signal } = request;
  const host = pinnedHost(spec);
  const before = await withGuest(client, request, async (guest) => guest);
  if (!host || host === before.node) return;
  const [here, there] = await Promise.all(
    [before.node, host].map((node) => storagesOn(client, node, signal)),
  );
  const moves = movesOf(before, spec, wants).filter(({ storage }) => storage);
  const early = moves.filter(
    ({ volume, storage }) =>
      !lacks(here, storage) && (here?.get(storage)?.shared || lacks(there, volume.storage)),
  );
  await moveDisks(client, request, early);
  // Where neither node has both storages, only the migration can carry a disk across.
  const pairs = moves
    .filter(({ volume, storage }) => lacks(here, storage) && lacks(there, volume.storage))
    .map(({ volume, storage }) => `${volume.storage}:${storage}`);
  await withGuest(client, request, async (guest) => {
    if (guest.node !== host)
      await migrate(client, request, guest, host, [...new Set(pairs)].join() || undefined);
  });
}

/** Returns once the guest is on `target`. `storages` maps each local storage to another, as `FROM:TO,…`. */
export async function migrate(
  client: Client,
  request: GuestRequest,
  guest: Guest,
  target: string,
  storages?: string,
): Promise<void> {
  refuseHibernated(guest);
  if (guest.config.lock) throw lockedError(guest.name, guest.config.lock);
  const online = guest.status !== "stopped" || undefined;
  const own =
    guest.type === "qemu"
      ? { online, "with-local-disks": online, targetstorage: storages }
      : { "target-storage": storages };
  await perform(client, request, {
    what: `moving ${guest.name} to ${target}`,
    path: guestPath(guest, "migrate"),
    parameters: { target, bwlimit: request.spec.bwlimit, ...own },
  });
  if (guest.haManaged) await awaitManager(client, request, target);
}

/** Under HA the task only files a request. */
async function awaitManager(client: Client, request: GuestRequest, target: string): Promise<void> {
  const { name } = request.machine;
  const what = `the HA manager to move ${name} to ${target}`;
  const hint = "Look at the HA manager's status, and at the groups or rules that place the guest.";
  const until = (timeoutMs: number, isDone: (guest: Guest) => boolean): Promise<Guest> =>
    waitForGuest(client, request, isDone, { what, hint, timeoutMs });
  await until(SETTLE_MS, ({ node, config }) => node === target || config.lock === "migrate");
  const { node } = await until(
    client.settings.task_timeout * 1000,
    ({ config }) => config.lock !== "migrate",
  );
  if (node !== target) throw fatal(`The HA manager left ${name} on ${node}`, hint);
}
