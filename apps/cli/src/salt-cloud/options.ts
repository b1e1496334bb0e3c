import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { type Config, type LoadOptions, parseYaml, resolveUserPath } from "@spindrift/config";
import {
  ConfigError,
  type Diagnostic,
  describeError,
  flag,
  integer,
  isJsonObject,
  type JsonObject,
  oneOrMany,
  overlay,
  parseAsWritten,
  pickMembers,
  readText,
  text,
} from "@spindrift/core";
import * as z from "zod";
import { LOG_LEVELS } from "../output/choices.ts";
import { OUTPUTTER_NAMES } from "../output/salt/outputters.ts";
import { Refusal } from "./exit.ts";
import { FLAGS } from "./flags.ts";
import type { Parsed } from "./parse.ts";

const level = z.enum(LOG_LEVELS);

/** What only `cloud` reads of the main file. Most are flags too. */
const preferences = z.object({
  map: text.optional(),
  assume_yes: flag.default(false),
  parallel: flag.default(false),
  pool_size: integer.pipe(z.int().min(1)).optional(),
  output: z.enum(OUTPUTTER_NAMES).default("nested"),
  output_indent: integer.pipe(z.int().max(100)).optional(),
  output_file: text.optional(),
  output_file_append: flag.default(false),
  no_color: flag.default(false),
  force_color: flag.default(false),
  log_level: level.default("warning"),
  log_file: text
    .refine((path) => !/^(file|udp|tcp):\/\//.test(path), "syslog is not supported: give a path")
    .optional(),
  log_level_logfile: level.optional(),
  update_cachedir: flag.default(false),
  diff_cache_events: flag.default(false),
  cache_event_strip_fields: oneOrMany(text).default([]),
});

/** Flags that become settings of every machine, ranking as the main file's do. */
const machineDefaults = z
  .object({ deploy: flag, keep_tmp: flag, show_deploy_args: flag, script_args: text })
  .partial();

const request = z
  .object({
    config_dir: text,
    profile: text,
    destroy: flag,
    action: text,
    function: z.tuple([text, text]),
    bootstrap: text,
    update_bootstrap: flag,
    location: text,
    allow_partial: flag,
    query: flag,
    full_query: flag,
    select_query: flag,
    list_providers: flag,
    list_profiles: text,
    list_locations: text,
    list_images: text,
    list_sizes: text,
    hard: flag,
    set_password: z.unknown(),
  })
  .partial();

export type CloudOptions = z.output<typeof preferences> & z.output<typeof request>;

export const CLOUD_MAIN_KEYS: readonly string[] = Object.keys(preferences.shape);

/** Flags beat the Saltfile, which beats the main file. */
export function readFlags({ given }: Parsed): {
  loading: LoadOptions;
  optionsWith(config: Config): CloudOptions;
} {
  const saltfile = readSaltfile(given.saltfile);
  const flags = overlay(saltfile.values, given);

  function read<Value>(schema: z.ZodType<Value>, values: JsonObject): Value {
    const parsed = parseAsWritten(schema, values);
    if (parsed.success) return parsed.data;
    const faults = parsed.error.issues.map(({ path: [key = ""], message }) => {
      const spelling = FLAGS.find((flag) => flag.key === key)?.spellings.at(-1);
      return `${key in given ? `option ${spelling}` : `${String(key)} in ${saltfile.path}`}: ${message}`;
    });
    throw new Refusal(faults.join("\n"));
  }

  const asked = read(request, flags);
  const overrides = withoutUnset(read(machineDefaults, flags));
  return {
    loading: { directory: asked.config_dir, overrides },
    optionsWith(config) {
      const mistakes = checkCloudKeys(config).filter(({ key = "" }) => !(key in flags));
      if (mistakes.length > 0) throw new ConfigError(mistakes);
      return { ...asked, ...read(preferences, overlay(fromMainFile(config), flags)) };
    },
  };
}

/** For a caller with no command line, and so no Saltfile, that has checked `given`. */
export function optionsFor(config: Config, given: object): CloudOptions {
  const mistakes = checkCloudKeys(config);
  if (mistakes.length > 0) throw new ConfigError(mistakes);
  const values = overlay(fromMainFile(config), withoutUnset(given));
  return { ...preferences.parse(values), ...request.pick({ allow_partial: true }).parse(values) };
}

/** Mistakes in those keys of the main file that only `cloud` reads. */
export function checkCloudKeys({ main }: Config): Diagnostic[] {
  const issues = preferences.safeParse(withoutUnset(main.values)).error?.issues ?? [];
  return issues.map(({ path, message }) => {
    const key = String(path[0]);
    const { file = "", line, column } = main.origin([key]) ?? {};
    return { severity: "error", key, at: { file, line, column }, message: `"${key}": ${message}` };
  });
}

function fromMainFile({ main, directory, env }: Config): JsonObject {
  const paths = ["map", "output_file", "log_file"].flatMap((key) => {
    const path = main.values[key];
    return typeof path === "string" && !path.includes("://")
      ? [[key, resolveUserPath(directory, path, env)]]
      : [];
  });
  return overlay(withoutUnset(main.values), Object.fromEntries(paths));
}

function withoutUnset(values: object): JsonObject {
  return pickMembers(values as JsonObject, (_, value) => value !== null && value !== undefined);
}

function readSaltfile(named: unknown): { path: string | undefined; values: JsonObject } {
  const usual = ["Saltfile", join(homedir(), ".salt/Saltfile")];
  const path = typeof named === "string" ? named : process.env.SALT_SALTFILE || usual.find(existsSync);
  if (!path) return { path, values: {} };
  let source: string;
  try {
    source = readText(path);
  } catch (error) {
    throw new Refusal(`The Saltfile cannot be read: ${describeError(error)}`);
  }
  const document = parseYaml(source, path);
  const section = isJsonObject(document) ? (document["spindrift-cloud"] ?? document["salt-cloud"]) : document;
  if (isJsonObject(section)) return { path, values: withoutUnset(section) };
  if (section === null || section === undefined) return { path, values: {} };
  throw new Refusal(`${path} should hold a mapping of flags under the key salt-cloud`);
}
