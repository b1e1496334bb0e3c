import type { Json, JsonObject } from "@spindrift/core";
import { fatal } from "../api/errors.ts";

const MAX_DEPTH = 64;
/** The keys under these are the user's own. */
const VERBATIM: ReadonlySet<string> = new Set(["tags", "settings", "userAssignedIdentities"]);

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const snakeCase = (key: string): string =>
  key.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, "_").toLowerCase();

function convert(value: unknown, depth: number, verbatim: boolean): Json {
  if (depth > MAX_DEPTH) throw fatal(`The record is nested over ${MAX_DEPTH} levels deep`);
  if (Array.isArray(value)) return value.map((item) => convert(item, depth + 1, verbatim));
  if (isRecord(value)) return convertRecord(value, depth, verbatim);
  return typeof value === "string" || typeof value === "number" || typeof value === "boolean" ? value : null;
}

function convertRecord(record: Record<string, unknown>, depth: number, verbatim: boolean): JsonObject {
  const { properties, ...outer } = record;
  const flat = !verbatim && isRecord(properties) ? { ...properties, ...outer } : record;
  return Object.fromEntries(
    Object.entries(flat)
      .filter(([, item]) => item !== undefined && item !== null)
      .map(([key, item]) => [
        verbatim ? key : snakeCase(key),
        convert(item, depth + 1, verbatim || VERBATIM.has(key)),
      ]),
  );
}

/** A record as Microsoft's Python SDK gave it to Salt: snake_case keys, with `properties` flattened. */
export function saltShape(record: Record<string, unknown>): JsonObject {
  return convertRecord(record, 0, false);
}

export function byName(records: readonly { readonly name: string }[]): JsonObject {
  return Object.fromEntries(records.map((record) => [record.name, saltShape({ ...record })]));
}
