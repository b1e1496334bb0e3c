// Gives an interface an elastic address, or takes one off.
import { ifPresent } from "@spindrift/core";
import type { RegionClient } from "../api/client.ts";
import { fatal } from "../api/errors.ts";
import { tagsOnCreation } from "../api/params.ts";
import { callOnNew } from "../api/tasks.ts";
import * as wire from "../api/wire.ts";
import type { Instance } from "./instances.ts";
import { addressesMadeFor, disown, findAddress, onceDetached, ownerTags } from "./ownership.ts";
import { OWNER_TAG, SLOT_TAG } from "./tags.ts";

export async function freedAddress(aws: RegionClient, id: string): Promise<wire.Address> {
  const address = await onceDetached(aws, id, findAddress, ({ instanceId }) =>
    instanceId ? [instanceId] : [],
  );
  if (address) return address;
  throw fatal(`There is no elastic address ${id} in ${aws.region}`);
}

export async function claimAddress(aws: RegionClient, id: string): Promise<wire.Address> {
  const address = await freedAddress(aws, id);
  // Named by the user, it must not go with the instance that it was allocated for, nor as a leftover.
  if (address.tagSet.has(OWNER_TAG) && !address.associationId) await disown(aws, id);
  return address;
}

/** Gives a private address the elastic one that was allocated for it before, unless that has moved on, or a new one. */
export async function giveOwnAddress(
  aws: RegionClient,
  instance: Instance,
  slot: string,
  interfaceId: string,
): Promise<void> {
  const made = (await addressesMadeFor(aws, instance.instanceId)).find(
    ({ tagSet, associationId, networkInterfaceId }) =>
      tagSet.get(SLOT_TAG) === slot && (!associationId || networkInterfaceId === interfaceId),
  );
  if (made) return associate(aws, made, interfaceId, slot);
  const TagSpecification = tagsOnCreation("elastic-ip", ownerTags(instance, slot));
  const reply = await aws.ec2("AllocateAddress", { Domain: "vpc", TagSpecification });
  await associate(aws, wire.parse(wire.address, reply, "The new address"), interfaceId, slot);
}

export async function associate(
  aws: RegionClient,
  { allocationId: AllocationId, networkInterfaceId }: wire.Address,
  NetworkInterfaceId: string,
  PrivateIpAddress: string | undefined,
): Promise<void> {
  if (networkInterfaceId === NetworkInterfaceId) return;
  // Left to itself, EC2 would take the address from whichever machine has it.
  const params = { AllocationId, NetworkInterfaceId, PrivateIpAddress, AllowReassociation: false };
  await callOnNew(aws, "AssociateAddress", params);
}

/** It is not released, since that cannot be undone. */
export async function disassociate(aws: RegionClient, address: wire.Address): Promise<void> {
  await ifPresent(aws.ec2("DisassociateAddress", { AssociationId: address.associationId }));
}
