import {
  DriverError,
  isDriverError,
  type Machine,
  type MachineRequest,
  type MachineState,
} from "@spindrift/core";
import * as z from "zod";
import type { Client } from "../api/client.ts";
import { hasCode } from "../api/errors.ts";
import { lockedError, persist } from "../api/tasks.ts";
import { nodePath, type Parameters } from "../api/transport.ts";
import * as wire from "../api/wire.ts";
import { configuredAddresses, sortAddresses } from "./addresses.ts";
import { formatSize } from "./disks.ts";
import { type Notes, readNotes } from "./notes.ts";
import { NAME_KEY } from "./parameters.ts";
import { macsOf, parseProperties } from "./properties.ts";

const place = z.object({ node: z.string(), type: wire.guestType, vmid: z.number() });
/** Where a guest was last seen. */
export type Place = z.output<typeof place>;

/** A guest as its own node has it now. */
export interface Guest extends Place {
  readonly name: string;
  readonly config: wire.Config;
  readonly notes: Notes;
  readonly status: string;
  readonly haManaged: boolean;
  /** The server's records, as they came. */
  readonly details: wire.Row;
}

export function guestPath({ node, type, vmid }: Place, ...parts: readonly string[]): string {
  return nodePath(node, type, vmid, ...parts);
}

export function placeOf(machine: Machine): Place {
  return place.parse(machine.handle);
}

/** Locks under which a guest is not whole yet, and may not have its name. */
export function isBeingMade(lock: string | undefined): boolean {
  return lock === "clone" || lock === "create";
}

export function toConfig(raw: wire.Row): wire.Config {
  return Object.fromEntries(
    Object.entries(raw).flatMap(([key, value]) => (typeof value === "object" ? [] : [[key, String(value)]])),
  );
}

/** The guest's `config` is what it will have at its next start. This asks for it as it is `current`, or at a `snapshot`. */
export async function readConfig(
  { api }: Client,
  at: Place,
  signal: AbortSignal,
  query: Parameters,
): Promise<wire.Config> {
  return toConfig(await api.get(guestPath(at, "config"), wire.record, signal, { query, impatient: true }));
}

export const haId = ({ type, vmid }: Place): string => `${type === "qemu" ? "vm" : "ct"}:${vmid}`;

/** Its memory is on disk, and fits only the hardware that it was saved from. The state outlasts a `qm unlock`. */
export function isHibernated({ config }: Guest): boolean {
  return config.vmstate !== undefined || config.lock === "suspended";
}

export function hibernatedError({ name, vmid }: Guest): DriverError {
  return new DriverError(
    "fatal",
    `${name} (${vmid}) is hibernated, and cannot be changed until it has resumed`,
    {
      code: "hibernated",
      hint: `Start it first, with \`spindrift start ${name}\`.`,
    },
  );
}

/** `known` is the guest's row from a live listing, which saves asking for its status. */
export async function readGuest(
  { api }: Client,
  at: Place,
  signal: AbortSignal,
  known?: wire.Row,
): Promise<Guest> {
  const raw = await api.get(guestPath(at, "config"), wire.record, signal, {
    impatient: true,
    bulk: known !== undefined,
  });
  const row = known ?? (await api.get(guestPath(at, "status", "current"), wire.record, signal));
  return toGuest(at, raw, row);
}

/** From its configuration and its status, as the server gave them. */
export function toGuest({ node, type, vmid }: Place, raw: wire.Row, row: wire.Row): Guest {
  const live = wire.status.safeParse(row).data;
  const config = toConfig(raw);
  const name = config[NAME_KEY[type]] ?? String(vmid);
  return {
    node,
    type,
    vmid,
    name,
    config,
    notes: readNotes(vmid, config.description),
    status: live?.qmpstatus ?? live?.status ?? "unknown",
    haManaged: live?.ha?.managed ?? false,
    details: { ...row, id: `${type}/${vmid}`, node, type, vmid, name, config: raw },
  };
}

export function placesIn(rows: readonly wire.Row[]): Place[] {
  return rows
    .flatMap((row) => wire.guestRow.safeParse(row).data ?? [])
    .map(({ node, type, vmid }) => ({ node, type, vmid }));
}

export async function isFree({ api }: Client, vmid: number, signal: AbortSignal): Promise<boolean> {
  try {
    await api.get("/cluster/nextid", wire.nextId, signal, { query: { vmid } });
    return true;
  } catch (error) {
    if (hasCode(error, "id-taken")) return false;
    throw error;
  }
}

export async function clusterPlaces({ api }: Client, signal: AbortSignal): Promise<Place[]> {
  return placesIn(await api.get("/cluster/resources", wire.rows, signal, { query: { type: "vm" } }));
}

/** Whatever has this id now, wherever it has moved. Undefined only if the cluster says that the id is free. */
export async function findGuest(
  client: Client,
  last: Place,
  signal: AbortSignal,
): Promise<Guest | undefined> {
  let at = last;
  for (let looks = 1; ; looks++) {
    try {
      return await readGuest(client, at, signal);
    } catch (error) {
      // Rights go with a deleted guest, and HA moves guests off a dead node.
      const moved = hasCode(error, "absent", "node-down") || isDriverError(error, "denied");
      if (!moved || looks > 3) throw error;
      const now = (await clusterPlaces(client, signal)).find(({ vmid }) => vmid === last.vmid);
      if (!now && (await isFree(client, last.vmid, signal))) return undefined;
      if (now?.node === at.node && now.type === at.type && !hasCode(error, "absent")) throw error;
      at = now ?? at;
    }
  }
}

function incarnationOf({ type, config, notes, name }: Guest): string {
  const uuid = type === "qemu" ? parseProperties("smbios1", config.smbios1).get("uuid") : undefined;
  // A container has no UUID, but gets new MAC addresses when it is created or cloned.
  return notes.stamp?.birth ?? uuid ?? macsOf(config)[0] ?? `name:${name}`;
}

export function stateOf(status: string, lock: string | undefined): MachineState {
  if (isBeingMade(lock)) return "pending";
  if (status === "running" || status === "stopped") return status;
  return ["paused", "suspended", "prelaunch", "io-error"].includes(status) ? "paused" : "unknown";
}

export function sizeOf(cpus: number | undefined, bytes: number | undefined): string {
  return [cpus && `${cpus} CPU`, bytes && formatSize(bytes)].filter(Boolean).join(", ");
}

export async function toMachine(client: Client, guest: Guest, signal: AbortSignal): Promise<Machine> {
  const { node, type, vmid, name, status, config, details } = guest;
  const row = wire.guestRow.safeParse(details).data;
  return {
    scope: await client.scope.get(signal),
    id: String(vmid),
    incarnation: incarnationOf(guest),
    name,
    state: stateOf(status, config.lock),
    status,
    size: sizeOf(row?.cpus, row?.maxmem),
    image: "",
    ...sortAddresses(configuredAddresses(guest)),
    mark: guest.notes.stamp?.mark,
    handle: { node, type, vmid },
    details,
  };
}

/** The guest that `machine` stood for, or undefined if it is gone. Never another that has taken its id. */
export async function findSame(
  client: Client,
  { machine, signal }: MachineRequest,
): Promise<Guest | undefined> {
  const guest = await findGuest(client, placeOf(machine), signal);
  if (!guest) return undefined;
  const { lock } = guest.config;
  // Neither a half-made guest nor a half-destroyed one can say who it is.
  if (lock && (isBeingMade(lock) || lock === "destroyed")) throw lockedError(`Guest ${guest.vmid}`, lock);
  const sameName = machine.name === guest.name || machine.name === machine.id;
  if (machine.incarnation ? machine.incarnation === incarnationOf(guest) : sameName) return guest;
  if (machine.incarnation && !sameName) return undefined;
  throw new DriverError(
    "conflict",
    `Guest ${guest.vmid} (${guest.name}) is no longer the ${machine.name} that was listed`,
    {
      hint: "List the machines again.",
    },
  );
}

export async function requireSame(client: Client, request: MachineRequest): Promise<Guest> {
  const guest = await findSame(client, request);
  if (guest) return guest;
  throw new DriverError("not-found", `${request.machine.name} (${request.machine.id}) no longer exists`);
}

/** Runs `step` on a fresh view of the guest, and again whenever that view proves out of date. */
export function withGuest<T>(
  client: Client,
  request: MachineRequest,
  step: (guest: Guest) => Promise<T>,
  options?: { once: boolean },
): Promise<T> {
  return persist(client, request, async () => step(await requireSame(client, request)), options);
}
