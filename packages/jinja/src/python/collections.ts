import { fail } from "../errors.ts";
import { checkItems, Walk } from "../limits.ts";
import { equal, indexOf, sorted } from "./compare.ts";
import { repr } from "./print.ts";
import { builtin, callAtOnce, NO_KEYWORDS, table } from "./signature.ts";
import { heldBy, listOf, spell, spellingAt } from "./spellings.ts";
import { asIndex, Dict, iterate, type Keywords, Sequence, truthy, tuple, type Value } from "./values.ts";

function position(items: readonly Value[], item: Value): number {
  const index = indexOf(items, item);
  return index < 0 ? fail(`${repr(item)} is not in the list`) : index;
}

/** Makes a method that changes its object and, as in Python, returns None. */
function changing<Self>(
  change: (self: Self, ...args: Value[]) => unknown,
): (self: Self, ...args: Value[]) => null {
  return (self, ...args) => {
    change(self, ...args);
    return null;
  };
}

export function unpack(value: Value, count: number): readonly Value[] {
  const items = iterate(value);
  return items.length === count ? items : fail(`cannot unpack ${items.length} values into ${count}`);
}

/** Python's `dict(...)`. */
export function makeDict(args: readonly Value[], keywords: Keywords): Dict {
  if (args.length > 1) fail(`expected at most 1 argument, got ${args.length}`);
  const [source = []] = args;
  const pairs = source instanceof Dict ? source.entries() : iterate(source).map((pair) => unpack(pair, 2));
  const named = [...keywords].map(([name, value]) =>
    spell([name, value], 1n, spellingAt(keywords, name, value)),
  );
  return new Dict([...pairs, ...named]);
}

export const SEQUENCE_METHODS = table<readonly Value[]>({
  count: builtin("value", (items, sought) => {
    const walk = new Walk();
    return BigInt(items.filter((item) => equal(item, sought, walk)).length);
  }),
  index: builtin("value start? stop?", (items, sought, start = 0n, stop = BigInt(items.length)) => {
    const skipped = items.length - items.slice(asIndex(start)).length;
    return BigInt(skipped + position(items.slice(skipped, asIndex(stop)), sought));
  }),
});

export const LIST_METHODS = table<Value[]>({
  ...Object.fromEntries(SEQUENCE_METHODS),
  append: builtin(
    "object",
    changing((list, item) => checkItems(list.push(item))),
  ),
  clear: builtin(
    "",
    changing((list) => list.splice(0)),
  ),
  copy: builtin("", (list) => [...list]),
  extend: builtin("iterable", (list, items) => {
    for (const item of [...iterate(items)]) checkItems(list.push(item));
    return null;
  }),
  insert: builtin("index object", (list, index, item) => {
    checkItems(list.length + 1);
    list.splice(asIndex(index), 0, item);
    return null;
  }),
  pop: builtin("index?", (list, index = -1n) => {
    if (list.at(asIndex(index)) === undefined)
      fail(`a list of ${list.length} has no item ${repr(index)} to pop`);
    return list.splice(asIndex(index), 1)[0] ?? null;
  }),
  remove: builtin(
    "value",
    changing((list, item) => list.splice(position(list, item), 1)),
  ),
  reverse: builtin(
    "",
    changing((list) => list.reverse()),
  ),
  sort: builtin("reverse? key?", (list, reverse = false, key = null) => {
    const keyOf = (item: Value): Value => (key === null ? item : callAtOnce(key, [item], NO_KEYWORDS));
    for (const [index, item] of sorted(list, keyOf, truthy(reverse)).entries()) list[index] = item;
    return null;
  }),
});

export const DICT_METHODS = table<Dict>({
  clear: builtin("", (dict) => {
    for (const key of dict.keys()) dict.delete(key);
    return null;
  }),
  copy: builtin("", (dict) => new Dict(dict.entries())),
  fromkeys: builtin(
    "iterable value?",
    (_, keys, value = null) => new Dict(iterate(keys).map((key) => [key, value])),
  ),
  get: builtin("key default?", (dict, key, fallback = null) => {
    const value = dict.get(key);
    return value === undefined ? fallback : value;
  }),
  items: builtin("", (dict) => new Sequence("dict_items", dict.entries().map(tuple))),
  keys: builtin("", (dict) => new Sequence("dict_keys", listOf(heldBy(dict)))),
  pop: builtin("key default?", (dict, key, fallback?: Value) => {
    const value = dict.get(key);
    dict.delete(key);
    if (value !== undefined) return value;
    return fallback === undefined ? fail(`the dict has no key ${repr(key)}`) : fallback;
  }),
  popitem: builtin("", (dict) => {
    const entry = dict.entries().at(-1) ?? fail("the dict is empty");
    dict.delete(entry[0]);
    return tuple(entry);
  }),
  setdefault: builtin("key default?", (dict, key, fallback = null) => {
    if (dict.get(key) === undefined) dict.set(key, fallback);
    return dict.get(key) ?? null;
  }),
  update: (dict, args, keywords) => {
    for (const entry of makeDict(args, keywords).entries()) dict.put(entry);
    return null;
  },
  values: builtin(
    "",
    (dict) => new Sequence("dict_values", listOf(dict.entries().flatMap((entry) => heldBy(entry).slice(1)))),
  ),
});
