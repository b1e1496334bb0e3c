import {
  DriverError,
  isJsonObject,
  type Json,
  type JsonObject,
  type Machine,
  type MachineRequest,
  type MachineState,
  waitFor,
} from "@spindrift/core";
import * as z from "zod";
import { type Client, type Place, type Search, VISIBILITY_MS } from "../api/client.ts";
import * as wire from "../api/wire.ts";
import { child, itemsOf } from "../api/xml.ts";
import { MARK_TAG } from "./tags.ts";

/** The limit for an instance or volume to change state. Bare metal takes ten minutes and more. */
export const STATE_CHANGE_MS = 1_200_000;

const STATES = new Map<string, MachineState>([
  ["pending", "pending"],
  ["running", "running"],
  ["stopping", "pending"],
  ["stopped", "stopped"],
]);

export const INSTANCES = { action: "DescribeInstances", set: "reservationSet", pageSize: 1000 };
const BY_ID: Search = { ...INSTANCES, filter: "instance-id" };

const handle = z.object({ region: z.string() });

/** An instance as EC2 sent it, with the account from its reservation. */
export interface Reported {
  readonly record: Json;
  readonly account: Json | undefined;
}

export interface Observed extends wire.Instance {
  readonly machine: Machine;
}

export function regionOf(holder: { readonly handle?: Json | undefined }): string {
  return handle.parse(holder.handle).region;
}

export function placeOf({ machine, signal }: MachineRequest): Place {
  return { region: regionOf(machine), signal };
}

export function isGone({ instanceState }: wire.Instance): boolean {
  return instanceState.name === "terminated" || instanceState.name === "shutting-down";
}

export function instancesIn(reservations: readonly Json[]): Reported[] {
  return reservations.flatMap((reservation) => {
    const records = itemsOf(child(reservation, "instancesSet"));
    // A reservation always has an instance. One that seems not to must be reported, not passed over.
    return (records.length > 0 ? records : [null]).map((record) => ({
      record,
      account: child(reservation, "ownerId"),
    }));
  });
}

export function observe({ record, account }: Reported, region: string): Observed {
  const id = child(record, "instanceId");
  const what = `The record of ${typeof id === "string" ? id : "an instance"} in ${region}`;
  const instance = wire.parse(wire.instance, record, what);
  const { ownerId } = wire.parse(wire.reservation, { ownerId: account }, what);
  const addresses = instance.networkInterfaceSet.flatMap((item) => [item, ...item.privateIpAddressesSet]);
  const identity = {
    id: instance.instanceId,
    name: instance.tagSet.get("Name") || instance.instanceId,
    size: instance.instanceType ?? "",
    image: instance.imageId ?? "",
  };
  const status = instance.instanceState.name;
  const machine: Machine = {
    scope: `${ownerId}/${region}`,
    ...identity,
    incarnation: "",
    state: STATES.get(status) ?? "unknown",
    status,
    privateIps: distinct([instance.privateIpAddress, ...addresses.map((item) => item.privateIpAddress)]),
    publicIps: distinct([instance.ipAddress, ...addresses.map((item) => item.association?.publicIp)]),
    mark: instance.tagSet.get(MARK_TAG),
    handle: { region },
    details: {
      ...(isJsonObject(record) ? record : {}),
      ...identity,
      state: status,
      private_ips: instance.privateIpAddress ?? [],
      public_ips: instance.ipAddress ?? [],
    },
  };
  return Object.assign(instance, { machine });
}

function distinct(values: readonly (string | undefined)[]): string[] {
  return [...new Set(values.flatMap((value) => value ?? []))];
}

/** Salt gives each kind of address as one string, or an empty list. */
export function summary({ id, name, image, size, status, details }: Machine): JsonObject {
  const { private_ips = [], public_ips = [] } = details;
  return { id, name, image, size, state: status, private_ips, public_ips };
}

/** One look, shared with whoever else is looking. Terminated instances are found too. */
export async function findInstance(
  client: Client,
  at: Place,
  id: string,
  poll = false,
): Promise<Observed | undefined> {
  // A filter, since naming one id that EC2 does not know yet would fail the whole batch.
  const batch = instancesIn(await client.search(at, { ...BY_ID, poll }, [id]));
  const idOf = ({ record }: Reported): Json | undefined => child(record, "instanceId");
  // A record with no id may be this one: reading it throws, where skipping it would claim absence.
  const found =
    batch.find((item) => idOf(item) === id) ?? batch.find((item) => typeof idOf(item) !== "string");
  if (!found) return undefined;
  client.unseen.delete(id);
  return observe(found, at.region);
}

/** Whether EC2 may only be late in showing this machine. */
export function mayBeUnseen(client: Client, { id, status, details }: Machine): boolean {
  const launchedAt = client.launchedAt.get(id) ?? Date.parse(String(details.launchTime));
  const age = client.context.clock.now() - launchedAt;
  return status === "pending" && age < VISIBILITY_MS;
}

/** Polls until `settled`, which is given undefined once the instance is certainly unknown to EC2. */
export async function pollInstance(
  client: Client,
  request: MachineRequest,
  goal: string,
  settled: (instance: Observed | undefined) => boolean,
): Promise<Observed | undefined> {
  const { machine, signal } = request;
  let looks = 0;
  const { instance } = await waitFor(
    async () => {
      const instance = await findInstance(client, placeOf(request), machine.id, looks++ > 0);
      if (!instance && mayBeUnseen(client, machine)) return undefined;
      return settled(instance) ? { instance } : undefined;
    },
    // The batch sets the pace.
    {
      what: `${machine.name} (${machine.id}) ${goal}`,
      clock: client.context.clock,
      signal,
      timeoutMs: STATE_CHANGE_MS,
      intervalMs: 0,
    },
  );
  return instance;
}

/** Waits until the instance is `ready`. Its going away is a `not-found` error. */
export async function watchInstance(
  client: Client,
  request: MachineRequest,
  goal: string,
  ready: (instance: Observed) => boolean,
): Promise<Observed> {
  const instance = await pollInstance(client, request, goal, (seen) => !seen || isGone(seen) || ready(seen));
  if (instance && !isGone(instance)) return instance;
  const reason = instance?.stateReason?.message;
  const { name, id } = request.machine;
  throw new DriverError("not-found", `${name} (${id}) has been terminated${reason ? `: ${reason}` : ""}`);
}

/** The instance as it is now, terminated or not. Unlike a wait, this fails when EC2 cannot be reached. */
export async function lookAt(
  client: Client,
  request: MachineRequest,
  poll = false,
): Promise<Observed | undefined> {
  const instance = await findInstance(client, placeOf(request), request.machine.id, poll);
  if (instance || !mayBeUnseen(client, request.machine)) return instance;
  return pollInstance(client, request, "to appear", () => true);
}

/** The instance as it is now, for work that needs it to exist. */
export async function current(client: Client, request: MachineRequest, poll = false): Promise<Observed> {
  const instance = await lookAt(client, request, poll);
  if (instance && !isGone(instance)) return instance;
  throw new DriverError("not-found", `${request.machine.name} (${request.machine.id}) has been terminated`);
}

export async function read(client: Client, request: MachineRequest): Promise<Machine | undefined> {
  const instance = await lookAt(client, request);
  return instance && !isGone(instance) ? instance.machine : undefined;
}

/** The instance as it was when the machine was listed. */
export function recorded({ details, id }: Machine): wire.Instance {
  return wire.parse(wire.instance, details, `The record of ${id}`);
}
