import {
  arrayOf,
  type Json,
  type JsonObject,
  type Member,
  membersOf,
  objectOf,
  type Typed,
} from "@spindrift/core";
import { fail, hostFault } from "../errors.ts";
import {
  ABSENT,
  CALL,
  type HostFunction,
  type HostObject,
  type HostTyped,
  type HostUndefined,
  LOOKUP,
  type TemplateInput,
  TYPED,
} from "../host.ts";
import { join, Walk } from "../limits.ts";
import { decode } from "./bytes.ts";
import { sorted } from "./compare.ts";
import { floatText } from "./print.ts";
import { type Held, heldBy, listOf, spelling, spellingAt } from "./spellings.ts";
import {
  Bytes,
  Dict,
  Instance,
  itemsOf,
  type Spelling,
  Undefined,
  type Value,
  wait,
  wrongType,
} from "./values.ts";

/** Runs the embedding program's code, so that its errors are reported at the template's line. */
export function callHost<T>(what: string, call: () => T): T {
  try {
    return call();
  } catch (error) {
    throw hostFault(what, error);
  }
}

export function* awaitHost<T>(
  what: string,
  call: () => T | Promise<T>,
): Generator<Promise<unknown>, T, unknown> {
  const result = callHost(what, call);
  if (!(result instanceof Promise)) return result;
  return yield* wait(result.catch((error) => Promise.reject(hostFault(what, error))));
}

function fromFunction(host: HostFunction, path: string): Instance {
  let answered: Spelling | undefined;
  return new Instance("function", {
    spellingOf: () => answered,
    *run(args, keywords) {
      const positional = arrayOf(heldBy(args).map((held, index) => toMember(index, held))) as Json[];
      const named = objectOf(
        [...keywords].map(([name, value]) => toMember(name, [value, spellingAt(keywords, name, value)])),
      );
      const answer = yield* awaitHost(`${path} failed`, () => host[CALL](positional, named));
      const value = fromHost(answer, path);
      const key = /\.(get|option)$/.test(path) && typeof args[0] === "string" ? `'${args[0]}'` : "…";
      answered = spelling(value, writtenOf(answer), `${path}(${key})`);
      return value;
    },
  });
}

function fromObject(host: HostObject, path: string): Instance {
  return new Instance(path, {
    attribute(name) {
      const found = callHost(`${path}.${name} failed`, () => host[LOOKUP](name));
      return found === undefined ? undefined : fromHost(found, `${path}.${name}`);
    },
  });
}

function scalarFrom(input: Member["key"]): Value {
  return typeof input === "number" && Number.isSafeInteger(input) ? BigInt(input) : input;
}

function writtenOf(input: TemplateInput | undefined): string | undefined {
  return typeof input === "object" && input && TYPED in input
    ? (input as HostTyped)[TYPED].written
    : undefined;
}

/** The spelling of a variable that is given to the render. */
export function spellingOf(input: TemplateInput, name: string): Spelling | undefined {
  const written = writtenOf(input);
  return written === undefined ? undefined : spelling(fromHost(input, name), written, name);
}

function fromTyped({ value, float, bigint }: Typed, path: string, walk: Walk, depth: number): Value {
  if (bigint && typeof value === "string") return BigInt(value);
  return float && typeof value === "number" ? value : fromHost(value, path, walk, depth);
}

/** Copies data in, so that a template can neither change the original nor reach anything behind it. */
export function fromHost(
  input: TemplateInput | undefined,
  path: string,
  walk = new Walk(),
  depth = 0,
): Value {
  walk.visit(depth, input);
  if (input === null || input === undefined) return null;
  if (typeof input === "number" || typeof input === "string" || typeof input === "boolean")
    return scalarFrom(input);
  if (typeof input !== "object")
    return fail(`${path} is a JavaScript ${typeof input}, which templates cannot use`);
  if (TYPED in input) return fromTyped((input as HostTyped)[TYPED], path, walk, depth);
  if (ABSENT in input) return new Undefined(() => (input as HostUndefined)[ABSENT]);
  if (CALL in input) return fromFunction(input as HostFunction, path);
  if (LOOKUP in input) return fromObject(input as HostObject, path);
  const isList = Array.isArray(input);
  const members = membersOf(input as JsonObject).filter(({ value }) => isList || value !== undefined);
  const entries = members.map((member): [Held, Held] => {
    const at = isList ? path : `${path}.${member.key}`;
    const key = scalarFrom(member.key);
    const value = fromTyped(member, at, walk, depth + 1);
    const written = member.written ?? writtenOf(member.value);
    return [
      [key, spelling(key, member.keyWritten, `a key of ${path}`)],
      [value, spelling(value, written, isList ? `an item of ${path}` : at)],
    ];
  });
  return isList ? listOf(entries.map(([, item]) => item)) : new Dict(entries.map(listOf));
}

function scalarJson(value: Value, isAscii = false): string {
  if (typeof value === "number") return Number.isFinite(value) ? floatText(value) : `${value}`;
  if (typeof value !== "string")
    return typeof value === "object" && value ? wrongType("plain data", value) : `${value}`;
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  // YAML would refuse or fold these few, so they are escaped even where Python leaves them.
  return JSON.stringify(value).replace(
    isAscii ? /[^ -~]/g : /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g,
    escaped,
  );
}

function keyText(key: Value): string {
  return typeof key === "string" ? key : scalarJson(key);
}

function plainKey(key: Value): Member["key"] {
  if (key === null || typeof key === "boolean") return key;
  const isNumber = typeof key === "number" || typeof key === "bigint";
  return isNumber && `${Number(key)}` === keyText(key) ? Number(key) : keyText(key);
}

function writtenAs([value, spelt]: Held): string | undefined {
  return typeof value === "string" ? undefined : spelt?.written;
}

function toMember(key: Member["key"], held: Held, walk?: Walk, depth?: number): Member {
  const written = writtenAs(held);
  return {
    key,
    value: toJson(held[0], walk, depth),
    float: Number.isInteger(held[0]),
    ...(written && { written }),
  };
}

export function toJson(value: Value, walk = new Walk(), depth = 0): Json {
  walk.visit(depth, value);
  if (typeof value === "bigint") {
    return BigInt(value).toString() === `${Number(value)}`
      ? Number(value)
      : fail(`${value} is too large to pass on exactly`);
  }
  if (value === null || typeof value !== "object") return value;
  if (value instanceof Dict) {
    const members = value.entries().map((entry) => {
      const [key, item] = heldBy(entry) as [Held, Held];
      const keyWritten = writtenAs(key);
      return { ...toMember(plainKey(key[0]), item, walk, depth + 1), ...(keyWritten && { keyWritten }) };
    });
    return objectOf(members);
  }
  if (value instanceof Bytes) return decode(value);
  if (!itemsOf(value)) wrongType("plain data", value);
  return arrayOf(heldBy(value).map((item, index) => toMember(index, item, walk, depth + 1)));
}

export interface JsonStyle {
  readonly sortKeys: boolean;
  readonly indent: string | undefined;
  readonly isAscii?: boolean;
  /** Between items, and after a key. */
  readonly separators?: readonly string[];
}

/** Python's `json.dumps`. */
export function dumpJson(root: Value, { sortKeys, indent, isAscii, separators = [] }: JsonStyle): string {
  const [comma = indent === undefined ? ", " : ",", colon = ": "] = separators;
  const walk = new Walk();
  const dump = (value: Value, depth: number): string => {
    walk.visit(depth, value);
    const enclose = <T>(brackets: string, items: readonly T[], show: (item: T) => string): string => {
      if (items.length === 0) return brackets;
      if (indent === undefined) return brackets[0] + join(items, comma, show) + brackets[1];
      walk.add(indent.length * (depth + 1) * items.length);
      const margin = `\n${indent.repeat(depth)}`;
      return (
        brackets[0] + margin + indent + join(items, comma + margin + indent, show) + margin + brackets[1]
      );
    };
    if (value instanceof Dict) {
      const entries = sortKeys ? sorted(value.entries(), ([key]) => key) : value.entries();
      return enclose(
        "{}",
        entries,
        ([key, item]) => scalarJson(keyText(key), isAscii) + colon + dump(item, depth + 1),
      );
    }
    const items = value instanceof Bytes ? undefined : itemsOf(value);
    return items ? enclose("[]", items, (item) => dump(item, depth + 1)) : scalarJson(value, isAscii);
  };
  return dump(root, 0);
}
