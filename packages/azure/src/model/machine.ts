import type { Addresses, JsonObject, Machine, MachineState } from "@spindrift/core";
import { groupOf, same } from "../api/ids.ts";
import type { Address, Failure, Interface, Vm } from "../api/wire.ts";
import { saltShape } from "./salt-shape.ts";
import { markOf } from "./tags.ts";

/** Interfaces and public addresses, by lower-cased id. */
export interface Network {
  readonly interfaces: ReadonlyMap<string, Interface>;
  readonly addresses: ReadonlyMap<string, Address>;
}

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
  return { code: status?.word ?? "Failed", message: status?.message ?? "Azure gave no reason" };
}

export function imageName(reference: Readonly<Record<string, unknown>>): string {
  const { publisher, offer, sku, version, id, communityGalleryImageId, sharedGalleryImageId } = reference;
  if (publisher) return [publisher, offer, sku, version].join("|");
  return String(id ?? communityGalleryImageId ?? sharedGalleryImageId ?? "");
}

export function interfaceIdsOf({ properties }: Vm): string[] {
  return properties.networkProfile?.networkInterfaces.map(({ id }) => id) ?? [];
}

/** The only interface of a VM, or the only address of an interface, need not say that it is the primary one. */
export function primaryOf<Item>(
  items: readonly Item[],
  isPrimary: (item: Item) => boolean | null | undefined,
): Item | undefined {
  return items.find(isPrimary) ?? items[0];
}

export function addressIdsOf({ properties }: Interface): string[] {
  return properties.ipConfigurations.flatMap((ip) => ip.properties.publicIPAddress?.id ?? []);
}

export function addressesOf(interfaces: readonly Interface[], { addresses }: Network): Addresses {
  return {
    privateIps: interfaces.flatMap(({ properties }) =>
      properties.ipConfigurations.flatMap((ip) => ip.properties.privateIPAddress ?? []),
    ),
    publicIps: interfaces
      .flatMap(addressIdsOf)
      .flatMap((id) => addresses.get(id.toLowerCase())?.properties.ipAddress ?? []),
  };
}

/** An interface with each public address's whole record in place of its id, as Salt shows it. */
export function interfaceDetails(nic: Interface, { addresses }: Network): JsonObject {
  const ipConfigurations = nic.properties.ipConfigurations.map((ip) => {
    const reference = ip.properties.publicIPAddress;
    const address = addresses.get(reference?.id.toLowerCase() ?? "");
    // Only the reference says whether the address goes with the interface.
    const deleteOption = reference?.properties?.deleteOption;
    const publicIPAddress = address
      ? { ...address, properties: { ...address.properties, deleteOption } }
      : reference;
    return { ...ip, properties: { ...ip.properties, publicIPAddress } };
  });
  return saltShape({ ...nic, properties: { ...nic.properties, ipConfigurations } });
}

/** Names are unique only within a group. */
export const machineIdOf = ({ id, name }: Pick<Vm, "id" | "name">): string =>
  `${groupOf(id).toLowerCase()}/${name}`;

export function toMachine(scope: string, vm: Vm, network: Network): Machine {
  const { vmId, provisioningState, hardwareProfile, storageProfile, networkProfile } = vm.properties;
  const nicOf = (id: string): Interface | undefined => network.interfaces.get(id.toLowerCase());
  const addresses = addressesOf(
    interfaceIdsOf(vm).flatMap((id) => nicOf(id) ?? []),
    network,
  );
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

/** Salt's `id` is the VM's GUID, and its `state` the provisioning state. */
export function summary({
  name,
  incarnation,
  image,
  size,
  privateIps,
  publicIps,
  details,
}: Machine): JsonObject {
  return {
    name,
    id: incarnation,
    image,
    size,
    state: details.state ?? null,
    private_ips: privateIps,
    public_ips: publicIps,
  };
}
