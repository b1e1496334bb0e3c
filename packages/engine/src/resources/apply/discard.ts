import { DriverError, type Leftover, waitFor } from "@spindrift/core";
import { discardIfDeparted } from "../../machines/minion-keys.ts";
import { eventually, LOOK_AT_PROVIDER } from "../../runtime/eventually.ts";
import { decodeMark } from "../../runtime/marks/mark.ts";
import { isOver } from "../../runtime/marks/owner.ts";
import type { Report } from "../../runtime/results.ts";
import { LEASE_MS } from "./lease.ts";
import type { Task } from "./step.ts";

/** Discards those of the planned leftovers that still are such: a run or a person may have put one to use since. */
export async function discardLeftovers(
  task: Task,
  planned: readonly Leftover[],
  locations: readonly string[],
): Promise<Report> {
  const { session, fleet, signal, progress } = task;
  const { clock } = session;
  const isSame = (a: Leftover, b: Leftover): boolean =>
    a.kind === b.kind && a.id === b.id && a.mark === b.mark;
  const mayBeHeld = ({ mark: text }: Leftover): boolean => {
    const mark = decodeMark(text);
    return (
      typeof mark === "object" && mark.lease !== undefined && !isOver(mark.lease, fleet.connection.clock)
    );
  };

  const rest: Leftover[] = [];
  for (const leftover of planned) {
    progress(`discarding ${leftover.kind} ${leftover.id}`);
    if (!(await discardIfDeparted(session, fleet, leftover))) rest.push(leftover);
  }
  if (rest.length === 0) return { status: "done" };

  const began = clock.now();
  async function stillThere(among: readonly Leftover[]): Promise<Leftover[]> {
    const listed = await fleet.leftovers({ locations, detail: true });
    return among.filter((leftover) => listed.some((one) => isSame(one, leftover)));
  }
  async function look(): Promise<Leftover[] | undefined> {
    const left = await stillThere(rest);
    if (!left.some(mayBeHeld) || clock.now() - began >= LEASE_MS) return left;
    progress("watching for another host's run, since only this host's clock says that its lease has lapsed");
    return undefined;
  }
  const pace = { timeoutMs: 2 * LEASE_MS, intervalMs: 1000, maxIntervalMs: 30_000 };
  const free = await waitFor(look, { what: "a listing of leftovers", clock, signal, ...pace });
  if (free.length === 0) return { status: "done" };
  for (const leftover of free) await fleet.discard(leftover);

  const { left } = await eventually(clock, signal, async () => {
    const left = await stillThere(free);
    return { left, isSettled: left.length === 0 };
  });
  if (left.length === 0) return { status: "done" };
  const named = left.map(({ kind, id }) => `${kind} ${id}`).join(", ");
  throw new DriverError("fatal", `The provider accepted the removal, but still has ${named}`, {
    hint: LOOK_AT_PROVIDER,
  });
}
