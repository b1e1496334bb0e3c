import { isUserDataKey, type MachineConfig, type Settings } from "@spindrift/config";
import {
  type Diagnostic,
  isSecretKey,
  type Json,
  type JsonObject,
  MASK,
  type Member,
  maskSecretKeys,
  membersOf,
  overlay,
  pickMembers,
  withMembers,
  withSpellings,
} from "@spindrift/core";
import { beatenLocation, type CheckedProvider, forcedLocation } from "../../runtime/providers/providers.ts";
import type { Session } from "../../runtime/session.ts";
import {
  concealSecrets,
  machineSettings,
  parseSettings,
  unusedKey,
  withoutNulls,
} from "../../runtime/settings/parse.ts";
import { excusingCredentials } from "../../runtime/settings/unusable.ts";
import { type Ignored, ignoredOf, mistakesIn } from "./ignored.ts";
import { withUserdata } from "./userdata.ts";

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
  /** Salt is to be installed, or commands are to be run. */
  readonly deploy: boolean;
  readonly installsSalt: boolean;
  readonly ignored: Ignored;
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
  let values = withSpellings(
    overlay(withoutNulls(settings.values), forcedLocation(session, config.provider)),
    settings.tree,
  );
  const common = parseSettings(machineSettings, settings, { owner, at, values });
  diagnostics.push(...common.diagnostics, ...beatenLocation(session, config.provider, settings));
  const { protect, power, ignore_changes: ignoring = [] } = common.value ?? {};
  // Read on its own, so that a mistake in `power` does not hide those in the deploy keys.
  const installsSalt = machineSettings.shape.deploy.safeParse(values.deploy).data === true;
  const deploy = installsSalt || values.inline_script !== undefined;
  const basics = { config, name, deploy, installsSalt, protect, power };
  if (!provider) return { ...basics, values, spec: undefined, shown: {}, ignored: { fields: [] } };

  const { driver, machineKeys, specKeys } = provider;
  values = withoutCredentials(settings, values, provider);
  concealSecrets(session.fileSecrets, values, machineKeys);
  diagnostics.push(...unusedKeys(config, values, provider));
  const read = specKeys.known.has("userdata")
    ? await withUserdata(session, config, { values, specKeys }, diagnostics)
    : { values };
  values = read.values;

  // A schema is the one reader that takes more than JSON.
  const given = read.bytes ? overlay(values, { userdata: read.bytes as unknown as Json }) : values;
  const spec = driver.machines && parseSettings(driver.machines.spec, settings, { owner, at, values: given });
  diagnostics.push(...(spec?.diagnostics ?? []));
  const refuse = (key: string, message: string, hint?: string): void => {
    diagnostics.push({ severity: "error", key, at: settings.origin([key]) ?? at, message, hint });
  };
  if (!driver.machines) refuse("provider", `The ${driver.name} driver cannot manage machines`);
  else if (power && !driver.machines.power) refuse("power", `The ${driver.name} driver cannot set "power"`);
  // The main file serves every driver, and only a deployer knows the deploy's keys.
  if (session.deployer && settings.origin(["ignore_changes"])?.level !== "main")
    for (const { message, hint } of mistakesIn(ignoring, provider)) refuse("ignore_changes", message, hint);
  if (deploy && !session.deployer) {
    refuse("deploy", `${owner} wants deploying, and this program has no deployer`, `Set "deploy: False".`);
  } else if (deploy && session.deployer) {
    const found = parseSettings(session.deployer.settings, settings, { owner, at, values }).diagnostics;
    diagnostics.push(...(session.withoutDeployLogin ? excusingCredentials(found) : found));
  }

  const shown = Object.fromEntries(
    membersOf(values)
      .filter(({ key }) => specKeys.known.has(String(key)) || key === "protect" || key === "power")
      .map((member) => [member.key, safeToShow(session, provider, String(member.key), asWritten(member))]),
  );
  return { ...basics, values, spec: spec?.value, shown, ignored: ignoredOf(provider, ignoring, given) };
}

/** JSON would turn `1.10` into `1.1`. */
export function asWritten({ value, written }: Member): Json {
  if (typeof value === "object" && value !== null)
    return withMembers(
      value,
      membersOf(value).map((member) => ({ key: member.key, value: asWritten(member) })),
    );
  return typeof value === "number" && written !== undefined && written !== String(value) ? written : value;
}

/** A setting's value as a plan may show it. One from sdb is shown, unless it is a credential. */
export function safeToShow(session: Session, provider: CheckedProvider, key: string, value: Json): Json {
  if (value === null || typeof value === "boolean") return value;
  if (provider.machineKeys.secret.has(key) || isSecretKey(key) || isUserDataKey(key)) return MASK;
  return session.fileSecrets.credentials.json(maskSecretKeys(value));
}

/** Salt tries a provider's API password on the guest. We never hand it to a machine. */
export function withoutCredentials(
  settings: Settings,
  values: JsonObject,
  provider: CheckedProvider,
): JsonObject {
  const isCredential = (key: string): boolean =>
    provider.connectionKeys.secret.has(key) && settings.origin([key])?.level === "provider";
  return pickMembers(values, (key) => !isCredential(key));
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
