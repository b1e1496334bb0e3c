// What the readers of pillar, grains and settings share.
import {
  isJsonObject,
  isTruthy,
  type JsonObject,
  type Member,
  objectOf,
  type Typed,
  usageError,
} from "@spindrift/core";
import { traverseTyped } from "../tree.ts";
import type { Caller } from "./caller.ts";
import { anything, mapping, optional, type Traits, text } from "./define.ts";

export const LOOKS_UP: Traits = { nature: "looks-up" };

export function lookUp(caller: Caller, data: JsonObject, path: string, delimiter: string): Typed | undefined {
  const found = traverseTyped(data, path, delimiter);
  return found && caller.reveal(found, path.split(delimiter));
}

/** `pillar.item` and `grains.item`. */
export function pickItems(
  caller: Caller,
  data: JsonObject,
  paths: readonly Member[],
  { default: usual, delimiter }: { readonly default: Typed; readonly delimiter: string },
): JsonObject {
  return objectOf(
    paths.map((path) => {
      const key = text.read(path);
      if (key === undefined) throw usageError("each key must be text, such as a:b:c");
      return { ...(lookUp(caller, data, key, delimiter) ?? usual), key };
    }),
  );
}

/** What a `filter_by` lays over its choice. Formulas pass an empty text or list when there is nothing. */
export const overrides = optional({
  ...mapping,
  read: (given) => (isTruthy(given.value) ? mapping.read(given) : {}),
});

export const CHOICE = { merge: overrides, default: optional(text, "default"), base: optional(text) };

export function nonEmpty(over: JsonObject | undefined): JsonObject | undefined {
  return isJsonObject(over) && isTruthy(over) ? over : undefined;
}

export const maybeAnything = optional(anything);
