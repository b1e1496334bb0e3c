import { setImmediate, setTimeout } from "node:timers/promises";

/** Also fits a driver's `context.clock`, so that both sides can share one time. */
export interface SimClock {
  /** Simulated milliseconds for each real one. At 0, only `advance` and `sleep` move time. */
  readonly speed: number;
  now(): number;
  advance(ms: number): void;
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

export function createClock(speed: number): SimClock {
  const started = Date.now();
  let skipped = 0;
  const now = (): number => started + (Date.now() - started) * speed + skipped;
  return {
    speed,
    now,
    advance(ms) {
      skipped += ms;
    },
    async sleep(ms, signal) {
      signal?.throwIfAborted();
      const due = now() + ms;
      await (speed > 0 ? setTimeout(ms / speed) : setImmediate());
      signal?.throwIfAborted();
      skipped += Math.max(0, due - now());
    },
  };
}

/** A `Retry-After` value, in the whole seconds of a client that may be living in real time. */
export function retryAfter(clock: SimClock, ms: number): string {
  const seconds = ms / 1000;
  return String(clock.speed > 1 ? Math.floor(seconds / clock.speed) : Math.ceil(seconds));
}
