// Finds what a `salt://` address or a local path stands for.
import { type Globals, resolveUserPath, SALT_SCHEME, saltCandidates } from "../paths.ts";
import { itemsOf, type Node, textOf } from "../tree.ts";
import { openRoots, type Roots, refusal, rootsOver, setting } from "./roots.ts";

const backendOf = (item: Node): string | undefined => textOf(item)?.replace(/^(git|minion)$/, "$1fs");

function backendsOf(globals: Globals): (string | undefined)[] {
  const written = setting(globals, "fileserver_backend");
  return written ? itemsOf(written).map(backendOf) : ["roots"];
}

export function usesGitfs(globals: Globals): boolean {
  return backendsOf(globals).includes("gitfs");
}

/** The state tree, less what backends other than roots and gitfs serve. */
export async function openServedRoots(globals: Globals): Promise<Roots> {
  const local = await openRoots(globals, "file_roots", "/srv/salt");
  if (!usesGitfs(globals)) return local;
  const remotes = await (await import("../git/gitfs.ts")).openGitfs(globals);
  const layers = backendsOf(globals).flatMap((name) =>
    name === "gitfs" ? remotes : name === "roots" ? [local] : [],
  );
  return rootsOver(layers.includes(local) ? "file_roots or gitfs" : "gitfs", layers);
}

/** The entries of `fileserver_backend` that cannot be read, each with its name. */
export function otherBackends(globals: Globals): [string | undefined, Node][] {
  return itemsOf(setting(globals, "fileserver_backend"))
    .map((item): [string | undefined, Node] => [backendOf(item), item])
    .filter(([name]) => name !== "roots" && name !== "gitfs");
}

/** Rejects if part of the state tree is out of reach, as it is with s3fs. */
export async function openFileRoots(globals: Globals): Promise<Roots> {
  const [name, other] = otherBackends(globals)[0] ?? [];
  if (!other) return openServedRoots(globals);
  throw refusal(
    `the file server backend ${name} is not supported, so the state tree would be incomplete`,
    "Copy the files under file_roots, then list only roots and gitfs as `fileserver_backend` in the main file.",
    other.at,
  );
}

/** An address's own `?saltenv=` wins. */
export function splitAddress(address: string, saltenv: string): { path: string; env: string } {
  const [path = "", env = saltenv] = address.slice(SALT_SCHEME.length).split("?saltenv=");
  return { path, env };
}

/** A local path has no environment, and may not exist. */
export async function locateSource(
  { directory, env: environment }: Globals,
  fileRoots: () => Promise<Roots>,
  source: string,
  saltenv = "base",
): Promise<{ file: string; env?: string }> {
  if (source.startsWith(SALT_SCHEME)) {
    const { path, env } = splitAddress(source, saltenv);
    const roots = await fileRoots();
    const file = roots.locate(env, path);
    if (file) return { file, env };
    const folders = roots.where(env);
    throw refusal(
      `${source} does not exist`,
      folders ? `Looked in ${folders}.` : `${roots.setting} has no "${env}".`,
    );
  }
  const scheme = /^(?!file:)(\w+):\/\//.exec(source)?.[1];
  if (scheme) throw refusal(`${scheme}:// sources are not supported`, "Use salt:// or a local path.");
  return { file: resolveUserPath(directory, source.replace(/^file:\/\//, ""), environment) };
}

/** The files that `salt://PATH[?saltenv=NAME]` could mean, best first. */
export async function servedCandidates(globals: Globals, address: string): Promise<string[]> {
  return saltCandidates(globals, address, (await openServedRoots(globals)).folders);
}
