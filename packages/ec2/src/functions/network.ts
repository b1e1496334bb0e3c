import { isJsonObject, type Json, type JsonObject, oneOrMany, text } from "@spindrift/core";
import { fromYaml } from "@spindrift/core/kit";
import * as z from "zod";
import { describeAll } from "../api/describe.ts";
import { filters } from "../api/params.ts";
import type { Query } from "../api/wire.ts";
import { itemsOf } from "../api/xml.ts";
import { regionalFunction } from "../model/calls.ts";

/** Each query, with the field that holds a record's id. */
const RESOURCES = {
  vpc: { action: "DescribeVpcs", set: "vpcSet", id: "vpcId" },
  subnet: { action: "DescribeSubnets", set: "subnetSet", id: "subnetId" },
  security_group: { action: "DescribeSecurityGroups", set: "securityGroupInfo", id: "groupId" },
  route_table: { action: "DescribeRouteTables", set: "routeTableSet", id: "routeTableId" },
  internet_gateway: {
    action: "DescribeInternetGateways",
    set: "internetGatewaySet",
    id: "internetGatewayId",
  },
  network_acl: { action: "DescribeNetworkAcls", set: "networkAclSet", id: "networkAclId" },
  dhcp_options: { action: "DescribeDhcpOptions", set: "dhcpOptionsSet", id: "dhcpOptionsId" },
} satisfies Record<string, Query & { id: string }>;

const objectOr = (value: Json): JsonObject => (isJsonObject(value) ? value : {});

export const networkFunctions = {
  find_network_resources: regionalFunction({
    doc: "List the VPCs, subnets, security groups or the like that match EC2's filters.",
    args: z.object({
      resource: z.enum(Object.keys(RESOURCES) as (keyof typeof RESOURCES)[]).describe("What to list"),
      filters: fromYaml(z.record(z.string(), oneOrMany(text)))
        .default({})
        .describe("Such as {'tag:Name': public}"),
    }),
    readOnly: true,
    async run(aws, { resource, filters: given }) {
      const query = RESOURCES[resource];
      const records = await describeAll(aws, query, { Filter: filters(given) });
      return records.map(objectOr).map(({ tagSet, ...record }) => ({
        ...record,
        id: record[query.id] ?? null,
        tags: Object.fromEntries(
          itemsOf(tagSet)
            .map(objectOr)
            .map(({ key, value }) => [key, value ?? ""]),
        ),
      }));
    },
  }),
};
