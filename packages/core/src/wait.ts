import { setMaxListeners } from "node:events";
import { setTimeout } from "node:timers/promises";
import { DriverError, describeError, isDriverError } from "./errors.ts";

export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Rejects with the signal's reason once it aborts. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  async sleep(ms, signal) {
    try {
      await setTimeout(ms, undefined, { signal });
    } catch (error) {
      throw signal?.aborted ? signal.reason : error;
    }
  },
};

export interface RetryOptions {
  readonly clock: Clock;
  readonly signal: AbortSignal;
  /** No attempt starts after this long. */
  readonly timeoutMs: number;
  readonly maxAttempts?: number;
  /** Default: passing and throttled errors. */
  shouldRetry?(error: DriverError): boolean;
  onRetry?(error: DriverError, delayMs: number): void;
}

const isPassing = (error: unknown): error is DriverError => isDriverError(error, "passing", "throttled");

/** Repeats `attempt` with jittered backoff, honouring `retryAfterMs`. Gives up with the last error. */
export async function retry<T>(attempt: () => Promise<T>, options: RetryOptions): Promise<T> {
  const { clock, signal, maxAttempts = Infinity, shouldRetry = isPassing } = options;
  const deadline = clock.now() + options.timeoutMs;
  for (let count = 1; ; count++) {
    signal.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      if (!isDriverError(error) || !shouldRetry(error) || count >= maxAttempts) throw error;
      const backoffMs = Math.min(100 * 2 ** count, 5000) * (0.5 + Math.random() / 2);
      const delayMs = Math.ceil(Math.max(error.retryAfterMs ?? 0, backoffMs));
      if (clock.now() + delayMs >= deadline) throw error;
      options.onRetry?.(error, delayMs);
      await clock.sleep(delayMs, signal);
    }
  }
}

export interface WaitOptions {
  /** Completes "Gave up after 60 s of waiting for …". */
  readonly what: string;
  readonly hint?: string;
  readonly clock: Clock;
  readonly signal: AbortSignal;
  readonly timeoutMs: number;
  /** The first pause. Each is half as long again, up to `maxIntervalMs`. Defaults 100 and 2000. */
  readonly intervalMs?: number;
  readonly maxIntervalMs?: number;
}

/**
 * Polls until `look` returns something. A passing error counts as "not yet"; any other ends the wait at
 * once. Running out of time is a `fatal` error with the code `timeout`.
 */
export async function waitFor<T>(look: () => Promise<T | undefined>, options: WaitOptions): Promise<T> {
  const { what, hint, clock, signal, timeoutMs, intervalMs = 100, maxIntervalMs = 2000 } = options;
  const deadline = clock.now() + timeoutMs;
  for (let pauseMs = intervalMs; ; pauseMs = Math.min(pauseMs * 1.5, Math.max(intervalMs, maxIntervalMs))) {
    signal.throwIfAborted();
    let cause: DriverError | undefined;
    try {
      const found = await look();
      if (found !== undefined) return found;
    } catch (error) {
      if (!isPassing(error)) throw error;
      cause = error;
    }
    const leftMs = deadline - clock.now();
    if (leftMs <= 0) {
      const last = cause ? ` (last error: ${describeError(cause)})` : "";
      const message = `Gave up after ${timeoutMs / 1000} s of waiting for ${what}${last}`;
      throw new DriverError("fatal", message, { code: "timeout", hint, cause });
    }
    await clock.sleep(Math.ceil(Math.min(leftMs, Math.max(pauseMs, cause?.retryAfterMs ?? 0))), signal);
  }
}

export interface DeadlineOptions {
  readonly timeoutMs: number;
  readonly signal?: AbortSignal | undefined;
  /** The error for running out of time. */
  expired(): Error;
}

/** Runs `work` against real time. Rejects on expiry or abort even if `work` ignores its signal. */
export async function withDeadline<T>(
  work: (signal: AbortSignal) => Promise<T>,
  { timeoutMs, signal, expired }: DeadlineOptions,
): Promise<T> {
  signal?.throwIfAborted();
  const controller = new AbortController();
  // Work may fan out into many requests, each of which listens.
  setMaxListeners(0, controller.signal);
  const aborted = new Promise<never>((_, reject) => {
    controller.signal.addEventListener("abort", () => reject(controller.signal.reason));
  });
  const forward = (): void => controller.abort(signal?.reason);
  const timer = globalThis.setTimeout(() => controller.abort(expired()), Math.min(timeoutMs, 2 ** 31 - 1));
  signal?.addEventListener("abort", forward);
  try {
    return await Promise.race([aborted, (async () => work(controller.signal))()]);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", forward);
  }
}

/** Waits for work that others share or that cannot be taken back: an abort ends only this wait. */
export function untilAborted<T>(work: T | Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", abort));
  });
}
