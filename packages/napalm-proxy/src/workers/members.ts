// On the channel, a mapping or list of which JSON would lose something is `{[TAG]: members}`. members.py is the other end.
import { arrayOf, hasHiddenMembers, isJsonArray, type Json, membersOf, objectOf } from "@spindrift/core";
import * as z from "zod";

const DICT = "\0dict";
const LIST = "\0list";

const key = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const members = z.array(z.tuple([key, z.custom<Json>(), z.boolean()]));

/** A replacer for `JSON.stringify`. */
export function tagMembers(_: string, value: Json): Json {
  if (typeof value !== "object" || value === null || !hasHiddenMembers(value)) return value;
  const triples = membersOf(value).map((member) => [member.key, member.value, member.float === true]);
  return { [isJsonArray(value) ? LIST : DICT]: triples };
}

export function untagMembers(value: Json): Json {
  if (typeof value !== "object" || value === null) return value;
  if (isJsonArray(value)) return value.map(untagMembers);
  const tagged = value[DICT] ?? value[LIST];
  if (!tagged)
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, untagMembers(item)]));
  const found = members
    .parse(tagged)
    .map(([key, item, float]) => ({ key, value: untagMembers(item), float }));
  return DICT in value ? objectOf(found) : arrayOf(found);
}
