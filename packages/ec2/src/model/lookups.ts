// Turns the names in a spec into ids. Machines that share a name share one request.
import { DriverError, suggest } from "@spindrift/core";
import type { Client, Place } from "../api/client.ts";
import { filters, literally } from "../api/params.ts";
import * as wire from "../api/wire.ts";
import type { Spec } from "../kinds/machine/spec.ts";

/** Anyone can publish an image under any name, so a pattern is matched among these only. */
const TRUSTED_OWNERS = ["self", "amazon"];

export const IMAGES = { action: "DescribeImages", set: "imagesSet" };
export const SUBNETS = { action: "DescribeSubnets", set: "subnetSet", pageSize: 1000 };
export const GROUPS = { action: "DescribeSecurityGroups", set: "securityGroupInfo", pageSize: 1000 };
export const OFFERINGS = { action: "DescribeInstanceTypeOfferings", set: "instanceTypeOfferingSet" };
const INTERFACES = { action: "DescribeNetworkInterfaces", set: "networkInterfaceSet", pageSize: 1000 };

export interface SubnetChoice {
  readonly id?: string | undefined;
  readonly name?: string | undefined;
}

export interface GroupChoice {
  readonly ids: readonly string[];
  readonly names: readonly string[];
}

export function isImageId(image: string): boolean {
  return /^ami-[0-9a-f]+$/.test(image);
}

export async function imageId(client: Client, at: Place, { image = "", owner }: Spec): Promise<string> {
  if (isImageId(image)) return image;
  const owners = owner?.length ? owner : TRUSTED_OWNERS;
  const params = { Owner: owners, Filter: filters({ name: image, state: "available" }) };
  const found = await client.lookUp(at, { ...IMAGES, pageSize: 1000 }, params);
  const [newest] = found
    .map((item) => wire.parse(wire.image, item, "An image"))
    .sort((a, b) => (b.creationDate ?? "").localeCompare(a.creationDate ?? ""));
  if (newest) return newest.imageId;
  throw new DriverError(
    "fatal",
    `No image named "${image}" in ${at.region} belongs to ${owners.join(" or ")}`,
    {
      hint: "Set owner to the publisher's account id, or give an ami- id.",
    },
  );
}

export async function findImage(client: Client, at: Place, id: string): Promise<wire.Image | undefined> {
  const [found] = await client.lookUp(at, IMAGES, { ImageId: [id] });
  return found ? wire.parse(wire.imageDetail, found, `The image ${id}`) : undefined;
}

export async function findInstanceType(
  client: Client,
  at: Place,
  name: string,
): Promise<wire.InstanceType | undefined> {
  const query = { action: "DescribeInstanceTypes", set: "instanceTypeSet" };
  const [found] = await client.lookUp(at, query, { InstanceType: [name] });
  return found ? wire.parse(wire.instanceType, found, `The instance type ${name}`) : undefined;
}

/** Never cached, since attachments change. The result may hold more than matches. */
export async function interfacesBy(
  client: Client,
  at: Place,
  filter: string,
  value: string,
): Promise<wire.DescribedInterface[]> {
  const batch = await client.search(at, { ...INTERFACES, filter }, [literally(value)]);
  return batch.map((item) => wire.parse(wire.describedInterface, item, "An interface"));
}

export async function findInterface(
  client: Client,
  at: Place,
  id: string,
): Promise<wire.DescribedInterface | undefined> {
  return (await interfacesBy(client, at, "network-interface-id", id)).find(
    ({ networkInterfaceId }) => networkInterfaceId === id,
  );
}

export async function availableZones(client: Client, at: Place): Promise<string[]> {
  const query = { action: "DescribeAvailabilityZones", set: "availabilityZoneInfo" };
  return (await client.lookUp(at, query, {}))
    .map((item) => wire.parse(wire.zone, item, "A zone"))
    .filter(({ zoneState }) => zoneState === "available")
    .map(({ zoneName }) => zoneName);
}

export async function checkZone(client: Client, at: Place, name: string): Promise<void> {
  const available = await availableZones(client, at);
  if (available.includes(name)) return;
  throw new DriverError("fatal", `The zone ${name} is not available in ${at.region}`, {
    hint: `These are: ${available.join(", ")}.`,
  });
}

export async function subnetsFor(
  client: Client,
  at: Place,
  { id, name = "" }: SubnetChoice,
): Promise<wire.Subnet[]> {
  const Filter = filters(id ? { "subnet-id": literally(id) } : { "tag:Name": literally(name) });
  return (await client.lookUp(at, SUBNETS, { Filter }))
    .map((item) => wire.parse(wire.subnet, item, "A subnet"))
    .filter(({ subnetId, tagSet }) => (id ? subnetId === id : tagSet.get("Name") === name));
}

export async function findSubnet(client: Client, at: Place, choice: SubnetChoice): Promise<wire.Subnet> {
  const { id, name } = choice;
  const [subnet, ...others] = await subnetsFor(client, at, choice);
  if (!subnet) throw new DriverError("fatal", `There is no subnet "${id ?? name}" in ${at.region}`);
  if (others.length === 0) return subnet;
  const ids = [subnet, ...others].map(({ subnetId }) => subnetId).join(", ");
  throw new DriverError("fatal", `Several subnets are named "${name}": ${ids}`, {
    hint: "Give the subnet's id.",
  });
}

export async function subnetId(client: Client, at: Place, choice: SubnetChoice): Promise<string | undefined> {
  const { id, name } = choice;
  if (name === undefined) return id;
  if (id === undefined) return (await findSubnet(client, at, choice)).subnetId;
  if ((await subnetsFor(client, at, { name })).some((subnet) => subnet.subnetId === id)) return id;
  throw new DriverError("fatal", `The subnet ${id} is not named "${name}"`, {
    hint: "Give the subnet's id or its name. Set one that is inherited to null.",
  });
}

export async function defaultVpc(client: Client, at: Place): Promise<string | undefined> {
  const Filter = filters({ "is-default": "true" });
  const [found] = await client.lookUp(at, { action: "DescribeVpcs", set: "vpcSet" }, { Filter });
  return found ? wire.parse(wire.vpc, found, "The default VPC").vpcId : undefined;
}

/** The VPC that a subnet is in, or with no subnet the default one. */
export async function vpcId(client: Client, at: Place, subnet: SubnetChoice): Promise<string> {
  if (subnet.id ?? subnet.name) return (await findSubnet(client, at, subnet)).vpcId;
  const vpc = await defaultVpc(client, at);
  if (vpc) return vpc;
  throw new DriverError("fatal", `${at.region} has no default VPC`, { hint: "Set subnetid or subnetname." });
}

/** A group's name is unique only within its VPC, which is asked for only if there are names. */
export async function groupIds(
  client: Client,
  at: Place,
  { ids, names }: GroupChoice,
  findVpc: () => Promise<string>,
): Promise<readonly string[]> {
  if (names.length === 0) return ids;
  const vpc = await findVpc();
  const found = await client.lookUp(at, GROUPS, { Filter: filters({ "vpc-id": vpc }) });
  const groups = found.map((item) => wire.parse(wire.securityGroup, item, "A security group"));
  const named = names.map((name) => {
    const group = groups.find((item) => isGroup(item, name));
    if (group) return group.groupId;
    const hint = suggest(
      name,
      groups.flatMap(({ groupName }) => groupName ?? []),
    );
    throw new DriverError("fatal", `There is no security group "${name}" in ${vpc}`, { hint });
  });
  return [...new Set([...ids, ...named])];
}

/** No name can begin with `sg-`, so the two cannot be confused. */
export function isGroup({ groupId, groupName }: wire.SecurityGroup, nameOrId: string): boolean {
  return groupId === nameOrId || groupName === nameOrId;
}
