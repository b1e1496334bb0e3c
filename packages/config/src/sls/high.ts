import { ConfigError, formatPosition, hasErrors, type Json, type JsonObject, suggest } from "@spindrift/core";
import { matchesGlob } from "@spindrift/jinja/python";
import { LIMITS } from "../limits.ts";
import { createReport, diagnosticsOf, type Report } from "../report.ts";
import { findSecrets } from "../secrets.ts";
import {
  asMeant,
  child,
  isNull,
  itemsOf,
  type Mapping,
  type Node,
  textOf,
  toJson,
  without,
} from "../tree.ts";
import { type Declaration, readDeclarations } from "./declarations.ts";
import type { Audience, Listeners, ReadSls } from "./reader.ts";
import { includedName, missingSls, type Roots, type SlsFile, type SlsRef } from "./roots.ts";
import { applyUse } from "./use.ts";

export interface Exclusion {
  readonly kind: "sls" | "id";
  readonly name: string;
}

/** The states of some SLS files and all that they include, by ID, with `extend` and `exclude` applied. */
export type High = ReadonlyMap<string, readonly Declaration[]>;

interface Sources extends Listeners {
  readonly roots: Roots;
  readonly read: ReadSls;
  /** States with no `order` run as written, rather than by name. */
  readonly autoOrder: boolean;
}

/** Salt numbers the states that have no `order` from here, in the order written. */
const FIRST_AUTOMATIC_ORDER = 10_000;
/** `extend` adds to these, and replaces any other argument. */
const APPENDED = /^(require|watch|onchanges|onfail|prereq|listen)(_any|_all)?$/;

/** Throws a `ConfigError` with every mistake found. */
export async function compileHigh(
  { roots, read, conceal, warn, autoOrder }: Sources,
  audience: Audience,
  refs: readonly SlsRef[],
  excluded: readonly Exclusion[],
): Promise<{ high: High; excludedGuards: High }> {
  const report = createReport();
  const high = new Map<string, Declaration[]>();
  const extensions: Declaration[] = [];
  const exclusions = [...excluded];
  const seen = new Set<string>();
  let order = FIRST_AUTOMATIC_ORDER;

  async function visit(ref: SlsRef, depth: number): Promise<void> {
    const files = await roots.find(ref);
    if (files.length === 0)
      for (const problem of (await missingSls(roots, ref)).diagnostics) report.add(problem);
    for (const sls of files) {
      if (seen.has(`${sls.env}:${sls.file}`)) continue;
      seen.add(`${sls.env}:${sls.file}`);
      if (depth > LIMITS.includeDepth || seen.size > LIMITS.files) {
        const limit = `${LIMITS.includeDepth} levels or ${LIMITS.files} files`;
        return report.error(`the includes go past the limit of ${limit}`, {
          at: ref.at,
          hint: "Use fewer files.",
        });
      }
      try {
        await take(sls, await read(roots, sls, audience), depth);
      } catch (error) {
        for (const problem of diagnosticsOf(error)) report.add(problem);
      }
    }
  }

  async function take(sls: SlsFile, root: Mapping, depth: number): Promise<void> {
    extensions.push(...readExtensions(child(root, "extend"), sls, report));
    for (const [kind, name, { at }] of pairsOf(child(root, "exclude"), "exclude", report)) {
      if (kind === undefined || kind === "sls" || kind === "id")
        exclusions.push({ kind: kind ?? "sls", name });
      else report.error(`exclude takes "sls" or "id", not "${kind}"`, { at });
    }
    for (const [env = sls.env, name, { at }] of pairsOf(child(root, "include"), "include", report)) {
      await visit({ env, sls: includedName(name, sls, at), at }, depth + 1);
    }
    for (const [key, body] of without(root, "include", "extend", "exclude").entries) {
      const declared = readDeclarations(key, body, sls, report);
      const id = body.keyText ?? key;
      const earlier = high.get(id)?.[0];
      if (earlier) {
        const message = `the ID "${id}" is already used at ${formatPosition(earlier.at)}`;
        report.error(message, {
          at: body.at,
          hint: "IDs must be unique across SLS files. Rename one, or use extend.",
        });
      } else high.set(id, declared.map(numbered));
    }
  }

  function numbered(declaration: Declaration): Declaration {
    const { args, at } = declaration;
    if (!autoOrder || args.has("order")) return declaration;
    return { ...declaration, args: new Map(args).set("order", { kind: "scalar", at, value: order++ }) };
  }

  for (const ref of refs) await visit(ref, 0);
  const isExcluded = ({ id, sls }: Declaration): boolean =>
    exclusions.some(({ kind, name }) => (kind === "id" ? name === id : matchesGlob(sls, name)));
  // After a file has failed, every ID that it held would be reported missing too.
  if (!hasErrors(report.problems())) {
    for (const extension of extensions.filter((each) => !isExcluded(each))) extend(high, extension, report);
    applyUse(high, report);
  }
  const excludedGuards = new Map<string, Declaration[]>();
  for (const [id, declarations] of high) {
    if (declarations.length === 0 || declarations.some(isExcluded)) {
      high.delete(id);
      excludedGuards.set(
        id,
        declarations.filter(({ args }) =>
          [...args.keys()].some((key) => key.endsWith("_in") || key === "prereq"),
        ),
      );
    }
    for (const { module, fun, args, at } of declarations) {
      findSecrets({ kind: "mapping", at, entries: args }, conceal);
      if (!fun)
        report.error(`"${id}" names no function of ${module}`, {
          at,
          hint: `Write \`${module}.FUNCTION:\`.`,
        });
    }
  }
  if (hasErrors(report.problems())) throw new ConfigError(report.problems());
  warn(report.problems());
  return { high, excludedGuards };
}

/** The items of a list of `name` or `key: name`. */
function pairsOf(node: Node | undefined, what: string, report: Report): [string | undefined, string, Node][] {
  return itemsOf(node).flatMap((item) => {
    const pairs = item.kind === "mapping" ? [...item.entries] : [[undefined, item] as const];
    return pairs.flatMap(([key, value]): [string | undefined, string, Node][] => {
      const name = textOf(value);
      if (name !== undefined) return [[key, name, value]];
      report.error(`${what} takes a list of names`, { at: value.at });
      return [];
    });
  });
}

function readExtensions(node: Node | undefined, sls: SlsRef, report: Report): Declaration[] {
  if (node?.kind === "mapping")
    return [...node.entries].flatMap(([id, body]) => readDeclarations(id, body, sls, report));
  if (node && !isNull(node)) report.error("extend takes IDs, each with its states", { at: node.at });
  return [];
}

function extend(high: Map<string, Declaration[]>, extension: Declaration, report: Report): void {
  const { module, at } = extension;
  const byName = (): string | undefined => {
    const named = [...high.values()]
      .flat()
      .filter((each) => each.module === module && textOf(each.args.get("name")) === extension.id);
    return named.length === 1 ? named[0]?.id : undefined;
  };
  const id = high.has(extension.id) ? extension.id : byName();
  const declarations = id === undefined ? undefined : high.get(id);
  if (id === undefined || !declarations) {
    const hint = suggest(extension.id, high.keys()) ?? "Include the SLS that declares it.";
    report.error(`Cannot extend ID '${extension.id}': it is not part of the high state`, { at, hint });
    return;
  }
  const base = declarations.find((each) => each.module === module);
  if (!base) {
    declarations.push({ ...extension, id, sls: declarations[0]?.sls ?? extension.sls });
    return;
  }
  const args = new Map(base.args);
  if (extension.args.has("name")) args.delete("names");
  for (const [key, value] of extension.args) {
    const items = [...itemsOf(args.get(key)), ...itemsOf(value)];
    args.set(key, APPENDED.test(key) ? { kind: "list", at: value.at, items } : value);
  }
  declarations[declarations.indexOf(base)] = { ...base, fun: extension.fun ?? base.fun, args };
}

/** The shape of Salt's `state.show_sls`. */
export function describeHigh(high: High): JsonObject {
  function body({ args, fun = "", at }: Declaration): Json[] {
    const items: Json[] = [...args].map(([key, value]) => ({ [key]: toJson(value, asMeant) }));
    // Salt appends the function to what was written, and then the order that it made up.
    const made = [...args.values()].findIndex((value) => value.at === at);
    return items.toSpliced(made === -1 ? items.length : made, 0, fun);
  }
  return Object.fromEntries(
    Array.from(high, ([id, declarations]) => [
      id,
      {
        ...Object.fromEntries(declarations.map((declaration) => [declaration.module, body(declaration)])),
        __sls__: declarations[0]?.sls ?? null,
        __env__: declarations[0]?.env ?? null,
      },
    ]),
  );
}
