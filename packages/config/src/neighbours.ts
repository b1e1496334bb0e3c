import { dirname, join, relative, resolve } from "node:path";
import { readOptional } from "./files.ts";
import { fileRoots, type Globals, isInside, SALT_SCHEME, saltCandidates } from "./paths.ts";

/** Looks beside the importing file, then in the first template's folder, the config directory and the file roots. */
export function loadNeighbour(
  globals: Globals,
  first: string,
  wanted: string,
  from: string,
  only: readonly string[] | undefined,
  served = (saltenv: string): readonly string[] => fileRoots(globals, saltenv),
): { name: string; source: string; path: string } | undefined {
  const roots = only ?? [dirname(resolve(globals.directory, first)), globals.directory, ...served("base")];
  const beside = resolve(globals.directory, dirname(from), wanted);
  const rooted = roots.map((root) => join(root, wanted));
  // An SLS file imports from the root, as in Salt, unless it writes `./`.
  const paths = only && !wanted.startsWith(".") ? [...rooted, beside] : [beside, ...rooted];
  const candidates = wanted.startsWith(SALT_SCHEME)
    ? saltCandidates(globals, wanted, served)
    : paths.filter((file) => roots.some((root) => isInside(root, file)));
  for (const name of candidates) {
    const source = readOptional(name);
    const root = roots.find((each) => isInside(each, name)) ?? dirname(name);
    if (source !== undefined) return { name, source, path: relative(root, name) };
  }
  return undefined;
}
