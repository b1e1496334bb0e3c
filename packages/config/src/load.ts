import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "@spindrift/core";
import { COMMAND_LINE, splitData } from "./data.ts";
import { type FamilySource, loadFamily } from "./family.ts";
import { resolveGlobals } from "./globals.ts";
import { openHost } from "./host.ts";
import { isAboutIgnored, leaveOutProfiles, leaveOutProviders } from "./ignored.ts";
import { merge } from "./merge.ts";
import { resolveUserPath } from "./paths.ts";
import { buildProfiles } from "./profiles.ts";
import { buildProviders } from "./providers.ts";
import { createReport, type Report } from "./report.ts";
import { createSdb, isSdbProfile } from "./sdb/sdb.ts";
import { openStores } from "./sdb/stores.ts";
import { settingsAt } from "./settings.ts";
import { refusal } from "./sls/roots.ts";
import { fromObject, given, kindOf, type Mapping, mapping, textOf } from "./tree.ts";
import type { Config, LoadOptions } from "./types.ts";

const SALT_DIRECTORY = "/etc/salt";

const FAMILIES = {
  master: { name: "master", setting: "master_config", variable: "SALT_MASTER_CONFIG" },
  provider: { name: "cloud.providers", setting: "providers_config", variable: "SALT_CLOUD_PROVIDERS_CONFIG" },
  profile: { name: "cloud.profiles", setting: "profiles_config", variable: "SALT_CLOUDVM_CONFIG" },
} as const;

/** Reads a Salt config directory. A user's mistake never throws: all of them are gathered in `problems`. */
export async function loadConfig(options: LoadOptions = {}): Promise<Config> {
  const env = options.env ?? process.env;
  const directory = resolveUserPath(process.cwd(), options.directory ?? defaultDirectory(env), env);
  const report = createReport();
  if (!existsSync(`${directory}/`)) {
    const hint =
      "Point -c or SPINDRIFT_CONFIG_DIR at the directory that holds cloud.providers, or run `spindrift init DRIVER`.";
    const fault = existsSync(directory) ? "is not a directory" : "does not exist";
    report.error(`the config directory ${directory} ${fault}`, { hint });
  }

  const mainFile = fileFromVariable("SALT_CLOUD_CONFIG", env) ?? join(directory, "cloud");
  const written = await loadFamily({ level: "main", file: mainFile, folder: "cloud.conf.d", env }, report);
  const data = splitData(options.data, report);
  const over = (files: Mapping, passed: Mapping): Mapping => ({
    ...merge(files, passed, { depth: 1 }),
    at: files.at,
  });
  const main = merge(over(written, data.main), fromObject(options.overrides ?? {}, { file: COMMAND_LINE }));

  function sourceOf(level: keyof typeof FAMILIES): FamilySource {
    const { name, setting, variable } = FAMILIES[level];
    const moved = given(main, setting);
    const path = textOf(moved);
    if (moved && path === undefined) {
      report.error(`${setting} is ${kindOf(moved)}`, { at: moved.at, key: setting, hint: "Give one path." });
    }
    const chosen = options.directory === undefined ? fileFromVariable(variable, env) : undefined;
    const file = chosen ?? resolveUserPath(directory, path ?? name, env);
    return { level, file, namedAt: moved?.at, folder: `${name}.d`, env };
  }

  const master = merge(
    await proxyProfiles(directory, env, report),
    await loadFamily(sourceOf("master"), report),
    { depth: 1 },
  );
  const globals = await resolveGlobals(
    {
      directory,
      env,
      main: settingsAt("main", main),
      master: settingsAt("master", master),
      stores: openStores(options),
      signal: options.signal,
    },
    report,
  );
  const sdb = createSdb(globals);
  const { known, pillar } = openHost(
    { ...globals, mainFile, providers: new Map(), profiles: new Map(), ...report.finish() },
    // Of the pillar's secrets, only the credentials that these files print become the configuration's.
    { conceal: () => undefined, warn: (diagnostics) => diagnostics.forEach(report.add) },
  );
  const templating = {
    globals: known,
    facts: { pillar, grains: noGrains },
    conceal: report.conceal,
    addCredential: report.addCredential,
    plainInSalt: true,
  };

  const providerFiles = await loadFamily({ ...sourceOf("provider"), templating }, report);
  const allProviders = over(chooseProviders(main, providerFiles, report), data.providers);
  const used = leaveOutProviders(globals.main.tree, allProviders, report);
  const providers = await buildProviders(used.tree, sdb, report);
  const profileFiles = await loadFamily({ ...sourceOf("profile"), templating }, report);
  const { tree, ignored } = await leaveOutProfiles(over(profileFiles, data.profiles), used.ignored, sdb);
  const profiles = await buildProfiles(tree, providers, sdb, report);

  const stray = given(main, "profiles");
  if (stray) {
    const hint = "Move them to cloud.profiles.";
    report.warn("profiles in the main file are not read", { at: stray.at, key: "profiles", hint });
  }
  const found = report.finish(known.credentials);
  const problems = found.problems.filter((problem) => !isAboutIgnored(ignored, problem));
  return { ...globals, mainFile, providers, profiles, maps: data.maps, ignored, ...found, problems };
}

/** Salt renders providers and profiles only as a state's templates, with a minion's real grains. */
async function noGrains(): Promise<never> {
  throw refusal(
    "providers and profiles have no grains to read",
    "Read the value from pillar, sdb or the environment.",
  );
}

/** A proxy minion finds its sdb profiles in a file of its own. Nothing else is read from there, so a mistake only warns. */
async function proxyProfiles(directory: string, env: Environment, report: Report): Promise<Mapping> {
  const own = createReport();
  const tree = await loadFamily(
    { level: "master", file: join(directory, "proxy"), folder: "proxy.d", env },
    own,
  );
  for (const problem of own.problems()) report.add({ ...problem, severity: "warning" });
  return mapping(
    tree.at,
    [...tree.entries].filter(([key, node]) => key === "vault" || (key !== "proxy" && isSdbProfile(node))),
  );
}

function defaultDirectory(env: Environment): string {
  const fallback = existsSync(SALT_DIRECTORY) ? SALT_DIRECTORY : "~/.config/spindrift";
  return env.SPINDRIFT_CONFIG_DIR || env.SALT_CONFIG_DIR || fallback;
}

function fileFromVariable(name: string, env: Environment): string | undefined {
  const value = env[name];
  const file = value ? resolveUserPath(process.cwd(), value, env) : undefined;
  return file && existsSync(file) ? file : undefined;
}

/** Providers stand in their own files or under `providers` in the main file, but not in both. */
function chooseProviders(main: Mapping, files: Mapping, report: Report): Mapping {
  const inline = given(main, "providers");
  if (!inline) return files;
  const details = { at: inline.at, key: "providers", hint: "Keep all providers in cloud.providers." };
  if (inline.kind !== "mapping") {
    report.error(`providers is ${kindOf(inline)}, where aliases were expected`, details);
    return files;
  }
  const [other] = files.entries.values();
  if (other) report.error(`providers are defined both here and in ${other.at.file}`, details);
  return merge(inline, files, { depth: 1 });
}
