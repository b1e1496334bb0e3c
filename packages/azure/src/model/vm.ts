import {
  type Addresses,
  DriverError,
  isDriverError,
  type Machine,
  type MachineRequest,
  type Operation,
  retry,
} from "@spindrift/core";
import { type ArmRequest, type Client, find } from "../api/client.ts";
import { byId, idIn, same } from "../api/ids.ts";
import { isFinal, poll } from "../api/tasks.ts";
import { addressRecord, interfaceRecord, type Resource, type Vm, vmRecord } from "../api/wire.ts";
import { addressesOf, addressIdsOf, interfaceIdsOf, type Network, powerOf, toMachine } from "./machine.ts";

export function vmPath(client: Client, { id }: Pick<Machine, "id">): string {
  const [group = "", name = ""] = id.split("/");
  return idIn(client.group(group), "virtualMachines", name);
}

export function findVm(client: Client, path: string, operation: Operation): Promise<Vm | undefined> {
  return find(client, { path, query: { $expand: "instanceView" } }, vmRecord, operation);
}

/** The machine's own VM, and not one that has since taken its name. */
export async function findOwnVm(client: Client, request: MachineRequest): Promise<Vm | undefined> {
  const { machine } = request;
  const vm = await findVm(client, vmPath(client, machine), request);
  return machine.incarnation === "" || vm?.properties.vmId === machine.incarnation ? vm : undefined;
}

export async function ownVm(client: Client, request: MachineRequest): Promise<Vm> {
  const vm = await findOwnVm(client, request);
  if (!vm) throw new DriverError("not-found", `The VM ${request.machine.id} no longer exists`);
  return vm;
}

/** The VM, once no operation is under way on it. */
export function idleVm(client: Client, request: MachineRequest): Promise<Vm> {
  return poll(client, `the work under way on ${request.machine.name}`, request, async () => {
    const vm = await ownVm(client, request);
    return isFinal(vm.properties.provisioningState) ? vm : undefined;
  });
}

export async function readNetwork(
  client: Client,
  interfaceIds: readonly string[],
  operation: Operation,
): Promise<Network> {
  const nics = await Promise.all(
    interfaceIds.map((path) => find(client, { path }, interfaceRecord, operation)),
  );
  const interfaces = nics.filter((nic) => nic !== undefined);
  const found = await Promise.all(
    interfaces.flatMap(addressIdsOf).map((path) => find(client, { path }, addressRecord, operation)),
  );
  return { interfaces: byId(interfaces), addresses: byId(found.filter((address) => address !== undefined)) };
}

export async function describeVm(client: Client, vm: Vm, operation: Operation): Promise<Machine> {
  return toMachine(client.scope, vm, await readNetwork(client, interfaceIdsOf(vm), operation));
}

export async function read(client: Client, request: MachineRequest): Promise<Machine | undefined> {
  const vm = await findVm(client, vmPath(client, request.machine), request);
  return vm && describeVm(client, vm, request);
}

export async function addresses(client: Client, request: MachineRequest): Promise<Addresses> {
  const vm = await ownVm(client, request);
  if (powerOf(vm) === "deallocated" && same(vm.properties.priority, "Spot")) {
    throw new DriverError("fatal", `The spot VM ${vm.name} is deallocated: Azure may have evicted it`, {
      hint: "Start it again, or run the command again.",
    });
  }
  const network = await readNetwork(client, interfaceIdsOf(vm), request);
  return addressesOf([...network.interfaces.values()], network);
}

/** A write that Azure refuses if the resource has changed since it was read. */
export function ifUnchanged(method: "PUT" | "PATCH", { id, etag }: Resource, body: object): ArmRequest {
  return { method, path: id, body, headers: etag ? { "if-match": etag } : {} };
}

/** Runs a read followed by an `ifUnchanged` write, again if someone else wrote in between. */
export function untilUncontested<Result>(
  client: Client,
  { signal }: Operation,
  attempt: () => Promise<Result>,
): Promise<Result> {
  return retry(attempt, {
    clock: client.context.clock,
    signal,
    timeoutMs: Infinity,
    maxAttempts: 6,
    shouldRetry: (error) => isDriverError(error, "conflict") && error.code !== undefined,
  });
}
