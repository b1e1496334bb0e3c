import * as z from "zod";
import { isJsonObject, type Json, type JsonObject } from "./json.ts";

// Users write `size: 2` for text and `"yes"` for true, and `key=value` arguments are always text.

/** Text, or a number that YAML read where text was meant. Under `parseAsWritten`, `2.0` gives "2.0". */
export const text = z.union([z.string(), z.number().transform(String)], {
  error: ({ input }) =>
    typeof input === "boolean"
      ? "expected text, so put a word such as yes or off in quotes"
      : "expected text",
});

const digits = z.string().regex(/^[+-]?\d+$/, { abort: true });

export const integer = z.union([z.int(), digits.transform(Number)], { error: "expected a whole number" });

export const flag = z.union([z.boolean(), z.literal([0, 1]).transform(Boolean), z.stringbool()], {
  error: "expected true or false",
});

/** Content that must arrive byte for byte. Text stands for its UTF-8. */
export const bytes = z
  .union([text, z.custom<Uint8Array>((value) => value instanceof Uint8Array)], { error: "expected text" })
  .transform((content) => Buffer.from(content));

/** Any mapping, as it was given. `z.record` would make a copy, without what `membersOf` knows. */
export const anyMapping = z
  .custom<JsonObject>((value) => isJsonObject(value as Json), "expected a mapping")
  .meta({ type: "object" });

/** Any list, as it was given. */
export const anyList = z.custom<readonly Json[]>(Array.isArray, "expected a list").meta({ type: "array" });

/** A list, or one item standing for a list of one. */
export function oneOrMany<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(item));
}
