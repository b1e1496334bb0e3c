// What each entry of a map stands on: what it `requires`, and the entries that its settings name.
import { findCycles } from "@spindrift/config";
import { type Diagnostic, type Json, membersOf } from "@spindrift/core";
import { groupBy } from "../../runtime/group.ts";
import { isMachine, type Named } from "../../runtime/names.ts";
import { listSome } from "../records.ts";
import { asWritten } from "./shown.ts";
import type { Wanted } from "./wanted.ts";

interface Dependency {
  /** The key of the entry that must exist first. */
  readonly on: string;
  /** The setting that says so. */
  readonly setting: string;
}

/** The entries that each of these names in its settings, by its key. They are all on its own provider. */
export function referencesAmong(wanted: readonly Wanted[]): Map<string, Dependency[]> {
  const others = groupBy(
    wanted.filter(({ kind }) => kind !== undefined),
    ({ config, kind, name }) => JSON.stringify([config.provider.id, kind, name.toLowerCase()]),
  );
  const referencesOf = (one: Wanted): Dependency[] =>
    namesIn(one).flatMap(({ kind, name, setting }) =>
      (others.get(JSON.stringify([one.config.provider.id, kind, name.toLowerCase()])) ?? [])
        .filter((other) => other !== one && (other.name === name || other.keys?.definition?.ignoresCase))
        .map((other) => ({ on: other.key, setting })),
    );
  return new Map(others.size > 0 ? wanted.map((one) => [one.key, referencesOf(one)]) : []);
}

/** Every resource that an entry's settings may be naming, whether or not the map has it. */
export function namesIn({ keys, values }: Wanted): (Named & Pick<Dependency, "setting">)[] {
  return (keys?.references ?? []).flatMap(([setting, kind]) =>
    membersOf(values)
      .flatMap((member) => (member.key === setting ? textsIn(asWritten(member)) : []))
      .map((name) => ({ kind, name, setting })),
  );
}

function textsIn(value: Json): string[] {
  if (value === null || typeof value === "boolean") return [];
  return typeof value === "object" ? Object.values(value).flatMap(textsIn) : [String(value)];
}

/** By key, the keys of the entries that each must follow. `requires` means every other entry of that name. */
export function dependenciesOf(wanted: readonly Wanted[]): Map<string, string[]> {
  const byName = groupBy(wanted, ({ name }) => name);
  const references = referencesAmong(wanted);
  return new Map(
    wanted.map(({ key, config }) => {
      const required = config.requires.flatMap((name) => byName.get(name) ?? []).map((other) => other.key);
      const named = references.get(key)?.map(({ on }) => on) ?? [];
      return [key, [...new Set([...required, ...named])].filter((other) => other !== key)];
    }),
  );
}

/** The config package has looked for cycles among machines alone. */
export function cyclesAmong(wanted: readonly Wanted[]): Diagnostic[] {
  if (wanted.every(isMachine)) return [];
  const byKey = new Map(wanted.map((one) => [one.key, one]));
  const dependencies = dependenciesOf(wanted);
  const needsOf = ({ key }: Wanted): Wanted[] =>
    dependencies.get(key)?.flatMap((on) => byKey.get(on) ?? []) ?? [];
  return findCycles(wanted, needsOf).map((cycle) => ({
    severity: "error",
    at: cycle[0]?.config.at,
    message: `these need one another, so none can be made first: ${listSome(cycle.map(({ key }) => key))}`,
    hint: "Remove one of the settings or requires by which they name one another.",
  }));
}
