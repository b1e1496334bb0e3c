// Every file that a master serves or runs, whether or not a top file names it.
import { statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { hasErrorCode } from "@spindrift/core";
import { matchFiles } from "../files.ts";
import { type Globals, isInside, resolveUserPath, SALT_SCHEME } from "../paths.ts";
import { allGitTrees } from "../pillar/sources.ts";
import { diagnosticsOf } from "../report.ts";
import { type Folders, openRoots } from "../sls/roots.ts";
import { usesGitfs } from "../sls/sources.ts";
import { isGlob } from "../targeting/patterns.ts";
import { child, given, itemsOf, type Node, textOf } from "../tree.ts";
import { failure, type Role, type Root, readSource, type SiteFile, type Unread, walk } from "./walk.ts";

export interface Site {
  readonly files: readonly SiteFile[];
  /** It grows as files are read. */
  unread(): Unread[];
  readonly note: Note;
  /** Empty for a binary file, and for one that cannot be read. */
  read(file: string): string;
}

type Note = (unread: Unread) => void;

const CODE_SETTINGS = "module_dirs runner_dirs states_dirs engines_dirs utils_dirs extension_modules".split(
  " ",
);
const SALT_FILES = ["minion", "minion.d", "Saltfile"];

export async function openSite(globals: Globals): Promise<Site> {
  const unread = new Map<string, Unread>();
  const note: Note = (each) => void unread.set(JSON.stringify(each), each);
  const present = (role: Role, paths: readonly string[]): Root[] =>
    paths
      .map((path) => ({ folder: resolveUserPath(globals.directory, path, globals.env), role, env: "base" }))
      .filter(({ folder }) => !isAbsent(folder));
  const master = globals.master.tree;

  outOfReach(globals).forEach(note);
  const gitfs = async (): Promise<Folders[]> =>
    usesGitfs(globals) ? (await import("../git/gitfs.ts")).openGitfs(globals) : [];
  const states = [
    ...(await rootsOf(globals, "states", note)),
    ...(await fromGit("states", gitfs, master, note)),
  ];
  const code = CODE_SETTINGS.flatMap((key) => itemsOf(given(master, key))).flatMap(
    (item) => textOf(item) ?? [],
  );
  const roots = [
    ...states,
    ...(await rootsOf(globals, "pillar", note)),
    ...(await fromGit("pillar", () => allGitTrees(globals), master, note)),
    ...present("reactor", await reactorsOutside(globals, states, note)),
    ...present("code", code),
    ...present("settings", SALT_FILES),
  ];
  return {
    files: walk(roots, note),
    note,
    unread: () => [...unread.values()],
    read: (file) => readSource(file, note),
  };
}

async function rootsOf(globals: Globals, role: "states" | "pillar", note: Note): Promise<Root[]> {
  const [key, usual] = role === "states" ? ["file_roots", "/srv/salt"] : ["pillar_roots", "/srv/pillar"];
  // The main file's roots are for our targets, and the master goes on serving its own.
  const writers = [globals.main, globals.master].filter(({ tree }) => given(tree, key));
  const found: Root[] = [];
  for (const main of writers.length > 0 ? writers : [globals.main]) {
    try {
      const { environments, folders } = await openRoots({ ...globals, main }, key, usual);
      for (const env of environments) {
        const at = child(given(main.tree, key), env)?.at;
        for (const folder of (await Promise.all(folders(env).map(everyEnvironment))).flat()) {
          if (!isAbsent(folder)) found.push({ folder: resolve(folder), role, env });
          else if (at) note({ at, reason: `the root ${folder} does not exist` });
        }
      }
    } catch (error) {
      for (const { message, at = main.tree.at } of diagnosticsOf(error)) note({ at, reason: message });
    }
  }
  return found;
}

/** Only `base` of the state tree is searched, since every branch and tag is an environment. */
async function fromGit(
  role: Role,
  open: () => Promise<Folders[]>,
  master: Node,
  note: Note,
): Promise<Root[]> {
  try {
    const layers = await open();
    const isSearched = (env: string): boolean => role === "pillar" || env === "base";
    const others = new Set(
      layers.flatMap(({ environments }) => environments.filter((env) => !isSearched(env))),
    );
    if (others.size > 0) {
      const names =
        [...others].slice(0, 5).join(", ") + (others.size > 5 ? ` and ${others.size - 5} more` : "");
      note({
        at: child(master, "gitfs_remotes")?.at ?? master.at,
        reason: `the other environments of gitfs: ${names}`,
      });
    }
    return layers.flatMap(({ environments, folders }) =>
      environments.filter(isSearched).flatMap((env) => folders(env).map((folder) => ({ folder, role, env }))),
    );
  } catch (error) {
    for (const { message, at = master.at } of diagnosticsOf(error)) note({ at, reason: message });
    return [];
  }
}

/** Salt puts the name of any environment in the place of `__env__`. */
async function everyEnvironment(folder: string): Promise<string[]> {
  if (!folder.includes("__env__")) return [folder];
  const { glob } = await import("tinyglobby");
  const options = { absolute: true, onlyDirectories: true, expandDirectories: false };
  const cwd = dirname(folder.replace(/__env__.*/s, "x"));
  const found = await glob(relative(cwd, folder).replaceAll("__env__", "*"), { cwd, ...options });
  return found.length > 0 ? found.sort() : [folder];
}

/** What cannot even be looked at is not absent, so that reading it says why. */
function isAbsent(path: string): boolean {
  try {
    return !statSync(path);
  } catch (error) {
    return hasErrorCode(error, "ENOENT", "ENOTDIR");
  }
}

/** The reactors' files that lie under no root. `reactor` is a list of tags with their files, as a setting or an engine. */
async function reactorsOutside(globals: Globals, roots: readonly Root[], note: Note): Promise<string[]> {
  const master = globals.master.tree;
  const engines = itemsOf(child(master, "engines")).map((engine) => child(engine, "reactor"));
  const named = [master, ...engines]
    .flatMap((holder) => itemsOf(child(holder, "reactor")))
    .flatMap((item) => (item.kind === "mapping" ? [...item.entries.values()].flatMap(itemsOf) : [item]));
  const found: string[] = [];
  for (const node of named) {
    const address = textOf(node) ?? "";
    const path = address.slice(SALT_SCHEME.length).replace(/\?.*env=.*/, "");
    const patterns = address.startsWith(SALT_SCHEME)
      ? roots.map(({ folder }) => join(folder, path))
      : [resolveUserPath(globals.directory, address, globals.env)];
    try {
      const files = address ? (await Promise.all(patterns.map(expand))).flat() : [];
      if (files.length === 0) note({ at: node.at, reason: `no file matches the reactor ${address}` });
      found.push(...files.filter((file) => !roots.some(({ folder }) => isInside(folder, file))));
    } catch (error) {
      note(failure(address, error));
    }
  }
  return found;
}

async function expand(pattern: string): Promise<string[]> {
  if (!isGlob(pattern)) return isAbsent(pattern) ? [] : [pattern];
  const folder = dirname(pattern.replace(/[*?[].*/s, "x"));
  return matchFiles(folder, relative(folder, pattern));
}

function outOfReach(globals: Globals): Unread[] {
  const master = globals.master.tree;
  const served = itemsOf(child(master, "fileserver_backend")).flatMap((node) => {
    const name = textOf(node)?.replace(/^git$/, "gitfs");
    // What minions have pushed holds no states.
    if (name === "roots" || name === "minion" || name === "minionfs") return [];
    if (name === "gitfs" && usesGitfs(globals)) return [];
    return [{ at: node.at, reason: `the files that ${name} serves, unless you check them out under a root` }];
  });
  const isFetched = !given(globals.main.tree, "ext_pillar");
  const pillars = itemsOf(child(master, "ext_pillar")).flatMap((node) =>
    [...(node.kind === "mapping" ? node.entries.keys() : [])]
      .filter((name) => name !== "git" || !isFetched)
      .map((name) => ({ at: node.at, reason: `the external pillar ${name}` })),
  );
  const reactor = child(master, "reactor");
  const list = textOf(reactor);
  const listed = reactor && list ? [{ at: reactor.at, reason: `the reactors that ${list} lists` }] : [];
  const marks = ["jinja_env", "jinja_sls_env"]
    .map((key) => child(master, key))
    .flatMap((node) => (node?.kind === "mapping" ? [...node.entries] : []))
    .filter(([key, node]) => /_(start_string|prefix)$/i.test(key) && !/^(\{[{%#])?$/.test(textOf(node) ?? ""))
    .map(([key, { at }]) => ({ at, reason: `the Jinja that is written with this ${key}` }));
  return [...served, ...pillars, ...listed, ...marks];
}
