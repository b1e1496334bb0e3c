import type { KeyPath, Settings } from "@spindrift/config";
import {
  type Diagnostic,
  describeKeys,
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  type Position,
  parseAsWritten,
  pickMembers,
  withSpellings,
} from "@spindrift/core";
import type * as z from "zod";
import { unusableSettings, withUnusable } from "./unusable.ts";

interface ParseOptions {
  /** Completes "… is required in", such as `profile "web"`. */
  readonly owner: string;
  /** Where to report a key that is missing. */
  readonly at?: Position | undefined;
  /** Parsed in place of the settings' own values. */
  readonly values?: JsonObject;
}

/** A bare `key:` in YAML is null, and means that the key is not set. */
export function withoutNulls(values: JsonObject): JsonObject {
  return pickMembers(values, (_, value) => value !== null);
}

export function parseSettings<Value>(
  schema: z.ZodType<Value>,
  settings: Settings,
  { owner, at, values = withoutNulls(settings.values) }: ParseOptions,
): { value: Value | undefined; diagnostics: Diagnostic[] } {
  const parsed = parseAsWritten(schema, withSpellings(values, settings.tree));
  const unusable = unusableSettings(settings, values, schema);
  if (parsed.success) return { value: parsed.data, diagnostics: unusable };

  const { keys } = describeKeys(schema);
  const diagnostics = parsed.error.issues.map((issue): Diagnostic => {
    const path = issue.path.filter((part) => typeof part !== "symbol");
    const key = path.join(".") || undefined;
    const help = keys.find(({ name }) => name === path[0])?.help;
    const place = { severity: "error", key, at: (key && settings.origin(path)) || at } as const;
    const hint = help && `${path[0]}: ${help.replace(/\.$/, "")}.`;
    if (issue.code === "custom") {
      const named = key === undefined || issue.message.includes(String(path.at(-1)));
      return { ...place, message: `${named ? owner : `"${key}"`}: ${issue.message}` };
    }
    if (key && valueAt(values, path) === undefined && path.length === 1) {
      return { ...place, message: `"${key}" is required in ${owner}`, hint };
    }
    const fault = issue.message.replace(/^Invalid \w+: /, "");
    return { ...place, message: `${key ? `"${key}"` : owner}: ${fault}`, hint };
  });
  return { value: undefined, diagnostics: withUnusable(diagnostics, unusable) };
}

function valueAt(value: Json | undefined, [step, ...rest]: KeyPath): Json | undefined {
  if (step === undefined) return value;
  if (isJsonArray(value)) return valueAt(value[Number(step)], rest);
  return isJsonObject(value) ? valueAt(value[step], rest) : undefined;
}
