import { homedir } from "node:os";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import type { Environment } from "@spindrift/core";
import { child, itemsOf, textOf } from "./tree.ts";
import type { Config } from "./types.ts";

/** The part of a configuration that is known before its providers and profiles are read. */
export type Globals = Pick<
  Config,
  "directory" | "env" | "main" | "master" | "stores" | "signal" | "firstRelease"
>;

export const SALT_SCHEME = "salt://";

/** Makes a user's path absolute: `~` is the home directory, and a relative path starts at `directory`. */
export function resolveUserPath(directory: string, path: string, env: Environment): string {
  if (path === "~" || path.startsWith("~/")) return join(env.HOME || homedir(), path.slice(1));
  return resolve(directory, path);
}

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

export function fileRoots({ directory, env, main, master }: Globals, saltenv = "base"): string[] {
  const roots = child(main.tree, "file_roots") ?? child(master.tree, "file_roots");
  if (!roots) return saltenv === "base" ? ["/srv/salt"] : [];
  return itemsOf(child(roots, saltenv))
    .flatMap((root) => textOf(root) ?? [])
    .map((root) => resolveUserPath(directory, root, env));
}

/** The files that `salt://PATH[?saltenv=NAME]` could mean, best first. None lies outside its root. */
export function saltCandidates(
  globals: Globals,
  address: string,
  folders = (saltenv: string): readonly string[] => fileRoots(globals, saltenv),
): string[] {
  const [path = "", saltenv = "base"] = address.slice(SALT_SCHEME.length).split("?saltenv=");
  return folders(saltenv).flatMap((root) => (isInside(root, join(root, path)) ? [join(root, path)] : []));
}
