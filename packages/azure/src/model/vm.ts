import { DriverError, type Machine, type MachineRequest, type Operation } from "@spindrift/core";
import { type Client, find } from "../api/client.ts";
import type { ResourceType } from "../api/ids.ts";
import { isFinal, poll } from "../api/tasks.ts";
import { type Vm, vmRecord } from "../api/wire.ts";
import { interfaceIdsOf, toMachine } from "./machine.ts";
import { readNetwork } from "./network.ts";

/** The resource id for an id of ours, which is `group/name`. */
export function pathOf(client: Client, id: string, type: ResourceType = "virtualMachines"): string {
  const [group = "", name = ""] = id.split("/");
  return client.idIn(group, type, name);
}

export function findVm(client: Client, path: string, operation: Operation): Promise<Vm | undefined> {
  return find(client, { path, query: { $expand: "instanceView" } }, vmRecord, operation);
}

/** The machine's own VM, and not one that has since taken its name. */
export async function findOwnVm(client: Client, request: MachineRequest): Promise<Vm | undefined> {
  const { machine } = request;
  const vm = await findVm(client, pathOf(client, machine.id), request);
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

export async function describeVm(client: Client, vm: Vm, operation: Operation): Promise<Machine> {
  return toMachine(client.scope, vm, await readNetwork(client, interfaceIdsOf(vm), operation));
}

export async function findMachine(
  client: Client,
  path: string,
  operation: Operation,
): Promise<Machine | undefined> {
  const vm = await findVm(client, path, operation);
  return vm && describeVm(client, vm, operation);
}
