import { fail } from "../errors.ts";
import { Walk } from "../limits.ts";
import { type Held, heldBy, listOf } from "./spellings.ts";
import {
  asString,
  Dict,
  defined,
  Instance,
  isLenient,
  isNumeric,
  isTuple,
  itemsOf,
  iterate,
  OrderedDict,
  tuple,
  typeName,
  Undefined,
  type Value,
} from "./values.ts";

export function equal(a: Value, b: Value, walk?: Walk, depth = 0): boolean {
  walk?.visit(depth, undefined);
  if (isLenient(a) || isLenient(b)) return isLenient(a) && isLenient(b);
  if (defined(a) === defined(b)) return true;
  if (isNumeric(a) && isNumeric(b)) return a <= b && a >= b;
  if (typeof a !== "object" || typeName(a) !== typeName(b)) return false;
  const shared = walk ?? new Walk();
  const same = (left: Value, right: Value | undefined): boolean =>
    right !== undefined && equal(left, right, shared, depth + 1);
  if (a instanceof Dict && b instanceof Dict) {
    return a.size === b.size && a.entries().every(([key, value]) => same(value, b.get(key)));
  }
  const [left, right] = [itemsOf(a), itemsOf(b)];
  if (!left || !right || left.length !== right.length) return false;
  if (typeName(a) === "dict_keys" || typeName(a) === "set")
    return left.every((key) => right.some((other) => same(key, other)));
  return left.every((item, index) => same(item, right[index]));
}

/** Negative, zero or positive; NaN when a float that is not a number takes part. */
export function order(a: Value, b: Value, walk?: Walk, depth = 0): number {
  if (isNumeric(a) && isNumeric(b)) return a < b ? -1 : a > b ? 1 : a >= b ? 0 : Number.NaN;
  if (typeof a === "string" && typeof b === "string") return a < b ? -1 : a > b ? 1 : 0;
  const [left, right] = [itemsOf(defined(a)), itemsOf(defined(b))];
  if (!left || !right || typeName(a) !== typeName(b)) {
    return fail(`cannot compare ${typeName(a)} with ${typeName(b)}`);
  }
  const shared = walk ?? new Walk();
  for (const [index, item] of left.entries()) {
    const other = right[index];
    if (other === undefined) break;
    if (!equal(item, other, shared, depth + 1)) return order(item, other, shared, depth + 1);
  }
  return left.length - right.length;
}

export function contains(container: Value, item: Value): boolean {
  if (typeof container === "string") return container.includes(asString(item));
  if (container instanceof Dict) return container.get(item) !== undefined;
  if (container instanceof Instance && container.behaviour.attribute) {
    const found = container.behaviour.attribute(asString(item));
    return found !== undefined && !(found instanceof Undefined);
  }
  return indexOf(iterate(container), item) >= 0;
}

export function indexOf(items: readonly Value[], item: Value): number {
  const walk = new Walk();
  return items.findIndex((candidate) => equal(candidate, item, walk));
}

export function compare(operator: string, a: Value, b: Value): boolean {
  if (operator === "==" || operator === "!=") return equal(a, b) === (operator === "==");
  if (operator === "in" || operator === "not in") return contains(b, a) === (operator === "in");
  const sign = order(a, b);
  if (sign === 0) return operator.endsWith("=");
  return operator.startsWith("<") ? sign < 0 : sign > 0;
}

/** A stable sort, also when reversed. */
export function sorted<T>(items: readonly T[], key: (item: T) => Value, reverse = false): T[] {
  return items
    .map((item) => ({ item, key: key(item) }))
    .sort((a, b) => (reverse ? order(b.key, a.key) : order(a.key, b.key)))
    .map(({ item }) => item);
}

/** A copy in which each dict has its keys in order, if they are all text or all numbers. */
export function withSortedKeys(value: Value, walk = new Walk(), depth = 0): Value {
  walk.visit(depth, undefined);
  const copy = (items: Value): Value[] =>
    listOf(heldBy(items).map(([item, spelt]): Held => [withSortedKeys(item, walk, depth + 1), spelt]));
  if (Array.isArray(value)) return copy(value);
  if (isTuple(value)) return tuple(copy(value));
  if (!(value instanceof Dict)) return value;
  const [keys, entries] = [value.keys(), value.entries().map(copy)];
  const isSortable = keys.every(isNumeric) || keys.every((key) => typeof key === "string");
  return new Dict(
    isSortable && !(value instanceof OrderedDict) ? sorted(entries, ([key = null]) => key) : entries,
  );
}
