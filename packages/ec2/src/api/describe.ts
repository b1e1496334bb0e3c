// Three ways to read: every page, a search that callers share, and a lookup that is cached.
import { setTimeout } from "node:timers/promises";
import { isJsonObject, type Json } from "@spindrift/core";
import { allPages, pages } from "@spindrift/core/kit";
import type * as z from "zod";
import { type Batcher, createBatcher } from "./batch.ts";
import { forRegion, type RegionClient } from "./client.ts";
import { unreadable } from "./errors.ts";
import { filters, type Params } from "./params.ts";
import * as wire from "./wire.ts";
import { itemsOf } from "./xml.ts";

/** How long a search waits for company: briefly for a first look, and longer between polls. */
const GATHER_MS = 40;
const POLL_MS = 1500;
export const MAX_FILTER_VALUES = 200;

/** A Describe action, and the element of its reply that has the results. */
export interface Query {
  readonly action: string;
  /** Left out if the reply is the one result. */
  readonly set?: string;
  /** Left out for an action that has no pages, or beside ids, which EC2 does not page. */
  readonly pageSize?: number | undefined;
}

interface TypedQuery<Item> extends Query {
  readonly schema: z.ZodType<Item>;
  /** Names a result that does not fit the schema. */
  readonly what: string;
}

function typed<Item>(action: string, set: string, schema: z.ZodType<Item>, what: string): TypedQuery<Item> {
  return { action, set, schema, what };
}

export const INSTANCES = { action: "DescribeInstances", set: "reservationSet", pageSize: 1000 };
export const KEY_PAIRS = { action: "DescribeKeyPairs", set: "keySet" };
export const PLACEMENT_GROUPS = { action: "DescribePlacementGroups", set: "placementGroupSet" };
export const SNAPSHOTS = { action: "DescribeSnapshots", set: "snapshotSet" };
export const OFFERINGS = { action: "DescribeInstanceTypeOfferings", set: "instanceTypeOfferingSet" };

export const ADDRESSES = typed("DescribeAddresses", "addressesSet", wire.address, "An address");
export const IMAGES = typed("DescribeImages", "imagesSet", wire.imageDetail, "An image");
export const REGIONS = typed("DescribeRegions", "regionInfo", wire.region, "A region");
export const TYPES = typed("DescribeInstanceTypes", "instanceTypeSet", wire.instanceType, "An instance type");
export const VPCS = typed("DescribeVpcs", "vpcSet", wire.vpc, "The default VPC");
export const ZONES = typed("DescribeAvailabilityZones", "availabilityZoneInfo", wire.zone, "A zone");

export const IMAGE_SUMMARIES = { ...IMAGES, schema: wire.image, pageSize: 1000 };
export const SUBNETS = { ...typed("DescribeSubnets", "subnetSet", wire.subnet, "A subnet"), pageSize: 1000 };
export const TAGS = { ...typed("DescribeTags", "tagSet", wire.tag, "A tag"), pageSize: 1000 };
export const VOLUMES = { ...typed("DescribeVolumes", "volumeSet", wire.volume, "A volume"), pageSize: 500 };
export const GROUPS = {
  ...typed("DescribeSecurityGroups", "securityGroupInfo", wire.securityGroup, "A security group"),
  pageSize: 1000,
};
export const INTERFACES = {
  ...typed("DescribeNetworkInterfaces", "networkInterfaceSet", wire.describedInterface, "An interface"),
  pageSize: 1000,
};

export function describePages(
  aws: RegionClient,
  query: Query,
  params?: Params,
): AsyncGenerator<readonly Json[]> {
  const { action, set, pageSize: MaxResults } = query;
  const what = `The reply to ${action} in ${aws.region}`;
  return pages(what, async (NextToken) => {
    const reply = await aws.ec2(action, { ...params, MaxResults, NextToken });
    if (set === undefined) return { records: [reply] };
    const records = itemsOf(reply[set]);
    // A reply that says nothing must not pass for one that says "none".
    if (reply[set] === undefined || (isJsonObject(reply[set]) && records.length === 0))
      throw unreadable(what, `it has no proper ${set}`);
    return { records, next: typeof reply.nextToken === "string" ? reply.nextToken : undefined };
  });
}

export function describeAll(aws: RegionClient, query: Query, params?: Params): Promise<Json[]> {
  return allPages(describePages(aws, query, params));
}

export function parseAll<Item>({ schema, what }: TypedQuery<Item>, records: readonly Json[]): Item[] {
  return records.map((record) => wire.parse(schema, record, what));
}

export interface Search {
  readonly filter: string;
  /** The same for every search with this action and filter. */
  readonly params?: Params;
  /** Whether this repeats an earlier look. */
  readonly poll?: boolean;
}

function newSearch({ client, region }: RegionClient, query: Query & Search): Batcher<readonly Json[]> {
  async function gather(signal: AbortSignal): Promise<void> {
    if (query.poll) await client.context.clock.sleep(POLL_MS, signal);
    await setTimeout(GATHER_MS);
  }
  return createBatcher(gather, async (values, signal) => {
    const answers: Promise<Json[]>[] = [];
    for (let from = 0; from < values.length; from += MAX_FILTER_VALUES) {
      const Filter = filters({ [query.filter]: values.slice(from, from + MAX_FILTER_VALUES) });
      answers.push(describeAll(forRegion(client, region, signal), query, { ...query.params, Filter }));
    }
    return (await Promise.all(answers)).flat();
  });
}

/** Shares one request with concurrent searches, so the result has their matches too. */
export function searchRecords(
  aws: RegionClient,
  query: Query & Search,
  values: readonly string[],
): Promise<readonly Json[]> {
  const key = JSON.stringify([aws.region, query.action, query.filter, query.poll ?? false]);
  const batcher = aws.client.searches.get(key) ?? newSearch(aws, query);
  aws.client.searches.set(key, batcher);
  return batcher(values, aws.signal);
}

export async function search<Item>(
  aws: RegionClient,
  query: TypedQuery<Item> & Search,
  values: readonly string[],
): Promise<Item[]> {
  return parseAll(query, await searchRecords(aws, query, values));
}

/** For what seldom changes: the answer is kept for a minute. */
export function lookUpRecords(aws: RegionClient, query: Query, params: Params): Promise<readonly Json[]> {
  const { client, region, signal } = aws;
  return client.lookups.get(JSON.stringify([region, query.action, params]), signal, (shared) =>
    describeAll(forRegion(client, region, shared), query, params),
  );
}

export async function lookUp<Item>(
  aws: RegionClient,
  query: TypedQuery<Item>,
  params: Params = {},
): Promise<Item[]> {
  return parseAll(query, await lookUpRecords(aws, query, params));
}
