// JSON has one kind of number and only text for keys, and JavaScript sorts keys that look like numbers. Users' templates
// and modules can tell `10` from `'10'` and `2.0` from `2`, so a mapping or list keeps what was lost in a hidden property.
import { isJsonArray, type Json, type JsonObject } from "./json.ts";

/** An entry of a mapping, or an item of a list, as YAML and Python have it. */
export interface Member {
  readonly key: null | boolean | number | string;
  readonly value: Json;
  /** The value is a float, although it is a whole number. */
  readonly float?: boolean | undefined;
  /** How a number or boolean was written, where printing it may give something else: `1.10`, `010`, `yes`. */
  readonly written?: string | undefined;
  /** The same for the key. */
  readonly keyWritten?: string | undefined;
  /** The value is the digits of an integer that is too large for a number. */
  readonly bigint?: boolean | undefined;
}

/** A value on its own, with what only a member can say of it. */
export type Typed = Omit<Member, "key" | "keyWritten">;

/** What there is to say of a value that YAML read from the unquoted text `bare`. */
export function typedFrom(value: Json, bare: string | undefined): Typed {
  if (bare === undefined || (typeof value !== "number" && typeof value !== "boolean")) return { value };
  const isPlain = bare.toLowerCase() === String(value) && Math.abs(Number(value)) <= Number.MAX_SAFE_INTEGER;
  return isPlain ? { value } : { value, written: bare, float: Number.isInteger(value) && bare.includes(".") };
}

const MEMBERS: unique symbol = Symbol.for("spindrift.members");

type Collection = (JsonObject | readonly Json[]) & { readonly [MEMBERS]?: readonly Member[] };

/** Whether JSON alone would lose something of this mapping or list, not counting what is nested in it. */
export function hasHiddenMembers(collection: JsonObject | readonly Json[]): boolean {
  return MEMBERS in collection;
}

/** Like `Object.entries`, with the keys' types and order. A copy made by spreading has only what JSON has. */
export function membersOf(collection: JsonObject | readonly Json[]): readonly Member[] {
  const hidden = (collection as Collection)[MEMBERS];
  if (hidden) return hidden;
  if (isJsonArray(collection)) return Array.from(collection, (value, key) => ({ key, value }));
  return Object.entries(collection).map(([key, value]) => ({ key, value }));
}

function saysMore({ float, written, bigint }: Member): boolean {
  return float === true || written !== undefined || bigint === true;
}

/** Of members with the same key, the last gives the value and the first the place. */
export function objectOf(members: readonly Member[]): JsonObject {
  // `fromEntries` defines properties, so `__proto__` is a key like any other.
  const object: JsonObject = Object.fromEntries(members.map(({ key, value }) => [String(key), value]));
  const isPlain = (member: Member): boolean =>
    !saysMore(member) && typeof member.key === "string" && !/^\d+$/.test(member.key);
  if (members.every(isPlain)) return object;
  const distinct = new Map(members.map((member) => [member.key, member]));
  return Object.defineProperty(object, MEMBERS, { value: [...distinct.values()] });
}

/** As spreading does, but a `7.0` stays a float and a number key a number. */
export function overlay(...layers: readonly (JsonObject | undefined)[]): JsonObject {
  return objectOf(layers.flatMap((layer) => (layer ? membersOf(layer) : [])));
}

export function arrayOf(members: readonly Member[]): readonly Json[] {
  const array = members.map(({ value }) => value);
  return members.some(saysMore) ? Object.defineProperty(array, MEMBERS, { value: members }) : array;
}

/** A mapping or list like this one, with other members. */
export function withMembers(collection: JsonObject | readonly Json[], members: readonly Member[]): Json {
  return isJsonArray(collection) ? arrayOf(members) : objectOf(members);
}

/** The part of a mapping whose keys pass, with nothing lost. */
export function pickMembers(object: JsonObject, keep: (key: string, value: Json) => boolean): JsonObject {
  return objectOf(membersOf(object).filter(({ key, value }) => keep(String(key), value)));
}
