import { type Change, DriverError, type MachineSpecRequest } from "@spindrift/core";
import type { Client, Place } from "./client.ts";
import { current, placeOf, recorded, regionOf, watchInstance } from "./instances.ts";
import { type GroupChoice, groupIds, isGroup, isImageId, type SubnetChoice, vpcId } from "./lookups.ts";
import { scalersOf } from "./memberships.ts";
import { groupsOf, interfaceAt, interfacesOf, primaryOf, subnetOf } from "./network.ts";
import type { Spec } from "./spec.ts";
import { hasInstanceStore, isStopped, mayHaveInstanceStore } from "./stops.ts";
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

/** EC2 refuses to change these instances' type, but only once they have been stopped for it. */
function hasFixedSize(instance: Instance): boolean {
  const { instanceLifecycle, spotInstanceRequestId, hibernationOptions, rootDeviceType } = instance;
  const spot = instanceLifecycle === "spot" || Boolean(spotInstanceRequestId);
  return spot || Boolean(hibernationOptions?.configured) || rootDeviceType === "instance-store";
}

/** Keeps a restart from costing data or the machine, and names what a declared stop costs. */
async function withStopCosts(
  client: Client,
  request: MachineSpecRequest<Spec>,
  instance: Instance,
  changes: Change[],
): Promise<Change[]> {
  const { name } = request.machine;
  const declared = request.spec.power === "stopped";
  if (isStopped(instance) || !(declared || changes.some(({ needs }) => needs === "restart"))) return changes;
  const at = placeOf(request);
  const [scaler] = scalersOf(instance);
  const doom = scaler && `its ${scaler.kind} ${scaler.id} would terminate it`;
  if (declared) {
    if (doom)
      throw new DriverError("fatal", `${name} cannot be kept stopped: ${doom}`, {
        hint: "Detach it first, or remove power.",
      });
    const wiped = await mayHaveInstanceStore(client, at, instance);
    if (!wiped) return changes;
    return [
      ...changes,
      { field: "instance store", from: wiped === true ? "in use" : "if any", to: "wiped by the stop" },
    ];
  }
  const cost = doom ?? ((await hasInstanceStore(client, at, instance)) && "that wipes its instance store");
  if (!cost) return changes;
  client.context.log.warn(
    `${name} is not stopped for a change, since ${cost}. Stop it yourself first, or replace it.`,
  );
  return changes.map((change) => (change.needs === "restart" ? { ...change, needs: "replace" } : change));
}

function differences(
  instance: Instance,
  spec: Spec,
  groups: readonly Membership[] = memberships(instance, spec),
): Change[] {
  const compare = (
    field: string,
    from: string | undefined,
    to: string | undefined,
    needs?: Change["needs"],
  ): Change[] =>
    to === undefined || to === from ? [] : [{ field, from: from ?? null, to, ...(needs && { needs }) }];
  const { Name: _, ...tags } = spec.tag ?? {};
  const primary = primaryOf(spec);
  return [
    ...Object.entries(tags).flatMap(([key, value]) => compare(`tag.${key}`, instance.tagSet.get(key), value)),
    ...groups.flatMap(groupChange),
    ...compare(
      "size",
      instance.instanceType,
      spec.size,
      spec.spot_config || hasFixedSize(instance) ? "replace" : "restart",
    ),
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

/** The listing holds all that is compared, so only a change of groups or a stop sends anything. */
export async function diff(client: Client, request: MachineSpecRequest<Spec>): Promise<Change[]> {
  const { machine, spec } = request;
  const instance = recorded(machine);
  const [from, to = from] = [regionOf(machine), spec.location];
  const moved: Change[] = from === to ? [] : [{ field: "location", from, to, needs: "replace" }];
  const changes = await withStopCosts(client, request, instance, [...moved, ...differences(instance, spec)]);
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
  const agreed = (field: string): Change | undefined => changes.find((change) => change.field === field);
  // A group that was added since the comparison was named in no plan, so it stays.
  const wanted = (now: Instance): Membership[] =>
    memberships(now, spec).map((one) => {
      const seen = [agreed(one.field)?.from].flat().map(String);
      const added = one.actual.filter((group) => !seen.some((item) => isGroup(group, item)));
      return {
        ...one,
        wanted: {
          ...one.wanted,
          ids: [...new Set([...one.wanted.ids, ...added.map(({ groupId }) => groupId)])],
        },
      };
    });
  const outstanding = (now: Instance): string[] =>
    differences(now, spec, wanted(now)).flatMap(({ field, needs }) =>
      needs !== "replace" && agreed(field) ? field : [],
    );
  const fields = outstanding(instance);
  if (fields.length === 0) return;

  const tags = Object.entries(spec.tag ?? {}).filter(([key]) => fields.includes(`tag.${key}`));
  if (tags.length > 0) await setTags(client, at, InstanceId, Object.fromEntries(tags));
  for (const { field, wanted: choice, interfaceId } of wanted(instance)) {
    if (!fields.includes(field)) continue;
    const ids = await groupIds(client, at, choice, () => vpcOf(client, at, instance));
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
