import { type Machine, waitFor } from "@spindrift/core";
import type { Owner } from "../../runtime/marks/mark.ts";
import { byAge, type Seen, see } from "../../runtime/marks/ownership.ts";
import { isSameMachine } from "../api.ts";
import { isHeldBy } from "./lease.ts";
import type { Namesakes } from "./listings.ts";
import type { Task } from "./step.ts";

const TWIN_TIMEOUT_MS = 1_800_000;
/** How long a new machine may be missing from listings before we go on without having seen it there. */
const VISIBILITY_MS = 60_000;

/**
 * After a create, decides whether another run's machine of the same name is the one to keep.
 *
 * The later twin gives way at once. The earlier one cannot assume that it has been seen, as the other run
 * may have looked before it existed. So it waits until the later twin is gone, and gives way itself if that
 * one is finished instead. Both twins can therefore never be finished, whatever the runs' clocks say.
 */
export async function findWinningTwin(
  task: Task,
  { namesakes, owner }: { readonly namesakes: Namesakes; readonly owner: Owner },
  own: Machine,
): Promise<Seen | undefined> {
  const { session, signal, fleet } = task;
  const { clock } = session;
  const began = clock.now();

  async function look(): Promise<{ winner: Seen | undefined } | undefined> {
    const { machines } = await namesakes.fresh();
    const ours = see(own, fleet.now());
    const rivals: Seen[] = [];
    for (const other of await fleet.confirm(machines.filter((machine) => !isSameMachine(own, machine)))) {
      // An attempt whose reply was lost made this one, and no other run will touch it while we live.
      if (isHeldBy(other, owner)) await fleet.destroy(other, {});
      else rivals.push(see(other, fleet.now()));
    }
    const winner = rivals.find((rival) => rival.standing.kind !== "leased" || byAge(rival, ours) < 0);
    if (winner) return { winner };
    if (rivals.length > 0) {
      task.progress("waiting for another run to remove its duplicate");
      return undefined;
    }
    // A listing that lacks our own machine would lack a twin made at the same time too.
    if (machines.some((machine) => isSameMachine(own, machine))) return { winner: undefined };
    if (clock.now() - began < VISIBILITY_MS) return undefined;
    fleet.connection.log.warn(`${own.name} is not yet in the listing, so a duplicate would go unnoticed`);
    return { winner: undefined };
  }

  const what = `another run to remove its duplicate of ${own.name}`;
  return (await waitFor(look, { what, clock, signal, timeoutMs: TWIN_TIMEOUT_MS, intervalMs: 250 })).winner;
}
