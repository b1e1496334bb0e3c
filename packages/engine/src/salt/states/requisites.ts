import { type Chunk, type CompiledStates, matchesGlob } from "@spindrift/config";
import { type Diagnostic, isJsonArray, isJsonObject, type Json, suggest } from "@spindrift/core";
import { groupBy } from "../../runtime/group.ts";

/** In the order in which Salt runs them. For a state with no `mod_watch`, `watch` is `require`. */
export const REQUISITE_KINDS = [
  "require",
  "require_any",
  "watch",
  "watch_any",
  "onfail",
  "onfail_any",
  "onfail_all",
  "onchanges",
  "onchanges_any",
] as const;
export type RequisiteKind = (typeof REQUISITE_KINDS)[number];

/** Keywords that make other states depend on the one that holds them. The last three are unsupported, but bind. */
const REVERSED: ReadonlyMap<string, RequisiteKind> = new Map([
  ["require_in", "require"],
  ["watch_in", "watch"],
  ["onfail_in", "onfail"],
  ["onchanges_in", "onchanges"],
  ["prereq", "require"],
  ["prereq_in", "require"],
  ["use_in", "require"],
]);

export const REQUISITE_KEYWORDS: readonly string[] = [
  ...REQUISITE_KINDS,
  "require_in",
  "watch_in",
  "onfail_in",
  "onchanges_in",
];

/** `module` is a state module, `sls` or `id`. */
interface RequisiteTarget {
  readonly module: string;
  readonly pattern: string;
}

export interface Requisite extends RequisiteTarget {
  readonly kind: RequisiteKind;
  /** Empty when nothing matches. */
  readonly on: readonly Chunk[];
}

export type States = Pick<CompiledStates, "chunks" | "excludedGuards">;

export type Graph = ReadonlyMap<Chunk, readonly Requisite[]>;

/** Resolves every requisite, and turns each `_in` form around. */
export function linkRequisites({ chunks, excludedGuards }: States, diagnostics: Diagnostic[]): Graph {
  const find = finder(chunks);
  const graph = new Map(
    chunks.map((chunk): [Chunk, Requisite[]] => [
      chunk,
      REQUISITE_KINDS.flatMap((kind) =>
        referencesOf(chunk, kind, diagnostics).map((ref) => ({ ...ref, kind, on: find(ref) })),
      ),
    ]),
  );
  for (const chunk of chunks) {
    for (const [keyword, kind] of REVERSED) {
      for (const reference of referencesOf(chunk, keyword, diagnostics)) {
        const dependants = find(reference);
        for (const dependant of dependants) {
          graph.get(dependant)?.push({ kind, module: chunk.module, pattern: chunk.id, on: [chunk] });
        }
        if (dependants.length > 0) continue;
        const message = `${keyword} of "${chunk.id}" names "${reference.module}: ${reference.pattern}", which is not in this run`;
        const ids = chunks.map(({ id }) => id);
        const hint = suggest(reference.pattern, ids) ?? "Include the SLS that declares it.";
        diagnostics.push({ severity: "error", message, hint, at: chunk.place(keyword) });
      }
    }
  }
  for (const guard of excludedGuards) {
    for (const [keyword, kind] of REVERSED) {
      for (const dependant of referencesOf(guard, keyword, diagnostics).flatMap(find))
        graph.get(dependant)?.push({ kind, module: guard.module, pattern: guard.id, on: [] });
    }
  }
  for (const requisites of graph.values())
    requisites.sort((a, b) => REQUISITE_KINDS.indexOf(a.kind) - REQUISITE_KINDS.indexOf(b.kind));
  return graph;
}

function finder(chunks: readonly Chunk[]): (reference: RequisiteTarget) => Chunk[] {
  const byWord = groupBy(chunks, ({ id, name }) => (id === name ? id : [id, name]));
  return ({ module, pattern }) => {
    if (module === "sls") return chunks.filter(({ sls }) => sls !== null && matchesGlob(sls, pattern));
    const fits = (word: string): boolean => word === pattern || matchesGlob(word, pattern);
    const named = /[*?[]/.test(pattern)
      ? chunks.filter(({ id, name }) => fits(id) || fits(name))
      : byWord.get(pattern);
    return named?.filter((chunk) => module === "id" || chunk.module === module) ?? [];
  };
}

function referencesOf(chunk: Chunk, keyword: string, diagnostics: Diagnostic[]): RequisiteTarget[] {
  const written = chunk.args[keyword] ?? [];
  return (isJsonArray(written) ? written : [written]).flatMap((item) => {
    const pairs: [string, Json][] = isJsonObject(item) ? Object.entries(item) : [["id", item]];
    return pairs.flatMap(([module, pattern]) => {
      if (typeof pattern === "string" || typeof pattern === "number") {
        return { module: module.split(".")[0] ?? module, pattern: String(pattern) };
      }
      const message = `an item of ${keyword} in "${chunk.id}" is malformed`;
      const hint = "Write `- module: ID`, or `- ID`.";
      diagnostics.push({ severity: "error", message, hint, at: chunk.place(keyword) });
      return [];
    });
  });
}

export function prerequisites(graph: Graph, chunk: Chunk): Chunk[] {
  return graph.get(chunk)?.flatMap(({ on }) => on) ?? [];
}

/** Each state after those that it needs, and otherwise as given. `looped` holds the states that close a loop. */
export function runOrder(graph: Graph): { order: Chunk[]; looped: Set<Chunk> } {
  const order = new Set<Chunk>();
  const looped = new Set<Chunk>();
  const active = new Set<Chunk>();
  // A stack of our own, since a chain of requisites may be thousands long.
  const stack: { chunk: Chunk; needs: Iterator<Chunk> }[] = [];
  function enter(chunk: Chunk): void {
    if (order.has(chunk)) return;
    const lost = graph.get(chunk)?.some(({ on }) => on.length === 0);
    active.add(chunk);
    stack.push({ chunk, needs: (lost ? [] : prerequisites(graph, chunk)).values() });
  }

  for (const first of graph.keys()) {
    enter(first);
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const next = top.needs.next();
      if (!next.done && !active.has(next.value)) {
        enter(next.value);
        continue;
      }
      if (!next.done) looped.add(top.chunk);
      stack.pop();
      active.delete(top.chunk);
      order.add(top.chunk);
    }
  }
  return { order: [...order], looped };
}
