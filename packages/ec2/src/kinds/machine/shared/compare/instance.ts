// The keys that describe the instance itself.
import { DriverError } from "@spindrift/core";
import type { Params } from "../../../../api/params.ts";
import type { Instance } from "../../../../api/wire.ts";
import { isImageId } from "../../../../model/lookups.ts";
import { isProfile, setProfile } from "../../../../model/profiles.ts";
import { hasProtection } from "../../../../model/protection.ts";
import { ensureAssociation } from "../../../../model/ssm.ts";
import type { Spec } from "../../spec.ts";
import { type Difference, differ, REPLACE, type Remedy, type Subject, tagDifferences } from "./difference.ts";
import { imageOf, isAssociatedWith, spotRequestOf } from "./related.ts";

const isSpot = ({ instanceLifecycle, spotInstanceRequestId }: Instance): boolean =>
  instanceLifecycle === "spot" || Boolean(spotInstanceRequestId);

export function nameTagError({ tag }: Spec, name: string): DriverError | undefined {
  if ((tag?.Name ?? name) === name) return undefined;
  return new DriverError(
    "fatal",
    `The Name tag is the machine's name, "${name}", and cannot be "${tag?.Name}"`,
    {
      hint: "Remove Name from tag, or name the machine so.",
    },
  );
}

export function ownTagDifferences(subject: Subject, spec: Spec): Difference[] {
  const { Name: _, ...tags } = spec.tag ?? {};
  const { instanceId: id, tagSet } = subject.instance;
  return tagDifferences(subject, "tag", { id, tagSet }, tags);
}

/** What EC2 changes only on a stopped instance. Where it would refuse, it does so only after the stop. */
export function hardwareDifferences({ client, at, instance }: Subject, spec: Spec): Difference[] {
  const { instanceId: InstanceId, instanceType, placement, hibernationOptions, rootDeviceType } = instance;
  const { size, ebs_optimized, placementgroup, tenancy } = spec;
  const unchangeable = Boolean(spec.spot_config) || isSpot(instance) || rootDeviceType === "instance-store";
  const stopped = (action: string, params: Params, refused = false): Remedy =>
    unchangeable || refused
      ? REPLACE
      : { needs: "restart", mend: () => client.ec2(at, action, { InstanceId, ...params }) };
  const [attribute, place] = ["ModifyInstanceAttribute", "ModifyInstancePlacement"];
  const held = placement?.tenancy ?? "default";
  // A T3 instance is on a dedicated host from its launch, or never.
  const bound = [held, tenancy].includes("host") && (size ?? instanceType)?.startsWith("t3.");
  return [
    ...differ(
      "size",
      instanceType,
      size,
      stopped(attribute, { InstanceType: { Value: size } }, hibernationOptions?.configured),
    ),
    ...differ(
      "ebs_optimized",
      instance.ebsOptimized,
      ebs_optimized,
      stopped(attribute, { EbsOptimized: { Value: ebs_optimized } }),
    ),
    ...differ("tenancy", held, tenancy, stopped(place, { Tenancy: tenancy }, bound)),
    ...differ(
      "placementgroup",
      placement?.groupName ?? "",
      placementgroup,
      stopped(place, { GroupName: placementgroup }),
    ),
  ];
}

/** As EC2's filters match. */
function matches(pattern: string, name: string): boolean {
  const source = pattern.replace(/\\?[^\w]/gu, (part) =>
    part === "*" ? ".*" : part === "?" ? ".?" : `\\u{${[...part].at(-1)?.codePointAt(0)?.toString(16)}}`,
  );
  return new RegExp(`^${source}$`, "su").test(name);
}

/** A pattern's newest match moves on, and that is no reason to replace a machine. Any match will do. */
async function imageDifferences(subject: Subject, image: string | undefined): Promise<Difference[]> {
  if (!image) return [];
  if (isImageId(image)) return differ("image", subject.instance.imageId, image, REPLACE);
  const name = (await imageOf(subject))?.name;
  return name === undefined || matches(image, name) ? [] : differ("image", name, image, REPLACE);
}

async function spotDifferences(subject: Subject, { spot_config: spot }: Spec): Promise<Difference[]> {
  if (!spot) return [];
  if (!isSpot(subject.instance)) return differ("spot_config", "on demand", spot.type, REPLACE);
  const request = await spotRequestOf(subject);
  if (!request) return [];
  const { spotInstanceRequestId: id, spotPrice, type, tagSet } = request;
  const samePrice = Number(spotPrice) === Number(spot.spot_price);
  return [
    ...differ("spot_config.type", type, spot.type, REPLACE),
    ...(samePrice ? [] : differ("spot_config.spot_price", spotPrice, spot.spot_price, REPLACE)),
    ...tagDifferences(subject, "spot_config.tag", { id, tagSet }, spot.tag),
  ];
}

/** What the launch decides for good. */
export async function launchDifferences(subject: Subject, spec: Spec): Promise<Difference[]> {
  const { instanceId, keyName, placement } = subject.instance;
  return [
    ...differ("instance_id", instanceId, spec.instance_id, REPLACE),
    ...(await imageDifferences(subject, spec.image)),
    ...differ("keyname", keyName, spec.keyname, REPLACE),
    ...differ("availability_zone", placement?.availabilityZone, spec.availability_zone, REPLACE),
    ...(await spotDifferences(subject, spec)),
  ];
}

export function profileDifferences(
  { client, at, instance }: Subject,
  { iam_profile: wanted }: Spec,
): Difference[] {
  const arn = instance.iamInstanceProfile?.arn;
  if (wanted === undefined || isProfile(arn, wanted)) return [];
  const from = wanted.startsWith("arn:") ? arn : arn?.split("/").at(-1);
  return differ("iam_profile", from, wanted, { mend: () => setProfile(client, at, instance, wanted) });
}

export async function protectionDifferences(
  { client, at, instance }: Subject,
  { termination_protection: Value }: Spec,
): Promise<Difference[]> {
  if (Value === undefined) return [];
  const { instanceId: InstanceId } = instance;
  const on = !isSpot(instance) && (await hasProtection(client, at, InstanceId, "disableApiTermination"));
  const mend = (): Promise<unknown> =>
    client.ec2(at, "ModifyInstanceAttribute", { InstanceId, DisableApiTermination: { Value } });
  return differ("termination_protection", on, Value, isSpot(instance) ? REPLACE : { mend });
}

export async function documentDifferences(subject: Subject, { ssm_document }: Spec): Promise<Difference[]> {
  if (!ssm_document || (await isAssociatedWith(subject, ssm_document))) return [];
  const { client, at, instance } = subject;
  return differ("ssm_document", null, ssm_document, {
    mend: () => ensureAssociation(client, at, instance.instanceId, ssm_document),
  });
}
