import { isJsonObject, type Json, membersOf, type Typed, usageError } from "@spindrift/core";
import { deepMerge } from "../../merge.ts";
import { compileTarget } from "../../targeting/matcher.ts";
import type { Caller } from "../caller.ts";
import {
  type Bound,
  define,
  defineTyped,
  delimiter,
  mapping,
  off,
  optional,
  type SaltFunction,
  type SaltModule,
  text,
  texts,
} from "../define.ts";
import { nonEmpty, overrides } from "../lookups.ts";

const minion_id = optional(text);
const HOW = { tgt_type: optional(text, "compound"), minion_id };
const CHOICE = { ...HOW, merge: overrides, merge_lists: off };

interface Question {
  readonly tgt_type: string;
  readonly minion_id?: string | undefined;
  readonly delimiter?: string;
}

/** Salt takes a malformed expression for no match. Here it is an error, as it is on the command line. */
async function matches(caller: Caller, target: string, how: Question): Promise<boolean> {
  const subject = { id: how.minion_id ?? caller.id, grains: caller.grains, pillar: () => caller.pillar() };
  return compileTarget(caller.globals, target, how.tgt_type.replace(/_$/, ""), how.delimiter).matches(
    subject,
  );
}

function merged(chosen: Typed, { merge, merge_lists: joinLists }: Bound<typeof CHOICE>): Typed {
  const over = nonEmpty(merge);
  if (!over) return chosen;
  const under = chosen.value ?? {};
  if (!isJsonObject(under)) throw usageError("the chosen value is not a mapping, so nothing merges with it");
  return { value: deepMerge(under, over, { joinLists }) };
}

function byId(tgt_type: string, what: string): SaltFunction {
  return define(
    `Say whether the id matches ${what}.`,
    { tgt: texts, minion_id },
    (caller, { tgt, minion_id }) =>
      matches(caller, tgt.join(tgt_type === "list" ? "," : " "), { tgt_type, minion_id }),
  );
}

function byData(tgt_type: string, what: string): SaltFunction {
  return define(`Say whether ${what}.`, { tgt: text, delimiter }, (caller, { tgt, delimiter }) =>
    matches(caller, tgt, { tgt_type, delimiter }),
  );
}

export const match: SaltModule = {
  glob: byId("glob", "a glob"),
  pcre: byId("pcre", "a regular expression"),
  list: byId("list", "a list"),
  compound: byId("compound", "a compound expression, which may also ask about grains and pillar"),
  grain: byData("grain", "a grain matches key:glob"),
  grain_pcre: byData("grain_pcre", "a grain matches key:regex"),
  pillar: byData("pillar", "the pillar matches key:glob"),
  pillar_pcre: byData("pillar_pcre", "the pillar matches key:regex"),
  ipcidr: define("Say whether an address of the grains is in a subnet.", { tgt: text }, (caller, { tgt }) =>
    matches(caller, tgt, { tgt_type: "ipcidr" }),
  ),
  filter_by: defineTyped(
    "Choose the first entry of a mapping whose key, as a target, matches.",
    { lookup: mapping, ...CHOICE, default: optional(text, "default") },
    async (caller, { lookup, default: usual, ...how }) => {
      const entries = membersOf(lookup);
      for (const entry of entries)
        if (await matches(caller, String(entry.key), how)) return merged(entry, how);
      return entries.find(({ key }) => String(key) === usual) ?? { value: null };
    },
  ),
  ifelse: defineTyped(
    "Take pairs of a target and a value, then a default, and choose the first value whose target matches.",
    CHOICE,
    async (caller, how, { args }) => {
      const usual = args.at(-1);
      if (!usual || args.length % 2 === 0) throw usageError("match.ifelse takes an odd number of arguments");
      for (const [index, target] of args.slice(0, -1).entries()) {
        if (index % 2 === 1) continue;
        const isChosen =
          typeof target.value === "boolean"
            ? target.value
            : await matches(caller, text.read(target) ?? "", how);
        if (isChosen) return merged(args[index + 1] ?? usual, how);
      }
      return usual;
    },
    { rest: 0 },
  ),
  search_by: define(
    "List the keys of a mapping whose lists hold a target that matches, or None.",
    { lookup: mapping, ...HOW },
    async (caller, { lookup, ...how }) => {
      const found: Json[] = [];
      for (const entry of membersOf(lookup)) {
        const targets = texts.read(entry);
        if (!targets) throw usageError(`the entry "${entry.key}" is not a list of targets`);
        for (const target of targets) if (await matches(caller, target, how)) found.push(entry.key);
      }
      return found.length > 0 ? found : null;
    },
  ),
};
