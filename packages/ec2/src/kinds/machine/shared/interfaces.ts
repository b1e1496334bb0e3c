// Adds an interface to an instance that has been launched.
import { randomUUID } from "node:crypto";
import { DriverError, ifPresent, isDriverError } from "@spindrift/core";
import { type Client, callOnNew, type Place } from "../../../api/client.ts";
import { type Params, tagsOnCreation } from "../../../api/params.ts";
import * as wire from "../../../api/wire.ts";
import type { Observed } from "../../../model/instances.ts";
import {
  findInterface,
  findSubnet,
  groupIds,
  interfacesBy,
  subnetId as subnetIdOf,
} from "../../../model/lookups.ts";
import { OWNER_TAG, SLOT_TAG } from "../../../model/tags.ts";
import type { InterfaceSpec, Spec } from "../spec.ts";
import { groupsOf, subnetOf } from "./network.ts";

function requireSameZone({ machine, placement }: Observed, what: string, zone: string | undefined): void {
  if (zone === placement?.availabilityZone) return;
  throw new DriverError(
    "fatal",
    `${what} is in ${zone}, and ${machine.name} in ${placement?.availabilityZone}`,
    {
      hint: "Put all the interfaces in one zone.",
    },
  );
}

async function creationParams(
  client: Client,
  at: Place,
  instance: Observed,
  spec: Spec,
  nic: InterfaceSpec,
): Promise<Params> {
  const choice = subnetOf(spec, nic);
  const subnet = await findSubnet(
    client,
    at,
    (choice.id ?? choice.name) ? choice : { id: instance.subnetId },
  );
  requireSameZone(instance, `The subnet ${subnet.subnetId}`, subnet.availabilityZone);
  const { Description, PrivateIpAddress, PrivateIpAddresses, SecondaryPrivateIpAddressCount } = nic;
  return {
    SubnetId: subnet.subnetId,
    SecurityGroupId: await groupIds(client, at, groupsOf(spec, nic), async () => subnet.vpcId),
    ...{ Description, PrivateIpAddress, PrivateIpAddresses, SecondaryPrivateIpAddressCount },
  };
}

/** An existing interface cannot be moved, not even by a new machine, so what is declared of its place must be so. */
export async function requireAsDeclared(
  client: Client,
  at: Place,
  nic: InterfaceSpec,
  { networkInterfaceId, subnetId, privateIpAddress }: wire.NetworkInterface | wire.DescribedInterface,
): Promise<void> {
  const subnet = await subnetIdOf(client, at, { id: nic.SubnetId, name: nic.subnetname });
  const address =
    nic.PrivateIpAddress ?? nic.PrivateIpAddresses?.find(({ Primary }) => Primary)?.PrivateIpAddress;
  for (const [has, declared] of [
    [subnetId, subnet],
    [privateIpAddress, address],
  ]) {
    if (declared === undefined || declared === has) continue;
    throw new DriverError(
      "fatal",
      `The interface ${networkInterfaceId} is at ${has}, and cannot move to ${declared}`,
      {
        hint: "Remove that key, or name another interface.",
      },
    );
  }
}

export async function checkAddition(
  client: Client,
  at: Place,
  instance: Observed,
  spec: Spec,
  nic: InterfaceSpec,
): Promise<void> {
  const { NetworkInterfaceId: id } = nic;
  if (!id) return void (await creationParams(client, at, instance, spec, nic));
  const found = await findInterface(client, at, id);
  if (!found) throw new DriverError("fatal", `There is no interface "${id}" in ${at.region}`);
  requireSameZone(instance, `The interface ${id}`, found.availabilityZone);
  await requireAsDeclared(client, at, nic, found);
  const { attachment } = found;
  if (!attachment || attachment.status === "detached" || attachment.instanceId === instance.instanceId)
    return;
  throw new DriverError(
    "fatal",
    `The interface ${id} is attached to ${attachment.instanceId ?? "something else"}`,
    {
      hint: "Detach it there first.",
    },
  );
}

/** Its tags let the next run find one that was made and never attached. */
async function makeInterface(
  client: Client,
  at: Place,
  instance: Observed,
  spec: Spec,
  nic: InterfaceSpec,
): Promise<string> {
  const tags = { [OWNER_TAG]: instance.instanceId, [SLOT_TAG]: String(nic.DeviceIndex) };
  const params = await creationParams(client, at, instance, spec, nic);
  const begun = (await interfacesBy(client, at, `tag:${OWNER_TAG}`, instance.instanceId)).find(
    ({ tagSet, subnetId, attachment }) =>
      Object.entries(tags).every(([key, value]) => tagSet.get(key) === value) &&
      subnetId === params.SubnetId &&
      !attachment,
  );
  if (begun) return begun.networkInterfaceId;
  const reply = await client.ec2(at, "CreateNetworkInterface", {
    ...params,
    ClientToken: randomUUID(),
    TagSpecification: tagsOnCreation("network-interface", tags),
  });
  return wire.parse(wire.describedInterface, reply.networkInterface, "The new interface").networkInterfaceId;
}

export async function addInterface(
  client: Client,
  at: Place,
  instance: Observed,
  spec: Spec,
  nic: InterfaceSpec,
): Promise<void> {
  const { NetworkInterfaceId: given, DeviceIndex } = nic;
  const NetworkInterfaceId = given ?? (await makeInterface(client, at, instance, spec, nic));
  const params = { NetworkInterfaceId, InstanceId: instance.instanceId, DeviceIndex };
  const reply = await callOnNew(client, at, "AttachNetworkInterface", params).catch(
    async (error: unknown) => {
      // As when the size allows no more. Left behind, it would hold on to its addresses.
      if (!given && isDriverError(error, "fatal", "denied"))
        await ifPresent(client.ec2(at, "DeleteNetworkInterface", { NetworkInterfaceId }));
      throw error;
    },
  );
  if (given) return;
  const DeleteOnTermination = nic.DeleteOnTermination ?? nic.delete_interface_on_terminate ?? true;
  const Attachment = { AttachmentId: String(reply.attachmentId), DeleteOnTermination };
  await callOnNew(client, at, "ModifyNetworkInterfaceAttribute", { NetworkInterfaceId, Attachment });
}
