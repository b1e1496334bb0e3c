import { dirname } from "node:path";
import { type Json, type JsonObject, overlay, type Target } from "@spindrift/core";
import { type DeviceInventory, openInventory } from "../devices/inventory.ts";
import { readOptional } from "../files.ts";
import type { Rendering } from "../functions/caller.ts";
import { deepMerge } from "../merge.ts";
import { type CompilePillar, openPillar } from "../pillar/pillar.ts";
import { pillarSecrets } from "../pillar/secrets.ts";
import { resolveData } from "../sdb/resolve.ts";
import { type Asking, createSdb } from "../sdb/sdb.ts";
import { findSecrets } from "../secrets.ts";
import { renderText, renderWithin } from "../template.ts";
import { fromObject, textOf } from "../tree.ts";
import type { Config } from "../types.ts";
import { faultsIn, requireUsable } from "../unusable.ts";
import { type Chunk, lower } from "./chunks.ts";
import { compileHigh, describeHigh, type Exclusion } from "./high.ts";
import { type Audience, createReader, type Listeners, templateContext } from "./reader.ts";
import { isOn, refusal, type SlsRef, setting } from "./roots.ts";
import { locateSource, openFileRoots } from "./sources.ts";
import { openTop } from "./top.ts";
import { stateTopRules } from "./top-merging.ts";

export interface StateSelection {
  /** SLS names or globs. Default: what the top file gives the target. */
  readonly names?: readonly string[] | undefined;
  readonly env?: string | undefined;
  readonly exclude?: readonly Exclusion[] | undefined;
}

export interface CompiledStates {
  /** By their `order`. */
  readonly chunks: readonly Chunk[];
  /** Excluded states with `require_in` or its kin. As in Salt, what they guard fails without them. */
  readonly excludedGuards: readonly Chunk[];
  /** What Salt's `state.show_sls` prints. */
  describe(): JsonObject;
}

/** The pillar and state trees, for one run over any number of targets. Mistakes reject with a `ConfigError`. */
export interface SaltFiles {
  readonly pillar: CompilePillar;
  /** The network devices that the pillar's top file, a roster and the master's keys name. */
  devices(): Promise<DeviceInventory>;
  /** Replaces the sdb addresses in a value, at any depth. Rejects if any part of it is unusable. */
  resolve(value: Json, pillar: () => Promise<JsonObject>): Promise<Json>;
  /** What to keep out of the logs of a target that has this pillar. */
  secretsOf(pillar: JsonObject): string[];
  /** Lays pillar from the command line over a target's, and conceals its secrets. */
  overlay(pillar: JsonObject, more: JsonObject): JsonObject;
  /** Rejects if part of the state tree is out of reach, as it is with s3fs. */
  checkStateTree(): Promise<void>;
  /** The SLS names that the top file gives a target. */
  top(audience: Audience, env?: string): Promise<SlsRef[]>;
  states(audience: Audience, selection: StateSelection): Promise<CompiledStates>;
  /** The text of a `salt://` address or a local path. */
  readFile(source: string, saltenv?: string): Promise<string>;
  /** `from` is as for a driver's `Target.render`. */
  render(
    audience: Audience,
    template: string,
    variables: JsonObject,
    from?: Parameters<Target["render"]>[2],
  ): Promise<string>;
  /** Renders for a function such as `slsutil.renderer`. */
  renderFor(audience: Audience, rendering: Rendering): Promise<Json>;
}

/** Reads nothing until it is asked. What it has read it keeps, so open another to see later edits. */
export function openSaltFiles(config: Config, listeners: Listeners): SaltFiles {
  const sdb = createSdb(config);
  const read = createReader(config, listeners, sdb);
  const pillar = once(() => openPillar(config, read, listeners));
  const fileRoots = once(() => openFileRoots(config));
  const stateTop = once(async () => {
    const roots = await fileRoots();
    return openTop(config, roots, read, stateTopRules(config, roots));
  });
  const usualEnv = textOf(setting(config, "saltenv"));
  const top: SaltFiles["top"] = async (audience, env = usualEnv) => (await stateTop()).select(audience, env);

  const locate = (source: string, saltenv?: string) => locateSource(config, fileRoots, source, saltenv);

  return {
    pillar: async (subject, env) => (await pillar()).compile(subject, env),
    devices: once(async () => openInventory(config, await pillar(), listeners, sdb)),
    async resolve(value, pillarOf) {
      const resolveWith = async (asking: Asking): Promise<Json> =>
        (await resolveData({ value }, sdb, asking, listeners.conceal)).value;
      // Compiling the pillar may take a connection, so it is left until a profile may be missing.
      const early = await resolveWith({});
      return requireUsable(
        early !== value && faultsIn(early).length > 0
          ? await resolveWith({ pillar: await pillarOf() })
          : early,
      );
    },
    secretsOf: (own) => pillarSecrets(own, sdb),
    overlay(own, more) {
      findSecrets(fromObject(more, { file: "command line" }), listeners.conceal);
      return Object.keys(more).length === 0
        ? own
        : deepMerge(own, more, { joinLists: isOn(config, "pillar_merge_lists") });
    },
    async checkStateTree() {
      await fileRoots();
    },
    top,
    async states(audience, { names, env = usualEnv, exclude = [] }) {
      const roots = await fileRoots();
      const refs = names?.map((sls) => ({ env: env ?? "base", sls })) ?? (await top(audience, env));
      if (refs.length === 0) {
        const where = roots.where(env ?? "base") || "no root";
        throw refusal(
          `No top file matches ${audience.id}`,
          `Name an SLS, or add the target to top.sls in ${where}.`,
        );
      }
      const autoOrder = textOf(setting(config, "state_auto_order"))?.toLowerCase() !== "false";
      const sources = { ...listeners, roots, read, autoOrder };
      const { high, excludedGuards } = await compileHigh(sources, audience, refs, exclude);
      return {
        chunks: lower(high),
        excludedGuards: lower(excludedGuards),
        describe: () => describeHigh(high),
      };
    },
    async readFile(source, saltenv) {
      const { file } = await locate(source, saltenv);
      const text = readOptional(file);
      if (text === undefined) throw refusal(`${file} does not exist`);
      return text;
    },
    async render(audience, template, variables, { source, saltenv } = {}) {
      const found = source === undefined ? undefined : await locate(source, saltenv);
      const env = found?.env ?? saltenv;
      const beside = found ? [dirname(found.file)] : [];
      const request = {
        source: template,
        name: found?.file ?? "template",
        ...templateContext(audience),
        variables: overlay({ saltenv: env ?? "base", ...(source !== undefined && { source }) }, variables),
        ...(env !== undefined && {
          roots: [...(await fileRoots()).folders(env), ...beside, config.directory],
        }),
        conceal: listeners.conceal,
        warn: listeners.warn,
      };
      return renderText(config, request, sdb);
    },
    renderFor: (audience, rendering) =>
      renderWithin(config, { ...templateContext(audience), ...listeners }, rendering, sdb),
  };
}

/** A failure is not kept, since a remote that was out of reach may come back. */
function once<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () => {
    made ??= make().catch((error) => {
      made = undefined;
      throw error;
    });
    return made;
  };
}
