import type { KeyPath, Settings } from "@spindrift/config";
import {
  type Diagnostic,
  describeKeys,
  fixed,
  flag,
  integer,
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  local,
  type Masker,
  type Member,
  membersOf,
  observed,
  oneOrMany,
  type Position,
  parseAsWritten,
  pickMembers,
  suggest,
  text,
  withSpellings,
} from "@spindrift/core";
import * as z from "zod";
import { unusableSettings, withUnusable } from "./unusable.ts";

/** What any provider may set, whatever its driver. */
export const providerSettings = z.object({
  concurrency: integer.pipe(z.int().min(1)).optional().describe("How many machines are worked on at once"),
  allow_partial: flag.default(false).describe("Create and destroy even when the listing has gaps"),
  timeout: z.coerce
    .number({ error: "expected a number of seconds" })
    .positive()
    .default(20)
    .describe("Seconds for one request with its retries"),
  site: text.optional().describe("The site whose workers reach it, when a command runs on Temporal"),
});

/** What any machine may set, whatever its driver. */
export const machineSettings = z.object({
  deploy: fixed(flag.default(true)).describe("Install Salt once the machine is up"),
  protect: observed(flag.optional()).describe("Refuse to destroy the machine"),
  power: observed(z.enum(["running", "stopped"]).optional()).describe("The state to keep the machine in"),
  ignore_changes: local(oneOrMany(text).optional()).describe(
    "Settings that count for a new machine, and are not compared on one that exists",
  ),
});

/** Keys that give the configuration its structure. The config package has read and checked them. */
export const STRUCTURE_KEYS: readonly string[] = [
  "driver",
  "provider",
  "profile",
  "extends",
  "name",
  "requires",
];

export interface ParseOptions {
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
    return {
      ...place,
      message: `${key ? `"${key}"` : owner}: ${issue.message.replace(/^Invalid \w+: /, "")}`,
      hint,
    };
  });
  return { value: undefined, diagnostics: withUnusable(diagnostics, unusable) };
}

function valueAt(value: Json | undefined, [step, ...rest]: KeyPath): Json | undefined {
  if (step === undefined) return value;
  if (isJsonArray(value)) return valueAt(value[Number(step)], rest);
  return isJsonObject(value) ? valueAt(value[step], rest) : undefined;
}

/** The keys that a set of schemas reads between them. */
export interface Vocabulary {
  readonly known: ReadonlySet<string>;
  readonly secret: ReadonlySet<string>;
  /** Keys that no schema honours any longer, each with advice. */
  readonly retired: ReadonlyMap<string, string>;
  /** Whether some schema takes any key at all. */
  readonly open: boolean;
}

export function vocabularyOf(
  schemas: readonly (z.ZodType | undefined)[],
  more: readonly string[] = [],
): Vocabulary {
  const described = schemas.flatMap((schema) => (schema ? describeKeys(schema) : []));
  const keys = described.flatMap((schema) => schema.keys);
  return {
    known: new Set([...more, ...keys.filter((key) => !key.retired).map((key) => key.name)]),
    secret: new Set(keys.filter((key) => key.secret).map((key) => key.name)),
    retired: new Map(keys.flatMap(({ name, retired }) => (retired ? [[name, retired]] : []))),
    open: described.some((schema) => schema.open),
  };
}

/** A warning if nothing reads `key`. */
export function unusedKey(key: string, at: Position, vocabulary: Vocabulary, driver: string): Diagnostic[] {
  if (vocabulary.known.has(key)) return [];
  const advice = vocabulary.retired.get(key);
  if (advice) return [{ severity: "warning", key, at, message: `"${key}" has no effect`, hint: advice }];
  if (vocabulary.open) return [];
  const hint = suggest(key, vocabulary.known) ?? "Remove it, or move it to where it is read.";
  return [
    { severity: "warning", key, at, message: `"${key}" is not a setting of the ${driver} driver`, hint },
  ];
}

export function concealSecrets(
  masker: Pick<Masker, "add">,
  values: JsonObject,
  { secret }: Vocabulary,
): void {
  const conceal = ({ value, written, float }: Member): void => {
    if (typeof value === "string") masker.add(value);
    else if (typeof value === "number") {
      masker.add(String(value));
      if (written ?? float) masker.add(written ?? value.toFixed(1));
    } else if (typeof value === "object" && value !== null) membersOf(value).forEach(conceal);
  };
  for (const member of membersOf(values)) if (secret.has(String(member.key))) conceal(member);
}
