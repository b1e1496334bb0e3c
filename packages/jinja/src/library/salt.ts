import { createHash } from "node:crypto";
import { posix } from "node:path";
import { fail } from "../errors.ts";
import { checkItems, Walk } from "../limits.ts";
import { arithmetic } from "../python/arithmetic.ts";
import { parseInteger } from "../python/numbers.ts";
import { str } from "../python/print.ts";
import { type Builtin, builtin, table } from "../python/signature.ts";
import {
  asIndex,
  asString,
  Dict,
  defined,
  isNumeric,
  itemsOf,
  iterate,
  length,
  truthy,
  tuple,
  type Value,
} from "../python/values.ts";
import { unique, valueSet } from "./collections.ts";
import { isCollection } from "./tests.ts";

function digest(algorithm: string): Builtin {
  return builtin("", (value) => createHash(algorithm).update(asString(value)).digest("hex"));
}

/** A version 5 UUID, in Salt's own namespace. */
function uuid(value: Value): string {
  const namespace = Buffer.from("91633ebf1c865e33935a28061f4b480e", "hex");
  const bytes = createHash("sha1").update(namespace).update(asString(value)).digest();
  bytes.writeUInt8((bytes.readUInt8(6) & 0x0f) | 0x50, 6);
  bytes.writeUInt8((bytes.readUInt8(8) & 0x3f) | 0x80, 8);
  return bytes.toString("hex", 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

function decodeBase64(value: Value): string {
  const text = asString(value).replace(/\s/g, "");
  if (text.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(text)) fail("the text is not Base64");
  const bytes = Buffer.from(text, "base64");
  return Buffer.from(bytes.toString()).equals(bytes)
    ? bytes.toString()
    : fail("the decoded bytes are not UTF-8");
}

function toBool(value: Value): boolean {
  if (typeof value === "string") return ["yes", "1", "true"].includes(value.toLowerCase());
  if (typeof value === "boolean" || typeof value === "bigint") return Number(value) > 0;
  return (Array.isArray(defined(value)) || value instanceof Dict) && length(value) > 0;
}

function descend(value: Value, key: Value): Value | undefined {
  const index = typeof key === "string" ? parseInteger(key, 10) : key;
  if (value instanceof Dict) {
    const found = value.get(key);
    return found === undefined && index !== undefined ? value.get(index) : found;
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

function flatten(value: Value, levels: Value = null, keepNulls: Value = false): Value {
  const walk = new Walk();
  const flat = (items: readonly Value[], depth: number): Value[] =>
    items.flatMap((item) => {
      walk.visit(depth, undefined);
      if (!truthy(keepNulls) && (item === null || item === "None" || item === "null")) return [];
      const inner = levels === null || depth < asIndex(levels) ? itemsOf(item) : undefined;
      return inner ? flat(inner, depth + 1) : [item];
    });
  return flat(iterate(value), 0);
}

function sift(value: Value, other: Value, shared: boolean): Value[] {
  const others = valueSet(iterate(other));
  return unique(iterate(value).filter((item) => others.has(item) === shared));
}

export const SALT_FILTERS = table({
  avg: builtin("", (value) => {
    if (isNumeric(value)) return Number(value);
    const total = iterate(value).reduce((sum: Value, item) => arithmetic("+", sum, item), 0n);
    return arithmetic("/", total, BigInt(length(value)));
  }),
  base64_decode: builtin("", decodeBase64),
  base64_encode: builtin("", (value) => Buffer.from(asString(value)).toString("base64")),
  difference: builtin("lst2", (value, other) => sift(value, other, false)),
  flatten: builtin("levels? preserve_nulls?", flatten),
  intersect: builtin("lst2", (value, other) => sift(value, other, true)),
  is_iter: builtin("", (value) => isCollection(defined(value))),
  is_list: builtin("", (value) => Array.isArray(value)),
  md5: digest("md5"),
  path_join: (value, args) => posix.join(asString(value), args.map(asString).join("/")),
  quote: builtin("", (value) => {
    const text = str(value);
    return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'"'"'`)}'`;
  }),
  sequence: builtin("", (value) => (isCollection(defined(value)) ? value : [value])),
  sha1: digest("sha1"),
  sha256: digest("sha256"),
  sha512: digest("sha512"),
  symmetric_difference: builtin("lst2", (value, other) => [
    ...sift(value, other, false),
    ...sift(other, value, false),
  ]),
  to_bool: builtin("", toBool),
  traverse: builtin("key default? delimiter?", traverse),
  union: builtin("lst2", (value, other) =>
    unique(iterate(arithmetic("+", [...iterate(value)], [...iterate(other)]))),
  ),
  uuid: builtin("", uuid),
  zip: (value, args) => {
    const lists = [value, ...args].map(iterate);
    const rows = lists.reduce((least, list) => Math.min(least, list.length), Infinity);
    checkItems(rows * lists.length);
    return Array.from({ length: rows }, (_, index) => tuple(lists.map((list) => list[index] ?? null)));
  },
});
