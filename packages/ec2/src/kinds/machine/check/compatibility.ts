// Whether the things that a launch names go together. A dry run does not promise to find that out.
import { isIPv4 } from "node:net";
import type { Finding } from "@spindrift/core";
import { error } from "@spindrift/core/kit";
import type { RegionClient } from "../../../api/client.ts";
import { lookUp, lookUpRecords } from "../../../api/describe.ts";
import { cannotAsk, fatal } from "../../../api/errors.ts";
import { filterBy, filters, literally } from "../../../api/params.ts";
import * as wire from "../../../api/wire.ts";
import {
  defaultVpc,
  findImage,
  findInstanceType,
  findSubnet,
  resolveImageId,
} from "../../../model/lookups.ts";
import { fixedAddresses, groupsOf, interfacesOf, subnetOf, zoneOf } from "../shared/network.ts";
import type { InterfaceSpec, Spec } from "../spec.ts";
import { ifAllowed } from "./findings.ts";

async function sizeFaults(aws: RegionClient, spec: Spec): Promise<string[]> {
  const { size = "" } = spec;
  const [image, type, zone] = await Promise.all([
    resolveImageId(aws, spec).then((id) => findImage(aws, id)),
    findInstanceType(aws, size),
    zoneOf(aws, spec).catch((cause: unknown) => {
      // The check of the subnet, interface or volume that decides the zone warns of this.
      if (!cannotAsk(cause)) throw cause;
    }),
  ]);
  const runs = type?.processorInfo?.supportedArchitectures ?? [];
  if (image?.architecture && runs.length > 0 && !runs.includes(image.architecture))
    return [`The image ${image.imageId} is for ${image.architecture}, and ${size} runs ${runs.join(" or ")}`];
  if (!zone) return [];
  const Filter = filters({ "instance-type": literally(size), location: zone });
  const offered = await lookUpRecords(aws, wire.OFFERINGS, { LocationType: "availability-zone", Filter });
  return offered.length > 0 ? [] : [`The instance type ${size} is not offered in ${zone}`];
}

/** EC2 keeps the first four addresses of a subnet, and the last. */
function isAssignable(address: string, cidr: string): boolean {
  const [network = "", bits] = cidr.split("/");
  if (!isIPv4(address)) return false;
  const number = (text: string): number => text.split(".").reduce((sum, byte) => sum * 256 + Number(byte), 0);
  const offset = number(address) - number(network);
  return offset >= 4 && offset < 2 ** (32 - Number(bits)) - 1;
}

async function subnetFaults(
  aws: RegionClient,
  spec: Spec,
  nic: InterfaceSpec | undefined,
): Promise<string[]> {
  const choice = subnetOf(spec, nic);
  if (nic?.NetworkInterfaceId) return [];
  const subnet = (choice.id ?? choice.name) ? await findSubnet(aws, choice) : undefined;
  const faults: string[] = [];
  for (const id of groupsOf(spec, nic).ids) {
    const [group] = await lookUp(aws, wire.GROUPS, filterBy("group-id", id));
    if (!group) throw fatal(`There is no security group "${id}" in ${aws.region}`);
    const { vpcId } = group;
    const wanted = subnet?.vpcId ?? (await defaultVpc(aws));
    if (vpcId !== wanted && !(await isAssociated(aws, id, wanted)))
      faults.push(`The security group ${id} is in ${vpcId}, not in ${wanted ?? "a default VPC"}`);
  }
  if (!subnet) return faults;
  const { subnetId, availabilityZone, cidrBlock } = subnet;
  const zone = await zoneOf(aws, spec);
  if (zone !== availabilityZone)
    faults.push(`The subnet ${subnetId} is in ${availabilityZone}, not in ${zone}`);
  for (const address of nic ? fixedAddresses(nic) : []) {
    if (cidrBlock && !isAssignable(address, cidrBlock))
      faults.push(`The subnet ${subnetId}, which is ${cidrBlock}, cannot give the address ${address}`);
  }
  return faults;
}

/** A group can be shared with other VPCs than its own. */
async function isAssociated(aws: RegionClient, id: string, vpc: string | undefined): Promise<boolean> {
  if (!vpc) return false;
  const query = { action: "DescribeSecurityGroupVpcAssociations", set: "securityGroupVpcAssociationSet" };
  const Filter = filters({ "group-id": id, "vpc-id": vpc, state: "associated" });
  return (await lookUpRecords(aws, query, { Filter })).length > 0;
}

export async function checkCompatibility(aws: RegionClient, spec: Spec): Promise<Finding[]> {
  async function check(key: string, question: string, faults: Promise<string[]>): Promise<Finding[]> {
    const findings = faults.then((found) => found.map((message) => error(key, message)));
    return ifAllowed(key, question, findings);
  }
  const findings = await Promise.all([
    check("size", "the size suits the image and the zone", sizeFaults(aws, spec)),
    ...interfacesOf(spec).map((nic) => {
      const key = nic ? "network_interfaces" : "subnetid";
      return check(key, "the subnet suits the other settings", subnetFaults(aws, spec, nic));
    }),
  ]);
  return findings.flat();
}
