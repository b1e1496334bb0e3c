import type { JsonObject } from "@spindrift/core";
import { type Key, seriesOf } from "./manual-keys.ts";

export type SchemaKind = "providers" | "profiles" | "map" | "pillar";

const TEXT = { type: "string" };
const BLOCK = { $ref: "#/definitions/block" };
const INCLUDE = { description: "More files to read", anyOf: [TEXT, { type: "array", items: TEXT }] };

/** What any setting may be in place of its own type. */
const DEFERRED: JsonObject = { anyOf: [{ type: "null" }, { type: "string", pattern: "^sdb://|\\{[{%]" }] };

const MACHINE_STRUCTURE = {
  provider: { ...TEXT, description: "The provider's alias" },
  profile: { ...TEXT, description: "The profile's name" },
  name: { ...TEXT, description: "The machine's name" },
  extends: { ...TEXT, description: "The block whose settings this one starts from" },
  requires: { description: "Machines to finish first", anyOf: [TEXT, { type: "array", items: TEXT }] },
};

const MACHINES = { type: "object", additionalProperties: { anyOf: [BLOCK, { type: "null" }] } };

const FILES: Readonly<Record<SchemaKind, JsonObject>> = {
  providers: {
    properties: { include: INCLUDE },
    additionalProperties: { anyOf: [BLOCK, { type: "array", items: BLOCK }] },
  },
  profiles: { properties: { include: INCLUDE }, additionalProperties: BLOCK },
  map: {
    properties: { include: INCLUDE },
    additionalProperties: {
      anyOf: [{ type: "array", items: { anyOf: [TEXT, MACHINES] } }, MACHINES, { type: "null" }],
    },
  },
  pillar: { properties: { proxy: BLOCK } },
};

/**
 * A JSON Schema for one kind of file. It requires no key, since any may come from another level. Of two
 * keys with one name, the first counts.
 */
export function editorSchema(
  kind: SchemaKind,
  driver: string,
  keys: readonly Key[],
  open: boolean,
): JsonObject {
  const series = [...seriesOf(keys)];
  const later = new Set(series.flatMap(([, members]) => members.slice(1)));
  const named = keys.filter((key) => !later.has(key)).map((key) => [key.name, property(key)]);
  const structure =
    kind === "pillar"
      ? { proxytype: { ...TEXT, description: "The kind of proxy" } }
      : { ...MACHINE_STRUCTURE, driver: { ...TEXT, description: "The driver's name", examples: [driver] } };
  const block = {
    type: "object",
    properties: { ...structure, ...Object.fromEntries(named.reverse()) },
    patternProperties: Object.fromEntries(
      series.map(([stem, [first]]) => [
        `^${stem.replace(/[^\w-]/g, ".")}[1-9]\\d*$`,
        first ? property(first) : {},
      ]),
    ),
    additionalProperties: open,
  };
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: `spindrift: ${kind} of the ${driver} driver`,
    type: "object",
    ...FILES[kind],
    definitions: { block, deferred: DEFERRED },
  };
}

function property({ help, retired, schema }: Key): JsonObject {
  const { description: _, default: fallback, examples, ...shape } = schema;
  return {
    description: help,
    ...(retired && { deprecated: true }),
    ...(fallback !== undefined && { default: fallback }),
    ...(examples !== undefined && { examples }),
    anyOf: [shape, { $ref: "#/definitions/deferred" }],
  };
}
