import { type Chunk, type CompiledStates, matchesGlob } from "@spindrift/config";
import { type Diagnostic, isJsonArray, isJsonObject, type Json, suggest } from "@spindrift/core";
import { groupBy } from "../../runtime/group.ts";

/**
 * In the order in which Salt runs them. For a state with no `mod_watch`, `watch` is `require`.
 * A state that another names under `prereq` has that one as `prerequired`.
 */
export const REQUISITE_KINDS = [
  "require",
  "require_any",
  "watch",
  "watch_any",
  "prereq",
  "onfail",
  "onfail_any",
  "onfail_all",
  "onchanges",
  "onchanges_any",
  "prerequired",
] as const;
export type RequisiteKind = (typeof REQUISITE_KINDS)[number];

const WRITTEN_KINDS = REQUISITE_KINDS.filter((kind) => kind !== "prerequired");

/** Keywords that give other states a requisite on the one that holds them. */
const REVERSED: ReadonlyMap<string, RequisiteKind> = new Map([
  ["require_in", "require"],
  ["watch_in", "watch"],
  ["onfail_in", "onfail"],
  ["onchanges_in", "onchanges"],
  ["prereq_in", "prereq"],
]);

/** `use` and `use_in` have done their work by the time that a state is compiled. */
export const REQUISITE_KEYWORDS: readonly string[] = [
  ...WRITTEN_KINDS,
  ...REVERSED.keys(),
  "listen",
  "listen_in",
  "use",
  "use_in",
];

/** Salt refuses these unless they are lists, and two states that name each other in them. */
const STRICT: readonly RequisiteKind[] = ["require", "watch", "onchanges", "prereq"];

/** `module` is a state module, `sls` or `id`. */
export interface RequisiteTarget {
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

export type Finder = (reference: RequisiteTarget) => Chunk[];

/** Resolves every requisite, and turns each `_in` form around. */
export function linkRequisites(
  { chunks, excludedGuards }: States,
  find: Finder,
  diagnostics: Diagnostic[],
): Graph {
  const graph = new Map(
    chunks.map((chunk): [Chunk, Requisite[]] => [
      chunk,
      WRITTEN_KINDS.flatMap((kind) =>
        referencesOf(chunk, kind, diagnostics).map((ref) => ({ ...ref, kind, on: find(ref) })),
      ),
    ]),
  );
  diagnostics.push(...mutualRequisites(graph));
  function add(dependants: readonly Chunk[], kind: RequisiteKind, holder: Chunk): void {
    const on = graph.has(holder) ? [holder] : [];
    for (const each of dependants)
      graph.get(each)?.push({ kind, module: holder.module, pattern: holder.id, on });
  }

  for (const holder of [...chunks, ...excludedGuards]) {
    for (const [keyword, kind] of REVERSED) {
      for (const reference of referencesOf(holder, keyword, diagnostics)) {
        const dependants = find(reference);
        add(dependants, kind, holder);
        if (dependants.length > 0 || !graph.has(holder)) continue;
        const { module, pattern } = reference;
        const advice =
          suggest(
            pattern,
            chunks.map(({ id }) => id),
          ) ?? "Include the SLS that declares it.";
        diagnostics.push({
          severity: "error",
          message: `Cannot extend ID '${pattern}' in '${holder.env}:${holder.sls}'. It is not part of the high state.`,
          hint: `${keyword} of "${holder.id}" names "${module}: ${pattern}", which is not in this run. ${advice}`,
          at: holder.place(keyword),
        });
      }
    }
  }
  for (const [chunk, requisites] of graph)
    for (const { on } of requisites.filter(({ kind }) => kind === "prereq")) add(on, "prerequired", chunk);
  for (const guard of excludedGuards)
    add(referencesOf(guard, "prereq", diagnostics).flatMap(find), "prerequired", guard);
  for (const requisites of graph.values())
    requisites.sort((a, b) => REQUISITE_KINDS.indexOf(a.kind) - REQUISITE_KINDS.indexOf(b.kind));
  return graph;
}

/** The one loop that Salt finds before it runs anything. Any other fails its states when they are reached. */
function mutualRequisites(graph: Graph): Diagnostic[] {
  const seen = new Set<Chunk>();
  const direct = (chunk: Chunk): Requisite[] =>
    graph
      .get(chunk)
      ?.filter(({ kind, module }) => STRICT.includes(kind) && !["id", "sls"].includes(module)) ?? [];
  return [...graph.keys()].flatMap((chunk) => {
    seen.add(chunk);
    return direct(chunk).flatMap(({ kind, pattern, on }): Diagnostic[] => {
      const answers = (back: Requisite): boolean =>
        back.pattern === chunk.id &&
        back.on.includes(chunk) &&
        (back.kind === "prereq") === (kind === "prereq");
      if (!on.some((other) => other.id === pattern && seen.has(other) && direct(other).some(answers)))
        return [];
      const message = `A recursive requisite was found, SLS "${chunk.sls}" ID "${chunk.id}" ID "${pattern}"`;
      return [
        { severity: "error", message, hint: "Remove one of the two requisites.", at: chunk.place(kind) },
      ];
    });
  });
}

export function finder(chunks: readonly Chunk[]): Finder {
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

export function referencesOf(chunk: Chunk, keyword: string, diagnostics: Diagnostic[]): RequisiteTarget[] {
  const written = chunk.args[keyword] ?? [];
  const refuse = (message: string): [] => {
    const hint = "Write `- module: ID`, or `- ID`.";
    diagnostics.push({ severity: "error", message, hint, at: chunk.place(keyword) });
    return [];
  };
  if (!isJsonArray(written) && STRICT.some((kind) => kind === keyword))
    return refuse(
      `The ${keyword} statement in state '${chunk.id}' in SLS '${chunk.sls}' needs to be formed as a list`,
    );
  return (isJsonArray(written) ? written : [written]).flatMap((item) => {
    const pairs: [string, Json][] = isJsonObject(item) ? Object.entries(item) : [["id", item]];
    return pairs.flatMap(([module, pattern]) => {
      if (typeof pattern === "string" || typeof pattern === "number") {
        return { module: module.split(".")[0] ?? module, pattern: String(pattern) };
      }
      return refuse(
        `Illegal requisite "${JSON.stringify(pattern).replaceAll('"', "'")}", please check your syntax.`,
      );
    });
  });
}
