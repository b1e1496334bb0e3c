import { usageError } from "@spindrift/core";
import { inOrder, type Pace, type Task } from "./schedule.ts";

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

/** Checks the options at once, and gives the pace for however many tasks there prove to be. */
export function paceOf({ canary, batch, batchWaitMs, maxFailures }: WaveOptions): (tasks: number) => Pace {
  for (const [name, count] of Object.entries({ canary, maxFailures })) {
    if (count !== undefined && !(Number.isInteger(count) && count >= 0))
      throw usageError(`${name} cannot be ${count}`, "Give a whole number.");
  }
  const windowFor = batch === undefined ? undefined : batchSize(batch);
  return (tasks) => ({ window: windowFor?.(tasks), pauseMs: batchWaitMs, maxFailures });
}

/** As in Salt, a share rounds down, but never to nothing. */
function batchSize(batch: number | string): (tasks: number) => number {
  const [, count, percent] = /^(?:(\d+)|(\d+(?:\.\d+)?)%)$/.exec(String(batch)) ?? [];
  const size = Number(count ?? percent);
  if (!(size > 0))
    throw usageError(`"${batch}" is not a batch size`, "Give a number of targets, or a share such as 25%.");
  return (tasks) => (count ? size : Math.max(1, Math.floor((tasks * size) / 100)));
}

/**
 * Sets the first `count` tasks that have work apart in a wave of their own, with all that they wait for, and that wave
 * guards the rest. A task that has a group is never a canary in place of those that have none. Each group gets canaries
 * of its own, from those that wait for no other work.
 */
export function withCanaries<Item extends Task>(
  tasks: readonly Item[],
  count = 0,
  groupOf: (task: Item) => string | undefined = () => undefined,
): readonly Item[] {
  if (count === 0) return tasks;
  const byKey = new Map(tasks.map((task) => [task.key, task]));
  const before = ({ after }: Task): Item[] => after.flatMap((key) => byKey.get(key) ?? []);
  const early = new Set<Item>();
  const taken = new Map<string | undefined, number>();
  for (const task of inOrder(tasks).filter(({ idle }) => !idle)) {
    const group = groupOf(task);
    const already = taken.get(group) ?? 0;
    const waits = group !== undefined && before(task).some((other) => !other.idle && !early.has(other));
    if (already === count || waits) continue;
    taken.set(group, already + 1);
    early.add(task);
  }
  for (const task of early) for (const other of before(task)) early.add(other);
  // Each wave becomes two: its canaries, and then the others.
  return tasks.map((task) => {
    const wave = 2 * task.wave + (early.has(task) ? 0 : 1);
    const guards = task.guards === undefined ? undefined : 2 * task.guards;
    return { ...task, wave, guards: early.has(task) && !task.idle ? wave + 1 : guards };
  });
}
