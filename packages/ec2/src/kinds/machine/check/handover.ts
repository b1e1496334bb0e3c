// Whether the volumes, interfaces and addresses that a new machine names will be free once the old one has gone.
import type { Finding } from "@spindrift/core";
import { error } from "@spindrift/core/kit";
import type { RegionClient } from "../../../api/client.ts";
import type * as wire from "../../../api/wire.ts";
import { findInterface, interfacesBy, resolveVpcId } from "../../../model/lookups.ts";
import { attachedTo, findAddress, findVolume, leftoverMark } from "../../../model/ownership.ts";
import type { InstanceParts, InterfacePart } from "../../../model/parts.ts";
import { OWNER_TAG } from "../../../model/tags.ts";
import { fixedAddresses, namedAddress, privateAddressesOf, subnetOf, zoneOf } from "../shared/network.ts";
import type { InterfaceSpec, Spec } from "../spec.ts";
import { checkResource, ifAllowed, type Obstacle, type ResourceType } from "./findings.ts";

export interface Replacement {
  /** Where the new instance will be. */
  readonly aws: RegionClient;
  readonly name: string;
  readonly spec: Spec;
  /** What the old instance has. It may be in another region. */
  readonly old: InstanceParts | undefined;
}

const VOLUME: ResourceType<wire.Volume> = { key: "volumes", noun: "volume", find: findVolume };
const INTERFACE: ResourceType<wire.DescribedInterface> = {
  key: "network_interfaces",
  noun: "interface",
  find: findInterface,
};
const ADDRESS: ResourceType<wire.Address> = {
  key: "network_interfaces",
  noun: "elastic address",
  find: findAddress,
};

const DISOWN = `To keep it, first remove its tag ${OWNER_TAG}, with \`aws ec2 delete-tags\`.`;

const oldInterface = ({ old }: Replacement, id: string | undefined): InterfacePart | undefined =>
  old?.interfaces.find((part) => part.id === id);

const inUseBy = (usedBy: string | undefined): Obstacle => ({
  fault: `is attached to ${usedBy ?? "something else"}`,
  hint: "Detach it there first.",
});

async function volumeObstacle(replacement: Replacement, volume: wire.Volume): Promise<Obstacle | undefined> {
  const { aws, spec, name, old } = replacement;
  const { volumeId, status, availabilityZone } = volume;
  if (/^(error|delet)/.test(status)) return { fault: `is in the state "${status}"`, hint: "Use another." };
  const part = old?.volumes.find(({ id }) => id === volumeId);
  if (part?.fate === "goes") {
    const keep = `To keep it, first run the action keepvol_on_destroy on ${name} with volume_id=${volumeId}.`;
    return { fault: `would be deleted with the old ${name}`, hint: part.disk ? keep : DISOWN };
  }
  const other = attachedTo(volume).find((one) => one !== old?.instance?.instanceId);
  if (other && !volume.multiAttachEnabled) return inUseBy(other);
  const zone = await zoneOf(aws, spec);
  if (!zone || !availabilityZone || zone === availabilityZone) return undefined;
  return {
    fault: `is in ${availabilityZone}, and the new ${name} would be in ${zone}`,
    hint: "Choose a subnet or availability_zone there, or use a snapshot of the volume.",
  };
}

async function interfaceObstacle(
  replacement: Replacement,
  nic: wire.DescribedInterface,
): Promise<Obstacle | undefined> {
  const { aws, spec, name } = replacement;
  const { networkInterfaceId, attachment, availabilityZone } = nic;
  const part = oldInterface(replacement, networkInterfaceId);
  if (!part && attachment && attachment.status !== "detached") return inUseBy(attachment.instanceId);
  if (part?.fate === "goes") {
    return {
      fault: `would be deleted with the old ${name}`,
      hint: "To keep it, first turn off DeleteOnTermination on its attachment, with `aws ec2 modify-network-interface-attribute`.",
    };
  }
  const zone = await zoneOf(aws, spec);
  if (!zone || !availabilityZone || zone === availabilityZone) return undefined;
  return { fault: `is in ${availabilityZone}, not in ${zone}`, hint: "Put all the interfaces in one zone." };
}

function addressObstacle(
  replacement: Replacement,
  nic: InterfaceSpec,
  address: wire.Address,
): Obstacle | undefined {
  const { name, old } = replacement;
  const { associationId, instanceId, networkInterfaceId, publicIp } = address;
  if (old?.addresses.some(({ id, fate }) => id === publicIp && fate === "goes"))
    return { fault: `was allocated by spindrift, and would be released with the old ${name}`, hint: DISOWN };
  const part = oldInterface(replacement, networkInterfaceId);
  if (!associationId || part?.fate === "goes") return undefined;
  if (networkInterfaceId && networkInterfaceId === nic.NetworkInterfaceId) return undefined;
  const usedBy = part
    ? `${networkInterfaceId}, which the old ${name} leaves`
    : instanceId || networkInterfaceId;
  return { fault: `is associated with ${usedBy ?? "something else"}`, hint: "Disassociate it first." };
}

async function checkPrivateAddress(
  replacement: Replacement,
  nic: InterfaceSpec,
  address: string,
): Promise<Finding[]> {
  const { aws, spec, name } = replacement;
  const vpc = await resolveVpcId(aws, subnetOf(spec, nic));
  const found = (await interfacesBy(aws, "addresses.private-ip-address", address)).find(
    (one) => one.vpcId === vpc && privateAddressesOf(one).includes(address),
  );
  const part = oldInterface(replacement, found?.networkInterfaceId);
  if (!found || part?.fate === "goes") return [];
  const usedBy = part
    ? `${part.id}, which the old ${name} leaves`
    : (found.attachment?.instanceId ?? found.networkInterfaceId);
  const hint = part ? "Name that interface with NetworkInterfaceId instead." : "Choose another.";
  return [error(INTERFACE.key, `The address ${address} belongs to ${usedBy}`, hint)];
}

export async function checkHandover(replacement: Replacement): Promise<Finding[]> {
  const { aws, spec } = replacement;
  const { volumes = [], network_interfaces: nics = [] } = spec;
  const findings = [
    ...volumes.map(({ volume_id }) =>
      checkResource(aws, VOLUME, volume_id, (one) => volumeObstacle(replacement, one)),
    ),
    ...nics.flatMap((nic) => [
      checkResource(aws, INTERFACE, nic.NetworkInterfaceId, (one) => interfaceObstacle(replacement, one)),
      checkResource(aws, ADDRESS, namedAddress(nic), (one) => addressObstacle(replacement, nic, one)),
      ...fixedAddresses(nic).map((ip) =>
        ifAllowed(INTERFACE.key, `the address ${ip} is free`, checkPrivateAddress(replacement, nic, ip)),
      ),
    ]),
  ];
  return (await Promise.all(findings)).flat();
}

/** The same plan may discard a leftover, before the machine that names it has taken it. */
export async function checkLeftovers(aws: RegionClient, spec: Spec): Promise<Finding[]> {
  async function obstacle(part: wire.Volume | wire.Address): Promise<Obstacle | undefined> {
    if (!(await leftoverMark(aws, part))) return undefined;
    return { fault: "was left by a machine that has gone, and is due to be discarded", hint: DISOWN };
  }
  const { volumes = [], network_interfaces: nics = [] } = spec;
  const findings = [
    ...volumes.map(({ volume_id }) => checkResource(aws, VOLUME, volume_id, obstacle)),
    ...nics.map((nic) => checkResource(aws, ADDRESS, namedAddress(nic), obstacle)),
  ];
  return (await Promise.all(findings)).flat();
}
