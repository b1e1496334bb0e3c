import type { JsonObject } from "@spindrift/core";
import { asMeant, asSalt, child, type Mapping, type Node, toObject } from "./tree.ts";
import type { KeyPath, Level, Origin, Settings } from "./types.ts";

export type Layer = readonly [Level, Mapping];

/** `tree` is the result of merging `layers`, lowest first. Nothing is computed until it is asked for. */
export function createSettings(tree: Mapping, layers: readonly Layer[]): Settings {
  let values: JsonObject | undefined;
  let saltValues: JsonObject | undefined;
  return {
    tree,
    get values(): JsonObject {
      values ??= toObject(tree, asMeant);
      return values;
    },
    get saltValues(): JsonObject {
      saltValues ??= toObject(tree, asSalt);
      return saltValues;
    },
    origin: (path) => findOrigin(tree, layers, path),
  };
}

export function settingsAt(level: Level, tree: Mapping): Settings {
  return createSettings(tree, [[level, tree]]);
}

function findOrigin(tree: Mapping, layers: readonly Layer[], path: KeyPath): Origin | undefined {
  for (let length = path.length; length >= Math.min(1, path.length); length--) {
    const steps = path.slice(0, length);
    const winner = steps.reduce<Node | undefined>(child, tree);
    if (!winner) continue;
    // Merging keeps the winner's own position object, which therefore tells the layers apart.
    const layer = layers.findLast(
      ([, root]) => steps.reduce<Node | undefined>(child, root)?.at === winner.at,
    );
    return layer && { ...winner.at, level: layer[0] };
  }
  return undefined;
}
