import type { Clock } from "@spindrift/core";

const FIRST_GAP_MS = 20;
const LONGEST_GAP_MS = 1000;

/** Lets requests through in order: only so many at once, and spaced out after throttling. */
export interface Gate {
  /** Resolves with the function that gives the place back. */
  enter(signal: AbortSignal): Promise<() => void>;
  /** The server asked for fewer requests: hold all of them back. */
  throttled(pauseMs: number): void;
  /** The server dealt with a request. */
  answered(): void;
  lastAnswerAt(): number;
}

export function createGate(limit: number, clock: Clock): Gate {
  const waiting = new Set<() => void>();
  let inside = 0;
  let gapMs = 0;
  let notBefore = 0;
  let lastAnswerAt = 0;

  function leave(): void {
    const [next] = waiting;
    if (next) next();
    else inside--;
  }

  function queue(signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const admit = (): void => {
        waiting.delete(admit);
        signal.removeEventListener("abort", giveUp);
        resolve();
      };
      const giveUp = (): void => {
        waiting.delete(admit);
        reject(signal.reason);
      };
      waiting.add(admit);
      signal.addEventListener("abort", giveUp, { once: true });
    });
  }

  return {
    async enter(signal) {
      signal.throwIfAborted();
      if (inside < limit) inside++;
      else await queue(signal);
      try {
        while (clock.now() < notBefore) await clock.sleep(Math.ceil(notBefore - clock.now()), signal);
      } catch (error) {
        leave();
        throw error;
      }
      if (gapMs > 0) notBefore = clock.now() + gapMs;
      return leave;
    },
    throttled(pauseMs) {
      gapMs = Math.min(LONGEST_GAP_MS, Math.max(FIRST_GAP_MS, gapMs * 1.5));
      notBefore = Math.max(notBefore, clock.now() + Math.max(pauseMs, gapMs));
    },
    answered() {
      gapMs = Math.floor(gapMs * 0.75);
      lastAnswerAt = clock.now();
    },
    lastAnswerAt: () => lastAnswerAt,
  };
}
