// An instance's IAM instance profile.
import { DriverError, describeError } from "@spindrift/core";
import type { RegionClient } from "../api/client.ts";
import { describeAll } from "../api/describe.ts";
import { filters, type Params } from "../api/params.ts";
import * as wire from "../api/wire.ts";
import { isStopped } from "./power.ts";

const ASSOCIATIONS = {
  action: "DescribeIamInstanceProfileAssociations",
  set: "iamInstanceProfileAssociationSet",
};

export function profileParams(profile: string | undefined): Params | undefined {
  if (!profile) return undefined;
  return profile.startsWith("arn:") ? { Arn: profile } : { Name: profile };
}

/** `wanted` is a name, an ARN, or empty for none. IAM's names ignore case, and an ARN may leave out the path. */
export function isProfile(arn: string | undefined, wanted: string): boolean {
  if (!arn) return wanted === "";
  const [[owner, ...path], [named, ...rest]] = [
    arn.toLowerCase().split("/"),
    wanted.toLowerCase().split("/"),
  ];
  return wanted.startsWith("arn:")
    ? owner === named && path.at(-1) === rest.at(-1)
    : path.at(-1) === (rest.at(-1) ?? named);
}

export async function setProfile(aws: RegionClient, instance: wire.Instance, profile: string): Promise<void> {
  const { instanceId: InstanceId } = instance;
  const associate = (name: string | undefined): Promise<unknown> =>
    aws.ec2("AssociateIamInstanceProfile", { InstanceId, IamInstanceProfile: profileParams(name) });
  const Filter = filters({ "instance-id": InstanceId, state: ["associating", "associated"] });
  const [found] = await describeAll(aws, ASSOCIATIONS, { Filter });
  if (!found) {
    if (profile) await associate(profile);
    return;
  }
  const AssociationId = wire.parse(wire.profileAssociation, found, "A profile's association").associationId;
  if (profile && !isStopped(instance)) {
    const params = { AssociationId, IamInstanceProfile: profileParams(profile) };
    await aws.ec2("ReplaceIamInstanceProfileAssociation", params);
    return;
  }
  // EC2 swaps profiles in one step only on a running instance.
  await aws.ec2("DisassociateIamInstanceProfile", { AssociationId });
  if (!profile) return;
  try {
    await associate(profile);
  } catch (cause) {
    aws.signal.throwIfAborted();
    const hint = await associate(instance.iamInstanceProfile?.arn).then(
      () => "The instance keeps its old profile.",
      (error: unknown) =>
        `It now has none, since putting the old one back failed too: ${describeError(error)}`,
    );
    throw new DriverError("fatal", describeError(cause), { hint, cause });
  }
}
