// Gives an interface an elastic address, or takes one off.
import { DriverError, ifPresent } from "@spindrift/core";
import { type Client, callOnNew, type Place } from "../api/client.ts";
import { tagsOnCreation } from "../api/params.ts";
import * as wire from "../api/wire.ts";
import type { Observed } from "./instances.ts";
import { addressesMadeFor, disown, findAddress, onceFreed, ownerTags } from "./ownership.ts";
import { OWNER_TAG, SLOT_TAG } from "./tags.ts";

export async function freedAddress(client: Client, at: Place, id: string): Promise<wire.Address> {
  const find = (): Promise<wire.Address | undefined> => findAddress(client, at, id);
  const address = await onceFreed(client, at, id, find, ({ instanceId }) => (instanceId ? [instanceId] : []));
  if (address) return address;
  throw new DriverError("fatal", `There is no elastic address ${id} in ${at.region}`);
}

export async function claimAddress(client: Client, at: Place, id: string): Promise<wire.Address> {
  const address = await freedAddress(client, at, id);
  // Named by the user, it must not go with the instance that it was allocated for, nor as a leftover.
  if (address.tagSet.has(OWNER_TAG) && !address.associationId) await disown(client, at, id);
  return address;
}

/** The one that was allocated for this private address before, unless it has moved on, or else a new one. */
export async function ownAddressFor(
  client: Client,
  at: Place,
  instance: Observed,
  slot: string,
  interfaceId: string,
): Promise<wire.Address> {
  const made = (await addressesMadeFor(client, at, instance.instanceId)).find(
    ({ tagSet, associationId, networkInterfaceId }) =>
      tagSet.get(SLOT_TAG) === slot && (!associationId || networkInterfaceId === interfaceId),
  );
  if (made) return made;
  const TagSpecification = tagsOnCreation("elastic-ip", ownerTags(instance, slot));
  const reply = await client.ec2(at, "AllocateAddress", { Domain: "vpc", TagSpecification });
  return wire.parse(wire.address, reply, "The new address");
}

export async function associate(
  client: Client,
  at: Place,
  { allocationId: AllocationId, networkInterfaceId }: wire.Address,
  NetworkInterfaceId: string,
  PrivateIpAddress: string | undefined,
): Promise<void> {
  if (networkInterfaceId === NetworkInterfaceId) return;
  // Left to itself, EC2 would take the address from whichever machine has it.
  const params = { AllocationId, NetworkInterfaceId, PrivateIpAddress, AllowReassociation: false };
  await callOnNew(client, at, "AssociateAddress", params);
}

/** It is not released, since that cannot be undone. */
export async function disassociate(client: Client, at: Place, address: wire.Address): Promise<void> {
  await ifPresent(client.ec2(at, "DisassociateAddress", { AssociationId: address.associationId }));
}
