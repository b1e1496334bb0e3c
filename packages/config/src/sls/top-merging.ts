// Each environment may have a top file, and each top file may speak of any environment. Salt's rules say which part counts.
import type { Globals } from "../paths.ts";
import { itemsOf, textOf } from "../tree.ts";
import { type Roots, refusal, setting } from "./roots.ts";
import type { TopEntry, TopRules, Tops } from "./top.ts";

const about = (env: string, entries: readonly TopEntry[] = []): TopEntry[] =>
  entries.filter((entry) => entry.env === env);

function byEnvironment(entries: readonly TopEntry[]): TopEntry[][] {
  return [...new Set(entries.map(({ env }) => env))].map((env) => about(env, entries));
}

function baseFirst({ environments }: Roots): string[] {
  return [...new Set(["base", ...environments])];
}

/** Base's top file decides. Another speaks only of its own environment, and only if base's does not. */
function byBase(tops: Tops): TopEntry[] {
  const base = tops.get("base") ?? [];
  const others = [...tops].filter(([env]) => !base.some((entry) => entry.env === env));
  return base.concat(others.flatMap(([env, entries]) => about(env, entries)));
}

function eachItsOwn(tops: Tops, fallback: string): TopEntry[] {
  return [...tops].flatMap(([env, entries]) => about(env, entries.length > 0 ? entries : tops.get(fallback)));
}

export function stateTopRules(globals: Globals, roots: Roots): TopRules {
  const external = setting(globals, "master_tops");
  if (external?.kind === "mapping" && external.entries.size > 0) {
    const hint = "Name the SLS files, or put them in top.sls and set `master_tops: {}` in the main file.";
    throw refusal("master_tops is not supported, so the highstate would be incomplete", hint, external.at);
  }
  const written = setting(globals, "top_file_merging_strategy");
  const strategies = new Map<string, TopRules["merge"]>([
    ["merge", byBase],
    ["same", (tops) => eachItsOwn(tops, textOf(setting(globals, "default_top")) ?? "base")],
    ["merge_all", (tops) => byEnvironment([...tops.values()].flat()).flat()],
  ]);
  const merge = strategies.get(textOf(written) ?? "merge");
  if (!merge) {
    const hint = `Use one of ${[...strategies.keys()].join(", ")}.`;
    throw refusal(`there is no top file merging strategy "${textOf(written)}"`, hint, written?.at);
  }
  const only = textOf(setting(globals, "state_top_saltenv"));
  const order = itemsOf(setting(globals, "env_order")).flatMap((item) => textOf(item) ?? []);
  const usual = order.length > 0 ? [...new Set(order)] : baseFirst(roots);
  return { environments: only ? [only] : usual, merge };
}

/** A later top file's target replaces the same one in an earlier file, and targets are sorted by their `order`. */
export function pillarTopRules(roots: Roots): TopRules {
  const settle = (entries: readonly TopEntry[]): TopEntry[] =>
    [...new Map(entries.map((entry) => [entry.target, entry])).values()].sort((a, b) => a.order - b.order);
  return {
    environments: baseFirst(roots),
    merge: (tops) => byEnvironment([...tops.values()].flat()).flatMap(settle),
  };
}
