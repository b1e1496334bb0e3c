import { type Device, overridingLocation, type Provider, type Settings } from "@spindrift/config";
import {
  type Diagnostic,
  formatPosition,
  type JsonObject,
  overlay,
  suggest,
  usageError,
} from "@spindrift/core";
import type { Session } from "../session.ts";
import { providerSettings } from "../settings/common.ts";
import { softenUnused, stopOnErrors } from "../settings/diagnostics.ts";
import { concealSecrets, unusedKey } from "../settings/key-set.ts";
import { parseSettings, withoutNulls } from "../settings/parse.ts";
import type { CheckedProvider } from "./connection.ts";
import { driverOf } from "./missing.ts";

export const DEFAULT_CONCURRENCY = 8;

/** Rejects only when the driver cannot be loaded. */
export async function checkProvider(session: Session, provider: Provider): Promise<CheckedProvider> {
  const driver = await driverOf(session, provider);
  const { main } = session.config;
  const keys = session.keysOf(driver);
  const { everyKey } = keys;

  const own = withoutNulls(provider.settings.values);
  concealSecrets(session.fileSecrets, own, everyKey);
  const where = { owner: `provider "${provider.id}"`, at: provider.at };
  // The main file supplies no credentials: its `user` and `password` mean something else.
  const values = overlay(pick(main.values, ["location"]), own, forcedLocation(session, provider));
  const settings = parseSettings(driver.settings, provider.settings, { ...where, values });
  const origin: Settings["origin"] = (path) => provider.settings.origin(path) ?? main.origin(path);
  const inherited = pick(main.values, ["concurrency", "allow_partial", "timeout"]);
  const common = parseSettings(
    providerSettings,
    { ...provider.settings, origin },
    { ...where, values: { ...inherited, ...own } },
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
    keys,
    diagnostics: [
      ...settings.diagnostics,
      ...common.diagnostics,
      ...beatenLocation(session, provider, provider.settings),
      ...Object.keys(own).flatMap((key) =>
        unusedKey(key, provider.settings.origin([key]) ?? provider.at, everyKey, `the ${driver.name} driver`),
      ),
    ],
  };
}

/** The location that beats those of a provider and its profiles, if one does. */
export function forcedLocation(session: Session, provider: Provider): { location?: string } {
  const location = session.location ?? overridingLocation(session.config, provider);
  return location === undefined ? {} : { location };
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
  const ignored = session.config.ignored?.why("provider", id);
  if (ignored) throw usageError(ignored.message, ignored.hint);
  const { directory, providers } = session.config;
  throw usageError(`There is no usable provider "${id}" in ${directory}`, suggest(id, providers.keys()));
}

/** Without `ids`, all of them. */
export function providersNamed(session: Session, ids: readonly string[] | undefined): Provider[] {
  return ids?.map((id) => providerNamed(session, id)) ?? [...session.config.providers.values()];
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

export interface ProviderGap {
  readonly provider: string;
  readonly reason: string;
  /** The provider was never asked, because its settings are wrong. */
  readonly misconfigured?: true;
}

/** Providers that the files name but that could not be loaded: their machines are unknown, not absent. */
export function brokenProviders({ config, masker }: Session): ProviderGap[] {
  const gaps = config.problems.flatMap(({ subject, severity, message, at }): ProviderGap[] => {
    if (subject?.kind !== "provider" || severity !== "error") return [];
    const reason = masker.text(at ? `${message} (${formatPosition(at)})` : message);
    return [{ provider: subject.name, reason, misconfigured: true }];
  });
  return [...new Map(gaps.map((gap) => [gap.provider, gap])).values()];
}

/** Stops on a mistake that spoils the whole configuration, and reports the rest. */
export function requireUsableConfig(session: Session): void {
  const diagnostics = softenUnused(session.config.problems);
  stopOnErrors(session.masker, diagnostics);
  session.report(diagnostics);
}

const DEFAULT_SITE = "default";

export function siteOf({ settings }: Provider | Device): string {
  const { site } = settings.values;
  return typeof site === "string" || typeof site === "number" ? String(site) : DEFAULT_SITE;
}
