// The look-ups with which profiles and maps turn the names of AWS networks and groups into ids.
import { isJsonArray, isJsonObject, type Json, type JsonObject, usageError } from "@spindrift/core";
import { askDriver } from "../ask-driver.ts";
import type { Caller } from "../caller.ts";
import {
  anything,
  type Bound,
  callFunction,
  define,
  mapping,
  optional,
  type SaltModule,
  type Traits,
  text,
  texts,
} from "../define.ts";
import { config } from "./config.ts";

/** Without keys they use this host's own AWS login. */
const TRAITS: Traits = { nature: "asks-server", onHost: true };
const maybe = optional(text);
const LOGIN = { region: maybe, key: maybe, keyid: maybe, profile: optional(anything) };
type Login = Bound<typeof LOGIN>;

type Filters = Readonly<Record<string, string | readonly string[] | undefined>>;
/** One call's way to ask. */
interface Aws {
  readonly region: string;
  find(resource: string, filters: Filters): Promise<JsonObject[]>;
}

/** As in Salt: a profile, then the arguments, then settings such as `vpc.keyid`. */
async function open(caller: Caller, service: "vpc" | "ec2", login: Login): Promise<Aws> {
  const option = async (name: string): Promise<Json> =>
    config.option ? (await callFunction("config.option", config.option, caller, [name], {})).value : null;
  const written = login.profile?.value;
  const profile = typeof written === "string" && written ? await option(written) : (written ?? null);
  if (written && !isJsonObject(profile))
    throw usageError("profile must be a mapping, or the name of a setting that is one");
  const given = isJsonObject(profile)
    ? { region: login.region, key: undefined, keyid: undefined, ...profile }
    : login;
  const pick = async (name: "region" | "key" | "keyid"): Promise<Json> =>
    given[name] || option(`${service}.${name}`);
  const [id, key, region] = [
    await pick("keyid"),
    await pick("key"),
    String((await pick("region")) || "us-east-1"),
  ];
  const settings = { location: region, ...(id || key ? { id, key } : {}) };
  return {
    region,
    async find(resource, wanted) {
      const filters = Object.fromEntries(
        Object.entries(wanted).filter(([, value]) => value?.length),
      ) as JsonObject;
      const found = await askDriver(caller, {
        driver: "ec2",
        settings,
        name: "find_network_resources",
        args: { resource, filters },
      });
      return isJsonArray(found) ? found.filter(isJsonObject) : [];
    },
  };
}

async function only(aws: Aws, resource: string, filters: Filters): Promise<JsonObject | undefined> {
  const given = Object.values(filters).filter((value) => value?.length);
  if (given.length === 0) throw usageError(`nothing says which ${resource} is meant`, "Give its name.");
  const found = await aws.find(resource, filters);
  if (found.length <= 1) return found[0];
  const ids = found.map(({ id }) => id).join(", ");
  throw usageError(`more than one ${resource} in ${aws.region} matches ${given.join(", ")}: ${ids}`);
}

const tagged = (tags: JsonObject = {}): Filters =>
  Object.fromEntries(Object.entries(tags).map(([name, value]) => [`tag:${name}`, String(value)]));

function asVpc({ region }: Aws, vpc: JsonObject): JsonObject {
  const {
    id = null,
    cidrBlock = null,
    state = null,
    tags = {},
    dhcpOptionsId = null,
    instanceTenancy = null,
  } = vpc;
  const is_default = vpc.isDefault === "true";
  return {
    id,
    cidr_block: cidrBlock,
    is_default,
    state,
    tags,
    dhcp_options_id: dhcpOptionsId,
    instance_tenancy: instanceTenancy,
    region,
  };
}

function asSubnet({
  id = null,
  cidrBlock = null,
  availabilityZone = null,
  tags = {},
  vpcId = null,
}: JsonObject): JsonObject {
  return { id, cidr_block: cidrBlock, availability_zone: availabilityZone, tags, vpc_id: vpcId };
}

const VPC_CHOICE = { name: maybe, cidr: maybe, tags: optional(mapping) };

export const botoVpc: SaltModule = {
  get_resource_id: define(
    "Give {id: ...} for the subnet, route_table or the like that has this Name tag.",
    { resource: text, name: maybe, resource_id: maybe, ...LOGIN },
    async (caller, { resource, name, ...login }) => ({
      id: (await only(await open(caller, "vpc", login), resource, { "tag:Name": name }))?.id ?? null,
    }),
    TRAITS,
  ),
  get_id: define(
    "Give {id: ...} for a VPC.",
    { ...VPC_CHOICE, ...LOGIN },
    async (caller, { name, cidr, tags, ...login }) => ({
      id:
        (await only(await open(caller, "vpc", login), "vpc", { "tag:Name": name, cidr, ...tagged(tags) }))
          ?.id ?? null,
    }),
    TRAITS,
  ),
  describe: define(
    "Give {vpc: ...} for a VPC, or else for the default one.",
    { vpc_id: maybe, vpc_name: maybe, ...LOGIN },
    async (caller, { vpc_id: id, vpc_name: name, ...login }) => {
      const aws = await open(caller, "vpc", login);
      const vpc = await only(
        aws,
        "vpc",
        id || name ? { "vpc-id": id, "tag:Name": name } : { "is-default": "true" },
      );
      return { vpc: vpc ? asVpc(aws, vpc) : null };
    },
    TRAITS,
  ),
  describe_vpcs: define(
    "Give {vpcs: [...]} for the VPCs that match.",
    { vpc_id: maybe, ...VPC_CHOICE, ...LOGIN },
    async (caller, { vpc_id: id, name, cidr, tags, ...login }) => {
      const aws = await open(caller, "vpc", login);
      const found = await aws.find("vpc", { "vpc-id": id, "tag:Name": name, cidr, ...tagged(tags) });
      return { vpcs: found.map((vpc) => asVpc(aws, vpc)) };
    },
    TRAITS,
  ),
  describe_subnet: define(
    "Give {subnet: ...} for a subnet.",
    { subnet_id: maybe, subnet_name: maybe, ...LOGIN },
    async (caller, { subnet_id: id, subnet_name: name, ...login }) => {
      const subnet = await only(await open(caller, "vpc", login), "subnet", {
        "subnet-id": id,
        "tag:Name": name,
      });
      return { subnet: subnet ? asSubnet(subnet) : null };
    },
    TRAITS,
  ),
  describe_subnets: define(
    "Give {subnets: [...]} for the subnets that match, or None in place of an empty list.",
    { subnet_ids: optional(texts), subnet_names: optional(texts), vpc_id: maybe, cidr: maybe, ...LOGIN },
    async (caller, { subnet_ids: ids, subnet_names: names, vpc_id: vpc, cidr, ...login }) => {
      const filters = { "subnet-id": ids, "tag:Name": names, "vpc-id": vpc, "cidr-block": cidr };
      const found = await (await open(caller, "vpc", login)).find("subnet", filters);
      return { subnets: found.length > 0 ? found.map(asSubnet) : null };
    },
    TRAITS,
  ),
};

const IN_VPC = { vpc_id: maybe, vpc_name: maybe, ...LOGIN };

async function groupIds(
  caller: Caller,
  names: readonly string[],
  place: Bound<typeof IN_VPC>,
): Promise<Json[]> {
  const { vpc_id: id, vpc_name: name, ...login } = place;
  if (id && name) throw usageError("vpc_id and vpc_name exclude each other");
  const vpc = name ? (await only(await open(caller, "vpc", login), "vpc", { "tag:Name": name }))?.id : id;
  const aws = await open(caller, "ec2", login);
  const ids: Json[] = [];
  for (const group of names) {
    if (group.startsWith("sg-")) ids.push(group);
    // Salt would go on to take a group of this name from any VPC.
    else if (name && !vpc) ids.push(null);
    else
      ids.push(
        (await only(aws, "security_group", { "group-name": group, "vpc-id": vpc?.toString() }))?.id ?? null,
      );
  }
  return ids;
}

export const botoSecgroup: SaltModule = {
  get_group_id: define(
    "Give a security group's id, or None.",
    { name: text, ...IN_VPC },
    async (caller, { name, ...place }) => (await groupIds(caller, [name], place))[0] ?? null,
    TRAITS,
  ),
  convert_to_group_ids: define(
    "Give the ids of security groups, each of which must exist.",
    { groups: texts, ...IN_VPC },
    async (caller, { groups, ...place }) => {
      const ids = await groupIds(caller, groups, place);
      const missing = groups.filter((_, index) => ids[index] === null);
      const vpc = place.vpc_name ?? place.vpc_id;
      if (missing.length > 0)
        throw usageError(
          `there is no security group ${missing.join(", ")}${vpc ? ` in the VPC ${vpc}` : ""}`,
        );
      return ids;
    },
    TRAITS,
  ),
};
