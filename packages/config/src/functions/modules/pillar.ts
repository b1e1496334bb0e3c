import { isJsonArray, isJsonObject, type Json, type JsonObject, membersOf } from "@spindrift/core";
import { deepMerge } from "../../merge.ts";
import { openRoots } from "../../sls/roots.ts";
import { traverse } from "../../tree.ts";
import { requireUsable } from "../../unusable.ts";
import type { Caller } from "../caller.ts";
import {
  type Bound,
  define,
  defineTyped,
  delimiter,
  fallback,
  mapping,
  off,
  optional,
  type SaltModule,
  text,
  truth,
} from "../define.ts";
import { filterBy } from "../filter-by.ts";
import { CHOICE, LOOKS_UP, lookUp, maybeAnything, nonEmpty, pickItems } from "../lookups.ts";

const ENVIRONMENT = { pillarenv: optional(text), saltenv: optional(text) };

function pillarOf(caller: Caller, { pillarenv, saltenv }: Bound<typeof ENVIRONMENT>): Promise<JsonObject> {
  return caller.pillar(pillarenv ?? (caller.opts.pillarenv_from_saltenv === true ? saltenv : undefined));
}

function keysOf(data: JsonObject): Json {
  return membersOf(data).map(({ key }) => key);
}

/** Lays a value over a default of its own kind. */
function layOver(usual: Json | undefined, found: Json, joinLists: boolean): Json {
  if (isJsonObject(usual) && isJsonObject(found)) return deepMerge(usual, found, { joinLists });
  if (!isJsonArray(usual) || !isJsonArray(found)) return found;
  return deepMerge({ list: usual }, { list: found }, { joinLists: true }).list ?? found;
}

const get = defineTyped(
  "Show one value of the pillar, by a path such as a:b:c.",
  {
    key: text,
    default: maybeAnything,
    merge: off,
    merge_nested_lists: optional(truth),
    delimiter,
    ...ENVIRONMENT,
  },
  async (caller, args) => {
    const {
      key,
      default: usual,
      merge_nested_lists: joinLists = caller.opts.pillar_merge_lists === true,
    } = args;
    const found = lookUp(caller, await pillarOf(caller, args), key, args.delimiter);
    // A module would take a stand-in for the value.
    if (caller.kind === "code") requireUsable(found?.value);
    if (found) return args.merge ? { ...found, value: layOver(usual?.value, found.value, joinLists) } : found;
    if (usual || caller.opts.pillar_raise_on_missing !== true) return usual ?? { value: "" };
    throw new Error(
      `the pillar has no key "${key}", and pillar_raise_on_missing is set. Add it, or give a default`,
    );
  },
  LOOKS_UP,
);

const items = defineTyped(
  "Show all of the pillar, or the keys that are named.",
  { pillar: optional(mapping), ...ENVIRONMENT },
  async (caller, options, { args }) => {
    const own = await pillarOf(caller, options);
    const all = options.pillar ? deepMerge(own, options.pillar) : own;
    if (args.length === 0) return caller.reveal({ value: all });
    return { value: pickItems(caller, all, args, { default: { value: "" }, delimiter: ":" }) };
  },
  { ...LOOKS_UP, rest: 0 },
);

export const pillar: SaltModule = {
  get,
  fetch: get,
  items,
  data: items,
  item: define(
    "Show some of the pillar.",
    { default: fallback, delimiter, ...ENVIRONMENT },
    async (caller, options, { args }) => pickItems(caller, await pillarOf(caller, options), args, options),
    { ...LOOKS_UP, rest: 0 },
  ),
  raw: defineTyped(
    "Show all of the pillar, or one top-level key.",
    { key: optional(text) },
    async (caller, { key }) => {
      const all = await caller.pillar();
      if (!key) return caller.reveal({ value: all });
      return caller.reveal(membersOf(all).find((member) => member.key === key) ?? { value: {} }, [key]);
    },
    LOOKS_UP,
  ),
  ls: define(
    "List the top-level keys of the pillar.",
    {},
    async (caller) => keysOf(await caller.pillar()),
    LOOKS_UP,
  ),
  keys: define(
    "List the keys of a mapping in the pillar.",
    { key: text, delimiter },
    async (caller, { key, delimiter }) => {
      const found = traverse(await caller.pillar(), key, delimiter);
      if (isJsonObject(found)) return keysOf(found);
      throw new Error(found === undefined ? `the pillar has no key "${key}"` : `"${key}" is not a mapping`);
    },
    LOOKS_UP,
  ),
  filter_by: defineTyped(
    "Choose the entry of a mapping whose key matches a value of the pillar.",
    { lookup_dict: mapping, pillar: text, ...CHOICE },
    async (caller, { lookup_dict, pillar: path, merge, ...keys }) =>
      filterBy(lookup_dict, requireUsable(traverse(await caller.pillar(), path)), {
        ...keys,
        merge: nonEmpty(merge),
      }),
    LOOKS_UP,
  ),
  file_exists: define(
    "Say whether a file is under pillar_roots.",
    { path: text, saltenv: optional(text) },
    async ({ globals }, { path, saltenv }) => {
      const roots = await openRoots(globals, "pillar_roots", "/srv/pillar");
      return (saltenv ? [saltenv] : roots.environments).some((env) => roots.locate(env, path) !== undefined);
    },
  ),
};
