import { type Change, type MachineRequest, waitFor } from "@spindrift/core";
import type { Client } from "../../../../api/client.ts";
import { current, type Observed, placeOf, STATE_CHANGE_MS } from "../../../../model/instances.ts";
import type { Difference, Subject } from "./difference.ts";

/** For work that may not stop the machine. */
export const inPlace = ({ needs }: Change): boolean => needs === undefined;

/**
 * Mends what `find` finds, each field once, and returns the instance when EC2 no longer shows any of it. A disk or
 * interface that one round adds gets its own settings in the next.
 */
export async function reconcile(
  client: Client,
  request: MachineRequest,
  find: (subject: Subject) => Promise<readonly Difference[]>,
  seen?: Observed,
): Promise<Observed> {
  const at = placeOf(request);
  const mended = new Set<string>();
  let looks = 0;

  async function round(): Promise<{ instance: Observed; left: readonly Difference[] }> {
    const first = looks++ === 0;
    const instance = (first && seen) || (await current(client, request, looks > 2));
    const left = await find({ client, request, at, instance });
    const fresh = left.filter(({ field }) => !mended.has(field));
    const fields = new Set(fresh.map(({ field }) => field));
    for (const { verify } of fresh) await verify?.();
    for (const mend of new Set(fresh.map(({ mend }) => mend))) await mend?.(fields);
    for (const field of fields) mended.add(field);
    return { instance, left };
  }

  // Outside the wait, which would take a write's failure for a reason to look again.
  const { instance, left } = await round();
  if (left.length === 0) return instance;
  const { name, id } = request.machine;
  async function look(): Promise<Observed | undefined> {
    const now = await round();
    return now.left.length === 0 ? now.instance : undefined;
  }
  return waitFor(look, {
    what: `${name} (${id}) to show its new ${[...mended].join(", ")}`,
    clock: client.context.clock,
    signal: at.signal,
    timeoutMs: STATE_CHANGE_MS,
    // The batch sets the pace.
    intervalMs: 0,
  });
}
