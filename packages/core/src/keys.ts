// What a schema says about each of its keys, beyond the values that it takes.
import * as z from "zod";

/** How an edit to a resource's key is noticed. */
export type KeyClass = "observed" | "fixed" | "local";

function tagged<Schema extends z.ZodType>(schema: Schema, meta: z.GlobalMeta): Schema {
  return schema.meta({ ...schema.meta(), ...meta });
}

/** The provider reports this key, and the driver's `diff` compares it. */
export function observed<Schema extends z.ZodType>(schema: Schema): Schema {
  return tagged(schema, { keyClass: "observed" });
}

/** This key counts at creation and is never reported back, so the engine keeps a digest of it. The default. */
export function fixed<Schema extends z.ZodType>(schema: Schema): Schema {
  return tagged(schema, { keyClass: "fixed" });
}

/** This key only steers a run, as a login or a wait does. An edit to it changes no machine. */
export function local<Schema extends z.ZodType>(schema: Schema): Schema {
  return tagged(schema, { keyClass: "local" });
}

/** This key is the path of a file whose content goes to the machine. Digests then cover the content. */
export function sentFile<Schema extends z.ZodType>(schema: Schema): Schema {
  return tagged(schema, { sentFile: true });
}

/**
 * This key's value, or any text within it, may name a resource of these kinds. A key that is called what a kind is
 * called needs no such note.
 */
export function refersTo<Schema extends z.ZodType>(
  kinds: string | readonly string[],
  schema: Schema,
): Schema {
  return tagged(schema, { refersTo: [kinds].flat() });
}

/** Marks a setting as a credential, to be masked everywhere. */
export function secret<Schema extends z.ZodType>(schema: Schema): Schema {
  return tagged(schema, { secret: true });
}

/** A key that Salt knew and that has no effect here. Setting it gives a warning with `advice`. */
export function retired(advice: string): z.ZodOptional<z.ZodUnknown> {
  return local(z.unknown().optional().meta({ retired: advice }));
}

export interface KeyInfo {
  readonly name: string;
  readonly help: string | undefined;
  readonly secret: boolean;
  /** The advice given to `retired`. */
  readonly retired: string | undefined;
  /** Undefined if the schema does not say, which the engine takes for `fixed`. */
  readonly keyClass: KeyClass | undefined;
  readonly sentFile: boolean;
  /** The kinds given to `refersTo`. */
  readonly refersTo: readonly string[] | undefined;
}

/** A schema and those that it wraps, outermost first. Reads by shape: the schema may be another zod's. */
function layers(schema: z.ZodType): z.ZodType[] {
  const def: { type: string; innerType?: z.ZodType; in?: z.ZodType; out?: z.ZodType } = schema.def;
  const inner = def.innerType ?? (def.in?.def.type === "transform" ? def.out : def.in);
  return inner ? [schema, ...layers(inner)] : [schema];
}

const CLASSES: readonly KeyClass[] = ["observed", "fixed", "local"];

/** The keys of an object schema, in order, and whether it takes others too. */
export function describeKeys(schema: z.ZodType): { keys: KeyInfo[]; open: boolean } {
  const def: { type: string; shape?: Record<string, z.ZodType>; catchall?: z.ZodType } =
    layers(schema).at(-1)?.def ?? schema.def;
  const keys = Object.entries(def.shape ?? {}).map(([name, field]): KeyInfo => {
    const metas = layers(field).map((layer) => layer.meta() ?? {});
    const advice = metas.find((meta) => meta.retired)?.retired;
    const keyClass = metas.find((meta) => meta.keyClass)?.keyClass;
    const kinds = metas.find((meta) => meta.refersTo)?.refersTo;
    return {
      name,
      help: metas.find((meta) => meta.description)?.description,
      secret: metas.some((meta) => meta.secret === true),
      retired: typeof advice === "string" ? advice : undefined,
      keyClass: CLASSES.find((known) => known === keyClass),
      sentFile: metas.some((meta) => meta.sentFile === true),
      refersTo: Array.isArray(kinds) ? kinds : undefined,
    };
  });
  return { keys, open: !def.shape || (def.catchall !== undefined && def.catchall.def.type !== "never") };
}
