// What an instance belongs to, as far as its own record tells.
import type { Part } from "@spindrift/core";
import type { Instance } from "../../../api/wire.ts";
import { isGroup } from "../../../model/lookups.ts";
import { isOwnTag } from "../../../model/tags.ts";
import { groupsOf, interfacesOf } from "../shared/network.ts";
import type { Spec } from "../spec.ts";

/** These keep up a number of running instances. */
const SCALERS = {
  "aws:autoscaling:groupName": "scaling group",
  "aws:ec2:fleet-id": "fleet",
  "aws:ec2spot:fleet-request-id": "spot fleet",
};

const lost = (kind: string, id: string | undefined, note: string): Part[] =>
  id ? [{ kind, id, fate: "goes", note }] : [];

export function scalersOf({ tagSet }: Instance): Part[] {
  return Object.entries(SCALERS).flatMap(([tag, kind]) =>
    lost(kind, tagSet.get(tag), "the membership only; it may launch another instance"),
  );
}

/** Backup plans and policies select by tag, so a tag is a membership too. */
function notRestored(instance: Instance, successor: Spec): Part[] {
  const note = "the new machine will not have it";
  const declared = interfacesOf(successor).flatMap((nic) => {
    const { ids, names } = groupsOf(successor, nic);
    return ids.length + names.length > 0 ? [...ids, ...names] : "default";
  });
  const reused = interfacesOf(successor).map((nic) => nic?.NetworkInterfaceId);
  const nics = instance.networkInterfaceSet;
  const groupsOn = (kept: boolean): string[] =>
    [...(kept ? [] : [instance]), ...nics.filter((nic) => reused.includes(nic.networkInterfaceId) === kept)]
      .flatMap(({ groupSet }) => groupSet)
      .flatMap((group) => (declared.some((one) => isGroup(group, one)) ? [] : group.groupId));
  const groups = new Set(groupsOn(false).filter((id) => !groupsOn(true).includes(id)));
  const tags = [...instance.tagSet.keys()].filter(
    (key) =>
      key !== "Name" && !key.startsWith("aws:") && !isOwnTag(key) && successor.tag?.[key] === undefined,
  );
  const nameIn = (arn: string | undefined): string | undefined => arn?.split("/").at(-1);
  const profile = nameIn(instance.iamInstanceProfile?.arn);
  const { groupName } = instance.placement ?? {};
  return [
    ...[...groups].flatMap((id) => lost("security group", id, note)),
    ...tags.flatMap((key) => lost("tag", key, note)),
    ...(profile === nameIn(successor.iam_profile) ? [] : lost("instance profile", profile, note)),
    ...(groupName === successor.placementgroup ? [] : lost("placement group", groupName, note)),
  ];
}

export function membershipsOf(instance: Instance, successor: Spec | undefined): Part[] {
  const stack = instance.tagSet.get("aws:cloudformation:stack-name");
  return [
    ...lost("spot request", instance.spotInstanceRequestId, "cancelled"),
    ...scalersOf(instance),
    ...lost("CloudFormation stack", stack, "the membership only; the stack will miss the instance"),
    ...(successor ? notRestored(instance, successor) : []),
  ];
}
