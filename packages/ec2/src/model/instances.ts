import {
  DriverError,
  isJsonObject,
  type Json,
  type ListRequest,
  type Machine,
  type MachineRequest,
  type MachineState,
} from "@spindrift/core";
import { MARK_TAG } from "@spindrift/core/kit";
import * as z from "zod";
import { type Client, forRegion, type RegionClient } from "../api/client.ts";
import { searchRecords } from "../api/describe.ts";
import { VISIBILITY_MS, waitForState } from "../api/tasks.ts";
import * as wire from "../api/wire.ts";
import { child, itemsOf } from "../api/xml.ts";

const STATES = new Map<string, MachineState>([
  ["pending", "pending"],
  ["running", "running"],
  ["stopping", "pending"],
  ["stopped", "stopped"],
]);

const handle = z.object({ region: z.string() });

/** An instance as EC2 sent it, with the account from its reservation. */
interface RawInstance {
  readonly record: Json;
  readonly account: Json | undefined;
}

export interface Instance extends wire.Instance {
  readonly machine: Machine;
}

export function regionOf(resource: { readonly handle?: Json | undefined }): string {
  return handle.parse(resource.handle).region;
}

/** The client in a machine's own region. */
export interface MachineClient extends RegionClient {
  readonly machine: Machine;
}

export function forMachine(client: Client, { machine, signal }: MachineRequest): MachineClient {
  return { ...forRegion(client, regionOf(machine), signal), machine };
}

export function isGone({ instanceState }: wire.Instance): boolean {
  return instanceState.name === "terminated" || instanceState.name === "shutting-down";
}

export function ifLive(instance: Instance | undefined): Instance | undefined {
  return instance && !isGone(instance) ? instance : undefined;
}

export function instancesIn(reservations: readonly Json[]): RawInstance[] {
  return reservations.flatMap((reservation) => {
    const records = itemsOf(child(reservation, "instancesSet"));
    // A reservation always has an instance. One that seems not to must be reported, not passed over.
    return (records.length > 0 ? records : [null]).map((record) => ({
      record,
      account: child(reservation, "ownerId"),
    }));
  });
}

export function observe({ record, account }: RawInstance, region: string): Instance {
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

/** One look, shared with whoever else is looking. Terminated instances are found too. */
export async function findInstance(
  aws: RegionClient,
  id: string,
  poll = false,
): Promise<Instance | undefined> {
  // A filter, since naming one id that EC2 does not know yet would fail the whole batch.
  const batch = instancesIn(
    await searchRecords(aws, { ...wire.INSTANCES, filter: "instance-id", poll }, [id]),
  );
  const idOf = ({ record }: RawInstance): Json | undefined => child(record, "instanceId");
  // A record with no id may be this one: reading it throws, where skipping it would claim absence.
  const found =
    batch.find((item) => idOf(item) === id) ?? batch.find((item) => typeof idOf(item) !== "string");
  if (!found) return undefined;
  aws.client.unseen.delete(id);
  return observe(found, aws.region);
}

/** Whether EC2 may only be late in showing this machine. */
export function mayBeUnseen(client: Client, { id, status, details }: Machine): boolean {
  const launchedAt = client.launchedAt.get(id) ?? Date.parse(String(details.launchTime));
  const age = client.context.clock.now() - launchedAt;
  return status === "pending" && age < VISIBILITY_MS;
}

/** Polls until `isDone`, which is given undefined once the instance is certainly unknown to EC2. */
export async function pollInstance(
  aws: MachineClient,
  goal: string,
  isDone: (instance: Instance | undefined) => boolean,
): Promise<Instance | undefined> {
  const { machine } = aws;
  const found = await waitForState(aws, `${machine.name} (${machine.id}) ${goal}`, async (poll) => {
    const instance = await findInstance(aws, machine.id, poll);
    if (!instance && mayBeUnseen(aws.client, machine)) return undefined;
    return isDone(instance) ? { instance } : undefined;
  });
  return found.instance;
}

/** Waits until the instance is `ready`. Its going away is a `not-found` error. */
export async function watchInstance(
  aws: MachineClient,
  goal: string,
  ready: (instance: Instance) => boolean,
): Promise<Instance> {
  const instance = await pollInstance(aws, goal, (seen) => !seen || isGone(seen) || ready(seen));
  if (instance && !isGone(instance)) return instance;
  const reason = instance?.stateReason?.message;
  const { name, id } = aws.machine;
  throw new DriverError("not-found", `${name} (${id}) has been terminated${reason ? `: ${reason}` : ""}`);
}

/** The instance as it is now, terminated or not. Unlike a wait, this fails when EC2 cannot be reached. */
export async function readInstance(aws: MachineClient, poll = false): Promise<Instance | undefined> {
  const instance = await findInstance(aws, aws.machine.id, poll);
  if (instance || !mayBeUnseen(aws.client, aws.machine)) return instance;
  return pollInstance(aws, "to appear", () => true);
}

/** The instance as it is now, for work that needs it to exist. */
export async function requireInstance(aws: MachineClient, poll = false): Promise<Instance> {
  const instance = await readInstance(aws, poll);
  if (instance && !isGone(instance)) return instance;
  throw new DriverError("not-found", `${aws.machine.name} (${aws.machine.id}) has been terminated`);
}

/** The instance as it was when the machine was listed. */
export function listedRecord({ details, id }: Machine): wire.Instance {
  return wire.parse(wire.instance, details, `The record of ${id}`);
}

export function regionsOf(client: Client, { locations }: ListRequest): string[] {
  return [...new Set([client.settings.location, ...client.settings.other_locations, ...locations])];
}
