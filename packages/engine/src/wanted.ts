import { readFile } from "node:fs/promises";
import { isUserDataKey, type MachineConfig, renderTemplate, type Settings } from "@spindrift/config";
import {
  type Diagnostic,
  describeError,
  isConfigError,
  isSecretKey,
  type Json,
  type JsonObject,
  MASK,
  maskSecretKeys,
  type Position,
} from "@spindrift/core";
import { beatenLocation, type CheckedProvider, forcedLocation } from "./providers.ts";
import type { Session } from "./session.ts";
import { concealSecrets, machineSettings, parseSettings, unusedKey, withoutNulls } from "./settings.ts";

/** A machine that the user asks for, with its settings checked. */
export interface Wanted {
  readonly config: MachineConfig;
  readonly name: string;
  /** The merged settings, without the provider's credentials. */
  readonly values: JsonObject;
  /** What the driver's schema made of them. */
  readonly spec: unknown;
  /** Those that the driver reads, with `protect` and `power`, safe to show. */
  readonly shown: JsonObject;
  readonly deploy: boolean;
  readonly protect: boolean | undefined;
  readonly power: "running" | "stopped" | undefined;
}

export function locationsOf(wanted: readonly Wanted[]): string[] {
  return [
    ...new Set(wanted.map(({ values }) => values.location).filter((value) => typeof value === "string")),
  ];
}

/** Adds what is wrong to `diagnostics`. Without a provider, only the keys of every driver are checked. */
export async function checkMachine(
  session: Session,
  config: MachineConfig,
  provider: CheckedProvider | undefined,
  diagnostics: Diagnostic[],
): Promise<Wanted> {
  const { name, settings } = config;
  const at = session.config.profiles.get(config.profile)?.at ?? config.at;
  const owner = `profile "${config.profile}"`;
  let values: JsonObject = { ...withoutNulls(settings.values), ...forcedLocation(session, config.provider) };
  const common = parseSettings(machineSettings, settings, { owner, at, values });
  diagnostics.push(...common.diagnostics, ...beatenLocation(session, config.provider, settings));
  const { protect, power } = common.value ?? {};
  // Read on its own, so that a mistake in `power` does not hide those in the deploy keys.
  const installsSalt = machineSettings.shape.deploy.safeParse(values.deploy).data;
  const deploy = installsSalt === true || values.inline_script !== undefined;
  if (!provider) return { config, name, values, spec: undefined, shown: {}, deploy, protect, power };

  const { driver, machineKeys, specKeys } = provider;
  values = withoutCredentials(settings, values, provider);
  concealSecrets(session.masker, values, machineKeys);
  diagnostics.push(...unusedKeys(config, values, provider));
  if (specKeys.known.has("userdata")) values = await withUserdata(session, config, values, diagnostics);

  const spec = driver.machines && parseSettings(driver.machines.spec, settings, { owner, at, values });
  diagnostics.push(...(spec?.diagnostics ?? []));
  const refuse = (key: string, message: string, hint?: string): void => {
    diagnostics.push({ severity: "error", key, at: settings.origin([key]) ?? at, message, hint });
  };
  if (!driver.machines) refuse("provider", `The ${driver.name} driver cannot manage machines`);
  else if (power && !driver.machines.power) refuse("power", `The ${driver.name} driver cannot set "power"`);
  if (deploy && !session.deployer) {
    refuse("deploy", `${owner} wants deploying, and this program has no deployer`, `Set "deploy: False".`);
  } else if (deploy && session.deployer) {
    diagnostics.push(
      ...parseSettings(session.deployer.settings, settings, { owner, at, values }).diagnostics,
    );
  }

  const shown = Object.fromEntries(
    Object.entries(values)
      .filter(([key]) => specKeys.known.has(key) || key === "protect" || key === "power")
      .map(([key, value]) => [key, safeToShow(session, provider, key, value)]),
  );
  return { config, name, values, spec: spec?.value, shown, deploy, protect, power };
}

/** A setting's value as a plan may show it. */
export function safeToShow(session: Session, provider: CheckedProvider, key: string, value: Json): Json {
  if (value === null || typeof value === "boolean") return value;
  if (provider.machineKeys.secret.has(key) || isSecretKey(key) || isUserDataKey(key)) return MASK;
  return session.masker.json(maskSecretKeys(value));
}

/** Salt tries a provider's API password on the guest. We never hand it to a machine. */
export function withoutCredentials(
  settings: Settings,
  values: JsonObject,
  provider: CheckedProvider,
): JsonObject {
  const isCredential = (key: string): boolean =>
    provider.connectionKeys.secret.has(key) && settings.origin([key])?.level === "provider";
  return Object.fromEntries(Object.entries(values).filter(([key]) => !isCredential(key)));
}

function unusedKeys(
  { settings }: MachineConfig,
  values: JsonObject,
  provider: CheckedProvider,
): Diagnostic[] {
  return Object.keys(values)
    .filter((key) => !provider.machineKeys.known.has(key))
    .flatMap((key): Diagnostic[] => {
      const at = settings.origin([key]);
      // The provider's block has been checked, and the main file serves every driver.
      if (at?.level !== "profile" && at?.level !== "map") return [];
      if (!provider.connectionKeys.known.has(key))
        return unusedKey(key, at, provider.machineKeys, provider.driver.name);
      const hint = `Move it to the provider "${provider.provider.id}".`;
      return [{ severity: "warning", key, at, message: `"${key}" is read only from a provider`, hint }];
    });
}

/** Reads `userdata_file` into `userdata`, and renders that if `userdata_template` asks. */
async function withUserdata(
  session: Session,
  { settings, name, at }: MachineConfig,
  values: JsonObject,
  diagnostics: Diagnostic[],
): Promise<JsonObject> {
  const { userdata_file: file, userdata_template: renderer, ...rest } = values;
  const refuse = (key: string, cause: string): JsonObject => {
    const origin: Position = settings.origin([key]) ?? at;
    diagnostics.push({ severity: "error", key, at: origin, message: `"${key}": ${cause}` });
    return rest;
  };
  if (file !== undefined && typeof file !== "string") return refuse("userdata_file", "expected a path");
  if (file && /^https?:\/\//.test(file)) return values;
  if (renderer && renderer !== "jinja") return refuse("userdata_template", `the only renderer is "jinja"`);
  try {
    const path = file && session.resolvePath(file);
    const source = path ? await readFile(path, "utf8") : rest.userdata;
    if (typeof source !== "string") return rest;
    if (!renderer) return { ...rest, userdata: source };
    const variables = { vm: { ...rest, name } };
    return {
      ...rest,
      userdata: await renderTemplate(session.config, { source, name: path || "userdata", variables }),
    };
  } catch (error) {
    if (!isConfigError(error)) return refuse(file ? "userdata_file" : "userdata", describeError(error));
    diagnostics.push(...error.diagnostics);
    return rest;
  }
}
