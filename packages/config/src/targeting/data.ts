import { isJsonArray, isJsonObject, type Json, type JsonObject } from "@spindrift/core";
import { traverse } from "../tree.ts";

/** Whether a value, as lower-case text, fits a pattern. */
export type Fits = (text: string, pattern: string) => boolean;

/** Salt's `key:subkey:pattern` over grains or pillar. Any colon may be the one that ends the path. */
export function matchesData(data: JsonObject, expression: string, fits: Fits): boolean {
  const steps = expression.split(":");
  for (let length = steps.length - 1; length > 0; length--) {
    const path = steps.slice(0, length).join(":");
    const found =
      path === "*"
        ? matchesValue(data, expression, fits)
        : matchesValue(traverse(data, path), steps.slice(length).join(":"), fits);
    if (found) return true;
  }
  return false;
}

function matchesValue(value: Json | undefined, pattern: string, fits: Fits): boolean {
  if (value === undefined) return false;
  if (isJsonArray(value)) return value.some((member) => matchesValue(member, pattern, fits));
  if (!isJsonObject(value)) return fits(String(value ?? "none").toLowerCase(), pattern);
  if (Object.keys(value).length === 0) return false;

  const anyKey = pattern.startsWith("*:");
  const rest = anyKey ? pattern.slice(2) : pattern;
  if (rest === "*" || Object.hasOwn(value, rest) || matchesData(value, rest, fits)) return true;
  return anyKey && Object.values(value).some((member) => matchesValue(member, rest, fits));
}
