// Reads the settings of a store that takes a connection or a command.
import type { Json } from "@spindrift/core";
import * as z from "zod";
import { type Mapping, toObject } from "../tree.ts";
import { fail, type Lookup } from "./backend.ts";

/** A line break at the end of a token comes from the file or command that held it. */
export const word = z.string({ error: "expected text" }).trim();

export const seconds = z.coerce.number({ error: "expected a number of seconds" }).positive().max(3600);

/** Every single value reaches `schema` as the text that was written. A null counts as unset. */
export async function readSettings<Value>(
  { resolve }: Lookup,
  owner: string,
  written: Mapping,
  schema: z.ZodType<Value>,
): Promise<Value> {
  const values = toObject(await resolve(written), ({ value, bare }) =>
    value === null ? null : (bare ?? String(value)),
  );
  const parsed = schema.safeParse(withoutNulls(values));
  if (parsed.success) return parsed.data;
  const [{ path, message } = { path: [], message: "" }] = parsed.error.issues;
  const name = path.join(".");
  return fail(
    name ? `"${name}" in ${owner}: ${message}` : `${owner}: ${message}`,
    `Correct it in ${written.at.file}.`,
  );
}

function withoutNulls(value: Json): Json {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  const entries = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(entries.map(([key, item]) => [key, withoutNulls(item)]));
}

/** So that an address under a key that only Salt reads is never looked up. */
export function only(settings: Mapping, keys: readonly string[]): Mapping {
  return { ...settings, entries: new Map([...settings.entries].filter(([key]) => keys.includes(key))) };
}
