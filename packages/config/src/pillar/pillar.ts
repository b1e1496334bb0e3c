import { type Diagnostic, isJsonObject, type JsonObject, suggest } from "@spindrift/core";
import { LIMITS } from "../limits.ts";
import { type MergeRules, mergeAll } from "../merge.ts";
import { diagnosticsOf } from "../report.ts";
import { findSecrets } from "../secrets.ts";
import type { Audience, Listeners, ReadSls } from "../sls/reader.ts";
import {
  includedName,
  isOn,
  missingSls,
  openRoots,
  type Roots,
  refusal,
  type SlsFile,
  setting,
} from "../sls/roots.ts";
import { openTop, type Top, type TopEntry, type TopRef } from "../sls/top.ts";
import { pillarTopRules } from "../sls/top-merging.ts";
import type { Subject } from "../targeting/matcher.ts";
import { isGlob } from "../targeting/patterns.ts";
import {
  asMeant,
  child,
  itemsOf,
  type Mapping,
  mapping,
  type Node,
  textOf,
  toJson,
  toObject,
  without,
} from "../tree.ts";
import type { Config } from "../types.ts";
import { openExternals } from "./external.ts";
import { type External, externalsOf, gitTrees } from "./sources.ts";

/**
 * Compiles one target's pillar, from `env` alone if that is given. All or nothing: it rejects with a `ConfigError` if any
 * part is missing.
 */
export type CompilePillar = (subject: Omit<Subject, "pillar">, env?: string) => Promise<JsonObject>;

/** A pillar compiled with only some of the target's grains. */
export interface EarlyPillar {
  readonly tree: Mapping;
  readonly usesGrains: boolean;
  /** Why files that use grains were left out. */
  readonly skipped: readonly Diagnostic[];
}

export interface PillarTree {
  readonly compile: CompilePillar;
  /** A device's address is in its pillar and its grains come from the device, so the pillar has to go first. */
  beforeGrains(id: string, grains: JsonObject): Promise<EarlyPillar>;
  /** Those of every top file. `unread` is told of each that cannot be had. */
  entries(subject: Omit<Subject, "pillar">, unread: (error: unknown) => void): Promise<readonly TopEntry[]>;
}

/** With `early`, most grains are not known yet. */
type Asking = Omit<Subject, "pillar"> & { readonly early?: boolean };

interface Tree {
  readonly roots: Roots;
  readonly top: Top;
}

type Attempt = (reading: () => Promise<Mapping[]>) => Promise<Mapping[]>;

export async function openPillar(config: Config, read: ReadSls, listeners: Listeners): Promise<PillarTree> {
  const treeOf = (roots: Roots): Tree => ({
    roots,
    top: openTop(config, roots, read, pillarTopRules(roots)),
  });
  const local = treeOf(await openRoots(config, "pillar_roots", "/srv/pillar"));
  const programs = openExternals(config, listeners);
  const fetched = new Map<string, Tree[]>();
  /** The trees of an entry of `ext_pillar`. Only `git` has any. */
  async function treesOf(external: External, index: number, only: string | undefined): Promise<Tree[]> {
    if (external.name !== "git") return [];
    const key = JSON.stringify([index, only]);
    const trees = fetched.get(key) ?? (await gitTrees(config, external, only)).map(treeOf);
    fetched.set(key, trees);
    return trees;
  }
  const followed = isOn(config, "pillarenv_from_saltenv") ? setting(config, "saltenv") : undefined;
  const usualEnv = textOf(setting(config, "pillarenv") ?? followed);
  const includesWin = isOn(config, "pillar_includes_override_sls");
  // As in Salt, pillar cannot see itself.
  const audienceOf = ({ id, grains, early }: Asking, env: string | undefined): Audience => ({
    id,
    grains,
    pillar: async () => ({}),
    opts: { __cli: "salt-master", minion_id: id, pillarenv: env ?? null },
    // A key that nothing uses must not stop the target, so its null stays null, for its user to refuse.
    nulls: { yamlNull: true, refuseNull: !early },
  });

  /** `attempt` stands round the reading of each file that a top file names, and each external pillar. */
  async function compile(
    subject: Asking,
    only: string | undefined,
    attempt: Attempt = (reading) => reading(),
  ): Promise<Mapping> {
    refuseDecryptPillar(config);
    const externals = externalsOf(config);
    for (const external of externals) await programs.check(external);
    const trees = await Promise.all(externals.map((each, index) => treesOf(each, index, only)));
    const known = [local, ...trees.flat()].flatMap(({ roots }) => roots.environments);
    if (only !== undefined && !known.includes(only) && externals.every(({ name }) => name === "git")) {
      const hint = suggest(only, known) ?? "Add it there, with an empty list if it has no pillar.";
      throw refusal(
        `pillar_roots has no environment "${only}"${externals.length > 0 ? ", nor has git" : ""}`,
        hint,
      );
    }
    const audience = audienceOf(subject, only);

    async function withExternals(start: Mapping): Promise<Mapping> {
      let pillar = start;
      for (const [index, external] of externals.entries()) {
        const layers: Mapping[] = [];
        for (const tree of trees[index] ?? []) layers.push(await compileTree(tree, audience, only, attempt));
        const next =
          external.name === "git"
            ? [pillar, combine(layers)]
            : await attempt(() => programs.run(external, audience, pillar));
        if (next.length > 0) pillar = combine(next);
        // The next one's errors may quote them.
        findSecrets(pillar, listeners.conceal);
      }
      return pillar;
    }

    const first = isOn(config, "ext_pillar_first") ? await withExternals(combine([])) : undefined;
    const seeing = first ? { ...audience, pillar: async () => toObject(first, asMeant) } : audience;
    const own = await compileTree(local, seeing, only, attempt);
    findSecrets(own, listeners.conceal);
    return first ? combine([first, own]) : withExternals(own);
  }

  function combine(layers: readonly Mapping[]): Mapping {
    return mergeAll(layers, mergeRules(config)) ?? mapping({ file: "" });
  }

  async function compileTree(
    { roots, top }: Tree,
    audience: Audience,
    only: string | undefined,
    attempt: Attempt,
  ): Promise<Mapping> {
    let filesRead = 0;

    async function load(ref: TopRef, chain: readonly string[], defaults?: JsonObject): Promise<Mapping[]> {
      const files = await roots.find(ref);
      if (files.length === 0 && !ref.optional && !isGlob(ref.sls)) throw await missingSls(roots, ref);
      const layers: Mapping[] = [];
      for (const sls of files.filter(({ file }) => !chain.includes(file))) {
        if (chain.length > LIMITS.includeDepth || ++filesRead > LIMITS.files) {
          const limit = `${LIMITS.includeDepth} levels or ${LIMITS.files} files`;
          throw refusal(`the pillar goes past the limit of ${limit}`, "Use fewer includes.", ref.at);
        }
        const root = await read(roots, sls, audience, defaults);
        const included: Mapping[] = [];
        for (const item of itemsOf(child(root, "include"))) {
          included.push(...(await include(item, sls, [...chain, sls.file])));
        }
        const own = without(root, "include");
        layers.push(combine(includesWin ? [own, ...included] : [...included, own]));
      }
      return layers;
    }

    /** An item is a name, or `name: {key: a:b, defaults: {...}}`. */
    async function include(item: Node, from: SlsFile, chain: readonly string[]): Promise<Mapping[]> {
      const [name, options] = (item.kind === "mapping" && [...item.entries][0]) || [textOf(item), undefined];
      if (name === undefined) throw refusal("include takes a list of SLS names", undefined, item.at);
      const written = child(options, "defaults");
      const defaults = written && toJson(written, asMeant);
      const ref = { env: from.env, sls: includedName(name, from, item.at), at: item.at };
      const layers = await load(ref, chain, isJsonObject(defaults) ? defaults : undefined);
      const steps = textOf(child(options, "key"))?.split(":") ?? [];
      return layers.map((layer) =>
        steps.reduceRight((inner, step) => mapping(item.at, [[step, inner]]), layer),
      );
    }

    const layers: Mapping[] = [];
    for (const ref of await top.select(audience, only)) layers.push(...(await attempt(() => load(ref, []))));
    return combine(layers);
  }

  async function beforeGrains(id: string, known: JsonObject): Promise<EarlyPillar> {
    const skipped: Diagnostic[] = [];
    let wants = 0;
    async function grains(key?: string): Promise<JsonObject> {
      if (key === undefined || !Object.hasOwn(known, key)) wants++;
      return known;
    }
    const tree = await compile({ id, grains, early: true }, usualEnv, async (reading) => {
      const before = wants;
      try {
        return await reading();
      } catch (error) {
        if (wants === before) throw error;
        skipped.push(...diagnosticsOf(error));
        return [];
      }
    });
    return { tree, skipped, usesGrains: wants > 0 };
  }

  return {
    compile: async (subject, env = usualEnv) => toObject(await compile(subject, env), asMeant),
    beforeGrains,
    async entries(subject, unread) {
      const orNone = <Item>(finding: Promise<readonly Item[]>): Promise<readonly Item[]> =>
        finding.catch((error) => {
          unread(error);
          return [];
        });
      const externals = await orNone((async () => externalsOf(config))());
      const trees = await Promise.all(externals.map((each, index) => orNone(treesOf(each, index, usualEnv))));
      const audience = audienceOf(subject, usualEnv);
      const found = [local, ...trees.flat()].map(({ top }) => orNone(top.entries(audience, usualEnv)));
      return (await Promise.all(found)).flat();
    },
  };
}

function refuseDecryptPillar(config: Config): void {
  const node = setting(config, "decrypt_pillar");
  if (itemsOf(node).every((item) => item.kind === "mapping" && item.entries.size === 0)) return;
  throw refusal(
    "decrypt_pillar is not supported, so the pillar would be incomplete",
    "Start the encrypted files with `#!yaml|gpg`, then set `decrypt_pillar: []` in the main file.",
    node?.at,
  );
}

function mergeRules(config: Config): MergeRules {
  const node = setting(config, "pillar_source_merging_strategy");
  const strategy = textOf(node) ?? "smart";
  if (strategy === "smart" || strategy === "recurse")
    return { joinLists: isOn(config, "pillar_merge_lists") };
  throw refusal(`the pillar merging strategy "${strategy}" is not supported`, "Use recurse.", node?.at);
}
