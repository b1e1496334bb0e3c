import { type Resource, waitFor } from "@spindrift/core";
import type { ObservedResource } from "../api.ts";
import type { StepContext } from "../lifecycle.ts";
import { byAge } from "../observe/namesakes.ts";
import { isSameResource } from "../records.ts";
import { isLeasedTo } from "./lease.ts";
import type { NamesakeLookup } from "./listings.ts";

const TWIN_TIMEOUT_MS = 1_800_000;
/** How long a new resource may be missing from listings before we go on without having seen it there. */
const VISIBILITY_MS = 60_000;

/**
 * After a create, decides whether another run's resource of the same name is the one to keep.
 *
 * The later twin gives way at once. The earlier one cannot assume that it has been seen, as the other run
 * may have looked before it existed. So it waits until the later twin is gone, and gives way itself if that
 * one is finished instead. Both twins can therefore never be finished, whatever the runs' clocks say.
 */
export async function findWinningTwin(
  context: StepContext,
  namesakes: NamesakeLookup,
  own: Resource,
): Promise<ObservedResource | undefined> {
  const { session, api, owner, signal } = context;
  const { clock } = session;
  const began = clock.now();

  async function look(): Promise<{ winner: ObservedResource | undefined } | undefined> {
    const { resources } = await namesakes.fresh();
    const ours = api.observe(own);
    const rivals: ObservedResource[] = [];
    const others = resources.filter((resource) => !isSameResource(own, resource));
    for (const other of await api.stillExisting(others)) {
      // An attempt whose reply was lost made this one, and no other run will touch it while we live.
      if (isLeasedTo(other, owner)) await api.destroy(other, {});
      else rivals.push(api.observe(other));
    }
    const winner = rivals.find((rival) => rival.ownership.state !== "leased" || byAge(rival, ours) < 0);
    if (winner) return { winner };
    if (rivals.length > 0) {
      context.progress("waiting for another run to remove its duplicate");
      return undefined;
    }
    // A listing that lacks our own resource would lack a twin made at the same time too.
    if (resources.some((resource) => isSameResource(own, resource))) return { winner: undefined };
    if (clock.now() - began < VISIBILITY_MS) return undefined;
    api.connection.log.warn(`${own.name} is not yet in the listing, so a duplicate would go unnoticed`);
    return { winner: undefined };
  }

  const what = `another run to remove its duplicate of ${own.name}`;
  return (await waitFor(look, { what, clock, signal, timeoutMs: TWIN_TIMEOUT_MS, intervalMs: 250 })).winner;
}
