import type { Client, Place } from "../../../api/client.ts";
import type { Params } from "../../../api/params.ts";
import type { DescribedInterface, Instance, NetworkInterface } from "../../../api/wire.ts";
import { findInstance } from "../../../model/instances.ts";
import {
  findInterface,
  findSubnet,
  type GroupChoice,
  groupIds,
  type SubnetChoice,
  subnetId,
  vpcId,
} from "../../../model/lookups.ts";
import { findVolume } from "../../../model/ownership.ts";
import type { InterfacePlacement, InterfaceSpec, Placement, Spec } from "../spec.ts";

/** With none declared, `undefined` stands for the one that EC2 makes. */
export function interfacesOf(spec: Spec): readonly (InterfaceSpec | undefined)[] {
  return spec.network_interfaces?.length ? spec.network_interfaces : [undefined];
}

export function primaryOf(spec: Placement): InterfacePlacement | undefined {
  return spec.network_interfaces?.find(({ DeviceIndex }) => DeviceIndex === 0);
}

/** An interface's own subnet, else the machine's. */
export function subnetOf(spec: Placement, nic?: InterfacePlacement): SubnetChoice {
  if (nic?.SubnetId ?? nic?.subnetname) return { id: nic?.SubnetId, name: nic?.subnetname };
  return { id: spec.subnetid, name: spec.subnetname };
}

/** An interface's own groups, else the machine's. An interface that existed before keeps those it has. */
export function groupsOf(spec: Placement, nic?: InterfacePlacement): GroupChoice {
  if (nic?.NetworkInterfaceId) return { ids: [], names: [] };
  if (nic?.SecurityGroupId || nic?.securitygroupname) {
    return { ids: nic.SecurityGroupId ?? [], names: nic.securitygroupname ?? [] };
  }
  return {
    ids: spec.securitygroupid ?? [],
    names: [...(spec.securitygroup ?? []), ...(spec.securitygroupname ?? [])],
  };
}

/** The allocation id of an existing elastic address that the interface is to have. */
export function givenAddress(nic: InterfaceSpec): string | undefined {
  const given = nic.associate_eip ?? nic.AssociatePublicIpAddress;
  return typeof given === "string" ? given : undefined;
}

/** The private addresses that a new interface must have. */
export function fixedAddresses(nic: InterfaceSpec): string[] {
  if (nic.NetworkInterfaceId) return [];
  return [nic, ...(nic.PrivateIpAddresses ?? [])].flatMap(({ PrivateIpAddress }) => PrivateIpAddress ?? []);
}

/** The zone that a launch asks for. If nothing else decides, it is that of the existing volume to be attached. */
export async function requestedZone(client: Client, at: Place, spec: Spec): Promise<string | undefined> {
  const primary = primaryOf(spec);
  const { id, name } = subnetOf(spec, primary);
  if (spec.availability_zone ?? primary?.NetworkInterfaceId ?? id ?? name) return spec.availability_zone;
  const volume = spec.volumes?.find(({ volume_id }) => volume_id)?.volume_id;
  return volume && (await findVolume(client, at, volume))?.availabilityZone;
}

/** Where a new instance will be, unless that is left to EC2. */
export async function zoneOf(client: Client, at: Place, spec: Spec): Promise<string | undefined> {
  if (spec.instance_id)
    return (await findInstance(client, at, spec.instance_id))?.placement?.availabilityZone;
  const requested = await requestedZone(client, at, spec);
  if (requested) return requested;
  const primary = primaryOf(spec);
  if (primary?.NetworkInterfaceId)
    return (await findInterface(client, at, primary.NetworkInterfaceId))?.availabilityZone;
  const subnet = subnetOf(spec, primary);
  return (subnet.id ?? subnet.name) ? (await findSubnet(client, at, subnet)).availabilityZone : undefined;
}

/** The primary one first. */
export function privateAddressesOf(nic: NetworkInterface | DescribedInterface): string[] {
  return [
    ...new Set([nic, ...nic.privateIpAddressesSet].flatMap(({ privateIpAddress }) => privateIpAddress ?? [])),
  ];
}

export function interfaceAt(instance: Instance, index: number): NetworkInterface | undefined {
  return instance.networkInterfaceSet.find(({ attachment }) => attachment?.deviceIndex === String(index));
}

/** The part of RunInstances that places the instance in its network. */
export async function networkParams(client: Client, at: Place, spec: Spec): Promise<Params> {
  async function placement(nic?: InterfaceSpec): Promise<Params> {
    const subnet = subnetOf(spec, nic);
    return {
      SubnetId: await subnetId(client, at, subnet),
      SecurityGroupId: await groupIds(client, at, groupsOf(spec, nic), () => vpcId(client, at, subnet)),
    };
  }

  async function interfaceParams(
    nic: InterfaceSpec,
    _: number,
    all: readonly InterfaceSpec[],
  ): Promise<Params> {
    const { DeviceIndex, NetworkInterfaceId, AssociatePublicIpAddress: publicIp } = nic;
    if (NetworkInterfaceId) return { DeviceIndex, NetworkInterfaceId };
    return {
      DeviceIndex,
      ...(await placement(nic)),
      Description: nic.Description,
      PrivateIpAddress: nic.PrivateIpAddress,
      PrivateIpAddresses: nic.PrivateIpAddresses,
      SecondaryPrivateIpAddressCount: nic.SecondaryPrivateIpAddressCount,
      // EC2 refuses this beside a second interface, even when it is false.
      AssociatePublicIpAddress: all.length === 1 && typeof publicIp === "boolean" ? publicIp : undefined,
      DeleteOnTermination: nic.DeleteOnTermination ?? nic.delete_interface_on_terminate ?? true,
    };
  }

  if (!spec.network_interfaces?.length) return placement();
  return { NetworkInterface: await Promise.all(spec.network_interfaces.map(interfaceParams)) };
}
