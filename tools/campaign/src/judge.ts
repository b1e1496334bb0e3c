import type { Records, Traits } from "./site.ts";

export interface Expected {
  readonly names: readonly string[];
  readonly traits: Traits;
  /** `Records.others` before anything ran. */
  readonly others: string;
}

export interface Keys {
  /** On the master, by minion id. */
  readonly accepted: ReadonlyMap<string, string>;
  /** What each machine was last given, and what was on the master before anything ran. */
  readonly expected: ReadonlyMap<string, string>;
}

/** Every way in which the provider's records depart from the map. */
export function judgeRecords({ machines, orphans, others }: Records, expected: Expected): string[] {
  const faults = orphans.map((orphan) => `orphan: ${orphan}`);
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
