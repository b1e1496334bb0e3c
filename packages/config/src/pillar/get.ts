import { isJsonArray, isJsonObject, type Json, type JsonObject } from "@spindrift/core";
import { deepMerge } from "../merge.ts";

export interface PillarGetOptions {
  readonly default?: Json | undefined;
  /** Lay the value over a default of its own kind. */
  readonly merge?: boolean | undefined;
  /** Default: the setting `pillar_merge_lists`. */
  readonly joinLists?: boolean | undefined;
}

/** What Salt's `pillar.get` makes of the value that it found at `key`, or of none. */
export function pillarAnswer(
  opts: JsonObject,
  key: string,
  found: Json | undefined,
  { default: usual, merge, joinLists = opts.pillar_merge_lists === true }: PillarGetOptions,
): Json {
  if (found === undefined) {
    if (usual !== undefined) return usual;
    if (opts.pillar_raise_on_missing !== true) return "";
    throw new Error(
      `the pillar has no key "${key}", and pillar_raise_on_missing is set. Add it, or give a default`,
    );
  }
  if (!merge) return found;
  if (isJsonObject(usual) && isJsonObject(found)) return deepMerge(usual, found, { joinLists });
  if (!isJsonArray(usual) || !isJsonArray(found)) return found;
  return deepMerge({ list: usual }, { list: found }, { joinLists: true }).list ?? found;
}
