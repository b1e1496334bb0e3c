// Whether the things that a launch names go together. A dry run does not promise to find that out.
import { BlockList, isIPv4 } from "node:net";
import type { Finding } from "@spindrift/core";
import type { Client, Place } from "../../../api/client.ts";
import { isUnanswerable } from "../../../api/errors.ts";
import { filters, literally } from "../../../api/params.ts";
import * as wire from "../../../api/wire.ts";
import {
  defaultVpc,
  findImage,
  findInstanceType,
  findSubnet,
  GROUPS,
  imageId,
  OFFERINGS,
} from "../../../model/lookups.ts";
import { fixedAddresses, groupsOf, interfacesOf, subnetOf, zoneOf } from "../shared/network.ts";
import type { InterfaceSpec, Spec } from "../spec.ts";
import { ifAllowed } from "./findings.ts";

async function sizeFaults(client: Client, at: Place, spec: Spec): Promise<string[]> {
  const { size = "" } = spec;
  const [image, type, zone] = await Promise.all([
    imageId(client, at, spec).then((id) => findImage(client, at, id)),
    findInstanceType(client, at, size),
    zoneOf(client, at, spec).catch((error: unknown) => {
      // The check of the subnet, interface or volume that decides the zone warns of this.
      if (!isUnanswerable(error)) throw error;
    }),
  ]);
  const runs = type?.processorInfo?.supportedArchitectures ?? [];
  if (image?.architecture && runs.length > 0 && !runs.includes(image.architecture))
    return [`The image ${image.imageId} is for ${image.architecture}, and ${size} runs ${runs.join(" or ")}`];
  if (!zone) return [];
  const Filter = filters({ "instance-type": literally(size), location: zone });
  const offered = await client.lookUp(at, OFFERINGS, { LocationType: "availability-zone", Filter });
  return offered.length > 0 ? [] : [`The instance type ${size} is not offered in ${zone}`];
}

/** EC2 keeps the first four addresses of a subnet, and the last. */
function isAssignable(address: string, cidr: string): boolean {
  const [network = "", bits] = cidr.split("/");
  const range = new BlockList();
  range.addSubnet(network, Number(bits));
  if (!isIPv4(address) || !range.check(address)) return false;
  const number = (text: string): number => text.split(".").reduce((sum, byte) => sum * 256 + Number(byte), 0);
  const offset = number(address) - number(network);
  return offset >= 4 && offset < 2 ** (32 - Number(bits)) - 1;
}

async function subnetFaults(
  client: Client,
  at: Place,
  spec: Spec,
  nic: InterfaceSpec | undefined,
): Promise<string[]> {
  const choice = subnetOf(spec, nic);
  if (nic?.NetworkInterfaceId) return [];
  const subnet = (choice.id ?? choice.name) ? await findSubnet(client, at, choice) : undefined;
  const faults: string[] = [];
  for (const id of groupsOf(spec, nic).ids) {
    const [found] = await client.lookUp(at, GROUPS, { Filter: filters({ "group-id": literally(id) }) });
    const { vpcId } = wire.parse(wire.securityGroup, found, `The security group ${id}`);
    const wanted = subnet?.vpcId ?? (await defaultVpc(client, at));
    if (vpcId !== wanted && !(await isAssociated(client, at, id, wanted)))
      faults.push(`The security group ${id} is in ${vpcId}, not in ${wanted ?? "a default VPC"}`);
  }
  if (!subnet) return faults;
  const { subnetId, availabilityZone, cidrBlock } = subnet;
  const zone = await zoneOf(client, at, spec);
  if (zone !== availabilityZone)
    faults.push(`The subnet ${subnetId} is in ${availabilityZone}, not in ${zone}`);
  for (const address of nic ? fixedAddresses(nic) : []) {
    if (cidrBlock && !isAssignable(address, cidrBlock))
      faults.push(`The subnet ${subnetId}, which is ${cidrBlock}, cannot give the address ${address}`);
  }
  return faults;
}

/** A group can be lent to other VPCs than its own. */
async function isAssociated(
  client: Client,
  at: Place,
  id: string,
  vpc: string | undefined,
): Promise<boolean> {
  if (!vpc) return false;
  const query = { action: "DescribeSecurityGroupVpcAssociations", set: "securityGroupVpcAssociationSet" };
  const Filter = filters({ "group-id": id, "vpc-id": vpc, state: "associated" });
  return (await client.lookUp(at, query, { Filter })).length > 0;
}

export async function checkFit(client: Client, at: Place, spec: Spec): Promise<Finding[]> {
  const check = (key: string, question: string, faults: Promise<string[]>): Promise<Finding[]> =>
    ifAllowed(
      key,
      question,
      faults.then((found) => found.map((message) => ({ severity: "error", key, message }))),
    );
  const findings = await Promise.all([
    check("size", "the size suits the image and the zone", sizeFaults(client, at, spec)),
    ...interfacesOf(spec).map((nic) =>
      check(
        nic ? "network_interfaces" : "subnetid",
        "the subnet suits the other settings",
        subnetFaults(client, at, spec, nic),
      ),
    ),
  ]);
  return findings.flat();
}
