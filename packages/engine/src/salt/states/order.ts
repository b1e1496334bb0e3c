// The order in which states run, with the trial runs that `prereq` asks for.
import type { Chunk } from "@spindrift/config";
import type { Graph } from "./requisites.ts";

/** A state's run, or its trial. */
export interface Turn {
  readonly chunk: Chunk;
  readonly trial: boolean;
  /** It closes a loop of requisites. */
  readonly looped?: true;
}

type Needs = Map<Turn, Turn[]>;

/** Each turn after those that it needs, and otherwise as given. */
export function runOrder(graph: Graph): Turn[] {
  const needs = needsOf(graph);
  const order = new Map<Turn, Turn>();
  const active = new Set<Turn>();
  // A stack of our own, since a chain of requisites may be thousands long.
  const stack: { turn: Turn; needed: Iterator<Turn> }[] = [];
  function enter(turn: Turn): void {
    if (order.has(turn)) return;
    active.add(turn);
    stack.push({ turn, needed: (needs.get(turn) ?? []).values() });
  }

  for (const first of needs.keys()) {
    if (!first.trial) enter(first);
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const next = top.needed.next();
      if (!next.done && !active.has(next.value)) {
        enter(next.value);
        continue;
      }
      stack.pop();
      active.delete(top.turn);
      order.set(top.turn, next.done ? top.turn : { ...top.turn, looped: true });
    }
  }
  return [...order.values()];
}

function needsOf(graph: Graph): Needs {
  const runs = new Map(Array.from(graph.keys(), (chunk): [Chunk, Turn] => [chunk, { chunk, trial: false }]));
  const tried = [...graph.values()].flat().flatMap(({ kind, on }) => (kind === "prereq" ? on : []));
  const trials = new Map(tried.map((chunk): [Chunk, Turn] => [chunk, { chunk, trial: true }]));
  const needs: Needs = new Map();
  for (const turn of [...runs.values(), ...trials.values()]) {
    const requisites = (graph.get(turn.chunk) ?? []).filter(
      ({ kind }) => !turn.trial || kind !== "prerequired",
    );
    const needed = requisites.flatMap(({ kind, on }) =>
      on.flatMap((chunk) => (kind === "prereq" ? trials : runs).get(chunk) ?? []),
    );
    needs.set(turn, requisites.some(({ on }) => on.length === 0) ? [] : needed);
  }

  // A trial cannot wait for a state that itself waits for that trial, so it goes ahead without it.
  const waiting: Needs = new Map(Array.from(needs.keys(), (turn) => [turn, []]));
  for (const [turn, needed] of needs) for (const each of needed) waiting.get(each)?.push(turn);
  for (const trial of trials.values()) {
    const later = new Set([trial]);
    for (const turn of later) for (const each of waiting.get(turn) ?? []) later.add(each);
    needs.set(trial, needs.get(trial)?.filter((turn) => turn.trial || !later.has(turn)) ?? []);
  }
  return needs;
}
