import type { JsonObject } from "@spindrift/core";
import { asSalt, fromObject, type List, type Mapping, type Node, toObject } from "./tree.ts";

export interface MergeRules {
  /** Join lists without repeats, where the default is to replace them. */
  readonly joinLists?: boolean;
  /** How many levels of keys merge: with 1, each value of `higher` replaces its rival whole. */
  readonly depth?: number | undefined;
}

export function merge(lower: Mapping, higher: Mapping, rules: MergeRules = {}): Mapping {
  return mergeAll([lower, higher], rules) ?? higher;
}

/** Merges from first to last, copying the top level only once. */
export function mergeAll(layers: readonly Mapping[], rules: MergeRules): Mapping | undefined {
  const { joinLists = false, depth = Number.POSITIVE_INFINITY } = rules;

  function combine(lower: Node | undefined, higher: Node): Node {
    if (depth <= 1) return higher;
    if (lower?.kind === "mapping" && higher.kind === "mapping") {
      return merge(lower, higher, { joinLists, depth: depth - 1 });
    }
    return joinLists && lower?.kind === "list" && higher.kind === "list" ? join(lower, higher) : higher;
  }

  const entries = new Map<string, Node>();
  for (const layer of layers) {
    for (const [key, value] of layer.entries) entries.set(key, combine(entries.get(key), value));
  }
  const highest = layers.at(-1);
  return highest && { ...highest, entries };
}

function join(lower: List, higher: List): List {
  const present = new Set(lower.items.map(fingerprint));
  const added = higher.items.filter((item) => !present.has(fingerprint(item)));
  return { ...higher, items: [...lower.items, ...added] };
}

/** The same for equal values, whatever the order of their keys. */
function fingerprint(node: Node): string {
  if (node.kind === "scalar") return JSON.stringify(node.value);
  if (node.kind === "list") return `[${node.items.map(fingerprint).join()}]`;
  const pairs = Array.from(node.entries, ([key, item]) => JSON.stringify(key) + fingerprint(item));
  return `{${pairs.sort().join()}}`;
}

/** Mappings merge key by key at every depth; scalars are replaced, and so are lists unless joined. Changes neither argument. */
export function deepMerge(
  lower: JsonObject,
  higher: JsonObject,
  rules: Pick<MergeRules, "joinLists"> = {},
): JsonObject {
  const nowhere = { file: "" };
  return toObject(merge(fromObject(lower, nowhere), fromObject(higher, nowhere), rules), asSalt);
}
