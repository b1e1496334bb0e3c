import { DriverError, type Listing, type Machine } from "@spindrift/core";
import type { Session } from "../../runtime/session.ts";
import { type Fleet, isSameMachine } from "../api.ts";
import { nameKey, withoutStrangers } from "../observe/namesakes.ts";
import type { Wanted } from "../wanted/wanted.ts";

/** A listing no older than this is trusted to say that a name is still free. */
const RECENT_MS = 10_000;

/** One provider's listings during an apply, shared by all its creates so that many cost a few. */
export interface Census {
  /** From a listing that began after this call. */
  fresh(name: string): Promise<Listing>;
  /** From the latest listing, if that is recent. */
  recent(name: string): Promise<Listing>;
  /** Puts the name in later listings, so that one of them can serve many creates. */
  expect(name: string): void;
  /** Leaves the name out of later listings until it is asked about, and trusts no earlier one about it. */
  settle(name: string): void;
}

/** The listings of one create, with only the machines that could be the wanted one. */
export type Namesakes = Record<"fresh" | "recent", () => Promise<Listing>>;

/** `planned` is the scope that the plan saw. */
export function namesakesOf(
  census: Census,
  fleet: Fleet,
  wanted: Wanted,
  {
    predecessor,
    planned,
  }: { readonly predecessor: Machine | undefined; readonly planned: string | undefined },
): Namesakes {
  const listing = (age: keyof Namesakes) => async (): Promise<Listing> => {
    const { machines, gaps, scope = planned } = await census[age](wanted.name);
    if (planned !== undefined && scope !== planned) {
      const message = `The plan was made for ${planned}, and "${fleet.connection.id}" now reaches ${scope}`;
      throw new DriverError("fatal", message, { hint: "Check the provider's settings, or plan again." });
    }
    const others = machines.filter((machine) => !predecessor || !isSameMachine(predecessor, machine));
    return { machines: await withoutStrangers(fleet, others, [wanted]), gaps };
  };
  return { fresh: listing("fresh"), recent: listing("recent") };
}

export function createCensus({ clock }: Session, fleet: Fleet, locations: readonly string[]): Census {
  const names = new Set<string>();
  // Apart from `names`, since an earlier attempt may settle a name that a later one has just asked about.
  const asked = new Set<string>();
  let latest: { listing: Promise<Listing>; began: number; names: Set<string> } | undefined;
  let queued: Promise<Listing> | undefined;

  function next(name: string): Promise<Listing> {
    asked.add(name);
    queued ??= Promise.allSettled([latest?.listing]).then(() => {
      queued = undefined;
      const wanted = new Set([...names, ...asked]);
      asked.clear();
      const listing = fleet.list({ locations, names: [...wanted], detail: true });
      latest = { listing, began: clock.now(), names: wanted };
      return listing;
    });
    return queued;
  }

  const only = (name: string, { machines, ...rest }: Listing): Listing => ({
    ...rest,
    machines: machines.filter(
      (machine) => nameKey(fleet.supports, machine.name) === nameKey(fleet.supports, name),
    ),
  });

  return {
    fresh: async (name) => only(name, await next(name)),
    async recent(name) {
      const covered = latest?.names.has(name) && clock.now() - latest.began < RECENT_MS;
      // An earlier failure or gap is no reason to fail now: ask again.
      const [earlier] = await Promise.allSettled([covered ? latest?.listing : undefined]);
      const listing = earlier.status === "fulfilled" ? earlier.value : undefined;
      return only(name, listing?.gaps.length === 0 ? listing : await next(name));
    },
    expect: (name) => void names.add(name),
    settle(name) {
      names.delete(name);
      latest?.names.delete(name);
    },
  };
}
