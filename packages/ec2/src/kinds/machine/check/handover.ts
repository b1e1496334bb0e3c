// Whether the volumes, interfaces and addresses that a new machine names will be free once the old one has gone.
import type { Finding, MachineSpecRequest } from "@spindrift/core";
import type { Client, Place } from "../../../api/client.ts";
import type * as wire from "../../../api/wire.ts";
import { isGone, lookAt, placeOf } from "../../../model/instances.ts";
import { findInterface, interfacesBy, vpcId } from "../../../model/lookups.ts";
import {
  findAddress,
  findVolume,
  holdersOf,
  isSpareAddress,
  isSpareVolume,
  orphanMark,
} from "../../../model/ownership.ts";
import type { Belongings, InterfacePart } from "../../../model/parts.ts";
import { OWNER_TAG } from "../../../model/tags.ts";
import { placeFor } from "../shared/launch.ts";
import { fixedAddresses, givenAddress, privateAddressesOf, subnetOf, zoneOf } from "../shared/network.ts";
import type { InterfaceSpec, Spec } from "../spec.ts";
import { ifAllowed } from "./findings.ts";

export interface Replacement {
  readonly client: Client;
  /** Where the new instance will be. */
  readonly at: Place;
  readonly name: string;
  readonly spec: Spec;
  /** What the old instance has. It may be in another region. */
  readonly old: Belongings | undefined;
}

/** `fault` completes "The volume vol-1 …". */
interface Obstacle {
  readonly fault: string;
  readonly hint: string;
}

interface Kind<Thing> {
  readonly key: string;
  readonly noun: string;
  find(client: Client, at: Place, id: string): Promise<Thing | undefined>;
}

const VOLUME: Kind<wire.Volume> = { key: "volumes", noun: "volume", find: findVolume };
const INTERFACE: Kind<wire.DescribedInterface> = {
  key: "network_interfaces",
  noun: "interface",
  find: findInterface,
};
const ADDRESS: Kind<wire.Address> = { key: "network_interfaces", noun: "elastic address", find: findAddress };

const DISOWN = `To keep it, first remove its tag ${OWNER_TAG}, with \`aws ec2 delete-tags\`.`;

const oldInterface = ({ old }: Replacement, id: string | undefined): InterfacePart | undefined =>
  old?.interfaces.find((part) => part.id === id);

const attachedTo = (holder: string | undefined): Obstacle => ({
  fault: `is attached to ${holder ?? "something else"}`,
  hint: "Detach it there first.",
});

async function volumeObstacle(replacement: Replacement, volume: wire.Volume): Promise<Obstacle | undefined> {
  const { client, at, spec, name, old } = replacement;
  const { volumeId, status, availabilityZone } = volume;
  if (/^(error|delet)/.test(status)) return { fault: `is in the state "${status}"`, hint: "Use another." };
  const held = old?.volumes.find(({ id }) => id === volumeId);
  if (held?.fate === "goes") {
    const keep = `To keep it, first run the action keepvol_on_destroy on ${name} with volume_id=${volumeId}.`;
    return { fault: `would be deleted with the old ${name}`, hint: held.disk ? keep : DISOWN };
  }
  const other = holdersOf(volume).find((holder) => holder !== old?.instance?.instanceId);
  if (other && !volume.multiAttachEnabled) return attachedTo(other);
  const zone = await zoneOf(client, at, spec);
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
  const { client, at, spec, name } = replacement;
  const { networkInterfaceId, attachment, availabilityZone } = nic;
  const held = oldInterface(replacement, networkInterfaceId);
  if (!held && attachment && attachment.status !== "detached") return attachedTo(attachment.instanceId);
  if (held?.fate === "goes") {
    return {
      fault: `would be deleted with the old ${name}`,
      hint: "To keep it, first turn off DeleteOnTermination on its attachment, with `aws ec2 modify-network-interface-attribute`.",
    };
  }
  const zone = await zoneOf(client, at, spec);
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
  const held = oldInterface(replacement, networkInterfaceId);
  if (!associationId || held?.fate === "goes") return undefined;
  if (networkInterfaceId && networkInterfaceId === nic.NetworkInterfaceId) return undefined;
  const holder = held
    ? `${networkInterfaceId}, which the old ${name} leaves`
    : instanceId || networkInterfaceId;
  return { fault: `is associated with ${holder ?? "something else"}`, hint: "Disassociate it first." };
}

async function checkPrivateAddress(
  replacement: Replacement,
  nic: InterfaceSpec,
  address: string,
): Promise<Finding[]> {
  const { client, at, spec, name } = replacement;
  const vpc = await vpcId(client, at, subnetOf(spec, nic));
  const found = (await interfacesBy(client, at, "addresses.private-ip-address", address)).find(
    (one) => one.vpcId === vpc && privateAddressesOf(one).includes(address),
  );
  const held = oldInterface(replacement, found?.networkInterfaceId);
  if (!found || held?.fate === "goes") return [];
  const holder = held
    ? `${held.id}, which the old ${name} leaves`
    : (found.attachment?.instanceId ?? found.networkInterfaceId);
  const hint = held ? "Name that interface with NetworkInterfaceId instead." : "Choose another.";
  return [
    { severity: "error", key: INTERFACE.key, message: `The address ${address} belongs to ${holder}`, hint },
  ];
}

function checkOne<Thing>(
  { client, at }: Pick<Replacement, "client" | "at">,
  { key, noun, find }: Kind<Thing>,
  id: string | undefined,
  obstacleIn: (thing: Thing) => Obstacle | undefined | Promise<Obstacle | undefined>,
): Promise<Finding[]> | Finding[] {
  async function look(id: string): Promise<Finding[]> {
    const thing = await find(client, at, id);
    if (!thing) return [{ severity: "error", key, message: `There is no ${noun} "${id}" in ${at.region}` }];
    const obstacle = await obstacleIn(thing);
    if (!obstacle) return [];
    return [{ severity: "error", key, message: `The ${noun} ${id} ${obstacle.fault}`, hint: obstacle.hint }];
  }
  return id ? ifAllowed(key, `the ${noun} "${id}" can be used`, look(id)) : [];
}

export async function checkHandover(replacement: Replacement): Promise<Finding[]> {
  const { volumes = [], network_interfaces: nics = [] } = replacement.spec;
  const findings = [
    ...volumes.map(({ volume_id }) =>
      checkOne(replacement, VOLUME, volume_id, (volume) => volumeObstacle(replacement, volume)),
    ),
    ...nics.flatMap((nic) => [
      checkOne(replacement, INTERFACE, nic.NetworkInterfaceId, (found) =>
        interfaceObstacle(replacement, found),
      ),
      checkOne(replacement, ADDRESS, givenAddress(nic), (address) =>
        addressObstacle(replacement, nic, address),
      ),
      ...fixedAddresses(nic).map((address) =>
        ifAllowed(
          INTERFACE.key,
          `the address ${address} is free`,
          checkPrivateAddress(replacement, nic, address),
        ),
      ),
    ]),
  ];
  return (await Promise.all(findings)).flat();
}

/** The same plan may discard a leftover, before the machine that names it has taken it. */
export async function checkLeftovers(client: Client, at: Place, spec: Spec): Promise<Finding[]> {
  async function obstacle(thing: wire.Volume | wire.Address, spare: boolean): Promise<Obstacle | undefined> {
    if (!spare || !(await orphanMark(client, at, thing))) return undefined;
    return { fault: "was left by a machine that has gone, and is due to be discarded", hint: DISOWN };
  }
  const { volumes = [], network_interfaces: nics = [] } = spec;
  const findings = [
    ...volumes.map(({ volume_id }) =>
      checkOne({ client, at }, VOLUME, volume_id, (one) => obstacle(one, isSpareVolume(one))),
    ),
    ...nics.map((nic) =>
      checkOne({ client, at }, ADDRESS, givenAddress(nic), (one) => obstacle(one, isSpareAddress(one))),
    ),
  ];
  return (await Promise.all(findings)).flat();
}

/** Volumes and elastic addresses move in `finish`. Only what the launch itself claims can stand in the way. */
export async function overlaps(client: Client, request: MachineSpecRequest<Spec>): Promise<boolean> {
  const { spec, machine } = request;
  // A successor that cannot take over is removed, which an existing instance must not be.
  if (spec.instance_id) return false;
  const at = placeFor(client, { ...request, name: machine.name });
  const claims = (spec.network_interfaces ?? []).filter(
    (nic) => nic.NetworkInterfaceId ?? fixedAddresses(nic)[0],
  );
  if (claims.length === 0 || at.region !== placeOf(request).region) return true;
  const old = await lookAt(client, request);
  if (!old || isGone(old)) return true;
  const taken = old.networkInterfaceSet.flatMap(privateAddressesOf);
  for (const nic of claims) {
    if (
      old.networkInterfaceSet.some(({ networkInterfaceId }) => networkInterfaceId === nic.NetworkInterfaceId)
    )
      return false;
    if (!fixedAddresses(nic).some((address) => taken.includes(address))) continue;
    const subnet = subnetOf(spec, nic);
    if (subnet.id === old.subnetId || (await vpcId(client, at, subnet)) === old.vpcId) return false;
  }
  return true;
}
