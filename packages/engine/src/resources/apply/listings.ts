import { DriverError, type Resource } from "@spindrift/core";
import { nameKey } from "../../runtime/names.ts";
import type { ResourceApi } from "../api.ts";
import { strangersAmong } from "../observe/namesakes.ts";
import { isSameResource } from "../records.ts";
import type { Wanted } from "../wanted/wanted.ts";

/** A listing no older than this is trusted to say that a name is still free. */
const RECENT_MS = 10_000;

export type Namesakes = Awaited<ReturnType<ResourceApi["list"]>>;

/** One provider's listings during an apply, shared by all its creates so that many cost a few. */
export interface SharedListing {
  /** From a listing that began after this call. */
  fresh(name: string): Promise<Namesakes>;
  /** From the latest listing, if that is recent. */
  recent(name: string): Promise<Namesakes>;
  /** Puts the name in later listings, so that one of them can serve many creates. */
  expect(name: string): void;
  /** Leaves the name out of later listings until it is asked about, and trusts no earlier one about it. */
  settle(name: string): void;
}

/** The listings of one create, with only the resources that could be the wanted one. */
export type NamesakeLookup = Record<"fresh" | "recent", () => Promise<Namesakes>>;

/** `planned` is the scope that the plan saw. */
export function namesakesOf(
  listings: SharedListing,
  api: ResourceApi,
  wanted: Wanted,
  predecessor: Resource | undefined,
  planned: string | undefined,
): NamesakeLookup {
  const listing = (age: keyof NamesakeLookup) => async (): Promise<Namesakes> => {
    const { resources, gaps, scope = planned } = await listings[age](wanted.name);
    if (planned !== undefined && scope !== planned) {
      const message = `The plan was made for ${planned}, and "${api.connection.id}" now reaches ${scope}`;
      throw new DriverError("fatal", message, { hint: "Check the provider's settings, or plan again." });
    }
    const others = resources.filter((resource) => !predecessor || !isSameResource(predecessor, resource));
    const strangers = await strangersAmong(api, others, [wanted]);
    return { resources: others.filter((one) => !strangers.has(one)), gaps };
  };
  return { fresh: listing("fresh"), recent: listing("recent") };
}

export function createSharedListing(api: ResourceApi, locations: readonly string[]): SharedListing {
  const { clock } = api.session;
  const names = new Set<string>();
  // Apart from `names`, since an earlier attempt may settle a name that a later one has just asked about.
  const asked = new Set<string>();
  let latest: { listing: Promise<Namesakes>; began: number; names: Set<string> } | undefined;
  let queued: Promise<Namesakes> | undefined;

  function next(name: string): Promise<Namesakes> {
    asked.add(name);
    queued ??= Promise.allSettled([latest?.listing]).then(() => {
      queued = undefined;
      const wanted = new Set([...names, ...asked]);
      asked.clear();
      const listing = api.list({
        locations,
        names: [...wanted],
        declared: [...wanted],
        creating: true,
        detail: true,
      });
      latest = { listing, began: clock.now(), names: wanted };
      return listing;
    });
    return queued;
  }

  const only = (name: string, { resources, ...rest }: Namesakes): Namesakes => ({
    ...rest,
    resources: resources.filter(
      (resource) => nameKey(api.supports, resource.name) === nameKey(api.supports, name),
    ),
  });

  return {
    fresh: async (name) => only(name, await next(name)),
    async recent(name) {
      const covered = latest?.names.has(name) && clock.now() - latest.began < RECENT_MS;
      // An earlier failure or gap is no reason to fail now: ask again.
      const listing = covered ? await latest?.listing.catch(() => undefined) : undefined;
      return only(name, listing?.gaps.length === 0 ? listing : await next(name));
    },
    expect: (name) => void names.add(name),
    settle(name) {
      names.delete(name);
      latest?.names.delete(name);
    },
  };
}
