// Providers, profiles, maps, user data and deploy scripts are all rendered on this host, and so all see its pillar.
import { hostname } from "node:os";
import type { Diagnostic, JsonObject } from "@spindrift/core";
import { createMemo } from "./sdb/stores.ts";
import { openSaltFiles } from "./sls/files.ts";
import type { Listeners } from "./sls/reader.ts";
import { setting } from "./sls/roots.ts";
import { renderText } from "./template.ts";
import { textOf } from "./tree.ts";
import type { Conceal, Config, TemplateRequest } from "./types.ts";

/** What a file that is rendered on this host can read. */
export interface Host {
  /** Its `credentials` gain the pillar's once that is compiled, so that a template knows what came from gpg. */
  readonly known: Config;
  /** The pillar of the `id` setting, or else of the host's name. It is compiled when it is first asked for. */
  pillar(): Promise<JsonObject>;
}

export interface ReadingOptions {
  /** Ends the programs that it runs. */
  readonly signal?: AbortSignal | undefined;
  /** Render as the first release did, for a plan that it saved. */
  readonly firstRelease?: boolean | undefined;
}

/** For a map and all its user data: they share one compiled pillar, and each answer of a store. */
export function forOneReading(config: Config, { signal, firstRelease }: ReadingOptions = {}): Config {
  const { stores } = config;
  const answers = stores?.answers() ?? createMemo();
  return {
    ...config,
    stores: stores && { ...stores, answers: () => answers },
    signal: AbortSignal.any([config.signal ?? [], signal ?? []].flat()),
    firstRelease,
    reading: createMemo(),
  };
}

/** Keeps what its files said, since each reader must hear it. */
function compilePillar(config: Config) {
  const id = textOf(setting(config, "id")) ?? hostname();
  const secrets: Parameters<Conceal>[] = [];
  const warnings: Diagnostic[] = [];
  const files = openSaltFiles(config, {
    conceal: (...secret) => void secrets.push(secret),
    warn: (found) => void warnings.push(...found),
  });
  return { secrets, warnings, values: files.pillar({ id, grains: async () => ({ id }) }) };
}

export function openHost(config: Config, { conceal, warn }: Listeners): Host {
  const { reading = createMemo() } = config;
  const credentials = [...config.credentials];

  async function readPillar(): Promise<JsonObject> {
    const { secrets, warnings, values } = reading(["pillar"], () => compilePillar(config));
    try {
      return await values;
    } finally {
      for (const [secret, isCredential] of secrets) {
        if (isCredential && secret !== "") credentials.push(secret);
        conceal(secret, isCredential);
      }
      if (warnings.length > 0) warn(warnings);
    }
  }

  let pillar: Promise<JsonObject> | undefined;
  return { known: { ...config, credentials }, pillar: () => (pillar ??= readPillar()) };
}

/** Renders Jinja with `salt`, `opts`, `pillar`, `grains` and imports of neighbouring files. Throws a `ConfigError`. */
export function renderTemplate(config: Config, request: TemplateRequest): Promise<string> {
  const { conceal = () => undefined, warn = () => undefined } = request;
  const { known, pillar } = openHost(config, { conceal, warn });
  const facts = { pillar, ...request.facts };
  const nulls = request.nulls ?? { refuseNull: true };
  return renderText(known, { ...request, facts, nulls });
}
