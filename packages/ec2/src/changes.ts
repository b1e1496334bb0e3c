import type { Change, MachineSpecRequest } from "@spindrift/core";
import type { Client, Place } from "./client.ts";
import { current, placeOf, recorded, regionOf, watchInstance } from "./instances.ts";
import { type GroupChoice, groupIds, isGroup, isImageId, type SubnetChoice, vpcId } from "./lookups.ts";
import { groupsOf, interfaceAt, interfacesOf, subnetOf } from "./network.ts";
import type { Spec } from "./spec.ts";
import { setTags } from "./tags.ts";
import type { Instance, SecurityGroup } from "./wire.ts";

/** The security groups of the instance, or of one of its interfaces. */
interface Membership {
  readonly field: string;
  readonly wanted: GroupChoice;
  readonly subnet: SubnetChoice;
  readonly actual: readonly SecurityGroup[];
  readonly interfaceId: string | undefined;
}

function memberships(instance: Instance, spec: Spec): Membership[] {
  return interfacesOf(spec).flatMap((nic) => {
    const index = nic?.DeviceIndex ?? 0;
    const field = index === 0 ? "securitygroup" : `network_interfaces.${index}.securitygroup`;
    const asked = { field, wanted: groupsOf(spec, nic), subnet: subnetOf(spec, nic) };
    if (index === 0 && instance.networkInterfaceSet.length <= 1) {
      // Groups that were given on the interface may be reported only there.
      const actual =
        instance.groupSet.length > 0 ? instance.groupSet : (interfaceAt(instance, 0)?.groupSet ?? []);
      return { ...asked, actual, interfaceId: undefined };
    }
    // With several interfaces, EC2 refuses to set groups on the instance as a whole.
    const found = interfaceAt(instance, index);
    return found ? { ...asked, actual: found.groupSet, interfaceId: found.networkInterfaceId } : [];
  });
}

function groupChange({ field, wanted, actual }: Membership): Change[] {
  const to = [...new Set([...wanted.ids, ...wanted.names])];
  const from = actual.map(
    (group) => to.find((item) => isGroup(group, item)) ?? group.groupName ?? group.groupId,
  );
  const same =
    from.every((item) => to.includes(item)) &&
    to.every((item) => actual.some((group) => isGroup(group, item)));
  return to.length === 0 || same ? [] : [{ field, from, to }];
}

function differences(instance: Instance, spec: Spec): Change[] {
  const compare = (
    field: string,
    from: string | undefined,
    to: string | undefined,
    needs?: Change["needs"],
  ): Change[] =>
    to === undefined || to === from ? [] : [{ field, from: from ?? null, to, ...(needs && { needs }) }];
  const { Name: _, ...tags } = spec.tag ?? {};
  const primary = spec.network_interfaces?.find(({ DeviceIndex }) => DeviceIndex === 0);
  return [
    ...Object.entries(tags).flatMap(([key, value]) => compare(`tag.${key}`, instance.tagSet.get(key), value)),
    ...memberships(instance, spec).flatMap(groupChange),
    ...compare("size", instance.instanceType, spec.size, spec.spot_config ? "replace" : "restart"),
    // A pattern's newest match moves on, and that is no reason to replace a machine.
    ...(spec.image && isImageId(spec.image) ? compare("image", instance.imageId, spec.image, "replace") : []),
    ...compare("keyname", instance.keyName, spec.keyname, "replace"),
    ...compare("availability_zone", instance.placement?.availabilityZone, spec.availability_zone, "replace"),
    ...(primary?.NetworkInterfaceId
      ? []
      : compare("subnetid", instance.subnetId, subnetOf(spec, primary).id, "replace")),
  ];
}

async function vpcOf(client: Client, at: Place, instance: Instance): Promise<string> {
  return instance.vpcId ?? vpcId(client, at, { id: instance.subnetId });
}

/** The listing holds all that is compared, so only a change of groups sends anything. */
export async function diff(client: Client, request: MachineSpecRequest<Spec>): Promise<Change[]> {
  const { machine, spec } = request;
  const instance = recorded(machine);
  const [from, to = from] = [regionOf(machine), spec.location];
  const moved: Change[] = from === to ? [] : [{ field: "location", from, to, needs: "replace" }];
  const changes = [...moved, ...differences(instance, spec)];
  if (changes.some(({ needs }) => needs === "replace")) return changes;
  // A misspelt group must show in the plan, and not once the machine has been stopped.
  const at = placeOf(request);
  for (const { wanted, subnet } of memberships(instance, spec).filter((one) => groupChange(one).length > 0)) {
    // A subnet's name is not compared, and may by now be that of another VPC's, for a replacement.
    await groupIds(client, at, wanted, () =>
      subnet.name ? vpcId(client, at, subnet) : vpcOf(client, at, instance),
    );
  }
  return changes;
}

export async function update(
  client: Client,
  request: MachineSpecRequest<Spec> & { readonly changes: readonly Change[] },
): Promise<void> {
  const { spec, changes } = request;
  const at = placeOf(request);
  const instance = await current(client, request);
  const InstanceId = instance.instanceId;
  const outstanding = (now: Instance): string[] =>
    differences(now, spec).flatMap(({ field, needs }) =>
      needs !== "replace" && changes.some((change) => change.field === field) ? field : [],
    );
  const fields = outstanding(instance);
  if (fields.length === 0) return;

  const tags = Object.entries(spec.tag ?? {}).filter(([key]) => fields.includes(`tag.${key}`));
  if (tags.length > 0) await setTags(client, at, InstanceId, Object.fromEntries(tags));
  for (const { field, wanted, interfaceId } of memberships(instance, spec)) {
    if (!fields.includes(field)) continue;
    const ids = await groupIds(client, at, wanted, () => vpcOf(client, at, instance));
    if (interfaceId)
      await client.ec2(at, "ModifyNetworkInterfaceAttribute", {
        NetworkInterfaceId: interfaceId,
        SecurityGroupId: ids,
      });
    else await client.ec2(at, "ModifyInstanceAttribute", { InstanceId, GroupId: ids });
  }
  if (fields.includes("size"))
    await client.ec2(at, "ModifyInstanceAttribute", { InstanceId, InstanceType: { Value: spec.size } });
  await watchInstance(
    client,
    request,
    `to show its new ${fields.join(", ")}`,
    (now) => outstanding(now).length === 0,
  );
}
