// YAML reads `2.0`, `010` and `yes` as numbers and booleans. Only a schema knows whether text was meant.
import { isDeepStrictEqual } from "node:util";
import type * as z from "zod";
import { isJsonArray, isJsonObject, type Json, type JsonObject } from "./json.ts";
import { hasHiddenMembers, type Member, membersOf, objectOf, typedFrom, withMembers } from "./members.ts";

type Collection = JsonObject | readonly Json[];

/** A parsed document that remembers its unquoted text. */
export interface Source {
  readonly value?: Json;
  readonly bare?: string | undefined;
  readonly keyText?: string | undefined;
  readonly entries?: ReadonlyMap<string, Source>;
  readonly items?: readonly Source[];
}

/** Gives each member its `written`, wherever `source` holds the same value in the same place. */
export function withSpellings<Values extends Collection>(values: Values, source: Source | undefined): Values {
  const members = membersOf(values);
  const spelt = members.map((member): Member => {
    const { key, value } = member;
    const node = isJsonArray(values) ? source?.items?.[Number(key)] : source?.entries?.get(String(key));
    if (!node) return member;
    const keyed = typeof key === "string" || !node.keyText ? member : { ...member, keyWritten: node.keyText };
    if (isCollection(value)) {
      const inner = withSpellings(value, node);
      return inner === value ? keyed : { ...keyed, value: inner };
    }
    const typed = node.value === value ? typedFrom(value, node.bare) : undefined;
    return typed?.written === undefined ? keyed : { ...keyed, ...typed };
  });
  return spelt.every((member, index) => member === members[index])
    ? values
    : (withMembers(values, spelt) as Values);
}

/**
 * As `schema.safeParse`, but wherever the schema makes text of a number, it is given what was written: `2.0`, not `2`.
 * A key that the schema hands on untouched keeps what `membersOf` knows of it.
 */
export function parseAsWritten<Value>(
  schema: z.ZodType<Value>,
  values: JsonObject,
): z.ZodSafeParseResult<Value> {
  let input: Json = values;
  let parsed = schema.safeParse(input);
  const spelt = findSpelt(values, []);

  // Schemas reshape their input freely, so the one sure way to learn what they do with a value is to try others.
  const attempt = (path: Path, change: Change): z.ZodSafeParseResult<Value> =>
    schema.safeParse(changed(input, path, change));
  const adopt = (path: Path, change: Change): void => {
    input = changed(input, path, change);
    parsed = schema.safeParse(input);
  };
  const faults = (result: z.ZodSafeParseResult<Value>): number => result.error?.issues.length ?? 0;

  for (const { path, member } of spelt) {
    const written = spellingOf(member);
    if (parsed.success) break;
    if (written === undefined || typeof member.value !== "number") continue;
    if (faults(attempt(path, toText(written))) < faults(parsed)) adopt(path, toText(written));
  }
  for (const { path, member } of spelt) {
    if (!parsed.success) break;
    const { data } = parsed;
    const readsAlike = (other: string): boolean => {
      const result = attempt(path, toText(other));
      return result.success && isDeepStrictEqual(result.data, data);
    };
    const written = spellingOf(member);
    if (written !== undefined && wantsText(member.value, written, readsAlike)) adopt(path, toText(written));
    const { keyWritten } = member;
    if (keyWritten !== undefined && !holds(parsed.data, collectionAt(input, path)))
      adopt(path, (each) => ({ ...each, key: keyWritten, keyWritten: undefined }));
  }
  return parsed.success ? { ...parsed, data: withMembersOf(parsed.data, values) } : parsed;
}

/** Places among members, which hold still when a key is respelt. */
type Path = readonly number[];
type Change = (member: Member) => Member;

/** Bytes, and whatever else a schema takes or makes, are not looked into. */
function isCollection(value: Json | undefined): value is Collection {
  return isJsonArray(value) || (isJsonObject(value) && Object.getPrototypeOf(value) === Object.prototype);
}

/** What a number or boolean was written as, if `String` would give something else. */
function spellingOf({ value, written, float }: Member): string | undefined {
  const spelling = written ?? (float && typeof value === "number" ? value.toFixed(1) : undefined);
  return spelling === String(value) ? undefined : spelling;
}

function findSpelt(values: Collection, outer: Path): { path: Path; member: Member }[] {
  return membersOf(values).flatMap((member, index) => {
    const inner = isCollection(member.value) ? findSpelt(member.value, [...outer, index]) : [];
    const plain = spellingOf(member) === undefined && member.keyWritten === undefined;
    return plain ? inner : [...inner, { path: [...outer, index], member }];
  });
}

/** Text is what a schema wants if it takes 2 for "2", and does not take "02" for the same. */
function wantsText(value: Json, written: string, readsAlike: (other: string) => boolean): boolean {
  if (readsAlike(written)) return false;
  const printed = String(value);
  if (typeof value === "boolean") return readsAlike(printed) || readsAlike(value ? "True" : "False");
  return readsAlike(printed) && !readsAlike(printed.replace(/\d/, "0$&"));
}

function toText(value: string): Change {
  return ({ key, keyWritten }) => ({ key, keyWritten, value });
}

function changed(values: Json, [step, ...rest]: Path, change: Change): Json {
  if (!isCollection(values)) return values;
  const members = membersOf(values).map((member, index) => {
    if (index !== step) return member;
    return rest.length === 0 ? change(member) : { ...member, value: changed(member.value, rest, change) };
  });
  return withMembers(values, members);
}

/** The mapping or list that holds the member at `path`. */
function collectionAt(values: Json | undefined, [step = 0, ...rest]: Path): Json | undefined {
  if (rest.length === 0) return values;
  return isCollection(values) ? collectionAt(membersOf(values)[step]?.value, rest) : undefined;
}

function holds(whole: unknown, part: unknown): boolean {
  if (whole === part) return true;
  return isCollection(whole as Json) && Object.values(whole as Collection).some((item) => holds(item, part));
}

/** An object schema makes a copy, which would turn a template's `ver=2.0` into 2. */
function withMembersOf<Value>(parsed: Value, given: JsonObject): Value {
  const copy = parsed as Json;
  if (!hasHiddenMembers(given) || !isJsonObject(copy) || !isCollection(copy)) return parsed;
  const before = new Map(membersOf(given).map((member) => [String(member.key), member]));
  const members = membersOf(copy).map((member) => {
    const original = before.get(String(member.key));
    return original && original.value === member.value ? original : member;
  });
  return objectOf(members) as Value;
}
