// Temporal's workflows run this file too, in a sandbox: it must stay deterministic, and import nothing of Node's.
import type { Json } from "@spindrift/core";
import pLimit, { type LimitFunction } from "p-limit";

/** One step of a plan or one target of a call, as far as its timing goes. */
export interface Task {
  readonly key: string;
  /** The keys of the tasks that must succeed first. */
  readonly after: readonly string[];
  /** It starts only when every earlier wave has ended. */
  readonly wave: number;
  /** Unless it succeeds, this wave and all later ones are skipped. */
  readonly guards?: number | undefined;
  /** What it shares with other tasks, and how many of them may run at once. */
  readonly lane?: { readonly id: string; readonly limit: number } | undefined;
  /** There is nothing to run, and this is how it ends. */
  readonly idle?: "ok" | "blocked" | undefined;
}

export interface Pace {
  /** How many tasks run at once, over all lanes. */
  readonly window?: number | undefined;
  /** How long a place in the window stays empty after a task. */
  readonly pauseMs?: number | undefined;
  /** Nothing starts once more than this many have failed. */
  readonly maxFailures?: number | undefined;
}

/** Why a task was not started. `key` is the task that did not succeed. */
export type Skip =
  { readonly why: "stopped" | "failures" } | { readonly why: "needs" | "guard"; readonly key: string };

/** What later tasks need to know of earlier ones, so that a rollout can be run a part at a time. */
export interface SoFar {
  readonly failures: number;
  /** The keys of tasks that did not succeed. */
  readonly unmet: readonly string[];
  /** Of the guards that failed, the one that stops the most. */
  readonly guard?: { readonly key: string; readonly wave: number } | undefined;
  readonly handed?: Json | undefined;
}

export interface TaskEnd {
  readonly ok: boolean;
  /** Given to every task that starts afterwards. */
  readonly handOn?: Json | undefined;
}

export interface Runner<Item extends Task> {
  /** Never rejects. `slot` is below its lane's limit, and no other running task of the lane has it. */
  run(task: Item, given: { readonly slot: number; readonly handed: Json | undefined }): Promise<TaskEnd>;
  skip(task: Item, skip: Skip): void;
  /** Ends early, without rejecting, if the rollout is stopped. */
  pause(ms: number): Promise<unknown>;
  isStopped(): boolean;
}

/** Whether nothing more of this wave will start. */
export function isHalted(
  { maxFailures = Infinity }: Pace,
  { failures, guard }: Omit<SoFar, "unmet">,
  wave: number,
): boolean {
  return failures > maxFailures || (guard !== undefined && guard.wave <= wave);
}

/** Starts each task as soon as its wave, its requirements, its lane and the window allow. */
export async function schedule<Item extends Task>(
  tasks: readonly Item[],
  { window = Infinity, pauseMs = 0, maxFailures = Infinity }: Pace,
  runner: Runner<Item>,
  earlier: SoFar = { failures: 0, unmet: [] },
): Promise<SoFar> {
  let { failures, guard, handed } = earlier;
  const unmet = new Set(earlier.unmet);
  const overall = pLimit(window);
  const inLane = createLanes();
  /** In the present wave. */
  let waiting = 0;
  let anyRan = false;

  async function pauseBefore(wave: number): Promise<void> {
    const goesOn =
      waiting > 0 && !runner.isStopped() && !isHalted({ maxFailures }, { failures, guard }, wave);
    if (pauseMs > 0 && goesOn) await runner.pause(pauseMs);
  }

  function reasonToSkip({ after, wave }: Task): Skip | undefined {
    if (runner.isStopped()) return { why: "stopped" };
    const needed = after.find((key) => unmet.has(key));
    if (needed !== undefined) return { why: "needs", key: needed };
    if (guard && guard.wave <= wave) return { why: "guard", key: guard.key };
    return failures > maxFailures ? { why: "failures" } : undefined;
  }

  function fallShort({ key, guards }: Task): void {
    unmet.add(key);
    if (guards !== undefined && guards < (guard?.wave ?? Infinity)) guard = { key, wave: guards };
  }

  /** Resolves when the task has ended, which may be before its place in the window is free. */
  const take = (task: Item, slot: number): Promise<void> =>
    new Promise((ended, failed) => {
      overall(async () => {
        waiting--;
        const skip = reasonToSkip(task);
        if (skip) runner.skip(task, skip);
        const { ok, handOn }: TaskEnd = skip ? { ok: false } : await runner.run(task, { slot, handed });
        handed = handOn ?? handed;
        if (!ok) fallShort(task);
        if (!ok && !skip) failures++;
        anyRan ||= !skip;
        // Asked first, since the next wave may begin as soon as this task has ended.
        const pausing = skip ? undefined : pauseBefore(task.wave);
        ended();
        await pausing;
      }).catch(failed);
    });

  for (const wave of [...new Set(tasks.map(({ wave }) => wave))].sort((a, b) => a - b)) {
    const own = tasks.filter((task) => task.wave === wave);
    waiting = own.filter(({ idle }) => !idle).length;
    if (anyRan) await pauseBefore(wave);
    await eachAfterItsOwn(own, async (task) => {
      if (task.idle === "blocked") fallShort(task);
      else if (!task.idle) await inLane(task, (slot) => take(task, slot));
    });
  }
  return { failures, unmet: [...unmet], guard, handed };
}

function eachAfterItsOwn<Item extends Task>(
  tasks: readonly Item[],
  run: (task: Item) => Promise<void>,
): Promise<unknown> {
  const ends = new Map<string, Promise<void>>();
  // Every promise is registered before any task looks one up, so the order of `tasks` does not matter.
  const registered = Promise.resolve();
  for (const task of tasks) {
    const before = registered.then(() => Promise.all(task.after.map((key) => ends.get(key))));
    ends.set(
      task.key,
      before.then(() => run(task)),
    );
  }
  return Promise.all(ends.values());
}

function createLanes(): (task: Task, work: (slot: number) => Promise<void>) => Promise<void> {
  const lanes = new Map<string, { readonly limit: LimitFunction; readonly taken: Set<number> }>();
  return ({ lane }, work) => {
    if (!lane) return work(0);
    const { limit, taken } = lanes.get(lane.id) ?? { limit: pLimit(lane.limit), taken: new Set<number>() };
    lanes.set(lane.id, { limit, taken });
    return limit(async () => {
      let slot = 0;
      while (taken.has(slot)) slot++;
      taken.add(slot);
      await work(slot);
      taken.delete(slot);
    });
  };
}

/** The tasks in an order in which each comes after all that it waits for. */
export function inOrder<Item extends Task>(tasks: readonly Item[]): Item[] {
  const waits = new Map(tasks.map((task) => [task.key, { task, left: 0, freed: [] as string[] }]));
  for (const wait of waits.values()) {
    for (const before of wait.task.after.flatMap((key) => waits.get(key) ?? [])) {
      before.freed.push(wait.task.key);
      wait.left++;
    }
  }
  const ready = [...waits.values()].filter(({ left }) => left === 0);
  for (const { freed } of ready) {
    for (const wait of freed.flatMap((key) => waits.get(key) ?? [])) if (--wait.left === 0) ready.push(wait);
  }
  return ready.map(({ task }) => task).sort((a, b) => a.wave - b.wave);
}
