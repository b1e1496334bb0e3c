// What a backend is given, and what it answers.
import { ConfigError, type Position } from "@spindrift/core";
import type { Globals } from "../paths.ts";
import { child, fromObject, isNull, type Mapping, mapScalars, type Node } from "../tree.ts";
import type { Address } from "./address.ts";
import type { Memo, Stores } from "./stores.ts";

export interface Lookup extends Address {
  /** The profile as it was written. */
  readonly settings: Mapping;
  readonly inPillar: boolean;
  readonly at: Position;
  readonly globals: Globals;
  /** For what is read from this host's files, which each reader sees anew. */
  readonly files: Memo;
  readonly answers: Memo;
  readonly stores: Stores;
  /** A store's own settings, with their addresses resolved. Rejects if any is unusable. */
  resolve(settings: Mapping): Promise<Mapping>;
}

/** The store works, and has no such key. */
export interface Absence {
  readonly advice: string;
}

export type Found = Node | Absence;

/** Gives a function if the answer takes a connection or a command. Throws a `ConfigError` or a `DriverError`. */
export type Backend = (lookup: Lookup) => Found | (() => Promise<Found>);

export function fail(message: string, hint?: string): never {
  throw new ConfigError([{ severity: "error", message, hint }]);
}

/** Salt's `a:b:0` look-up. A null counts as missing. */
export function descend(root: Node, steps: readonly string[]): Node | undefined {
  const found = steps.reduce<Node | undefined>(step, root);
  return found && !isNull(found) ? found : undefined;
}

function step(node: Node | undefined, name: string): Node | undefined {
  if (node?.kind !== "list") return child(node, name);
  if (/^-?\d+$/.test(name)) return node.items.at(Number(name));
  return node.items.map((item) => (item.kind === "mapping" ? child(item, name) : undefined)).find(Boolean);
}

/** Marks a number's own text on its way through `JSON.parse`. */
const NUMBER = "\0number:";

/** As in YAML, a number keeps its spelling, such as `3006.10`. One that has too many digits stays text. */
export function readJson(json: string, at: Position): Node {
  JSON.parse(json);
  const marked = json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
    token.startsWith('"') ? token : JSON.stringify(NUMBER + token),
  );
  const holder = mapScalars(fromObject({ root: JSON.parse(marked) }, at), (scalar) => {
    if (typeof scalar.value !== "string" || !scalar.value.startsWith(NUMBER)) return scalar;
    const bare = scalar.value.slice(NUMBER.length);
    const value = Number(bare);
    return Math.abs(value) <= Number.MAX_SAFE_INTEGER
      ? { ...scalar, value, bare }
      : { ...scalar, value: bare };
  });
  return child(holder, "root") ?? holder;
}
