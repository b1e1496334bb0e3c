// Finds what a `salt://` address or a local path stands for.
import { type Globals, resolveUserPath, SALT_SCHEME } from "../paths.ts";
import { itemsOf, textOf } from "../tree.ts";
import { openRoots, type Roots, refusal, setting } from "./roots.ts";

/** Rejects if part of the state tree is out of reach, as it is with gitfs. */
export async function openFileRoots(globals: Globals): Promise<Roots> {
  const backends = setting(globals, "fileserver_backend");
  const remotes = backends ? undefined : itemsOf(setting(globals, "gitfs_remotes"))[0];
  const other = itemsOf(backends).find((item) => textOf(item) !== "roots") ?? remotes;
  if (!other) return openRoots(globals, "file_roots", "/srv/salt");
  const name = other === remotes ? "gitfs" : textOf(other)?.replace(/^git$/, "gitfs");
  throw refusal(
    `the file server backend ${name} is not supported, so the state tree would be incomplete`,
    "Check the files out under file_roots, then set `fileserver_backend: [roots]` in the main file.",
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
    const folders = roots.folders(env).join(", ");
    throw refusal(
      `${source} does not exist`,
      folders ? `Looked in ${folders}.` : `file_roots has no "${env}".`,
    );
  }
  const scheme = /^(?!file:)(\w+):\/\//.exec(source)?.[1];
  if (scheme) throw refusal(`${scheme}:// sources are not supported`, "Use salt:// or a local path.");
  return { file: resolveUserPath(directory, source.replace(/^file:\/\//, ""), environment) };
}
