import type { Clock } from "@spindrift/core";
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
  const controller = new AbortController();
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
    expired = moreMs <= 0 && !controller.signal.aborted;
    if (moreMs > 0) timer = setTimeout(tick, moreMs);
    else controller.abort(new Error(`no answer within ${timeoutMs / 1000} s`));
  }

  // On Node 20, `AbortSignal.any` leaks into a long-lived parent.
  const forward = (): void => controller.abort(parents.find((parent) => parent.aborted)?.reason);
  for (const parent of parents) parent.addEventListener("abort", forward);
  if (parents.some((parent) => parent.aborted)) forward();
  tick();

  return {
    signal: controller.signal,
    expired: () => expired,
    leftMs: () => startedAt + allowedMs() - clock.now(),
    async enter() {
      queuedAt = clock.now();
      const leave = await gate.enter(controller.signal);
      refundedMs = allowedMs() - timeoutMs;
      queuedAt = undefined;
      return leave;
    },
    dispose() {
      clearTimeout(timer);
      for (const parent of parents) parent.removeEventListener("abort", forward);
    },
  };
}
