import { usageError } from "@spindrift/core";
import { inOrder, type Pace, type Turn } from "./schedule.ts";

/** How cautiously to go through many machines or targets. */
export interface WaveOptions {
  /** This many go first and alone. The rest start only if all of them succeed. */
  readonly canary?: number | undefined;
  /** A sliding window: a number, or a share such as `"25%"`. */
  readonly batch?: number | string | undefined;
  /** How long a place in the window stays empty after one ends. */
  readonly batchWaitMs?: number | undefined;
  /** How many may fail. After one more, nothing further starts. */
  readonly maxFailures?: number | undefined;
}

/** Checks the options at once, and gives the pace for however many turns there prove to be. */
export function paceOf({ canary, batch, batchWaitMs, maxFailures }: WaveOptions): (turns: number) => Pace {
  for (const [name, count] of Object.entries({ canary, maxFailures })) {
    if (count !== undefined && !(Number.isInteger(count) && count >= 0))
      throw usageError(`${name} cannot be ${count}`, "Give a whole number.");
  }
  const windowFor = batch === undefined ? undefined : batchSize(batch);
  return (turns) => ({ window: windowFor?.(turns), pauseMs: batchWaitMs, maxFailures });
}

/** As in Salt, a share rounds down, but never to nothing. */
function batchSize(batch: number | string): (turns: number) => number {
  const [, count, percent] = /^(?:(\d+)|(\d+(?:\.\d+)?)%)$/.exec(String(batch)) ?? [];
  const size = Number(count ?? percent);
  if (!(size > 0))
    throw usageError(`"${batch}" is not a batch size`, "Give a number of targets, or a share such as 25%.");
  return (turns) => (count ? size : Math.max(1, Math.floor((turns * size) / 100)));
}

/** Sets the first `count` turns that have work apart in a wave of their own, which guards all the rest. */
export function withCanaries<Item extends Turn>(turns: readonly Item[], count = 0): readonly Item[] {
  if (count === 0) return turns;
  const ordered = inOrder(turns);
  const last = ordered.filter(({ idle }) => !idle)[count - 1];
  const early = new Set(last ? ordered.slice(0, ordered.indexOf(last) + 1) : ordered);
  // Each wave becomes two: its canaries, and then the others.
  return turns.map((turn) => {
    const wave = 2 * turn.wave + (early.has(turn) ? 0 : 1);
    const guards = turn.guards === undefined ? undefined : 2 * turn.guards;
    return { ...turn, wave, guards: early.has(turn) && !turn.idle ? wave + 1 : guards };
  });
}
