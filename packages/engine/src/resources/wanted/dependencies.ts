// What each entry of a map stands on: what it `requires`, and the entries that its settings name.
import { findCycles } from "@spindrift/config";
import { type Diagnostic, type Json, membersOf, qualifiedName } from "@spindrift/core";
import { groupBy } from "../../runtime/group.ts";
import { isMachine, type Named, spellingsOf } from "../../runtime/names.ts";
import { listSome } from "../records.ts";
import { asWritten } from "./shown.ts";
import type { Wanted } from "./wanted.ts";

/** A resource that a setting names. */
export interface Reference extends Named {
  readonly setting: string;
}

/** Equal for whatever a setting on this provider could mean by the name, in any letter case. */
export function placeOf(provider: string, { kind, name }: Named): string {
  return JSON.stringify([provider, kind, name.toLowerCase()]);
}

/** The entries that each of these names in its settings, by its key. They are all on its own provider. */
export function referencesAmong(wanted: readonly Wanted[]): Map<string, Reference[]> {
  const candidates = wanted.filter(({ kind }) => kind !== undefined);
  const others = groupBy(candidates, (one) => placeOf(one.config.provider.id, one));
  const referencesOf = (one: Wanted): Reference[] =>
    namesIn(one).flatMap(({ kind, name, setting }) =>
      (others.get(placeOf(one.config.provider.id, { kind, name })) ?? [])
        .filter((other) => other !== one && (other.name === name || other.keys?.definition?.ignoresCase))
        .map((other) => ({ kind, name: other.name, setting })),
    );
  return new Map(others.size > 0 ? wanted.map((one) => [one.key, referencesOf(one)]) : []);
}

/** Every resource that an entry's settings may be naming, whether or not the map has it. */
export function namesIn({ keys, values }: Wanted): Reference[] {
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

/** By key, the keys of the entries that each must follow. A bare name in `requires` means every other entry of that name. */
export function dependenciesOf(wanted: readonly Wanted[]): Map<string, string[]> {
  const byName = groupBy(wanted.some(({ config }) => config.requires.length > 0) ? wanted : [], spellingsOf);
  const references = referencesAmong(wanted);
  return new Map(
    wanted.map(({ key, config }) => {
      const required = config.requires.flatMap((name) => byName.get(name) ?? []).map((other) => other.key);
      const named = references.get(key)?.map(qualifiedName) ?? [];
      return [key, [...new Set([...required, ...named])].filter((other) => other !== key)];
    }),
  );
}

/** The config package has looked for cycles among machines' bare names alone. */
export function cyclesAmong(wanted: readonly Wanted[]): Diagnostic[] {
  if (wanted.every((one) => isMachine(one) && !one.config.requires.join().includes("/"))) return [];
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
