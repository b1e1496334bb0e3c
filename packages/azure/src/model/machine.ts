import type { Machine, MachineState } from "@spindrift/core";
import { NO_REASON } from "../api/errors.ts";
import { groupOf, same } from "../api/ids.ts";
import type { Failure, Interface, Vm } from "../api/wire.ts";
import { addressesOf, interfaceDetails, type Network } from "./network.ts";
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
