import { DriverError } from "@spindrift/core";
import { tagsOnCreation } from "./aws/params.ts";
import { type Client, callOnNew, type Place } from "./client.ts";
import type { Observed } from "./instances.ts";
import { givenAddress, interfaceAt } from "./network.ts";
import { addressesMadeFor, disown, findAddress, onceFreed, ownerTags } from "./owned.ts";
import type { InterfaceSpec } from "./spec.ts";
import { ensureTags, OWNER_TAG, SLOT_TAG } from "./tags.ts";
import * as wire from "./wire.ts";

/** Does for an interface what the launch cannot. Returns the elastic addresses that it now has. */
export async function finishInterface(
  client: Client,
  at: Place,
  instance: Observed,
  nic: InterfaceSpec,
): Promise<string[]> {
  const actual = interfaceAt(instance, nic.DeviceIndex);
  if (!actual) {
    throw new DriverError(
      "fatal",
      `${instance.machine.name} has no interface with DeviceIndex ${nic.DeviceIndex}`,
      {
        hint: "Interfaces are made at launch: replace the machine.",
      },
    );
  }
  const NetworkInterfaceId = actual.networkInterfaceId;
  if (nic.Name !== undefined) await ensureTags(client, at, NetworkInterfaceId, { Name: nic.Name });
  if (nic.SourceDestCheck !== undefined && nic.SourceDestCheck !== actual.sourceDestCheck) {
    const SourceDestCheck = { Value: nic.SourceDestCheck };
    await callOnNew(client, at, "ModifyNetworkInterfaceAttribute", { NetworkInterfaceId, SourceDestCheck });
  }

  async function associate(address: wire.Address, PrivateIpAddress: string | undefined): Promise<string> {
    if (address.networkInterfaceId === NetworkInterfaceId) return address.publicIp;
    // Left to itself, EC2 would take the address from whichever machine has it.
    const params = {
      AllocationId: address.allocationId,
      NetworkInterfaceId,
      PrivateIpAddress,
      AllowReassociation: false,
    };
    await callOnNew(client, at, "AssociateAddress", params);
    return address.publicIp;
  }

  const given = givenAddress(nic);
  if (given) return [await associate(await claimAddress(client, at, given), undefined)];
  if (!nic.allocate_new_eip && !nic.allocate_new_eips) return [];

  const privateIps = nic.allocate_new_eips ? [actual, ...actual.privateIpAddressesSet] : [actual];
  const made = await addressesMadeFor(client, at, instance.instanceId);
  const publicIps: string[] = [];
  for (const slot of new Set(privateIps.flatMap(({ privateIpAddress }) => privateIpAddress ?? []))) {
    const address =
      made.find(({ tagSet }) => tagSet.get(SLOT_TAG) === slot) ??
      (await allocate(client, at, instance, slot));
    publicIps.push(await associate(address, slot));
  }
  return publicIps;
}

async function claimAddress(client: Client, at: Place, id: string): Promise<wire.Address> {
  const find = (): Promise<wire.Address | undefined> => findAddress(client, at, id);
  const address = await onceFreed(client, at, id, find, ({ instanceId }) => (instanceId ? [instanceId] : []));
  if (!address) throw new DriverError("fatal", `There is no elastic address ${id} in ${at.region}`);
  // Named by the user, it must not go with the instance that it was allocated for, nor as a leftover.
  if (address.tagSet.has(OWNER_TAG) && !address.associationId) await disown(client, at, id);
  return address;
}

async function allocate(client: Client, at: Place, instance: Observed, slot: string): Promise<wire.Address> {
  const TagSpecification = tagsOnCreation("elastic-ip", ownerTags(instance, slot));
  const reply = await client.ec2(at, "AllocateAddress", { Domain: "vpc", TagSpecification });
  return wire.parse(wire.address, reply, "The new address");
}
