import { isJsonObject, type Json, type JsonObject, membersOf, type Typed } from "@spindrift/core";
import { matchesGlob } from "@spindrift/jinja/python";
import { deepMerge } from "../merge.ts";

interface FilterByOptions {
  /** Laid over the chosen entry. */
  readonly merge?: JsonObject | undefined;
  /** The key to use when none matches. Default: `default`. */
  readonly default?: string | undefined;
  /** The key of an entry to lay the chosen one over. */
  readonly base?: string | undefined;
}

/** Salt's `grains.filter_by`: the entry whose key, as a glob, matches `value` or else one of its items. */
export function filterBy(
  lookup: JsonObject,
  value: Json | undefined,
  { merge, default: usual = "default", base }: FilterByOptions,
): Typed {
  const members = new Map(membersOf(lookup).map((member) => [String(member.key), member]));
  const entries = new Map(Object.entries(lookup));
  const [key = usual] = [value ?? []]
    .flat()
    .flatMap((one) => [...entries.keys()].filter((each) => matchesGlob(String(one), each)));
  const chosen = [base === undefined ? undefined : entries.get(base), entries.get(key), merge].reduce<Json>(
    (lower, higher) =>
      isJsonObject(lower) && isJsonObject(higher) ? deepMerge(lower, higher) : (higher ?? lower),
    null,
  );
  const member = members.get(entries.get(key) === chosen ? key : (base ?? key));
  return member?.value === chosen ? member : { value: chosen };
}
