import type { Plan } from "@spindrift/engine";
import type { Asset, Records, Traits } from "./site.ts";

export interface Expected {
  readonly names: readonly string[];
  readonly traits: Traits;
  /** `Records.others` before anything ran. */
  readonly others: string;
  /** Every plan of the trial. What they said would stay is no orphan. */
  readonly plans: readonly Plan[];
}

export interface Keys {
  /** On the master, by minion id. */
  readonly accepted: ReadonlyMap<string, string>;
  /** What each machine was last given, and what was on the master before anything ran. */
  readonly expected: ReadonlyMap<string, string>;
}

function namedBy(plans: readonly Plan[], fate: "goes" | "stays"): Set<string> {
  const ids = plans
    .flatMap(({ steps }) => steps)
    .filter(({ action }) => ["destroy", "replace", "discard"].includes(action))
    .flatMap(({ machine, parts = [], leftovers = [] }) => [
      ...(fate === "goes" ? [...leftovers, ...(machine ? [machine] : [])] : []),
      ...parts.filter((part) => part.fate === fate),
    ]);
  return new Set(ids.map(({ id }) => id.toLowerCase()));
}

/** Whatever existed before some runs and is gone after them, though none of their plans said that it would go. */
export function judgeLosses(
  before: readonly Asset[],
  after: readonly Asset[],
  plans: readonly Plan[],
): string[] {
  const named = namedBy(plans, "goes");
  const left = new Set(after.map(({ key }) => key));
  return before
    .filter(({ key, ids }) => !left.has(key) && !ids.some((id) => named.has(id.toLowerCase())))
    .map(({ ids }) => `lost without being named: ${ids[0]}`);
}

/** Every way in which the provider's records depart from the map. */
export function judgeRecords({ machines, orphans, others }: Records, expected: Expected): string[] {
  const kept = namedBy(expected.plans, "stays");
  const faults = orphans.filter((id) => !kept.has(id.toLowerCase())).map((orphan) => `orphan: ${orphan}`);
  if (others !== expected.others) faults.push("something of someone else's was changed");
  for (const name of expected.names) {
    const count = machines.filter((machine) => machine.name === name).length;
    if (count !== 1) faults.push(`${name} exists ${count} times`);
  }
  for (const { name, mark, traits } of machines) {
    if (!expected.names.includes(name)) {
      faults.push(`${name} should not exist`);
      continue;
    }
    if (!mark.includes("phase=done") || mark.includes("restart=")) faults.push(`${name} is not finished`);
    for (const [trait, value] of Object.entries(expected.traits))
      if (traits[trait] !== value) faults.push(`${name} has ${trait} ${traits[trait]}, not ${value}`);
  }
  return faults;
}

export function judgeKeys({ accepted, expected }: Keys): string[] {
  return [...new Set([...accepted.keys(), ...expected.keys()])].flatMap((id) => {
    if (!expected.has(id)) return [`orphan: the key ${id}`];
    return accepted.get(id) === expected.get(id) ? [] : [`the master lacks the key that ${id} has`];
  });
}
