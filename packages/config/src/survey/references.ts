// The names that templates, states and modules use, in every branch and in all the files that they lead to.
import { dirname, posix } from "node:path";
import { isConfigError, type Position } from "@spindrift/core";
import { matchesGlob } from "@spindrift/jinja/python";
import { hasJinja } from "../jinja-settings.ts";
import { loadNeighbour } from "../neighbours.ts";
import { type Globals, SALT_SCHEME } from "../paths.ts";
import { includedName, type Roots, type SlsFile } from "../sls/roots.ts";
import { callsIn, pythonTokens, spells, splitTemplate, type Token, UNKNOWN } from "./code.ts";
import { descendants, type Entry, functionsRunBy, outline, statesIn, valuesOf } from "./outline.ts";
import type { Site } from "./site.ts";

export interface Reference {
  /** `call` is in a template, and `run` in a state or a Python module. */
  readonly kind: "call" | "run" | "state" | "filter" | "test";
  readonly name: string;
  readonly at: Position;
}

/** A file to begin with. */
export interface Start {
  readonly file: string;
  readonly kind: "sls" | "settings" | "map" | "template" | "python";
  readonly env?: string | undefined;
  /** From its root. */
  readonly path?: string | undefined;
}

export interface Followed {
  readonly references: readonly Reference[];
  /** The text of each file. */
  readonly sources: readonly string[];
  /** Some include or import could not be followed. */
  readonly isPartial: boolean;
}

const IMPORTS = /^(include|extends|from|import(_(yaml|json|text))?)$/;
const TEMPLATE = /\.(j2|jinja2?|tmpl|tpl)$/;

/** `roots` are those of the SLS files among `starts`. Without them, imports are found as a map's are. */
export async function follow(
  globals: Globals,
  site: Site,
  starts: readonly Start[],
  roots?: Roots,
): Promise<Followed> {
  const references: Reference[] = [];
  const sources: string[] = [];
  let isPartial = false;
  // A Map's iterator also visits what is added on the way.
  const queue = new Map(starts.map((start) => [start.file, { ...start, first: start.file }]));
  const role = roots?.setting === "pillar_roots" ? "pillar" : "states";

  /** A name with a part that Jinja works out stands for every file that fits, unless that part is its folder. */
  function fitting(pattern: string, env: string): string[] {
    if (pattern.startsWith(UNKNOWN)) return [];
    const glob = pattern.replaceAll(UNKNOWN, "*");
    const depth = glob.split("/").length;
    return site.files
      .filter((each) => each.role === role && each.env === env && each.path.split("/").length === depth)
      .flatMap(({ file, path }) => (matchesGlob(path, glob) ? [file] : []));
  }

  for (const from of queue.values()) {
    const { file, kind, env = "base", first } = from;
    const source = site.read(file);
    sources.push(source);
    const refer = (kind: Reference["kind"], name: string, line: number): void => {
      if (isLiteral({ name })) references.push({ kind, name, at: { file, line } });
    };

    function reach(wanted: string, kind: Start["kind"]): void {
      const path = wanted.replace(SALT_SCHEME, "").replace(/\?.*/, "");
      const isOpen = wanted.includes(UNKNOWN);
      const found = isOpen ? fitting(path, env) : locate(globals, first, wanted, file, roots?.folders(env));
      isPartial ||= isOpen || found.length === 0;
      for (const each of found.filter((one) => !queue.has(one)))
        queue.set(each, { file: each, kind, env, path: pathUnder(roots?.folders(env), each), first });
    }

    if (kind === "python") {
      const tokens = pythonTokens(source);
      for (const { name, line, guarded } of callsIn(tokens, ["__salt__"]))
        if (!guarded) refer("run", name, line);
      for (const { kind, text } of tokens)
        if (kind === "string" && text.startsWith(SALT_SCHEME) && TEMPLATE.test(text))
          reach(withGaps(text), "template");
      continue;
    }

    const renderers = kind === "template" ? undefined : /^#!([a-z][^\n]*)/.exec(source)?.[1];
    const known = placeOf(from.path);
    // Providers and profiles whose only Jinja is in comments are not rendered.
    const isPlain = renderers
      ? !renderers.includes("jinja")
      : kind === "settings" && !hasJinja(globals, source.replace(/^ *#.*/gm, ""));
    const { printed, tokens } = isPlain ? { printed: source, tokens: [] } : splitTemplate(source, known);
    for (const { kind, name, line } of namesInTokens(tokens)) refer(kind, name, line);
    for (const wanted of importsIn(tokens, known)) reach(wanted, "template");
    if (kind === "template") continue;

    const top = outline(printed);
    for (const { key, value = key ?? "", line } of valuesOf(top, "include")) {
      if (kind !== "sls") reach(value, kind);
      else if (roots) {
        // An item is a name, a name with options, or an environment with a name.
        const ref = { env: key && value !== key ? key : env, sls: value, at: { file, line } };
        const found = await included(roots, ref, { env, sls: "", file, path: from.path ?? "" });
        isPartial ||= found.length === 0 || value.includes(UNKNOWN);
        for (const each of found.filter((one) => !queue.has(one.file)))
          queue.set(each.file, { ...each, kind: "sls", first: each.file });
      }
    }
    if (kind !== "sls" || role === "pillar") continue;
    for (const { kind, name, line } of namesInStates(top)) refer(kind, name, line);
    for (const { key = "", value = "" } of descendants(top)) {
      const isAddress = value.startsWith(SALT_SCHEME) || value.startsWith("/");
      if (isAddress && key.startsWith("template")) reach(value, "template");
      else if (value.startsWith(SALT_SCHEME) && TEMPLATE.test(value) && key !== "source")
        reach(value, "template");
    }
  }
  return { references, sources, isPartial };
}

type Named = Pick<Reference, "kind" | "name"> & { readonly line: number };

function isLiteral({ name }: Pick<Named, "name">): boolean {
  return !name.includes(UNKNOWN);
}

function namesInTokens(tokens: readonly Token[]): Named[] {
  const calls = callsIn(tokens, ["salt"]).filter(({ guarded }) => !guarded);
  return [...calls.map(({ name, line }): Named => ({ kind: "call", name, line })), ...filtersIn(tokens)];
}

/** The functions and filters of a template that is written within a setting. */
export function namesInTemplate(source: string): Pick<Reference, "kind" | "name">[] {
  return namesInTokens(splitTemplate(source).tokens).filter(isLiteral);
}

function namesInStates(top: readonly Entry[]): Named[] {
  return statesIn(top).flatMap((state): Named[] => [
    { kind: "state", name: state.name, line: state.line },
    ...functionsRunBy(state).map(({ name, line }): Named => ({ kind: "run", name, line })),
    ...valuesOf(valuesOf(state.args, "onlyif", "unless"), "fun").map(
      ({ value = UNKNOWN, line }): Named => ({ kind: "run", name: value, line }),
    ),
  ]);
}

/** The states of one file, and the functions that they run. */
export function namesInSls(source: string): Pick<Reference, "kind" | "name">[] {
  return /^#!\s*py/.test(source) ? [] : namesInStates(outline(splitTemplate(source).printed));
}

function filtersIn(tokens: readonly Token[]): Named[] {
  // `'name' is filter` asks whether it exists.
  const guards = tokens.filter(
    (_, index) => spells(tokens, index + 1, "is", "filter") || spells(tokens, index + 1, "is", "test"),
  );
  return tokens.flatMap(({ kind, text: name, line }, index): Named[] => {
    if (kind !== "name" || spells(tokens, index + 1, ".") || guards.some(({ text }) => text === name))
      return [];
    if (spells(tokens, index - 1, "|") || spells(tokens, index - 2, "{%", "filter"))
      return [{ kind: "filter", name, line }];
    const follows = (...words: string[]): boolean =>
      spells(tokens, index - words.length, ...words) && !spells(tokens, index - words.length - 1, ".");
    return (follows("is") && name !== "not") || follows("is", "not") ? [{ kind: "test", name, line }] : [];
  });
}

function importsIn(tokens: readonly Token[], known: ReadonlyMap<string, string>): string[] {
  return tokens.flatMap(({ kind, text }, index) => {
    if (kind !== "name" || !IMPORTS.test(text) || !spells(tokens, index - 1, "{%")) return [];
    const names = [""];
    let depth = 0;
    for (const token of tokens.slice(index + 1, index + 50)) {
      const word = token.kind === "string" ? "" : token.text;
      if (/^(%\}|%|import|as|ignore|with|without|if|format)$/.test(word)) break;
      const isList = word === "[" && names.join("") === "";
      if (word === "(" || (word === "[" && !isList)) depth++;
      else if (word === ")" || word === "]") depth--;
      else if (depth > 0) continue;
      else if (word === ",") names.push("");
      else if (token.kind !== "symbol")
        names.push(
          names.pop() + (token.kind === "string" ? withGaps(token.text) : (known.get(word) ?? UNKNOWN)),
        );
    }
    return names.map((name) => name || UNKNOWN);
  });
}

/** A format string, with its fields unknown. */
function withGaps(text: string): string {
  return text.replace(/%s|\{[^{}]*\}/g, UNKNOWN);
}

/** Formulas make `tplroot` from `tpldir`, by convention. */
function placeOf(path: string | undefined): Map<string, string> {
  if (path === undefined) return new Map();
  const folder = posix.dirname(path);
  const [root = ""] = folder.split("/");
  const dotted = folder.replaceAll("/", ".");
  return new Map(
    Object.entries({ tpldir: folder, slspath: folder, tplroot: root, slsdotpath: dotted, tpldot: dotted }),
  );
}

function pathUnder(folders: readonly string[] | undefined, file: string): string | undefined {
  const root = folders?.find((folder) => file.startsWith(posix.join(folder, "/")));
  return root && posix.relative(root, file);
}

function locate(
  globals: Globals,
  first: string,
  wanted: string,
  from: string,
  roots?: readonly string[],
): string[] {
  try {
    const isLocal = wanted.startsWith("/");
    const found = isLocal
      ? loadNeighbour(globals, first, posix.basename(wanted), wanted, [dirname(wanted)])
      : loadNeighbour(
          globals,
          first,
          roots ? wanted.replace(SALT_SCHEME, "").replace(/\?.*/, "") : wanted,
          from,
          roots,
        );
    return found ? [found.name] : [];
  } catch (error) {
    if (!isConfigError(error)) throw error;
    // It is there, and the site says why it cannot be read.
    return error.diagnostics.flatMap(({ at }) => at?.file ?? []);
  }
}

async function included(
  roots: Roots,
  ref: { env: string; sls: string; at: Position },
  from: SlsFile,
): Promise<SlsFile[]> {
  const levels = /^\.*/.exec(ref.sls)?.[0].length ?? 0;
  if (ref.sls.startsWith(UNKNOWN) || levels > from.path.split("/").length) return [];
  return roots.find({ ...ref, sls: includedName(ref.sls, from, ref.at).replaceAll(UNKNOWN, "*") });
}

/** Why a template cannot use this filter or test, if it cannot. */
export async function whyNoFilter(kind: "filter" | "test", name: string): Promise<string | undefined> {
  return (await import("@spindrift/jinja")).whyMissing(kind, name);
}
