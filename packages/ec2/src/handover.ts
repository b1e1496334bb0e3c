// Whether the volumes, interfaces and addresses that a replacement names will be free once the old machine has gone.
import type { Finding, Json } from "@spindrift/core";
import { literally } from "./aws/params.ts";
import { child } from "./aws/xml.ts";
import type { Client, Place, Search } from "./client.ts";
import { ifAllowed } from "./findings.ts";
import { INSTANCES, instancesIn, isGone, type Observed, observe } from "./instances.ts";
import { findSubnet } from "./lookups.ts";
import { givenAddress, subnetOf } from "./network.ts";
import { ADDRESSES, goesWith, VOLUMES } from "./owned.ts";
import type { InterfaceSpec, Spec } from "./spec.ts";
import { OWNER_TAG } from "./tags.ts";
import * as wire from "./wire.ts";

interface Handover {
  readonly client: Client;
  readonly at: Place;
  readonly name: string;
  readonly spec: Spec;
  /** The instances of that name. There is none if the machine moves here from another region. */
  readonly old: readonly Observed[];
}

/** `fault` completes "The volume vol-1 …". */
interface Obstacle {
  readonly fault: string;
  readonly hint: string;
}

interface Kind {
  readonly key: string;
  readonly noun: string;
  readonly search: Search;
  /** The element of a record that holds its id. */
  readonly field: string;
}

const VOLUME: Kind = {
  key: "volumes",
  noun: "volume",
  search: { ...VOLUMES, filter: "volume-id" },
  field: "volumeId",
};
const INTERFACE: Kind = {
  key: "network_interfaces",
  noun: "interface",
  search: {
    action: "DescribeNetworkInterfaces",
    set: "networkInterfaceSet",
    pageSize: 1000,
    filter: "network-interface-id",
  },
  field: "networkInterfaceId",
};
const ADDRESS: Kind = {
  key: "network_interfaces",
  noun: "elastic address",
  search: { ...ADDRESSES, filter: "allocation-id" },
  field: "allocationId",
};

const DISOWN = `To keep it, first remove its tag ${OWNER_TAG}, with \`aws ec2 delete-tags\`.`;

const isOld = ({ old }: Handover, id: string | undefined): boolean =>
  old.some(({ instanceId }) => instanceId === id);

const oldInterface = ({ old }: Handover, id: string | undefined): wire.NetworkInterface | undefined =>
  old.flatMap(({ networkInterfaceSet }) => networkInterfaceSet).find((nic) => nic.networkInterfaceId === id);

const attachedTo = (holder: string | undefined): Obstacle => ({
  fault: `is attached to ${holder ?? "something else"}`,
  hint: "Detach it there first.",
});

async function recordOf(
  { client, at }: Handover,
  { search, field }: Kind,
  id: string,
): Promise<Json | undefined> {
  return (await client.search(at, search, [literally(id)])).find((item) => child(item, field) === id);
}

/** Where the new instance will be, unless that is left to EC2. */
async function zoneOf(handover: Handover): Promise<string | undefined> {
  const { client, at, spec } = handover;
  if (spec.availability_zone) return spec.availability_zone;
  const primary = spec.network_interfaces?.find(({ DeviceIndex }) => DeviceIndex === 0);
  if (primary?.NetworkInterfaceId) {
    const record = await recordOf(handover, INTERFACE, primary.NetworkInterfaceId);
    return record ? wire.parse(wire.describedInterface, record, "An interface").availabilityZone : undefined;
  }
  const subnet = subnetOf(spec, primary);
  return (subnet.id ?? subnet.name) ? (await findSubnet(client, at, subnet)).availabilityZone : undefined;
}

async function volumeObstacle(handover: Handover, record: Json): Promise<Obstacle | undefined> {
  const { name, old } = handover;
  const volume = wire.parse(wire.volume, record, "A volume");
  const { volumeId, status, availabilityZone } = volume;
  if (/^(error|delet)/.test(status)) return { fault: `is in the state "${status}"`, hint: "Use another." };
  if (old.some(({ instanceId }) => goesWith(volume, instanceId)))
    return { fault: `is unfinished, and would be deleted with the old ${name}`, hint: DISOWN };
  const mapped = old.flatMap(({ blockDeviceMapping }) => blockDeviceMapping);
  if (mapped.some(({ ebs }) => ebs?.volumeId === volumeId && ebs.deleteOnTermination)) {
    return {
      fault: `would be deleted with the old ${name}`,
      hint: `To keep it, first run the action keepvol_on_destroy on ${name} with volume_id=${volumeId}.`,
    };
  }
  const other = volume.attachmentSet.find(
    (one) => one.status !== "detached" && !isOld(handover, one.instanceId),
  );
  if (other && !volume.multiAttachEnabled) return attachedTo(other.instanceId);
  const zone = await zoneOf(handover);
  if (!zone || !availabilityZone || zone === availabilityZone) return undefined;
  return {
    fault: `is in ${availabilityZone}, and the new ${name} would be in ${zone}`,
    hint: "Choose a subnet or availability_zone there, or use a snapshot of the volume.",
  };
}

function interfaceObstacle(handover: Handover, record: Json): Obstacle | undefined {
  const { networkInterfaceId, attachment } = wire.parse(wire.describedInterface, record, "An interface");
  const held = oldInterface(handover, networkInterfaceId);
  if (!held)
    return attachment && attachment.status !== "detached" ? attachedTo(attachment.instanceId) : undefined;
  if (!held.attachment?.deleteOnTermination) return undefined;
  return {
    fault: `would be deleted with the old ${handover.name}`,
    hint: "To keep it, first turn off DeleteOnTermination on its attachment, with `aws ec2 modify-network-interface-attribute`.",
  };
}

function addressObstacle(handover: Handover, nic: InterfaceSpec, record: Json): Obstacle | undefined {
  const { name } = handover;
  const { associationId, instanceId, networkInterfaceId, tagSet } = wire.parse(
    wire.address,
    record,
    "An address",
  );
  const held = oldInterface(handover, networkInterfaceId);
  if (isOld(handover, tagSet.get(OWNER_TAG)) && (held || !associationId)) {
    return {
      fault: `was allocated by spindrift, and would be released with the old ${name}`,
      hint: DISOWN,
    };
  }
  if (!associationId || held?.attachment?.deleteOnTermination) return undefined;
  if (networkInterfaceId && networkInterfaceId === nic.NetworkInterfaceId) return undefined;
  const holder = held
    ? `${networkInterfaceId}, which the old ${name} leaves`
    : instanceId || networkInterfaceId;
  return { fault: `is associated with ${holder ?? "something else"}`, hint: "Disassociate it first." };
}

function checkOne(
  handover: Handover,
  kind: Kind,
  id: string | undefined,
  obstacleIn: (record: Json) => Obstacle | undefined | Promise<Obstacle | undefined>,
): Promise<Finding[]> | Finding[] {
  const { key, noun } = kind;
  async function look(id: string): Promise<Finding[]> {
    const record = await recordOf(handover, kind, id);
    if (!record)
      return [{ severity: "error", key, message: `There is no ${noun} "${id}" in ${handover.at.region}` }];
    const obstacle = await obstacleIn(record);
    if (!obstacle) return [];
    return [{ severity: "error", key, message: `The ${noun} ${id} ${obstacle.fault}`, hint: obstacle.hint }];
  }
  return id ? ifAllowed(key, `the ${noun} "${id}" can be used`, look(id)) : [];
}

export async function checkHandover(client: Client, at: Place, name: string, spec: Spec): Promise<Finding[]> {
  const { volumes = [], network_interfaces: nics = [] } = spec;
  if (
    !volumes.some(({ volume_id }) => volume_id) &&
    !nics.some((nic) => nic.NetworkInterfaceId ?? givenAddress(nic))
  )
    return [];
  const old = instancesIn(await client.search(at, { ...INSTANCES, filter: "tag:Name" }, [literally(name)]))
    .map((reported) => observe(reported, at.region))
    .filter((instance) => instance.machine.name === name && !isGone(instance));
  const handover = { client, at, name, spec, old };
  const findings = [
    ...volumes.map(({ volume_id }) =>
      checkOne(handover, VOLUME, volume_id, (record) => volumeObstacle(handover, record)),
    ),
    ...nics.flatMap((nic) => [
      checkOne(handover, INTERFACE, nic.NetworkInterfaceId, (record) => interfaceObstacle(handover, record)),
      checkOne(handover, ADDRESS, givenAddress(nic), (record) => addressObstacle(handover, nic, record)),
    ]),
  ];
  return (await Promise.all(findings)).flat();
}
