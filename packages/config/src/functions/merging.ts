import type { Typed } from "@spindrift/core";
import { anything, defineTyped, optional, type SaltFunction } from "./define.ts";
import { evaluate } from "./evaluate.ts";

/**
 * A function that changes its argument, and so lives in the sandbox, where a template's values are. This hands it
 * the calls that come from elsewhere. `signature` is as there: `name?` may be left out.
 */
export function sandboxed(name: string, doc: string, signature: string): SaltFunction {
  const parameters = signature
    .split(" ")
    .map((each) => [each.replace("?", ""), each.endsWith("?") ? optional(anything) : anything] as const);
  return defineTyped(doc, Object.fromEntries(parameters), (_caller, args) => {
    const given = Object.entries(args).filter((entry): entry is [string, Typed] => entry[1] !== undefined);
    const named = given.map(([key]) => `${key}=${key}`).join(", ");
    return evaluate(`salt['${name}'](${named})`, Object.fromEntries(given));
  });
}
