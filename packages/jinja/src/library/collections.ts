import { randomInt } from "node:crypto";
import { fail } from "../errors.ts";
import { checkItems, join, Walk } from "../limits.ts";
import { findAttribute, getItem, getSlice, missing } from "../python/access.ts";
import { arithmetic } from "../python/arithmetic.ts";
import { equal, order, sorted } from "../python/compare.ts";
import { str } from "../python/print.ts";
import { type Builtin, builtin, table } from "../python/signature.ts";
import {
  asDict,
  asIndex,
  asString,
  defined,
  hash,
  isTuple,
  iterate,
  type Keywords,
  length,
  Sequence,
  truthy,
  tuple,
  Undefined,
  type Value,
} from "../python/values.ts";

type Getter = (item: Value) => Value;

/** Follows a dotted path such as `disks.0.size`. */
function getter(path: Value, fallback: Value = null, loosen: Getter = (item) => item): Getter {
  const toKey = (part: string): Value => (/^\d{1,15}$/.test(part) ? BigInt(part) : part);
  const keys = typeof path === "string" ? path.split(".").map(toKey) : path === null ? [] : [path];
  const follow = (object: Value, key: Value): Value => {
    const found = getItem(object, key);
    if (found instanceof Undefined && fallback !== null) return fallback;
    return loosen(found);
  };
  return (item) => keys.reduce(follow, item);
}

function sortKey(path: Value, caseSensitive: Value, fallback: Value = null): Getter {
  const get = getter(path, fallback);
  const walk = new Walk();
  return (item) => {
    const key = get(item);
    if (typeof key !== "string" || truthy(caseSensitive)) return key;
    // Each key is a copy, and a filter may ask for it a few times.
    walk.add(key.length / 4);
    return key.toLowerCase();
  };
}

function itemAt(items: readonly Value[], index: number): Value {
  return items.length > 0 ? (items.at(index) ?? null) : new Undefined(() => "the sequence is empty");
}

// Salt replaces min, max and unique with filters that tell upper case from lower, hence their defaults.
function extreme(sign: number): Builtin {
  return builtin("case_sensitive? attribute?", (value, caseSensitive = true, path = null) => {
    const [items, key] = [iterate(value), sortKey(path, caseSensitive)];
    const better = (best: Value, item: Value): Value =>
      order(key(item), key(best)) * sign > 0 ? item : best;
    return items.length > 0 ? items.reduce(better) : itemAt(items, 0);
  });
}

/** A set that also takes lists and dicts, which have no hash. */
export function valueSet(items: readonly Value[] = []): {
  has(item: Value): boolean;
  add(item: Value): void;
} {
  const scalars = new Set<unknown>();
  const others: Value[] = [];
  const isScalar = (item: Value): boolean => item === null || typeof defined(item) !== "object";
  const add = (item: Value): void => {
    if (isScalar(item)) scalars.add(hash(item));
    else if (others.push(item) > 5000) fail("too many lists or dicts to compare (the limit is 5,000)");
  };
  for (const item of items) add(item);
  return {
    add,
    has: (item) => (isScalar(item) ? scalars.has(hash(item)) : others.some((one) => equal(one, item))),
  };
}

export function unique(items: readonly Value[], key: Getter = (item) => item): Value[] {
  const seen = valueSet();
  return items.filter((item) => {
    if (seen.has(key(item))) return false;
    seen.add(key(item));
    return true;
  });
}

/** Salt answers with a set where it is given only text and tuples. */
export function setIfFixed(given: readonly Value[], items: Value[]): Value {
  return given.every((one) => typeof one === "string" || isTuple(one)) ? new Sequence("set", items) : items;
}

function positive(count: Value): number {
  return asIndex(count) > 0 ? checkItems(asIndex(count)) : fail("the count must be above zero");
}

function batch(value: Value, count: Value, fill: Value = null): Value {
  const [items, size] = [iterate(value), positive(count)];
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) => {
    const row = items.slice(index * size, (index + 1) * size);
    while (fill !== null && row.length < size) row.push(fill);
    return row;
  });
}

function slice(value: Value, count: Value, fill: Value = null): Value {
  const [items, columns] = [iterate(value), positive(count)];
  const longer = items.length % columns;
  const start = (index: number): number =>
    index * Math.floor(items.length / columns) + Math.min(index, longer);
  return Array.from({ length: columns }, (_, index) => {
    const column = items.slice(start(index), start(index + 1));
    return fill !== null && index >= longer ? [...column, fill] : column;
  });
}

function groupBy(value: Value, path: Value, fallback: Value = null, caseSensitive: Value = false): Value {
  const [key, label] = [sortKey(path, caseSensitive, fallback), getter(path, fallback)];
  const groups: [Value, ...Value[]][] = [];
  for (const item of sorted(iterate(value), key)) {
    const last = groups.at(-1);
    if (last && equal(key(last[0]), key(item))) last.push(item);
    else groups.push([item]);
  }
  return groups.map(
    (group) => new Sequence("tuple", [label(group[0]), group], { fields: ["grouper", "list"] }),
  );
}

const orDefault = builtin("default_value? boolean?", (value, fallback = "", ifFalse = false) =>
  value instanceof Undefined || (truthy(ifFalse) && !truthy(value)) ? fallback : value,
);

export const COLLECTION_FILTERS = table({
  attr: builtin("name", (value, name) => {
    const found = findAttribute(defined(value), asString(name));
    return found === undefined ? missing(value, name) : found;
  }),
  batch: builtin("linecount fill_with?", batch),
  count: builtin("", (value) => BigInt(length(value))),
  d: orDefault,
  default: orDefault,
  dictsort: builtin(
    "case_sensitive? by? reverse?",
    (value, caseSensitive = false, by = "key", reverse = false) => {
      if (by !== "key" && by !== "value") fail("'by' must be 'key' or 'value'");
      return sorted(
        asDict(value).entries().map(tuple),
        sortKey(by === "key" ? 0n : 1n, caseSensitive),
        truthy(reverse),
      );
    },
  ),
  first: builtin("", (value) => itemAt(iterate(value), 0)),
  groupby: builtin("attribute default? case_sensitive?", groupBy),
  items: builtin("", (value) => (value instanceof Undefined ? [] : asDict(value).entries().map(tuple))),
  last: builtin("", (value) => itemAt(iterate(value), -1)),
  length: builtin("", (value) => BigInt(length(value))),
  list: builtin("", (value) => [...iterate(value)]),
  max: extreme(1),
  min: extreme(-1),
  random: builtin("", (value) => itemAt(iterate(value), randomInt(length(value) || 1))),
  reverse: builtin("", (value) =>
    typeof value === "string" ? getSlice(value, [null, null, -1n]) : iterate(value).toReversed(),
  ),
  slice: builtin("slices fill_with?", slice),
  sort: builtin(
    "reverse? case_sensitive? attribute?",
    (value, reverse = false, caseSensitive = false, path = null) => {
      const keys = (typeof path === "string" ? path.split(",") : [path]).map((one) =>
        sortKey(one, caseSensitive),
      );
      return sorted(iterate(value), (item) => keys.map((key) => key(item)), truthy(reverse));
    },
  ),
  sum: builtin("attribute? start?", (value, path = null, start = 0n) => {
    const items = iterate(value).map(getter(path));
    // Adding lists one by one would copy the result once for each of them.
    if (Array.isArray(start) && items.every((item) => Array.isArray(item))) {
      checkItems(items.reduce((total, item) => total + item.length, start.length));
      return [start, ...items].flat();
    }
    return items.reduce((total: Value, item) => arithmetic("+", total, item), start);
  }),
  unique: builtin("case_sensitive? attribute?", (value, caseSensitive = true, path = null) =>
    setIfFixed([value], unique(iterate(value), sortKey(path, caseSensitive))),
  ),
});

export type ApplyByName = (
  kind: "filter" | "test",
  name: string,
  subject: Value,
  args: readonly Value[],
  keywords: Keywords,
) => Value;

/** Filters that apply other filters and tests by name, or look into items that may lack what is asked for. */
export function higherOrderFilters(apply: ApplyByName, loosen: Getter): ReadonlyMap<string, Builtin> {
  const itemsIn = (value: Value): readonly Value[] => (truthy(value) ? iterate(value) : []);
  const selecting =
    (wanted: boolean, byAttribute: boolean): Builtin =>
    (value, args, keywords) => {
      const get = getter(
        byAttribute ? (args[0] ?? fail("missing the attribute's name")) : null,
        null,
        loosen,
      );
      const [name, ...rest] = args.slice(byAttribute ? 1 : 0);
      const test: Getter = (item) =>
        name === undefined ? item : apply("test", asString(name), item, rest, keywords);
      return itemsIn(value).filter((item) => truthy(test(get(item))) === wanted);
    };
  const pluck = builtin("attribute default?", (value, path, fallback = null) =>
    itemsIn(value).map(getter(path, fallback, loosen)),
  );
  return table({
    join: builtin("d? attribute?", (value, separator = "", path = null) =>
      join(iterate(value).map(getter(path, null, loosen)), str(separator), str),
    ),
    map: (value, [name, ...rest], keywords) =>
      name === undefined
        ? pluck(value, [], keywords)
        : itemsIn(value).map((item) => apply("filter", asString(name), item, rest, keywords)),
    select: selecting(true, false),
    reject: selecting(false, false),
    selectattr: selecting(true, true),
    rejectattr: selecting(false, true),
  });
}
