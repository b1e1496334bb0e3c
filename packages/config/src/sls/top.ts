import { ConfigError, isConfigError, type Position } from "@spindrift/core";
import { type Globals, SALT_SCHEME } from "../paths.ts";
import { compileTarget, type Matcher } from "../targeting/matcher.ts";
import { isNull, itemsOf, kindOf, type Mapping, type Node, textOf } from "../tree.ts";
import type { Audience, ReadSls } from "./reader.ts";
import { type Roots, refusal, type SlsRef, setting } from "./roots.ts";

export interface TopRef extends SlsRef {
  /** The entry says `ignore_missing`. */
  readonly optional?: boolean;
}

export interface TopEntry {
  readonly env: string;
  /** As written. */
  readonly target: string;
  readonly at: Position;
  readonly matcher: Matcher;
  readonly refs: readonly TopRef[];
  /** Only pillar goes by it. Default: 0. */
  readonly order: number;
}

/** The entries of each environment's top file. Empty where it has none. */
export type Tops = ReadonlyMap<string, readonly TopEntry[]>;

export interface TopRules {
  /** The environments whose top files are read, in this order. */
  readonly environments: readonly string[];
  merge(tops: Tops): readonly TopEntry[];
}

export interface Top {
  /** The entries of the top files that count, as rendered for `audience`. With `env`, that environment's alone. */
  entries(audience: Audience, env?: string): Promise<readonly TopEntry[]>;
  /** The SLS names that apply to `audience`, in the order written, each once. */
  select(audience: Audience, env?: string): Promise<TopRef[]>;
}

const NO_ENTRIES: readonly TopEntry[] = [];
const SHAPE = "A top file reads `base:`, then a target such as `'*':`, then a list of SLS names.";

export function openTop(globals: Globals, roots: Roots, read: ReadSls, rules: TopRules): Top {
  const path = textOf(setting(globals, "state_top"))?.replace(SALT_SCHEME, "") ?? "top.sls";
  const compiled = new WeakMap<Mapping, readonly TopEntry[]>();
  // A fleet's top file has thousands of entries, and usually renders the same for every target.
  let latest: { readonly tops: Tops; readonly merged: readonly TopEntry[] } | undefined;

  async function topOf(env: string, audience: Audience): Promise<readonly TopEntry[]> {
    const file = roots.locate(env, path);
    if (!file) return NO_ENTRIES;
    const root = await read(roots, { env, sls: "top", file, path }, audience);
    const found = compiled.get(root) ?? readEntries(globals, root);
    compiled.set(root, found);
    return found;
  }

  async function entries(audience: Audience, only?: string): Promise<readonly TopEntry[]> {
    const tops = new Map<string, readonly TopEntry[]>();
    for (const env of only === undefined ? rules.environments : [only])
      tops.set(env, await topOf(env, audience));
    const known = latest?.tops;
    if (!latest || known?.size !== tops.size || [...tops].some(([env, found]) => known.get(env) !== found))
      latest = { tops, merged: rules.merge(tops) };
    return only === undefined ? latest.merged : latest.merged.filter(({ env }) => env === only);
  }

  async function select(audience: Audience, only?: string): Promise<TopRef[]> {
    const chosen = new Map<string, TopRef>();
    for (const { matcher, refs } of await entries(audience, only)) {
      const answer = matcher.matches(audience);
      // Most entries are decided by the id, and a fleet's top file has thousands: do not await those.
      if (answer === false || !(await answer)) continue;
      for (const ref of refs)
        if (!chosen.has(`${ref.env}:${ref.sls}`)) chosen.set(`${ref.env}:${ref.sls}`, ref);
    }
    return [...chosen.values()];
  }

  return { entries, select };
}

function readEntries(globals: Globals, root: Mapping): TopEntry[] {
  return [...root.entries].flatMap(([env, targets]) => {
    if (isNull(targets)) return [];
    if (env === "include") {
      throw refusal("include is not supported in a top file", "Use Jinja's {% include %}.", targets.at);
    }
    if (targets.kind !== "mapping") throw refusal(`"${env}" is ${kindOf(targets)}`, SHAPE, targets.at);
    return Array.from(targets.entries, ([target, node]) =>
      readEntry(globals, env, node.keyText ?? target, node),
    );
  });
}

function readEntry(globals: Globals, env: string, target: string, node: Node): TopEntry {
  if (node.kind === "mapping") throw refusal(`"${target}" is a mapping`, SHAPE, node.at);
  const refs: SlsRef[] = [];
  let matcher = "compound";
  let optional = false;
  let order = 0;
  for (const item of itemsOf(node)) {
    const pairs = item.kind === "mapping" ? item.entries : [[undefined, item] as const];
    for (const [key, value] of pairs) {
      const text = textOf(value);
      if (text === undefined) throw refusal(`an item under "${target}" is ${kindOf(value)}`, SHAPE, value.at);
      // Taken for a name, `match:list` would leave the target to be read the wrong way, and match nothing.
      if (/^(match|ignore_missing|order)\s*[:=]/.test(text)) {
        throw refusal(
          `"${text}" is not an SLS name`,
          "Put a colon and an ordinary space after the key.",
          value.at,
        );
      }
      if (key === "match") matcher = text;
      else if (key === "ignore_missing") optional = value.kind === "scalar" && value.value === true;
      else if (key === "order") order = Number.parseInt(text, 10) || 0;
      else refs.push({ env: key ?? env, sls: text, at: value.at });
    }
  }
  try {
    return {
      env,
      target,
      order,
      at: node.at,
      matcher: compileTarget(globals, target, matcher),
      refs: refs.map((ref) => ({ ...ref, optional })),
    };
  } catch (error) {
    if (!isConfigError(error)) throw error;
    throw new ConfigError(error.diagnostics.map((diagnostic) => ({ ...diagnostic, at: node.at })));
  }
}
