import { statSync } from "node:fs";
import { join, relative } from "node:path";
import { ConfigError, hasErrorCode, type Position, suggest } from "@spindrift/core";
import { type Globals, isInside, resolveUserPath } from "../paths.ts";
import { globTest, isGlob } from "../targeting/patterns.ts";
import { child, given, itemsOf, kindOf, type Node, textOf } from "../tree.ts";

/** A name such as `a.b` in an environment, and where it was asked for. */
export interface SlsRef {
  readonly env: string;
  readonly sls: string;
  readonly at?: Position | undefined;
}

export interface SlsFile extends SlsRef {
  readonly file: string;
  /** From its root: `a/b.sls` or `a/b/init.sls`. */
  readonly path: string;
}

/** What one backend or one git remote serves. */
export interface Folders {
  readonly environments: readonly string[];
  folders(env: string): readonly string[];
  /** What messages call those folders, where their paths would tell nothing. */
  readonly label?: string;
}

/** A state tree or a pillar tree. */
export interface Roots extends Folders {
  readonly setting: string;
  /** For messages. Empty if the environment has no folder. */
  where(env: string): string;
  /** The first root's copy of a file. */
  locate(env: string, path: string): string | undefined;
  /** The SLS files that a name or glob stands for, sorted. */
  find(ref: SlsRef): Promise<SlsFile[]>;
  names(env: string): Promise<string[]>;
}

export function refusal(message: string, hint?: string, at?: Position): ConfigError {
  return new ConfigError([{ severity: "error", message, hint, at }]);
}

/** A setting of the main file, or else of Salt's master file. */
export function setting({ main, master }: Globals, key: string): Node | undefined {
  return given(main.tree, key) ?? given(master.tree, key);
}

export function isOn(globals: Globals, key: string): boolean {
  const node = setting(globals, key);
  return node?.kind === "scalar" && node.value === true;
}

export async function openRoots(globals: Globals, key: string, usual: string): Promise<Roots> {
  const written = setting(globals, key);
  if (written && written.kind !== "mapping") {
    throw refusal(`${key} is ${kindOf(written)}`, `Write it as \`${key}: {base: [${usual}]}\`.`, written.at);
  }
  const byEnv = new Map<string, string[]>(written ? [] : [["base", [usual]]]);
  for (const env of written?.entries.keys() ?? []) {
    const paths = itemsOf(child(written, env)).flatMap((item) => textOf(item) ?? []);
    byEnv.set(env, (await Promise.all(paths.map((path) => expand(globals, path)))).flat());
  }
  return rootsOver(key, [{ environments: [...byEnv.keys()], folders: (env) => byEnv.get(env) ?? [] }]);
}

/** Of two layers that have a file, the first wins. */
export function rootsOver(key: string, layers: readonly Folders[]): Roots {
  const listings = new Map<string, Promise<string[]>>();
  const found = new Map<string, readonly string[]>();

  function folders(env: string): readonly string[] {
    const known = found.get(env) ?? layers.flatMap((layer) => layer.folders(env));
    found.set(env, known);
    return known;
  }

  function locate(env: string, path: string): string | undefined {
    return folders(env)
      .flatMap((root) => (isInside(root, join(root, path)) ? [join(root, path)] : []))
      .find(isPresent);
  }

  function names(env: string): Promise<string[]> {
    const listing = listings.get(env) ?? listNames(folders(env));
    listings.set(env, listing);
    return listing;
  }

  async function find(ref: SlsRef): Promise<SlsFile[]> {
    const wanted = isGlob(ref.sls) ? (await names(ref.env)).filter(globTest(ref.sls)) : [ref.sls];
    return wanted.flatMap((sls) => {
      const stem = sls.replaceAll(".", "/");
      for (const path of [`${stem}.sls`, `${stem}/init.sls`]) {
        const file = locate(ref.env, path);
        if (file) return [{ ...ref, sls, file, path }];
      }
      return [];
    });
  }

  function where(env: string): string {
    const places = layers.flatMap(({ folders, label }) => folders(env).map((folder) => label ?? folder));
    return [...new Set(places)].join(", ");
  }

  const environments = [...new Set(layers.flatMap((layer) => layer.environments))];
  return { setting: key, environments, folders, where, locate, find, names };
}

/** A file that cannot even be looked at counts as present, so that reading it says why. */
function isPresent(file: string): boolean {
  try {
    return statSync(file).isFile();
  } catch (error) {
    return !hasErrorCode(error, "ENOENT", "ENOTDIR", "ENAMETOOLONG", "ERR_INVALID_ARG_VALUE");
  }
}

/** A root may be a glob, as in `/srv/formulas/*`. */
async function expand({ directory, env }: Globals, path: string): Promise<string[]> {
  const root = resolveUserPath(directory, path, env);
  if (!isGlob(path)) return [root];
  const { glob } = await import("tinyglobby");
  const options = { cwd: directory, absolute: true, onlyDirectories: true, expandDirectories: false };
  return (await glob(relative(directory, root), options)).sort();
}

async function listNames(roots: readonly string[]): Promise<string[]> {
  const { glob } = await import("tinyglobby");
  const paths = await Promise.all(roots.map((cwd) => glob("**/*.sls", { cwd, deep: 20 })));
  const stems = paths.flat().map((path) => path.replace(/(\/init)?\.sls$/, ""));
  return [
    ...new Set(stems.filter((stem) => !stem.includes(".")).map((stem) => stem.replaceAll("/", "."))),
  ].sort();
}

export async function missingSls(roots: Roots, { env, sls, at }: SlsRef): Promise<ConfigError> {
  const places = roots.where(env);
  const where = places ? `Looked in ${places}.` : `${roots.setting} has no "${env}".`;
  const hint = suggest(sls.replace(/\.sls$/, ""), await roots.names(env)) ?? where;
  return refusal(`No matching sls found for '${sls}' in env '${env}'`, hint, at);
}

/** Resolves the leading dots of an include, which start at the including file's folder. */
export function includedName(written: string, from: SlsFile, at: Position): string {
  const rest = written.replace(/^\.+/, "");
  const levels = written.length - rest.length;
  if (levels === 0) return written;
  const parts = from.path.split("/");
  if (levels > parts.length) throw refusal(`the include "${written}" leads out of the root`, undefined, at);
  return [...parts.slice(0, -levels), rest].filter(Boolean).join(".");
}
