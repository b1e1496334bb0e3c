// Migrates a guest to its declared node.
import { type Change, DriverError, type MachineSpecRequest, waitFor } from "@spindrift/core";
import type { Client } from "../../../api/client.ts";
import { lockedError, perform } from "../../../api/tasks.ts";
import type * as wire from "../../../api/wire.ts";
import { refuse } from "../../../create/findings.ts";
import { type Guest, guestPath, hibernatedError, isHibernated, withGuest } from "../../../model/guests.ts";
import { demand } from "../../../model/permissions.ts";
import { SETTLE_MS } from "../../../model/power.ts";
import { volumesOf } from "../../../model/volumes.ts";
import { pinnedHost, type Spec } from "../spec.ts";
import { type Counts, movesOf } from "./moves.ts";
import { checkNode } from "./placement.ts";
import { storagesOn } from "./preview.ts";
import { moveDisks } from "./storage.ts";

type Request = MachineSpecRequest<Spec>;

const lacks = (storages: readonly wire.Storage[] | undefined, name: string | undefined): boolean =>
  storages?.some(({ storage, enabled }) => storage === name && enabled === false) ?? false;

/** A running guest cannot take a device of its node along. */
function migratesLive({ type, config }: Guest): boolean {
  const isTied = ([key, value]: [string, string]): boolean =>
    /^(hostpci|virtiofs)\d/.test(key) || (/^usb\d/.test(key) && !/^(host=)?spice\b/i.test(value));
  return type === "qemu" && !Object.entries(config).some(isTied);
}

export async function hostChanges(
  client: Client,
  { spec, signal }: Request,
  guest: Guest,
  counts: Counts,
): Promise<Change[]> {
  const host = pinnedHost(spec);
  if (!host || host === guest.node) return [];
  const [fault] = await checkNode(client, host, signal);
  if (fault) refuse(fault);
  await demand(client, ["VM.Migrate", `/vms/${guest.vmid}`], `migrating ${guest.name} to ${host}`, signal);
  const there = await storagesOn(client, host, signal);
  const moved = movesOf(guest, spec, counts).flatMap(({ volume, storage }) => (storage ? volume.slot : []));
  const stranded = volumesOf(guest.config).find(
    ({ slot, storage }) => lacks(there, storage) && !moved.includes(slot),
  );
  if (stranded) {
    refuse({
      message: `${stranded.slot} of ${guest.name} is on storage ${stranded.storage}, which ${host} does not have`,
      hint: "Declare a storage for it that the node has.",
    });
  }
  return [{ field: "host", from: guest.node, to: host, needs: migratesLive(guest) ? undefined : "restart" }];
}

/** Of the disks that are to be moved anyway, those that could not follow the guest are moved first. */
export async function changeHost(client: Client, request: Request, counts: Counts): Promise<void> {
  const { spec, signal } = request;
  const host = pinnedHost(spec);
  const before = await withGuest(client, request, async (guest) => guest);
  if (!host || host === before.node) return;
  const [here, there] = await Promise.all(
    [before.node, host].map((node) => storagesOn(client, node, signal)),
  );
  const moves = movesOf(before, spec, counts).filter(({ storage }) => storage);
  const isShared = (name: string | undefined): boolean =>
    here?.some(({ storage, shared }) => storage === name && shared) ?? false;
  const early = moves.filter(
    ({ volume, storage }) => !lacks(here, storage) && (isShared(storage) || lacks(there, volume.storage)),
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
  request: Request,
  guest: Guest,
  target: string,
  storages?: string,
): Promise<void> {
  if (isHibernated(guest)) throw hibernatedError(guest);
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
async function awaitManager(client: Client, request: Request, target: string): Promise<void> {
  const { machine, signal } = request;
  const hint = "Look at the HA manager's status, and at the groups or rules that place the guest.";
  const until = (timeoutMs: number, isDone: (guest: Guest) => boolean): Promise<Guest> =>
    waitFor(() => withGuest(client, request, async (guest) => (isDone(guest) ? guest : undefined)), {
      what: `the HA manager to move ${machine.name} to ${target}`,
      hint,
      clock: client.context.clock,
      signal,
      timeoutMs,
    });
  await until(SETTLE_MS, ({ node, config }) => node === target || config.lock === "migrate");
  const { node } = await until(
    client.settings.task_timeout * 1000,
    ({ config }) => config.lock !== "migrate",
  );
  if (node !== target)
    throw new DriverError("fatal", `The HA manager left ${machine.name} on ${node}`, { hint });
}
