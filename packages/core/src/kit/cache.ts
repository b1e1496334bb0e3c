import { LRUCache } from "lru-cache";
import type { DriverContext } from "../context.ts";
import { untilAborted } from "../wait.ts";

/** A proxy runs for months, so even answers that never expire need a bound. */
const MAX_ENTRIES = 10_000;

export interface Cache<Value = unknown> {
  /**
   * The answer under `key`, loaded once for all who ask. A failure is not kept. `load` gets the connection's signal,
   * so one caller's abort is its own. A key must always be loaded as the same type.
   */
  get<Answer extends Value>(
    key: string,
    signal: AbortSignal,
    load: (signal: AbortSignal) => Promise<Answer>,
  ): Promise<Answer>;
  /** The answer or the load that is under way, if there is one. */
  peek(key: string): Promise<Value> | undefined;
  set(key: string, value: Value): void;
  /** Forgets one answer, or all of them. A load that is under way is not kept either. */
  forget(key?: string): void;
}

/** `lifeMs` counts from an answer's arrival. It may depend on the answer, as a token's does, and may be `Infinity`. */
export function createCache<Value = unknown>(
  { clock, signal: lifetime }: Pick<DriverContext, "clock" | "signal">,
  lifeMs: number | ((value: Value) => number),
): Cache<Value> {
  // The library takes a time of zero for "not set", and a test's clock may start there.
  const perf = { now: () => clock.now() + 1 };
  const entries = new LRUCache<string, Promise<Value>>({
    maxSize: MAX_ENTRIES,
    sizeCalculation: () => 1,
    ttlResolution: 0,
    perf,
  });

  function keep(key: string, answer: Promise<Value>, value: Value): void {
    const life = Math.floor(typeof lifeMs === "number" ? lifeMs : lifeMs(value));
    if (life > 1) entries.set(key, answer, { ttl: life === Infinity ? 0 : life - 1 });
    else entries.delete(key);
  }

  function start(key: string, answer: Promise<Value>): Promise<Value> {
    entries.set(key, answer, { ttl: 0 });
    answer.then(
      (value) => entries.peek(key) === answer && keep(key, answer, value),
      () => entries.peek(key) === answer && entries.delete(key),
    );
    return answer;
  }

  return {
    async get<Answer extends Value>(
      key: string,
      signal: AbortSignal,
      load: (signal: AbortSignal) => Promise<Answer>,
    ) {
      signal.throwIfAborted();
      return untilAborted((entries.get(key) ?? start(key, load(lifetime))) as Promise<Answer>, signal);
    },
    peek: (key) => entries.peek(key),
    set: (key, value) => keep(key, Promise.resolve(value), value),
    forget: (key) => void (key === undefined ? entries.clear() : entries.delete(key)),
  };
}

/** How long to keep a token that lasts this long: until five minutes before its end, but at least half of its life. */
export function untilRenewal(lifetimeMs: number): number {
  return Math.max(lifetimeMs / 2, lifetimeMs - 300_000);
}
