import type { Clock } from "@spindrift/core";
import { anySignal } from "any-signal";
import type { Gate } from "./gate.ts";

export interface Deadline {
  /** Aborts on expiry, or with any of the parent signals. */
  readonly signal: AbortSignal;
  expired(): boolean;
  leftMs(): number;
  /** Waits at the gate. */
  enter(): Promise<() => void>;
  dispose(): void;
}

/**
 * The time for one request with its retries. Time spent at the gate is given back up to the server's
 * latest answer: a long queue for a healthy server costs nothing, and a hung one fails it all at once.
 */
export function startDeadline(
  timeoutMs: number,
  gate: Gate,
  clock: Clock,
  parents: readonly AbortSignal[],
): Deadline {
  const expiry = new AbortController();
  // On Node 20, `AbortSignal.any` leaks into a long-lived parent. Of several reasons, `anySignal` takes the last.
  const signal = anySignal([expiry.signal, ...parents.toReversed()]);
  const startedAt = clock.now();
  let expired = false;
  let queuedAt: number | undefined;
  let refundedMs = 0;
  let timedMs = 0;
  let timer: NodeJS.Timeout | undefined;

  const allowedMs = (): number =>
    timeoutMs + refundedMs + (queuedAt === undefined ? 0 : Math.max(0, gate.lastAnswerAt() - queuedAt));

  function tick(): void {
    const moreMs = Math.min(allowedMs() - timedMs, 2 ** 31 - 1);
    timedMs += moreMs;
    expired = moreMs <= 0 && !signal.aborted;
    if (moreMs > 0) timer = setTimeout(tick, moreMs);
    else expiry.abort(new Error(`no answer within ${timeoutMs / 1000} s`));
  }

  tick();

  return {
    signal,
    expired: () => expired,
    leftMs: () => startedAt + allowedMs() - clock.now(),
    async enter() {
      queuedAt = clock.now();
      const leave = await gate.enter(signal);
      refundedMs = allowedMs() - timeoutMs;
      queuedAt = undefined;
      return leave;
    },
    dispose() {
      clearTimeout(timer);
      signal.clear();
    },
  };
}
