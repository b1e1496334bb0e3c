// Temporal's workflows run this file too, in a sandbox: it must stay deterministic, and import nothing of Node's.
import type { Json } from "@spindrift/core";
import pLimit, { type LimitFunction } from "p-limit";

/** One step of a plan or one target of a call, as far as its timing goes. */
export interface Turn {
  readonly key: string;
  /** The keys of the turns that must succeed first. */
  readonly after: readonly string[];
  /** It starts only when every earlier wave has ended. */
  readonly wave: number;
  /** Unless it succeeds, this wave and all later ones are held back. */
  readonly guards?: number | undefined;
  /** What it shares with other turns, and how many of them may run at once. */
  readonly lane?: { readonly id: string; readonly limit: number } | undefined;
  /** There is nothing to run, and this is how it ends. */
  readonly idle?: "ok" | "blocked" | undefined;
}

export interface Pace {
  /** How many turns run at once, over all lanes. */
  readonly window?: number | undefined;
  /** How long a place in the window stays empty after a turn. */
  readonly pauseMs?: number | undefined;
  /** Nothing starts once more than this many have failed. */
  readonly maxFailures?: number | undefined;
}

/** Why a turn was not started. `key` is the turn that did not succeed. */
export type Hold =
  { readonly why: "stopped" | "failures" } | { readonly why: "needs" | "guard"; readonly key: string };

/** What later turns need to know of earlier ones, so that a rollout can be run a part at a time. */
export interface Tally {
  readonly failures: number;
  /** The keys of turns that did not succeed. */
  readonly unmet: readonly string[];
  /** Of the guards that failed, the one that holds back the most. */
  readonly guard?: { readonly key: string; readonly wave: number } | undefined;
  readonly handed?: Json | undefined;
}

export interface Ran {
  readonly ok: boolean;
  /** Given to every turn that starts afterwards. */
  readonly handOn?: Json | undefined;
}

export interface Runner<Item extends Turn> {
  /** Never rejects. `slot` is below its lane's limit, and no other running turn of the lane has it. */
  run(turn: Item, given: { readonly slot: number; readonly handed: Json | undefined }): Promise<Ran>;
  hold(turn: Item, hold: Hold): void;
  /** Ends early, without rejecting, if the rollout is stopped. */
  pause(ms: number): Promise<unknown>;
  isStopped(): boolean;
}

/** Whether nothing more of this wave will start. */
export function isHalted(
  { maxFailures = Infinity }: Pace,
  { failures, guard }: Omit<Tally, "unmet">,
  wave: number,
): boolean {
  return failures > maxFailures || (guard !== undefined && guard.wave <= wave);
}

/** Starts each turn as soon as its wave, its requirements, its lane and the window allow. */
export async function schedule<Item extends Turn>(
  turns: readonly Item[],
  { window = Infinity, pauseMs = 0, maxFailures = Infinity }: Pace,
  runner: Runner<Item>,
  earlier: Tally = { failures: 0, unmet: [] },
): Promise<Tally> {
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

  function holdOn({ after, wave }: Turn): Hold | undefined {
    if (runner.isStopped()) return { why: "stopped" };
    const needed = after.find((key) => unmet.has(key));
    if (needed !== undefined) return { why: "needs", key: needed };
    if (guard && guard.wave <= wave) return { why: "guard", key: guard.key };
    return failures > maxFailures ? { why: "failures" } : undefined;
  }

  function fallShort({ key, guards }: Turn): void {
    unmet.add(key);
    if (guards !== undefined && guards < (guard?.wave ?? Infinity)) guard = { key, wave: guards };
  }

  /** Resolves when the turn has ended, which may be before its place in the window is free. */
  const take = (turn: Item, slot: number): Promise<void> =>
    new Promise((ended, failed) => {
      overall(async () => {
        waiting--;
        const hold = holdOn(turn);
        if (hold) runner.hold(turn, hold);
        const { ok, handOn }: Ran = hold ? { ok: false } : await runner.run(turn, { slot, handed });
        handed = handOn ?? handed;
        if (!ok) fallShort(turn);
        if (!ok && !hold) failures++;
        anyRan ||= !hold;
        // Asked first, since the next wave may begin as soon as this turn has ended.
        const pausing = hold ? undefined : pauseBefore(turn.wave);
        ended();
        await pausing;
      }).catch(failed);
    });

  for (const wave of [...new Set(turns.map(({ wave }) => wave))].sort((a, b) => a - b)) {
    const own = turns.filter((turn) => turn.wave === wave);
    waiting = own.filter(({ idle }) => !idle).length;
    if (anyRan) await pauseBefore(wave);
    await eachAfterItsOwn(own, async (turn) => {
      if (turn.idle === "blocked") fallShort(turn);
      else if (!turn.idle) await inLane(turn, (slot) => take(turn, slot));
    });
  }
  return { failures, unmet: [...unmet], guard, handed };
}

function eachAfterItsOwn<Item extends Turn>(
  turns: readonly Item[],
  run: (turn: Item) => Promise<void>,
): Promise<unknown> {
  const ends = new Map<string, Promise<void>>();
  // Every promise is registered before any turn looks one up, so the order of `turns` does not matter.
  const registered = Promise.resolve();
  for (const turn of turns) {
    const before = registered.then(() => Promise.all(turn.after.map((key) => ends.get(key))));
    ends.set(
      turn.key,
      before.then(() => run(turn)),
    );
  }
  return Promise.all(ends.values());
}

function createLanes(): (turn: Turn, work: (slot: number) => Promise<void>) => Promise<void> {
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

/** The turns in an order in which each comes after all that it waits for. */
export function inOrder<Item extends Turn>(turns: readonly Item[]): Item[] {
  const waits = new Map(turns.map((turn) => [turn.key, { turn, left: 0, freed: [] as string[] }]));
  for (const wait of waits.values()) {
    for (const before of wait.turn.after.flatMap((key) => waits.get(key) ?? [])) {
      before.freed.push(wait.turn.key);
      wait.left++;
    }
  }
  const ready = [...waits.values()].filter(({ left }) => left === 0);
  for (const { freed } of ready) {
    for (const wait of freed.flatMap((key) => waits.get(key) ?? [])) if (--wait.left === 0) ready.push(wait);
  }
  return ready.map(({ turn }) => turn).sort((a, b) => a.wave - b.wave);
}
