import * as z from "zod";
import { isJsonObject, type Json, type JsonObject } from "./json.ts";

// Users write `size: 2` for text and `"yes"` for true, and `key=value` arguments are always text.

/** Text, or a number that YAML read where text was meant. */
export const text = z.union([z.string(), z.number().transform(String)], { error: "expected text" });

export const integer = z.union(
  [
    z.int(),
    z
      .string()
      .regex(/^[+-]?\d+$/, { abort: true })
      .transform(Number),
  ],
  {
    error: "expected a whole number",
  },
);

export const flag = z.union([z.boolean(), z.literal([0, 1]).transform(Boolean), z.stringbool()], {
  error: "expected true or false",
});

/** Any mapping, as it was given. `z.record` would make a copy, without what `membersOf` knows. */
export const anyMapping = z
  .custom<JsonObject>((value) => isJsonObject(value as Json), "expected a mapping")
  .meta({ type: "object" });

/** A list, or one item standing for a list of one. */
export function oneOrMany<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(item));
}

/** Marks a setting as a credential, to be masked everywhere. */
export function secret<Schema extends z.ZodType>(schema: Schema): Schema {
  return schema.meta({ ...schema.meta(), secret: true });
}

/** A key that Salt knew and that has no effect here. Setting it gives a warning with `advice`. */
export function retired(advice: string): z.ZodOptional<z.ZodUnknown> {
  return z.unknown().optional().meta({ retired: advice });
}

export interface KeyInfo {
  readonly name: string;
  readonly help: string | undefined;
  readonly secret: boolean;
  /** The advice given to `retired`. */
  readonly retired: string | undefined;
}

/** A schema and those that it wraps, outermost first. Reads by shape: the schema may be another zod's. */
function layers(schema: z.ZodType): z.ZodType[] {
  const def: { type: string; innerType?: z.ZodType; in?: z.ZodType; out?: z.ZodType } = schema.def;
  const inner = def.innerType ?? (def.in?.def.type === "transform" ? def.out : def.in);
  return inner ? [schema, ...layers(inner)] : [schema];
}

/** The keys of an object schema, in order, and whether it takes others too. */
export function describeKeys(schema: z.ZodType): { keys: KeyInfo[]; open: boolean } {
  const def: { type: string; shape?: Record<string, z.ZodType>; catchall?: z.ZodType } =
    layers(schema).at(-1)?.def ?? schema.def;
  const keys = Object.entries(def.shape ?? {}).map(([name, field]): KeyInfo => {
    const metas = layers(field).map((layer) => layer.meta() ?? {});
    const advice = metas.find((meta) => meta.retired)?.retired;
    return {
      name,
      help: metas.find((meta) => meta.description)?.description,
      secret: metas.some((meta) => meta.secret === true),
      retired: typeof advice === "string" ? advice : undefined,
    };
  });
  return { keys, open: !def.shape || (def.catchall !== undefined && def.catchall.def.type !== "never") };
}
