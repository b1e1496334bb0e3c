import { setImmediate, setTimeout } from "node:timers/promises";
import type { Clock } from "@spindrift/core";

/** A sleep this long is a lease's timer. It ends when time has passed, but does not make time pass. */
const TIMER_MS = 60_000;
const BUSY_PAUSE_MS = 100;

export interface LeapingClock extends Clock {
  advance(ms: number): void;
  /** Time all but stands still until `work` ends, so that a slow machine runs no deadline out. */
  during<T>(work: Promise<T>): Promise<T>;
}

export interface ClockOptions {
  /** For a server that lives in real time: the most milliseconds that pass in a real one. */
  readonly speed?: number;
  onAdvance?(ms: number): void;
}

/** Time that leaps to the next sleeper whenever all is quiet. */
export function leapingClock({ speed, onAdvance }: ClockOptions = {}): LeapingClock {
  const sleepers = new Set<{ at: number; timer: boolean; wake(): void }>();
  let now = Date.now();
  let busy = 0;
  let leaping = false;

  function advance(ms: number): void {
    now += ms;
    onAdvance?.(ms);
    for (const sleeper of sleepers) if (sleeper.at <= now) sleeper.wake();
  }

  const nextInMs = (): number =>
    Math.min(...[...sleepers].filter(({ timer }) => !timer).map(({ at }) => at - now));

  async function leap(): Promise<void> {
    leaping = true;
    while (nextInMs() < Infinity) {
      await (speed ? setTimeout(nextInMs() / speed) : setImmediate());
      for (let waited = 0; busy > 0 && waited < BUSY_PAUSE_MS; waited++) await setTimeout(1);
      if (nextInMs() < Infinity) advance(Math.max(0, nextInMs()));
    }
    leaping = false;
  }

  return {
    now: () => now,
    advance,
    during(work) {
      busy++;
      return work.finally(() => busy--);
    },
    sleep: (ms, signal) =>
      new Promise((resolve, reject) => {
        signal?.throwIfAborted();
        function wake(): void {
          sleepers.delete(sleeper);
          signal?.removeEventListener("abort", wake);
          if (signal?.aborted) reject(signal.reason);
          else resolve();
        }
        const sleeper = { at: now + ms, timer: ms >= TIMER_MS, wake };
        sleepers.add(sleeper);
        signal?.addEventListener("abort", wake);
        if (!leaping) void leap();
      }),
  };
}
