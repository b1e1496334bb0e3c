import { DriverError, type Leftover, waitFor } from "@spindrift/core";
import { eventually, LOOK_AT_PROVIDER } from "../../runtime/eventually.ts";
import { readableMark } from "../../runtime/marks/mark.ts";
import { isOver } from "../../runtime/marks/owner.ts";
import type { StepReport } from "../../runtime/results.ts";
import type { StepContext } from "../lifecycle.ts";
import { LEASE_MS } from "./lease.ts";

/** Discards those of the planned leftovers that still are such: a run or a person may have put one to use since. */
export async function discardLeftovers(
  context: StepContext,
  planned: readonly Leftover[],
  locations: readonly string[],
): Promise<StepReport> {
  const { session, api, lifecycle, signal, progress } = context;
  const { clock } = session;
  const isSame = (a: Leftover, b: Leftover): boolean =>
    a.kind === b.kind && a.id === b.id && a.mark === b.mark;
  const mayBeLeased = ({ mark: text }: Leftover): boolean => {
    const lease = readableMark(text)?.lease;
    return lease !== undefined && !isOver(lease, api.connection.clock);
  };

  const rest: Leftover[] = [];
  for (const leftover of planned) {
    progress(`discarding ${leftover.kind} ${leftover.id}`);
    if (!(await lifecycle.discard?.(api, leftover))) rest.push(leftover);
  }
  if (rest.length === 0) return { status: "done" };

  const began = clock.now();
  async function stillThere(among: readonly Leftover[]): Promise<Leftover[]> {
    const listed = await api.leftovers({ locations, detail: true });
    return among.filter((leftover) => listed.some((one) => isSame(one, leftover)));
  }
  async function look(): Promise<Leftover[] | undefined> {
    const left = await stillThere(rest);
    if (!left.some(mayBeLeased) || clock.now() - began >= LEASE_MS) return left;
    progress("watching for another host's run, since only this host's clock says that its lease has lapsed");
    return undefined;
  }
  const pace = { timeoutMs: 2 * LEASE_MS, intervalMs: 1000, maxIntervalMs: 30_000 };
  const free = await waitFor(look, { what: "a listing of leftovers", clock, signal, ...pace });
  if (free.length === 0) return { status: "done" };
  for (const leftover of free) await api.discard(leftover);

  const isCleared = (left: readonly Leftover[]): boolean => left.length === 0;
  const left = await eventually(api, () => stillThere(free), isCleared);
  if (isCleared(left)) return { status: "done" };
  const named = left.map(({ kind, id }) => `${kind} ${id}`).join(", ");
  throw new DriverError("fatal", `The provider accepted the removal, but still has ${named}`, {
    hint: LOOK_AT_PROVIDER,
  });
}
