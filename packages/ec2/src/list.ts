import {
  type DriverError,
  describeError,
  type Gap,
  isDriverError,
  type Json,
  type Listing,
  type ListRequest,
  type Machine,
} from "@spindrift/core";
import { UNREADABLE } from "./aws/errors.ts";
import { literally } from "./aws/params.ts";
import { type Client, pages } from "./client.ts";
import { INSTANCES, instancesIn, isGone, mayBeUnseen, observe, regionOf } from "./instances.ts";

interface RegionListing extends Listing {
  /** Set when nothing at all could be read. */
  readonly failure?: DriverError | undefined;
}

export function regionsOf(client: Client, { locations }: ListRequest): string[] {
  return [...new Set([client.settings.location, ...client.settings.other_locations, ...locations])];
}

export async function list(client: Client, request: ListRequest): Promise<Listing> {
  const listings = await Promise.all(
    regionsOf(client, request).map((region) => listRegion(client, region, request)),
  );
  if (listings.every(({ failure }) => failure)) throw listings[0]?.failure;
  return {
    machines: listings.flatMap(({ machines }) => machines),
    gaps: listings.flatMap(({ gaps }) => gaps),
  };
}

async function listRegion(
  client: Client,
  region: string,
  { names, signal }: ListRequest,
): Promise<RegionListing> {
  const at = { region, signal };
  const reservations: Json[] = [];
  const gaps: Gap[] = [];
  let failure: DriverError | undefined;
  // Taken first: a look that sees one of these meanwhile does not put it into this listing.
  const unseen = [...client.unseen.values()].filter((machine) => regionOf(machine) === region);
  try {
    // Filters cannot say "this name or that id".
    if (names && !names.some((name) => /^i-[0-9a-f]+$/.test(name))) {
      reservations.push(
        ...(await client.search(at, { ...INSTANCES, filter: "tag:Name" }, names.map(literally))),
      );
    } else {
      for await (const page of pages(client, at, INSTANCES)) reservations.push(...page);
    }
  } catch (error) {
    signal.throwIfAborted();
    if (!isDriverError(error)) throw error;
    gaps.push({ reason: describeError(error) });
    if (reservations.length === 0 && error.code !== UNREADABLE) failure = error;
  }

  const machines = new Map<string, Machine>(
    unseen.filter((machine) => mayBeUnseen(client, machine)).map((machine) => [machine.id, machine]),
  );
  for (const reported of instancesIn(reservations)) {
    try {
      const instance = observe(reported, region);
      client.unseen.delete(instance.instanceId);
      if (isGone(instance)) machines.delete(instance.instanceId);
      else machines.set(instance.instanceId, instance.machine);
    } catch (error) {
      if (!isDriverError(error)) throw error;
      gaps.push({ reason: describeError(error) });
    }
  }
  const wanted = names && new Set(names);
  const matters = ({ id, name }: Machine): boolean => !wanted || wanted.has(name) || wanted.has(id);
  return { machines: [...machines.values()].filter(matters), gaps, failure };
}
