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
import { type Client, MAX_FILTER_VALUES, pages } from "../../api/client.ts";
import { UNREADABLE } from "../../api/errors.ts";
import { literally } from "../../api/params.ts";
import { scopeOf } from "../../model/account.ts";
import {
  INSTANCES,
  instancesIn,
  isGone,
  lookAt,
  mayBeUnseen,
  observe,
  regionOf,
} from "../../model/instances.ts";
import { SALT_REGION } from "../../settings.ts";

interface RegionListing extends Listing {
  /** Set when nothing at all could be read. */
  readonly failure?: DriverError | undefined;
}

export function regionsOf(client: Client, { locations }: ListRequest): string[] {
  return [...new Set([client.settings.location, ...client.settings.other_locations, ...locations])];
}

export async function list(client: Client, request: ListRequest): Promise<Listing> {
  const regions = regionsOf(client, request);
  const [named, former] = await Promise.all([
    Promise.all(regions.map((region) => listRegion(client, region, request))),
    client.settings.movedBy && !regions.includes(SALT_REGION) ? listFormerDefault(client, request) : [],
  ]);
  if (named.every(({ failure }) => failure)) throw named[0]?.failure;
  const listings = [...named, ...former];
  const machines = listings.flatMap((listing) => listing.machines);
  const scope = await scopeOf(client, machines, request.signal);
  return { machines, gaps: listings.flatMap(({ gaps }) => gaps), scope };
}

/** Machines may have been made there before AWS's settings chose another region, unless the login is barred from it. */
async function listFormerDefault(client: Client, request: ListRequest): Promise<Listing[]> {
  const { machines, gaps, failure } = await listRegion(client, SALT_REGION, request);
  if (failure?.kind === "denied") return [];
  const remedy = `Set the provider's location, and ${SALT_REGION} is left out.`;
  return [{ machines, gaps: gaps.map(({ reason }) => ({ reason: `${reason}\n${remedy}` })) }];
}

/** Filter values that match all these names. If one request cannot carry them, their beginnings stand for them. */
function covering(names: readonly string[]): string[] {
  let values = names.map(literally);
  for (
    let length = Math.max(...new Set(names.map((name) => name.length)));
    values.length > MAX_FILTER_VALUES;
  ) {
    length--;
    const cut = (name: string): string => [...name].slice(0, length).join("");
    values = [...new Set(names.map((name) => literally(cut(name)) + (cut(name) === name ? "" : "*")))];
  }
  return values;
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
      reservations.push(...(await client.search(at, { ...INSTANCES, filter: "tag:Name" }, covering(names))));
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
  const peers = { machines: asked, readers: new Map() };
  for (const { details } of asked) client.peers.set(details, peers);
  return { machines: asked, gaps, failure };
}
