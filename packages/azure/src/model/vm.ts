// Reads a VM, and shows it as a machine.
import {
  DriverError,
  type Machine,
  type MachineRequest,
  type MachineState,
  type Operation,
} from "@spindrift/core";
import { type Client, find } from "../api/client.ts";
import { NO_REASON } from "../api/errors.ts";
import { groupOf, type ResourceType, same } from "../api/ids.ts";
import { isFinal, poll } from "../api/tasks.ts";
import { type Failure, type Interface, type Vm, vmRecord } from "../api/wire.ts";
import { addressesOf, interfaceDetails, type Network, readNetwork } from "./network.ts";
import { saltShape } from "./salt-shape.ts";
import { markOf } from "./tags.ts";

const STATES: ReadonlyMap<string, MachineState> = new Map([
  ["running", "running"],
  ["stopped", "stopped"],
  ["deallocated", "stopped"],
  ["starting", "pending"],
  ["stopping", "pending"],
  ["deallocating", "pending"],
]);

function statusOf({ properties }: Vm, prefix: string): { word: string; message?: string | null } | undefined {
  const status = properties.instanceView?.statuses.find(({ code }) =>
    same(code?.slice(0, prefix.length), prefix),
  );
  return status?.code ? { word: status.code.slice(prefix.length), message: status.message } : undefined;
}

export const powerOf = (vm: Vm): string | undefined => statusOf(vm, "PowerState/")?.word.toLowerCase();

/** Azure then refuses any change to its size, disks and interfaces. */
export const isHibernated = (vm: Vm): boolean => same(statusOf(vm, "HibernationState/")?.word, "Hibernated");

export function failureOf(vm: Vm): Failure | undefined {
  if (!/^(Failed|Canceled)$/i.test(vm.properties.provisioningState ?? "")) return undefined;
  const status = statusOf(vm, "ProvisioningState/failed/");
  return { code: status?.word ?? "Failed", message: status?.message ?? NO_REASON };
}

export function imageName(reference: Readonly<Record<string, unknown>>): string {
  const { publisher, offer, sku, version, id, communityGalleryImageId, sharedGalleryImageId } = reference;
  if (publisher) return [publisher, offer, sku, version].join("|");
  return String(id ?? communityGalleryImageId ?? sharedGalleryImageId ?? "");
}

export function interfaceIdsOf({ properties }: Vm): string[] {
  return properties.networkProfile?.networkInterfaces.map(({ id }) => id) ?? [];
}

/** Names are unique only within a group. */
export const machineIdOf = ({ id, name }: Pick<Vm, "id" | "name">): string =>
  `${groupOf(id).toLowerCase()}/${name}`;

export function toMachine(scope: string, vm: Vm, network: Network): Machine {
  const { vmId, provisioningState, hardwareProfile, storageProfile, networkProfile } = vm.properties;
  const nicOf = (id: string): Interface | undefined => network.interfaces.get(id.toLowerCase());
  const interfaces = interfaceIdsOf(vm).flatMap((id) => nicOf(id) ?? []);
  const addresses = addressesOf(network, interfaces);
  const size = hardwareProfile?.vmSize ?? "";
  const image = imageName(storageProfile?.imageReference ?? { id: storageProfile?.osDisk?.image?.uri });
  const power = powerOf(vm);
  const steady = isHibernated(vm) ? "hibernated" : power;
  // A VM passes through `running` and `stopped` while it is made and removed.
  const changing = /^(Creating|Deleting)$/i.test(provisioningState ?? "");
  const networkInterfaces = (networkProfile?.networkInterfaces ?? []).map((reference) => {
    const nic = nicOf(reference.id);
    return { ...saltShape(reference), ...(nic && interfaceDetails(nic, network)) };
  });

  return {
    scope,
    id: machineIdOf(vm),
    incarnation: vmId,
    name: vm.name,
    state: changing ? "pending" : (STATES.get(power ?? "") ?? "unknown"),
    status: ((changing || failureOf(vm) ? provisioningState : steady) ?? "unknown").toLowerCase(),
    size,
    image,
    ...addresses,
    mark: markOf(vm),
    details: {
      ...saltShape(vm),
      network_profile: { ...saltShape(networkProfile ?? {}), network_interfaces: networkInterfaces },
      id: vmId,
      resource_group: groupOf(vm.id).toLowerCase(),
      size,
      image,
      state: provisioningState ?? null,
      private_ips: addresses.privateIps,
      public_ips: addresses.publicIps,
    },
  };
}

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

export const networkOf = (client: Client, vm: Vm, operation: Operation): Promise<Network> =>
  readNetwork(client, interfaceIdsOf(vm), operation);

export async function describeVm(client: Client, vm: Vm, operation: Operation): Promise<Machine> {
  return toMachine(client.scope, vm, await networkOf(client, vm, operation));
}

export async function findMachine(
  client: Client,
  path: string,
  operation: Operation,
): Promise<Machine | undefined> {
  const vm = await findVm(client, path, operation);
  return vm && describeVm(client, vm, operation);
}
