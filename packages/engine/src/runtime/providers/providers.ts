import type { Provider, Settings } from "@spindrift/config";
import {
  type Diagnostic,
  type Driver,
  describeKeys,
  type JsonObject,
  overlay,
  suggest,
  usageError,
} from "@spindrift/core";
import type { ZodType } from "zod";
import type { Session } from "../session.ts";
import {
  concealSecrets,
  machineSettings,
  parseSettings,
  providerSettings,
  STRUCTURE_KEYS,
  unusedKey,
  type Vocabulary,
  vocabularyOf,
  withoutNulls,
} from "../settings/parse.ts";

export const DEFAULT_CONCURRENCY = 8;

export interface Limits {
  readonly concurrency: number;
  readonly allowPartial: boolean;
  readonly timeoutMs: number;
}

/** By name, the keys that are not `observed` or `local`, and whether the schema says so or says nothing. */
type FixedNames = ReadonlyMap<string, "fixed" | "unclassed">;

/** What a driver's schemas read. The same for all of its providers. */
export interface DriverKeys {
  /** The driver's own provider keys. */
  readonly connectionKeys: Vocabulary;
  /** The driver's own machine keys. */
  readonly specKeys: Vocabulary;
  /** Everything that a profile or map entry may set. */
  readonly machineKeys: Vocabulary;
  /** Everything that a provider may set. */
  readonly everyKey: Vocabulary;
  /** The machine keys that count only at creation: the driver's, and the deployer's. */
  readonly fixedKeys: Record<"spec" | "deploy", FixedNames>;
  /** The driver's machine keys that name a file to send. */
  readonly fileKeys: ReadonlySet<string>;
}

/** A provider with its driver loaded and its settings checked. Nothing has been connected to. */
export interface CheckedProvider extends DriverKeys {
  readonly provider: Provider;
  readonly driver: Driver;
  /** What the driver's schema made of the block. Meaningless if `diagnostics` holds an error. */
  readonly settings: unknown;
  readonly limits: Limits;
  readonly diagnostics: readonly Diagnostic[];
}

function fixedNames(schema: ZodType | undefined): FixedNames {
  return new Map(
    (schema ? describeKeys(schema).keys : []).flatMap(({ name, keyClass }) =>
      keyClass === undefined || keyClass === "fixed" ? [[name, keyClass ?? "unclassed"]] : [],
    ),
  );
}

function keysOf(session: Session, driver: Driver): DriverKeys {
  const spec = driver.machines?.spec;
  const machineSchemas = [machineSettings, spec, session.deployer?.settings];
  const specKeys = vocabularyOf([spec]);
  const structure = [...STRUCTURE_KEYS];
  if (specKeys.known.has("userdata")) structure.push("userdata_file", "userdata_template");
  return {
    connectionKeys: vocabularyOf([providerSettings, driver.settings]),
    specKeys,
    machineKeys: vocabularyOf(machineSchemas, structure),
    everyKey: vocabularyOf([providerSettings, driver.settings, ...machineSchemas], structure),
    fixedKeys: { spec: fixedNames(spec), deploy: fixedNames(session.deployer?.settings) },
    fileKeys: new Set(
      spec && describeKeys(spec).keys.flatMap(({ name, sentFile }) => (sentFile ? name : [])),
    ),
  };
}

/** Rejects only when the driver cannot be loaded. */
export async function checkProvider(session: Session, provider: Provider): Promise<CheckedProvider> {
  const driver = await session.loader.load(provider.driver);
  const { main } = session.config;
  const keys = session.driverKeys.get(driver) ?? keysOf(session, driver);
  session.driverKeys.set(driver, keys);
  const { everyKey } = keys;

  const own = withoutNulls(provider.settings.values);
  concealSecrets(session.fileSecrets, own, everyKey);
  const where = { owner: `provider "${provider.id}"`, at: provider.at };
  // The main file supplies no credentials: its `user` and `password` mean something else.
  const values = overlay(pick(main.values, ["location"]), own, forcedLocation(session, provider));
  const settings = parseSettings(driver.settings, provider.settings, { ...where, values });
  const origin: Settings["origin"] = (path) => provider.settings.origin(path) ?? main.origin(path);
  const common = parseSettings(
    providerSettings,
    { ...provider.settings, origin },
    {
      ...where,
      values: { ...pick(main.values, ["concurrency", "allow_partial", "timeout"]), ...own },
    },
  );
  const { concurrency, allow_partial, timeout } = common.value ?? providerSettings.parse({});

  return {
    provider,
    driver,
    settings: settings.value,
    limits: {
      concurrency: concurrency ?? driver.concurrency ?? DEFAULT_CONCURRENCY,
      allowPartial: allow_partial,
      timeoutMs: timeout * 1000,
    },
    ...keys,
    diagnostics: [
      ...settings.diagnostics,
      ...common.diagnostics,
      ...beatenLocation(session, provider, provider.settings),
      ...Object.keys(own).flatMap((key) =>
        unusedKey(key, provider.settings.origin([key]) ?? provider.at, everyKey, driver.name),
      ),
    ],
  };
}

/** Salt's ec2 driver alone lets the main file's location beat all others, so that is where its machines are. */
export function forcedLocation(session: Session, { driver }: Provider): { location?: string } {
  const location = session.location ?? (driver === "ec2" ? session.config.main.values.location : undefined);
  return typeof location === "string" ? { location } : {};
}

/** A warning if the main file's location beats the one in these settings. */
export function beatenLocation(session: Session, provider: Provider, settings: Settings): Diagnostic[] {
  const { location } = forcedLocation(session, provider);
  const written = settings.values.location ?? location;
  if (session.location !== undefined || location === undefined || written === location) return [];
  const message = `"location" has no effect: as in Salt, the main file's ${location} is used`;
  const hint = "Remove one of the two.";
  return [{ severity: "warning", key: "location", at: settings.origin(["location"]), message, hint }];
}

function pick(values: JsonObject, keys: readonly string[]): JsonObject {
  return withoutNulls(Object.fromEntries(keys.map((key) => [key, values[key] ?? null])));
}

/** By id, or as `alias:driver`. */
export function findProvider({ config }: Session, id: string): Provider | undefined {
  return (
    config.providers.get(id) ??
    [...config.providers.values()].find(({ alias, driver }) => `${alias}:${driver}` === id)
  );
}

export function providerNamed(session: Session, id: string): Provider {
  const provider = findProvider(session, id);
  if (provider) return provider;
  const { directory, providers } = session.config;
  throw usageError(`There is no usable provider "${id}" in ${directory}`, suggest(id, providers.keys()));
}

/** Each `location` in the provider's profiles, since a machine made from one may be there. */
export function profileLocations(session: Session, provider: Provider): string[] {
  const { location } = forcedLocation(session, provider);
  if (location !== undefined) return [location];
  return [...session.config.profiles.values()]
    .filter((profile) => profile.provider.id === provider.id)
    .map((profile) => profile.settings.values.location)
    .filter((location) => typeof location === "string");
}
