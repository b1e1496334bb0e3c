import { traverse, traverseTyped } from "../../tree.ts";
import type { Caller } from "../caller.ts";
import {
  define,
  defineTyped,
  delimiter,
  fallback,
  mapping,
  on,
  optional,
  type SaltModule,
  text,
} from "../define.ts";
import { filterBy } from "../filter-by.ts";
import { CHOICE, LOOKS_UP, lookUp, nonEmpty, pickItems } from "../lookups.ts";

const holding = (caller: Caller, path: string, step = ":") => caller.grains(path.split(step)[0]);

export const grains: SaltModule = {
  get: defineTyped(
    "Show one value of the grains, by a path such as a:b:c.",
    { key: text, default: fallback, delimiter, ordered: on },
    async (caller, { key, default: usual, delimiter }) =>
      lookUp(caller, await holding(caller, key, delimiter), key, delimiter) ?? usual,
    LOOKS_UP,
  ),
  item: define(
    "Show some of the grains.",
    { default: fallback, delimiter },
    async (caller, options, { args }) => pickItems(caller, await caller.grains(), args, options),
    { ...LOOKS_UP, rest: 0 },
  ),
  items: defineTyped(
    "Show all of the grains.",
    {},
    async (caller) => caller.reveal({ value: await caller.grains() }),
    LOOKS_UP,
  ),
  ls: define(
    "List the top-level keys of the grains.",
    {},
    async (caller) => Object.keys(await caller.grains()).sort(),
    LOOKS_UP,
  ),
  has_value: define(
    "Say whether there is such a grain.",
    { key: text },
    async (caller, { key }) => traverse(await holding(caller, key), key) !== undefined,
    LOOKS_UP,
  ),
  equals: define(
    "Say whether a grain has this value, compared as text.",
    { key: text, value: text },
    async (caller, { key, value }) =>
      text.read(traverseTyped(await holding(caller, key), key) ?? { value: "" }) === value,
    LOOKS_UP,
  ),
  filter_by: defineTyped(
    "Choose the entry of a mapping whose key matches a grain.",
    { lookup_dict: mapping, grain: optional(text, "os_family"), ...CHOICE },
    async (caller, { lookup_dict, grain, merge, ...keys }) =>
      filterBy(lookup_dict, traverse(await holding(caller, grain), grain), {
        ...keys,
        merge: nonEmpty(merge),
      }),
    LOOKS_UP,
  ),
};
