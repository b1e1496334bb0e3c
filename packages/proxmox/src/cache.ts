import { type ConnectContext, untilAborted } from "@spindrift/core";

export interface Cached<T> {
  get(signal: AbortSignal): Promise<T>;
  forget(): void;
}

/** One answer for all who ask within `lifeMs`. A failure is not kept, and one caller's abort is its own. */
export function cached<T>(
  context: ConnectContext,
  lifeMs: number,
  load: (signal: AbortSignal) => Promise<T>,
): Cached<T> {
  let entry: { readonly at: number; readonly value: Promise<T> } | undefined;
  return {
    async get(signal) {
      signal.throwIfAborted();
      const now = context.clock.now();
      if (entry === undefined || now - entry.at >= lifeMs) {
        const fresh = { at: now, value: load(context.signal) };
        entry = fresh;
        fresh.value.catch(() => {
          if (entry === fresh) entry = undefined;
        });
      }
      return untilAborted(entry.value, signal);
    },
    forget() {
      entry = undefined;
    },
  };
}
