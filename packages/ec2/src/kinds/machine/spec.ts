import { bytes, fixed, flag, integer, local, observed, oneOrMany, retired, text } from "@spindrift/core";
import * as z from "zod";
import { flatten, type Tags } from "../../api/params.ts";
import { bareDevice } from "../../model/disks.ts";
import { isOwnTag } from "../../model/tags.ts";
import { owners, region } from "../../settings.ts";

/** EC2 allows 50, and each resource may need two for its name and mark. */
const MAX_TAGS = 48;
const MAX_USERDATA_BYTES = 16_384;

/** EC2's replies are XML, which cannot give these back. */
const UNSENDABLE = /(?![\t\n\x7f-\x9f])[\p{Cc}\p{Cs}\ufffe\uffff]/u;

const seconds = integer.pipe(z.number().min(0));
const names = oneOrMany(text);

export const tagValue = z.union([text, z.boolean().transform(String), z.null().transform(() => "")]);

export function checkTags(given: Tags, context: z.RefinementCtx): void {
  const refuse = (message: string, ...path: string[]): void =>
    context.addIssue({ code: "custom", message, path });
  if (Object.keys(given).length > MAX_TAGS) refuse(`expected at most ${MAX_TAGS} tags`);
  for (const [key, value] of Object.entries(given)) {
    if (/^aws:/i.test(key) || isOwnTag(key)) refuse("this tag's name is reserved", key);
    if (key === "" || [...key].length > 128) refuse("a tag's name has 1 to 128 characters", key);
    if (UNSENDABLE.test(key + value)) refuse("a tag cannot hold control characters or broken Unicode", key);
    if ([...value].length > 256) refuse("a tag's value has at most 256 characters", key);
  }
}

export const tags = z.record(z.string(), tagValue).superRefine(checkTags);

const scalar = z.union([z.string(), z.number(), z.boolean(), z.null()]);

/** In the API's own spelling, nested or dotted. The output is dotted. */
export const blockDevice = z
  .object({ DeviceName: text, tag: tags.optional() })
  .catchall(z.union([scalar, z.record(z.string(), scalar)]))
  .transform(({ DeviceName, tag, ...rest }) => ({
    device: DeviceName,
    tag,
    params: Object.fromEntries(flatten({ DeviceName, ...rest })),
  }));

export const volumeKeys = {
  size: integer.optional().describe("GiB"),
  snapshot: text.optional().describe("The snapshot to start from"),
  type: text.optional().describe("The volume type, such as gp3"),
  iops: integer.optional().describe("Provisioned I/O operations a second"),
  throughput: integer.optional().describe("Provisioned MiB a second"),
  encrypted: flag.optional().describe("Whether to encrypt it"),
  kmskeyid: text.optional().describe("The key to encrypt it with"),
  tags: tags.optional().describe("Its tags"),
};

export const volumes = z
  .array(
    z
      .strictObject({ device: text, volume_id: text.optional(), ...volumeKeys })
      .refine(
        (volume) => volume.volume_id ?? volume.snapshot ?? volume.size,
        "needs size, snapshot or volume_id",
      )
      .refine((volume) => !(volume.volume_id && volume.snapshot), "give volume_id or snapshot, not both")
      .refine((volume) => !volume.kmskeyid || volume.encrypted, "kmskeyid needs encrypted: true")
      .refine((volume) => !/^io\d$/i.test(volume.type ?? "") || volume.iops, "this type needs iops"),
  )
  .refine(
    (list) => new Set(list.map(({ device }) => bareDevice(device))).size === list.length,
    "a device is named twice",
  );

const allocationId = z.string().startsWith("eipalloc-", "expected an allocation id, eipalloc-...");

/** The keys that say where an interface is. */
const interfacePlacement = z.object({
  DeviceIndex: integer,
  NetworkInterfaceId: text.optional(),
  SubnetId: text.optional(),
  subnetname: text.optional(),
  SecurityGroupId: names.optional(),
  securitygroupname: names.optional(),
});

const networkInterface = z.strictObject({
  ...interfacePlacement.shape,
  PrivateIpAddress: text.optional(),
  PrivateIpAddresses: z
    .array(
      z
        .strictObject({ PrivateIpAddress: text.optional(), Primary: flag.optional() })
        .refine((item) => item.PrivateIpAddress ?? item.Primary, "needs PrivateIpAddress"),
    )
    // Salt's manual has a bare `Primary: True`, which asks for what EC2 does anyway.
    .transform((list) => list.filter((item) => item.PrivateIpAddress !== undefined))
    .optional(),
  SecondaryPrivateIpAddressCount: integer.optional(),
  Description: text.optional(),
  Name: text.optional(),
  AssociatePublicIpAddress: z.union([flag, allocationId]).optional(),
  associate_eip: allocationId.optional(),
  allocate_new_eip: flag.optional(),
  allocate_new_eips: flag.optional(),
  SourceDestCheck: flag.optional(),
  DeleteOnTermination: flag.optional(),
  delete_interface_on_terminate: flag.optional(),
});

/** Why some of an interface's keys could have no effect. */
function ignoredIn(nic: InterfaceSpec): string[] {
  const { AssociatePublicIpAddress: open, associate_eip, DeleteOnTermination: goes } = nic;
  const given = new Set([associate_eip, open].filter((one) => typeof one === "string"));
  const counted = nic.SecondaryPrivateIpAddressCount !== undefined;
  return [
    Boolean(nic.NetworkInterfaceId && (nic.SecurityGroupId ?? nic.securitygroupname)) &&
      "an interface that is named by its id keeps its security groups: remove them here",
    given.size + Number(Boolean(nic.allocate_new_eip || nic.allocate_new_eips)) > 1 &&
      "name one elastic address or have it allocated, not both",
    goes !== undefined &&
      goes !== (nic.delete_interface_on_terminate ?? goes) &&
      "DeleteOnTermination and delete_interface_on_terminate disagree",
    counted &&
      (nic.PrivateIpAddresses?.length ?? 0) > 1 &&
      "list the secondary addresses or count them, not both",
  ].filter((fault) => fault !== false);
}

const spotConfig = z.strictObject({
  spot_price: text.optional(),
  type: z.enum(["one-time", "persistent"]).default("one-time"),
  tag: tags.optional(),
});

/** An optional key that EC2 reports back. */
function compared<Schema extends z.ZodType>(schema: Schema, doc: string): z.ZodOptional<Schema> {
  return observed(schema.optional().describe(doc));
}

const GROUP_NAMES = "Names of security groups in the subnet's VPC, else the default VPC. One or a list";
const ONE_EACH = "Each name is one instance. Name more machines to get more.";
const NO_WINDOWS = "Windows machines are not deployed to. Use userdata, and the get_password_data action.";
const SPOT_AT_ONCE = "A spot launch is retried every wait_for_spot_interval until wait_for_spot_timeout.";

export const spec = z
  .object({
    location: compared(region, "The region. Default: the provider's"),
    image: compared(text, "An ami- id, or a name pattern whose newest match is used").meta({
      examples: ["al2023-ami-2023.*-x86_64"],
    }),
    owner: compared(owners, "Whose images a name pattern may match. Default self and amazon"),
    size: compared(text, "The instance type").meta({ examples: ["t3.small"] }),
    instance_id: compared(
      text,
      "An existing instance to name, mark and deploy instead of launching one. It is kept if the create fails",
    ),
    keyname: compared(text, "The key pair's name"),
    private_key: local(text.optional().describe("The key pair's local file, for logging in")),
    ssh_interface: local(text.optional().describe("public_ips (default) or private_ips")),
    securitygroup: compared(names, GROUP_NAMES),
    securitygroupname: compared(names, GROUP_NAMES),
    securitygroupid: compared(names, "Ids of security groups. One or a list"),
    subnetid: compared(text, "The subnet's id"),
    subnetname: compared(text, "The subnet's Name tag. An unknown or repeated name is an error"),
    availability_zone: compared(text, "The zone"),
    placementgroup: compared(text, "The placement group's name. Empty for none"),
    tenancy: compared(z.enum(["default", "dedicated", "host"]), "Whose hardware it shares"),
    iam_profile: compared(text, "The instance profile's name or ARN. Empty for none"),
    tag: compared(tags, "Up to 48 tags. Name is always the machine's name"),
    // EC2 gives it back for one instance at a time, and a guest acts on it only at its first boot.
    userdata: fixed(
      bytes
        .refine(
          (data) => data.length <= MAX_USERDATA_BYTES,
          "EC2 takes at most 16 KiB of user data: compress it with gzip, or have it fetch the rest",
        )
        .optional()
        .describe("User data, not yet encoded. At most 16 KiB"),
    ),
    block_device_mappings: compared(
      oneOrMany(blockDevice),
      "Disks made at launch, as the API spells them, dotted (Ebs.VolumeSize) or nested. `tag` tags that volume. A data volume outlives the instance unless it sets Ebs.DeleteOnTermination",
    ),
    volumes: compared(
      volumes,
      "Volumes attached after launch: `device`; `size`, `snapshot` or `volume_id`; `type`, `iops`, `throughput`, `encrypted`, `kmskeyid`, `tags`",
    ),
    del_root_vol_on_destroy: compared(
      flag,
      "Whether the root volume goes with the instance. Default: as the image says",
    ),
    del_all_vols_on_destroy: compared(
      flag,
      "Whether the data volumes that the launch or `volumes` made go with the instance. Default false",
    ),
    ebs_optimized: compared(flag, "Whether the instance has bandwidth set aside for EBS"),
    termination_protection: compared(flag, "Whether EC2 refuses to terminate the instance"),
    network_interfaces: compared(z.array(networkInterface), "Interfaces and their elastic addresses"),
    spot_config: compared(
      spotConfig,
      "Launch a spot instance: `spot_price` (default: the on-demand price), `type` (one-time or persistent), `tag`. A persistent instance is stopped when interrupted",
    ),
    wait_for_spot_timeout: local(
      seconds.default(600).describe("How long to wait for spot capacity, in seconds"),
    ),
    wait_for_spot_interval: local(
      seconds.default(30).describe("The pause between spot launches, in seconds"),
    ),
    ssm_document: compared(text, "A Systems Manager document to associate"),
    power: compared(z.enum(["running", "stopped"]), "The state to keep the machine in"),
    wait_for_spot_interval_multiplier: retired(SPOT_AT_ONCE),
    wait_for_spot_max_failures: retired(SPOT_AT_ONCE),
    min_instance: retired(ONE_EACH),
    max_instance: retired(ONE_EACH),
    reactor: retired("The query_reactor and ssh_ready_reactor events are not sent. React to `created`."),
    win_password: retired(NO_WINDOWS),
    win_deploy_auth_retries: retired(NO_WINDOWS),
    win_deploy_auth_retry_delay: retired(NO_WINDOWS),
  })
  .superRefine((given, context) => {
    const refuse = (key: string, message: string): void =>
      context.addIssue({ code: "custom", path: [key], message });
    for (const key of ["image", "size"] as const) {
      if (!given[key] && !given.instance_id) refuse(key, "is required");
    }
    if (given.spot_config && given.termination_protection) {
      refuse("termination_protection", "a spot instance cannot have it: use protect instead");
    }
    const interfaces = given.network_interfaces ?? [];
    const indexes = new Set(interfaces.map(({ DeviceIndex }) => DeviceIndex));
    if (indexes.size < interfaces.length || (indexes.size > 0 && !indexes.has(0))) {
      refuse("network_interfaces", "each needs its own DeviceIndex, and one must be 0");
    }
    for (const [index, nic] of interfaces.entries()) {
      for (const message of ignoredIn(nic))
        context.addIssue({ code: "custom", path: ["network_interfaces", index], message });
    }
    const devices = (given.block_device_mappings ?? []).map(({ device }) => bareDevice(device));
    if (new Set(devices).size < devices.length) refuse("block_device_mappings", "a device is named twice");
    const wantsPublic = interfaces.find((item) => item.AssociatePublicIpAddress === true);
    if (wantsPublic && (interfaces.length > 1 || wantsPublic.NetworkInterfaceId)) {
      refuse(
        "network_interfaces",
        "AssociatePublicIpAddress works only on a single new one: use allocate_new_eip",
      );
    }
  });

/** The keys that say where a machine is. A destroy reads them from settings that may be wrong otherwise. */
export const placement = z.object({
  location: spec.shape.location,
  availability_zone: spec.shape.availability_zone,
  instance_id: spec.shape.instance_id,
  subnetid: spec.shape.subnetid,
  subnetname: spec.shape.subnetname,
  securitygroup: spec.shape.securitygroup,
  securitygroupid: spec.shape.securitygroupid,
  securitygroupname: spec.shape.securitygroupname,
  network_interfaces: z.array(interfacePlacement).optional(),
});

export type Placement = z.output<typeof placement>;
export type InterfacePlacement = z.output<typeof interfacePlacement>;
export type Mapping = z.output<typeof blockDevice>;
export type Spec = z.output<typeof spec>;
export type InterfaceSpec = z.output<typeof networkInterface>;
export type VolumeSpec = z.output<typeof volumes>[number];
