// What a target cannot run, and what must be left out with it.
import type { Chunk } from "@spindrift/config";
import { type Diagnostic, suggest } from "@spindrift/core";
import { whyMissing } from "../job/calls.ts";
import { describeFailure, failureBehind } from "../job/failures.ts";
import type { FunctionCall, Job, Table } from "../job/job.ts";
import type { Listening } from "./listen.ts";
import type { Graph } from "./requisites.ts";

/** Salt's states that users will look for beside those of a driver, with why no driver has them. */
const MINION_STATES: ReadonlyMap<string, string> = new Map([
  [
    "virt.keys",
    "it has a minion write TLS keys from the master's external pillar. Install them on the host another way",
  ],
]);

export type Fault = Pick<Diagnostic, "message" | "hint" | "key">;

export function missingState(table: Table, name: string): Fault {
  const failure = failureBehind(table, name);
  if (failure) return { message: describeFailure(failure) };
  const why = MINION_STATES.get(name);
  if (why) return { message: `${name} is not supported: ${why}` };
  return {
    message: `the ${table.driver.name} driver has no state ${name}`,
    hint: suggest(name, table.states.keys()),
  };
}

/** Why a function that a state names cannot run on the job's target. */
export async function missingFunction(job: Job, { name, key }: FunctionCall): Promise<Fault | undefined> {
  const refused = await job.table.functions.get(name)?.whyRefused?.(job);
  const isNamed = key === "name" || key.startsWith(name);
  if (refused) return { key, message: `${isNamed ? name : key} is refused: ${refused}` };
  const missing = whyMissing(job.table, name);
  return missing === undefined ? undefined : { key, message: missing };
}

/** A requisite on a state that never ran is a guard that cannot be evaluated, so its holder goes too. */
export function withDependants(
  graph: Graph,
  listenings: readonly Listening[],
  lacking: ReadonlyMap<Chunk, readonly Fault[]>,
): Map<Chunk, string> {
  const dependants = new Map(Array.from(graph.keys(), (chunk): [Chunk, Chunk[]] => [chunk, []]));
  for (const [chunk, requisites] of graph)
    for (const needed of requisites.flatMap(({ on }) => on)) dependants.get(needed)?.push(chunk);
  for (const { listeners, heard } of listenings)
    for (const chunk of heard) dependants.get(chunk)?.push(...listeners);
  const reasons = new Map(
    Array.from(lacking, ([chunk, faults]) => [chunk, faults.map(({ message }) => message).join("; ")]),
  );
  // A Map's iterator also visits what is added on the way.
  for (const chunk of reasons.keys()) {
    for (const dependant of dependants.get(chunk) ?? []) {
      if (!reasons.has(dependant)) reasons.set(dependant, `it depends on "${chunk.id}", which was skipped`);
    }
  }
  return reasons;
}
