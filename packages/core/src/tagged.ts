// Members as plain JSON, for another process. A mapping or list of which JSON would lose something becomes
// `{[TAG]: [[key, value, notes?], …]}`, and any other stays as it is.
import * as z from "zod";
import { isJsonArray, type Json } from "./json.ts";
import { arrayOf, hasHiddenMembers, membersOf, objectOf } from "./members.ts";

const DICT = "\0dict";
const LIST = "\0list";

const notes = z
  .object({ float: z.boolean(), bigint: z.boolean(), written: z.string(), keyWritten: z.string() })
  .partial();
const key = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const members = z.array(z.tuple([key, z.custom<Json>(), notes.optional()]));

/** As `JSON.stringify`, with nothing lost. */
export function stringifyMembers(whole: Json): string {
  return JSON.stringify(whole, (_, value: Json) => {
    if (typeof value !== "object" || value === null || !hasHiddenMembers(value)) return value;
    const tagged = membersOf(value).map(({ key, value, ...notes }) => [key, value, notes]);
    return { [isJsonArray(value) ? LIST : DICT]: tagged };
  });
}

/** Reads what `stringifyMembers` wrote, and any plain JSON. */
export function parseMembers(text: string): Json {
  const value: Json = JSON.parse(text);
  // A routing table is too large to walk again for nothing.
  return text.includes('"\\u0000') ? untagged(value) : value;
}

function untagged(value: Json): Json {
  if (typeof value !== "object" || value === null) return value;
  if (isJsonArray(value)) return value.map(untagged);
  const tagged = value[DICT] ?? value[LIST];
  if (!tagged) return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, untagged(item)]));
  const found = members.parse(tagged).map(([key, item, notes]) => ({ key, value: untagged(item), ...notes }));
  return DICT in value ? objectOf(found) : arrayOf(found);
}
