import {
  describeError,
  type Gap,
  isDriverError,
  type Listing,
  type ListRequest,
  type Machine,
  type MachineRequest,
} from "@spindrift/core";
import { type Client, forgetRecent } from "../../api/client.ts";
import * as wire from "../../api/wire.ts";
import {
  findGuest,
  isBeingMade,
  placeOf,
  readGuest,
  sizeOf,
  stateOf,
  toMachine,
} from "../../model/guests.ts";
import { type Sighting, type Survey, survey } from "../../model/listing.ts";

const LOCK_POLL_MS = 500;

export async function list(client: Client, request: ListRequest): Promise<Listing> {
  const { signal, detail } = request;
  forgetRecent(client);
  const names = request.names && new Set(request.names);
  const { guests, gaps: surveyed } = await settledSurvey(client, request);
  const gaps: Gap[] = [...surveyed, ...(guests.length === 0 ? await blindness(client, signal) : [])];
  const scope = await client.scope.get(signal);

  async function describe(seen: Sighting): Promise<Machine[]> {
    const brief = briefly(client, scope, seen);
    if (!seen.live || isBeingMade(seen.lock) || !(detail || names)) return [brief];
    try {
      const guest = await readGuest(client, seen, signal, names ? undefined : seen.row).catch(
        (error: unknown) => {
          if (isDriverError(error, "not-found")) return findGuest(client, seen, signal);
          throw error;
        },
      );
      if (!guest) return [];
      return [await toMachine(client, { ...guest, details: { ...seen.row, ...guest.details } }, signal)];
    } catch (error) {
      if (!isDriverError(error) || signal.aborted) throw error;
      gaps.push({ reason: `Cannot read guest ${seen.vmid} on ${seen.node}: ${describeError(error)}` });
      // Without its mark, the guest would pass for one that is complete and unprotected.
      return [{ ...brief, state: "unknown" }];
    }
  }

  const wanted = guests.filter(
    (seen) => !seen.template && (!names || names.has(nameOf(client, seen)) || names.has(String(seen.vmid))),
  );
  return { machines: (await Promise.all(wanted.map(describe))).flat(), gaps, scope };
}

export async function read(
  client: Client,
  { machine, signal }: MachineRequest,
): Promise<Machine | undefined> {
  forgetRecent(client);
  const guest = await findGuest(client, placeOf(machine), signal);
  return guest && toMachine(client, guest, signal);
}

/** Waits for guests that someone else is making, since any of them may turn out to have a wanted name. */
async function settledSurvey(client: Client, { names, signal, progress }: ListRequest): Promise<Survey> {
  const { context, settings, lockedSince } = client;
  let awaited: Set<number> | undefined;
  for (let pauseMs = LOCK_POLL_MS; ; pauseMs = Math.min(pauseMs * 1.5, 4 * LOCK_POLL_MS)) {
    const ownBefore = new Set(client.creating.keys());
    const found = await survey(client, signal, { full: !names });
    const now = context.clock.now();
    const foreign = found.guests.filter(
      ({ vmid, live, lock }) =>
        live && isBeingMade(lock) && !ownBefore.has(vmid) && !client.creating.has(vmid),
    );
    for (const vmid of lockedSince.keys())
      if (!foreign.some((guest) => guest.vmid === vmid)) lockedSince.delete(vmid);
    for (const { vmid } of foreign) lockedSince.set(vmid, lockedSince.get(vmid) ?? now);

    const relevant = foreign.filter(
      ({ name, vmid }) => !names || !name || names.includes(name) || names.includes(String(vmid)),
    );
    // One that was begun after this listing is not waited for: on a busy cluster there is always one.
    const first = awaited ?? new Set(relevant.map(({ vmid }) => vmid));
    awaited = first;
    const locked = relevant.filter(({ vmid }) => first.has(vmid));
    if (locked.every(({ vmid }) => now - (lockedSince.get(vmid) ?? now) >= settings.lock_timeout * 1000)) {
      const gaps = locked.map(({ vmid, node, lock, type }) => ({
        reason:
          `Guest ${vmid} on ${node} is still locked (${lock}) after ${settings.lock_timeout} s. ` +
          `If no task is making it, run \`${type === "qemu" ? "qm" : "pct"} unlock ${vmid}\` there`,
      }));
      return { guests: found.guests, gaps: [...found.gaps, ...gaps] };
    }
    progress(`waiting for guest ${locked.map(({ vmid }) => vmid).join(", ")} to be made`);
    await context.clock.sleep(pauseMs, signal);
  }
}

/** Proxmox answers a login that has no rights with an empty list, not an error. */
async function blindness({ api }: Client, signal: AbortSignal): Promise<Gap[]> {
  const granted = await api.get("/access/permissions", wire.permissions, signal);
  const sees = Object.entries(granted).some(
    ([path, rights]) => /^\/($|vms|pool)/.test(path) && "VM.Audit" in rights,
  );
  const reason =
    "This login has VM.Audit on no guest, so it cannot tell what exists. " +
    "A token with privilege separation needs permissions of its own";
  return sees ? [] : [{ reason }];
}

function nameOf({ creating }: Client, { name, vmid, lock }: Sighting): string {
  return name ?? (isBeingMade(lock) ? creating.get(vmid)?.name : undefined) ?? String(vmid);
}

function briefly(client: Client, scope: string, seen: Sighting): Machine {
  const { node, type, vmid, status, live, lock } = seen;
  const name = nameOf(client, seen);
  const own = client.creating.get(vmid);
  return {
    scope,
    id: String(vmid),
    incarnation: "",
    name,
    state: live ? stateOf(status, lock) : "unknown",
    status,
    size: live ? sizeOf(seen.cpus, seen.maxmem) : "",
    image: "",
    privateIps: [],
    publicIps: [],
    mark: own?.name === name && isBeingMade(lock) ? own.mark : undefined,
    handle: { node, type, vmid },
    details: { ...seen.row, vmid, name, status },
  };
}
