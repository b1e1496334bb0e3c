// Salt's filters that take lists and dicts.
import { fail } from "../errors.ts";
import { Walk } from "../limits.ts";
import { findAttribute } from "../python/access.ts";
import { arithmetic } from "../python/arithmetic.ts";
import { encode } from "../python/bytes.ts";
import { contains, equal, sorted } from "../python/compare.ts";
import { parseDecimal, parseInteger } from "../python/numbers.ts";
import { type Builtin, builtin, callAtOnce, table } from "../python/signature.ts";
import {
  asDict,
  asIndex,
  asString,
  Bytes,
  Dict,
  defined,
  isNumeric,
  isTuple,
  itemsOf,
  iterate,
  iterateTexts,
  length,
  truthy,
  type Value,
  wrongType,
} from "../python/values.ts";
import { setIfFixed, unique, valueSet } from "./collections.ts";
import { isCollection } from "./tests.ts";

function toBool(value: Value): boolean {
  if (typeof value === "string") return ["yes", "1", "true"].includes(value.toLowerCase());
  if (typeof value === "boolean" || typeof value === "bigint") return Number(value) > 0;
  return (Array.isArray(defined(value)) || value instanceof Dict) && length(value) > 0;
}

const WORDS = new Map(
  Object.entries({ true: true, yes: true, on: true, false: false, no: false, off: false }),
);

function descend(value: Value, key: Value): Value | undefined {
  const index = typeof key === "string" ? parseInteger(key, 10) : key;
  if (value instanceof Dict) {
    const found = value.get(key);
    const meant =
      typeof key === "string" ? (index ?? WORDS.get(key.toLowerCase()) ?? parseDecimal(key)) : undefined;
    return found === undefined && meant !== undefined ? value.get(meant) : found;
  }
  if (!Array.isArray(defined(value))) return undefined;
  const embedded = iterate(value).find((item) => item instanceof Dict && descend(item, key) !== undefined);
  if (embedded) return descend(embedded, key);
  return typeof index === "bigint" ? iterate(value).at(Number(index)) : undefined;
}

function traverse(value: Value, path: Value, fallback: Value = null, delimiter: Value = ":"): Value {
  let current = value;
  for (const key of typeof path === "string" ? path.split(asString(delimiter)) : (itemsOf(path) ?? [path])) {
    const next = descend(current, key);
    if (next === undefined) return fallback;
    current = next;
  }
  return current;
}

/** As in Salt, a dict counts as its keys. */
const membersOf = (value: Value): readonly Value[] | undefined =>
  isCollection(value) ? iterate(value) : undefined;

function flatten(value: Value, levels: Value = null, keepNulls: Value = false): Value {
  const walk = new Walk();
  const flat = (items: readonly Value[], depth: number): Value[] =>
    items.flatMap((item) => {
      walk.visit(depth, undefined);
      if (!truthy(keepNulls) && (item === null || item === "None" || item === "null")) return [];
      const inner = levels === null || depth < asIndex(levels) ? membersOf(item) : undefined;
      return inner ? flat(inner, depth + 1) : [item];
    });
  return flat(iterate(value), 0);
}

function sift(value: Value, other: Value, shared: boolean): Value[] {
  const others = valueSet(iterate(other));
  return iterate(value).filter((item) => others.has(item) === shared);
}

function setOperation(members: (value: Value, other: Value) => readonly Value[]): Builtin {
  return builtin("lst2", (value, other) => setIfFixed([value, other], unique(members(value, other))));
}

function compareDicts(before: Value, after: Value = null): Dict {
  const [old, now] = [before, after].map((one) => asDict(one ?? new Dict())) as [Dict, Dict];
  const changes = new Dict();
  for (const key of [...old.keys(), ...now.keys()]) {
    const [was, is] = [old.get(key), now.get(key)];
    if (is === undefined)
      changes.set(
        key,
        new Dict([
          ["new", ""],
          ["old", was ?? null],
        ]),
      );
    else if (was === undefined || !equal(was, is))
      changes.set(
        key,
        new Dict([
          ["old", was === undefined ? "" : was],
          ["new", is],
        ]),
      );
  }
  return changes;
}

function compareLists(before: Value, after: Value): Dict {
  const sides = Object.entries({ new: sift(after, before, false), old: sift(before, after, false) });
  return new Dict(sides.filter(([, items]) => items.length > 0));
}

/** A copy with bytes for all its text. */
function encoded(value: Value, walk = new Walk(), depth = 0): Value {
  walk.visit(depth, undefined);
  const inner = (item: Value): Value => encoded(item, walk, depth + 1);
  if (typeof value === "string") {
    // Each byte takes as much room as an item.
    walk.add(value.length * 32);
    return encode(value);
  }
  if (value instanceof Dict) return new Dict(value.entries().map((entry) => entry.map(inner)));
  return Array.isArray(value) || isTuple(value) ? iterate(value).map(inner) : defined(value);
}

function toEntries(value: Value): Value {
  if (!(value instanceof Dict) && !Array.isArray(value)) return wrongType("a dict or a list", value);
  const pairs =
    value instanceof Dict
      ? value.entries()
      : value.map((item, index): [Value, Value] => [BigInt(index), item]);
  return pairs.map(
    ([key, item]) =>
      new Dict([
        ["key", key],
        ["value", item],
      ]),
  );
}

/** As in Salt, an entry whose key is false, such as 0, is left out. */
function fromEntries(entries: Value): Dict {
  return new Dict(
    iterate(entries).flatMap((entry) => {
      const fields = new Dict(
        asDict(entry)
          .entries()
          .map(([name, item]) => [typeof name === "string" ? name.toLowerCase() : name, item]),
      );
      const key = [fields.get("key") ?? null, fields.get("name") ?? null].find(truthy);
      return key === undefined ? [] : [[key, fields.get("value") ?? null]];
    }),
  );
}

const exactly = (value: Value, amount: Value = 1n): boolean =>
  iterate(value).filter(truthy).length === asIndex(amount);
const encodeDict = builtin("", (value) => encoded(asDict(value)));
const encodeList = builtin("", (value) => encoded([...iterate(value)]));

export const SALT_DATA_FILTERS = table({
  avg: builtin("", (value) => {
    if (isNumeric(value)) return Number(value);
    const total = iterate(value).reduce((sum: Value, item) => arithmetic("+", sum, item), 0n);
    return arithmetic("/", total, BigInt(length(value)));
  }),
  compare_dicts: builtin("new?", compareDicts),
  compare_lists: builtin("new", compareLists),
  difference: setOperation((value, other) => sift(value, other, false)),
  exactly_n_true: builtin("amount?", exactly),
  exactly_one_true: builtin("", exactly),
  flatten: builtin("levels? preserve_nulls?", flatten),
  from_entries: builtin("", fromEntries),
  intersect: setOperation((value, other) => sift(value, other, true)),
  is_iter: builtin("", (value) => isCollection(defined(value))),
  is_list: builtin("", (value) => Array.isArray(value)),
  // Salt's two older names encode as well.
  json_decode_dict: encodeDict,
  json_decode_list: encodeList,
  json_encode_dict: encodeDict,
  json_encode_list: encodeList,
  method_call: (value, [name = fail("missing the method's name"), ...args], keywords) => {
    const method = findAttribute(defined(value), asString(name));
    return method === undefined ? null : callAtOnce(method, args, keywords);
  },
  sequence: builtin("", (value) =>
    isCollection(defined(value)) && !(value instanceof Bytes) ? value : [value],
  ),
  sorted_ignorecase: builtin("", (value) =>
    sorted(iterateTexts(value), (item) => asString(item).toLowerCase()),
  ),
  substring_in_list: builtin("list_to_search", (sought, items) =>
    iterateTexts(items).some((item) => contains(item, sought)),
  ),
  symmetric_difference: setOperation((value, other) => [
    ...sift(value, other, false),
    ...sift(other, value, false),
  ]),
  to_bool: builtin("", toBool),
  to_entries: builtin("", toEntries),
  traverse: builtin("key default? delimiter?", traverse),
  union: setOperation((value, other) => iterate(arithmetic("+", [...iterate(value)], [...iterate(other)]))),
});
