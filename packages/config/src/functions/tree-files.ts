// The state tree, as Salt's file server shows it.
import { join } from "node:path";
import { isInside, SALT_SCHEME } from "../paths.ts";
import { locateSource, openFileRoots, splitAddress } from "../sls/sources.ts";
import type { Caller } from "./caller.ts";
import { statOf } from "./local-files.ts";

export function usualEnv({ opts }: Caller, given: string | undefined): string {
  return given || (typeof opts.saltenv === "string" ? opts.saltenv : "base");
}

/** The file behind a `salt://` address or a local path. Undefined if there is none. */
export async function findSource(
  caller: Caller,
  source: string,
  saltenv: string | undefined,
): Promise<string | undefined> {
  if (source.startsWith(SALT_SCHEME)) {
    const { path, env } = splitAddress(source, usualEnv(caller, saltenv));
    return (await openFileRoots(caller.globals)).locate(env, path);
  }
  const file = await requireSource(caller, source, saltenv);
  return statOf(file) && file;
}

/** As `findSource`, but a missing address is an error, and a local path is left for its reader to miss. */
export async function requireSource(
  caller: Caller,
  source: string,
  saltenv: string | undefined,
): Promise<string> {
  const { globals } = caller;
  const found = await locateSource(globals, () => openFileRoots(globals), source, usualEnv(caller, saltenv));
  if (found.env === undefined) await caller.useHost();
  return found.file;
}

/** Whether any root has a file or a folder at this path. */
export async function treeHas(
  { globals }: Caller,
  saltenv: string,
  path: string,
  kind?: "isFile" | "isDirectory",
): Promise<boolean> {
  return (await openFileRoots(globals)).folders(saltenv).some((root) => {
    const found = isInside(root, join(root, path)) && statOf(join(root, path));
    return found && (!kind || found[kind]());
  });
}

/** Every file or every folder under the roots, sorted. */
export async function listTree(
  { globals }: Caller,
  saltenv: string,
  prefix: string,
  onlyDirectories: boolean,
): Promise<string[]> {
  const { glob } = await import("tinyglobby");
  const roots = (await openFileRoots(globals)).folders(saltenv);
  const found = await Promise.all(
    roots.map((cwd) => glob("**", { cwd, dot: true, deep: 40, onlyDirectories })),
  );
  const paths = found.flat().map((path) => path.replace(/\/$/, ""));
  const start = prefix.trim().replace(/^\/+|\/+$/g, "");
  return [...new Set(paths)].filter((path) => path.startsWith(start)).sort();
}
