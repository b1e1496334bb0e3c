import { describeKeys, isJsonArray, isJsonObject, type Json, type JsonObject } from "@spindrift/core";
import * as z from "zod";
import { groupBy } from "../runtime/group.ts";

/** One key of a schema, with the JSON Schema of what users may write for it. */
export interface Key {
  readonly name: string;
  readonly help: string;
  readonly required: boolean;
  readonly secret: boolean;
  /** It has no effect or is refused, and `help` says what to do instead. */
  readonly retired: boolean;
  readonly schema: JsonObject;
}

/** One setting, or several that are described alike. */
export interface SettingInfo {
  /** `net0..net31` stands for each key in that range. */
  readonly names: readonly string[];
  readonly help: string;
  readonly required: boolean;
  readonly secret: boolean;
  readonly retired: boolean;
  readonly default?: Json | undefined;
  readonly choices?: readonly Json[] | undefined;
  /** The first of `.meta({ examples })`. A starter configuration leaves such a key ready to fill in. */
  readonly example?: Json | undefined;
}

export function keysOf(schema: z.ZodType): Key[] {
  const { properties, required } = inputSchema(schema);
  return describeKeys(schema).keys.map(({ name, help = "", secret, retired }) => {
    const own = isJsonObject(properties) && isJsonObject(properties[name]) ? properties[name] : {};
    return {
      name,
      help: retired ?? help.replace(/\.$/, ""),
      required: isJsonArray(required) && required.includes(name),
      secret,
      retired: retired !== undefined || own.not !== undefined,
      schema: own,
    };
  });
}

/** Zod's own conversion, mended wherever it would refuse what the schema accepts. */
function inputSchema(schema: z.ZodType): JsonObject {
  const converted = z.toJSONSchema(schema, {
    io: "input",
    target: "draft-7",
    unrepresentable: "any",
    override({ zodSchema, jsonSchema: json, path }) {
      const { def } = zodSchema._zod;
      for (const keyword of ["secret", "retired", "keyClass", "sentFile", "refersTo", "format"])
        delete json[keyword];
      // JSON Schema's patterns have no flags.
      if (def.checks?.some(({ _zod }) => "pattern" in _zod.def && hasFlags(_zod.def.pattern))) {
        delete json.pattern;
      }
      // Zod drops these two from any schema with a transform.
      if (def.type === "default") json.default = def.defaultValue;
      const examples = z.globalRegistry.get(zodSchema)?.examples;
      if (Array.isArray(examples)) json.examples = examples;

      // What a preprocessor takes is unknown. Ours take a lone item or a scalar in place of the whole.
      if (def.type === "pipe" && def.in._zod.def.type === "transform" && path.length > 0) {
        const { description, examples, ...whole } = json;
        for (const keyword of Object.keys(whole)) delete json[keyword];
        const item = typeof whole.items === "object" && !Array.isArray(whole.items) ? [whole.items] : [];
        json.anyOf = [whole, ...item, { type: "string" }, { const: false }];
      }
    },
  });
  // Only a recursive schema gives a reference, and each key's schema must stand alone.
  return JSON.parse(JSON.stringify(converted), (_, value) => (typeof value?.$ref === "string" ? {} : value));
}

function hasFlags(pattern: unknown): boolean {
  return pattern instanceof RegExp && pattern.flags !== "";
}

/** Keys that count up from 0, such as `net0` to `net31`, by their stem. */
export function seriesOf(keys: readonly Key[]): Map<string, Key[]> {
  const numbered = keys.filter(({ name }) => /\D\d+$/.test(name));
  const stems = [...groupBy(numbered, ({ name }) => name.replace(/\d+$/, ""))];
  return new Map(
    stems.filter(
      ([stem, members]) =>
        members.length > 2 &&
        members.every(({ name, help }, index) => name === stem + index && help === members[0]?.help),
    ),
  );
}

/** The settings as people read them. The longest lists of names come last. */
export function describeSettings(keys: readonly Key[]): SettingInfo[] {
  const labels = new Map<string, string>();
  for (const [stem, members] of seriesOf(keys)) {
    for (const { name } of members) labels.set(name, `${stem}0..${stem}${members.length - 1}`);
  }
  const rows = new Map<string, SettingInfo>();
  for (const { name, schema, ...facts } of keys) {
    const info = {
      ...facts,
      default: isEmpty(schema.default) ? undefined : schema.default,
      choices: isJsonArray(schema.enum) ? schema.enum : undefined,
      example: isJsonArray(schema.examples) ? schema.examples[0] : undefined,
    };
    const alike = facts.help ? JSON.stringify(info) : (labels.get(name) ?? name);
    const names = new Set(rows.get(alike)?.names).add(labels.get(name) ?? name);
    rows.set(alike, { names: [...names], ...info });
  }
  return [...rows.values()].sort((a, b) => Number(a.names.length > 4) - Number(b.names.length > 4));
}

function isEmpty(value: Json | undefined): boolean {
  return typeof value === "object" && Object.keys(value ?? {}).length === 0;
}
