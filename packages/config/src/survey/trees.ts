// The state and pillar trees of our own targets, read as text.
import { dirname } from "node:path";
import { isConfigError } from "@spindrift/core";
import { matchFiles } from "../files.ts";
import { type Globals, resolveUserPath, SALT_SCHEME } from "../paths.ts";
import { allGitTrees } from "../pillar/sources.ts";
import { openRoots, type Roots, rootsOver, setting } from "../sls/roots.ts";
import { openServedRoots } from "../sls/sources.ts";
import { compileTarget, type Matcher } from "../targeting/matcher.ts";
import { given, textOf } from "../tree.ts";
import type { Config } from "../types.ts";
import { splitTemplate, UNKNOWN } from "./code.ts";
import { type Entry, outline, valuesOf } from "./outline.ts";
import { type Followed, follow, type Start } from "./references.ts";
import type { Site } from "./site.ts";

/** A top file's entry, from whichever branch of its Jinja. */
export interface WrittenTarget {
  /** Undefined if only a render could tell. */
  readonly matcher: Matcher | undefined;
  readonly files: readonly Start[];
  /** It names a file that does not exist, or one that only a render could tell. */
  readonly isPartial: boolean;
}

export interface WrittenTree {
  /** As templates, since their entries are no states. */
  readonly tops: readonly Start[];
  readonly targets: readonly WrittenTarget[];
  /** Every other SLS file. */
  readonly files: readonly Start[];
  follow(starts: readonly Start[]): Promise<Followed>;
}

/** Rejects with a `ConfigError` if the roots are written wrongly. */
export async function readTree(
  globals: Globals,
  site: Site,
  role: "states" | "pillar",
): Promise<WrittenTree> {
  const trees =
    role === "pillar"
      ? [await openRoots(globals, "pillar_roots", "/srv/pillar"), ...(await allGitTrees(globals))]
      : [await openServedRoots(globals)];
  const roots = rootsOver(trees[0]?.setting ?? role, trees);
  const top = textOf(setting(globals, "state_top"))?.replace(SALT_SCHEME, "") ?? "top.sls";
  const tops = trees.flatMap((tree) =>
    tree.environments.flatMap((env): (Start & { tree: Roots })[] => {
      const file = tree.locate(env, top);
      return file ? [{ tree, file, kind: "template", env, path: top }] : [];
    }),
  );

  async function targetOf(tree: Roots, env: string, entry: Entry): Promise<WrittenTarget> {
    const items = entry.value === undefined ? entry.children : [{ ...entry, key: undefined }];
    const names = items.filter(({ key = "" }) => !["match", "order", "ignore_missing"].includes(key));
    const found = await Promise.all(
      names.map(({ key = env, value = UNKNOWN }) =>
        value.startsWith(UNKNOWN) ? [] : tree.find({ env: key, sls: value.replaceAll(UNKNOWN, "*") }),
      ),
    );
    return {
      matcher: matcherOf(globals, entry.key ?? UNKNOWN, valuesOf(items, "match")[0]?.value),
      files: found.flat().map((each) => ({ ...each, kind: "sls" })),
      isPartial: found.some((files) => files.length === 0),
    };
  }

  const entries = tops.flatMap(({ tree, file }) =>
    outline(splitTemplate(site.read(file)).printed).map((entry) => ({ ...entry, tree })),
  );
  return {
    tops,
    targets: await Promise.all(
      entries.flatMap(({ tree, key = "", value, line, children }) =>
        // An environment may be printed whole.
        (value === undefined ? children : [{ line, value: UNKNOWN, children: [] }]).map((entry) =>
          targetOf(tree, key.includes(UNKNOWN) ? "base" : key, entry),
        ),
      ),
    ),
    files: site.files
      .filter((each) => each.role === role && each.path.endsWith(".sls") && each.path !== top)
      .map((each) => ({ ...each, kind: "sls" })),
    follow: (starts) => follow(globals, site, starts, roots),
  };
}

function matcherOf(globals: Globals, target: string, kind = "compound"): Matcher | undefined {
  try {
    return target.includes(UNKNOWN) ? undefined : compileTarget(globals, target, kind);
  } catch (error) {
    // Whoever renders the top file reports this.
    if (isConfigError(error)) return undefined;
    throw error;
  }
}

/** The files of providers and profiles, also those that rendered to nothing. */
export async function settingsFiles({
  directory,
  env,
  main,
  providers,
  profiles,
}: Config): Promise<string[]> {
  const found = [...(main.origin(["providers"]) ? [] : providers.values()), ...profiles.values()].map(
    ({ at }) => at.file,
  );
  for (const kind of ["providers", "profiles"]) {
    const file = resolveUserPath(
      directory,
      textOf(given(main.tree, `${kind}_config`)) ?? `cloud.${kind}`,
      env,
    );
    // A folder that cannot be listed is among the configuration's problems.
    const [dropIns] = await Promise.allSettled([matchFiles(dirname(file), `cloud.${kind}.d/*.conf`)]);
    found.push(file, ...(dropIns.status === "fulfilled" ? dropIns.value : []));
  }
  return [...new Set(found)];
}
