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
import { INSTANCES, instancesIn, isGone, lookAt, mayBeUnseen, observe, regionOf } from "./instances.ts";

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

/**
 * Waits for EC2 to show the instances that this client has launched, and then lists again. Adding them from
 * memory would make a listing that lags, and so hides another run's twin, pass for one that has caught up.
 */
async function listRegion(client: Client, region: string, request: ListRequest): Promise<RegionListing> {
  // Taken first: a look that sees one of these meanwhile does not put it into this listing.
  const unseen = [...client.unseen.values()].filter((machine) => regionOf(machine) === region);
  const listing = await describeRegion(client, region, request);
  const shown = new Set(listing.machines.map(({ id }) => id));
  const late = unseen
    .filter(
      ({ id, name }) => !shown.has(id) && (request.names?.some((one) => one === name || one === id) ?? true),
    )
    .filter((machine) => mayBeUnseen(client, machine));
  if (late.length === 0 || listing.gaps.length > 0) return listing;
  await Promise.all(late.map((machine) => lookAt(client, { ...request, machine })));
  return describeRegion(client, region, request);
}

async function describeRegion(
  client: Client,
  region: string,
  { names, signal }: ListRequest,
): Promise<RegionListing> {
  const at = { region, signal };
  const reservations: Json[] = [];
  const gaps: Gap[] = [];
  let failure: DriverError | undefined;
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

  const machines = new Map<string, Machine>();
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
  const asked = [...machines.values()].filter(
    ({ id, name }) => !wanted || wanted.has(name) || wanted.has(id),
  );
  return { machines: asked, gaps, failure };
}
