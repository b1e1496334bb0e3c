import { fail, suggestion } from "../errors.ts";
import { BYTES_METHODS, bytes, encode } from "./bytes.ts";
import { DICT_METHODS, LIST_METHODS, SEQUENCE_METHODS } from "./collections.ts";
import { braceFormat } from "./format.ts";
import { repr, str } from "./print.ts";
import { bind, builtin, table } from "./signature.ts";
import { STRING_METHODS, substring } from "./strings.ts";
import {
  asDict,
  asIndex,
  Bytes,
  characters,
  Dict,
  defined,
  Instance,
  isIntegral,
  isLenient,
  isTuple,
  itemsOf,
  iterate,
  Sequence,
  tuple,
  typeName,
  Undefined,
  type Value,
  wrongType,
} from "./values.ts";

const TEXT_METHODS = table<string>({
  ...Object.fromEntries(STRING_METHODS),
  encode: builtin("encoding? errors?", encode),
  format: (text, args, keywords) => braceFormat(text, args, keywords, getItem),
  format_map: builtin("mapping", (text, fields) =>
    braceFormat(
      text,
      [],
      new Map(
        asDict(fields)
          .entries()
          .map(([key, item]) => [str(key), item]),
      ),
      getItem,
    ),
  ),
});

const INTEGER_METHODS = table<bigint>({
  bit_count: builtin("", (number) => BigInt(number.toString(2).replace(/[-0]/g, "").length)),
  bit_length: builtin("", (number) => BigInt(number.toString(2).replace(/^[-0]/, "").length)),
});
const FLOAT_METHODS = table<number>({ is_integer: builtin("", Number.isInteger) });

/** Only what the tables and behaviours list can be found: never a JavaScript property. */
export function findAttribute(object: Value, name: string): Value | undefined {
  if (typeof object === "string") return bind(object, TEXT_METHODS.get(name));
  if (typeof object === "bigint") return bind(object, INTEGER_METHODS.get(name));
  if (typeof object === "number") return bind(object, FLOAT_METHODS.get(name));
  if (Array.isArray(object)) return bind(object, LIST_METHODS.get(name));
  if (object instanceof Dict) return bind(object, DICT_METHODS.get(name));
  if (object instanceof Bytes) return bind(object, BYTES_METHODS.get(name));
  if (object instanceof Instance) return object.behaviour.attribute?.(name);
  if (!(object instanceof Sequence)) return undefined;
  const field = object.fields?.indexOf(name) ?? -1;
  return field >= 0 ? object.items[field] : bind(object.items, SEQUENCE_METHODS.get(name));
}

function findItem(object: Value, key: Value): Value | undefined {
  if (object instanceof Dict) return Array.isArray(key) || key instanceof Dict ? undefined : object.get(key);
  if (!isIntegral(key)) return undefined;
  return (typeof object === "string" ? characters(object) : itemsOf(object))?.at(Number(key));
}

function knownNames(object: Value): Iterable<string> {
  if (typeof object === "string") return TEXT_METHODS.keys();
  if (Array.isArray(object)) return LIST_METHODS.keys();
  if (object instanceof Instance) return object.behaviour.names?.() ?? [];
  if (!(object instanceof Dict)) return [];
  return [...object.keys().filter((key) => typeof key === "string"), ...DICT_METHODS.keys()];
}

export function missing(object: Value, key: Value): Undefined {
  return new Undefined(() => {
    if (typeof key !== "string") return `${typeName(object)} has no item ${repr(key)}`;
    if (object instanceof Dict && /^iter(items|keys|values)$/.test(key)) {
      return `dict has no attribute '${key}', which was Python 2's; use '${key.slice(4)}'`;
    }
    return `${typeName(object)} has no attribute ${repr(key)}${suggestion(key, knownNames(object))}`;
  });
}

/** `object.name`: an attribute, or else an item. */
export function getAttribute(object: Value, name: string): Value {
  const item = findItem(defined(object), name);
  // In a dict of host functions, such as `salt.environ`, the function `get` must beat the dict's own.
  if (item instanceof Instance && item.type === "function") return item;
  const attribute = findAttribute(object, name);
  const found = attribute === undefined ? item : attribute;
  return found === undefined ? missing(object, name) : found;
}

/** `object[key]`: an item, or else an attribute. */
export function getItem(object: Value, key: Value): Value {
  let found = findItem(defined(object), isLenient(key) ? key : defined(key));
  if (found === undefined && typeof key === "string") found = findAttribute(object, key);
  return found === undefined ? missing(object, key) : found;
}

export function getSlice(object: Value, [start = null, stop = null, stride = null]: readonly Value[]): Value {
  const step = stride === null ? 1 : asIndex(stride);
  if (step === 0) fail("a slice's step cannot be zero");
  if (typeof object === "string" && step === 1) {
    return substring(object, start === null ? 0 : asIndex(start), stop === null ? undefined : asIndex(stop));
  }
  const items =
    typeof object === "string" ? iterate(object) : (itemsOf(object) ?? wrongType("a sequence", object));
  const [lowest, highest] = step > 0 ? [0, items.length] : [-1, items.length - 1];
  const clamp = (bound: Value, fallback: number): number => {
    if (bound === null) return fallback;
    const index = asIndex(bound);
    return Math.min(Math.max(index < 0 ? index + items.length : index, lowest), highest);
  };
  const end = clamp(stop, step > 0 ? highest : lowest);
  const result: Value[] = [];
  for (let at = clamp(start, step > 0 ? lowest : highest); step > 0 ? at < end : at > end; at += step) {
    result.push(items[at] ?? null);
  }
  if (object instanceof Bytes) return bytes(Buffer.from(result.map(Number)));
  return typeof object === "string" ? result.join("") : isTuple(object) ? tuple(result) : result;
}
