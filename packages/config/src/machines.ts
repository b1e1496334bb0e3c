import type { Diagnostic } from "@spindrift/core";
import { merge } from "./merge.ts";
import { explainAbsence, findProvider, providerReferences } from "./providers.ts";
import type { Report } from "./report.ts";
import { isSdbProfile } from "./sdb/sdb.ts";
import { createSettings, type Layer } from "./settings.ts";
import { child, given, isNull, type Mapping, mapping, textOf } from "./tree.ts";
import type { Config, Profile, Provider, Settings } from "./types.ts";

const ABOUT_LOADING = [
  "providers",
  "profiles",
  "drivers",
  "ignore_providers",
  "providers_config",
  "profiles_config",
  "master_config",
];

/** The part of the main file that machines inherit. A null there counts as unset. */
export function machineDefaults({ main }: Config): Mapping {
  const inherited = [...main.tree.entries].filter(
    ([key, node]) => !isNull(node) && !ABOUT_LOADING.includes(key) && !isSdbProfile(node),
  );
  return mapping(main.tree.at, inherited);
}

function layersOf(defaults: Mapping, provider: Provider, profile: Profile): Layer[] {
  return [
    ["main", defaults],
    ["provider", provider.settings.tree],
    ["profile", profile.settings.tree],
  ];
}

/** Salt's precedence for `-m`: deep merges, except for the main file and the grains in `minion`. */
export function settingsForMap(
  defaults: Mapping,
  provider: Provider,
  profile: Profile,
  entry: Mapping,
): Settings {
  const base = merge(provider.settings.tree, profile.settings.tree);
  const own = merge(withoutReplacedGrains(base, entry), entry);
  return createSettings(merge(defaults, own, { depth: 2 }), [
    ...layersOf(defaults, provider, profile),
    ["map", entry],
  ]);
}

/** Each grain under a map entry's `minion.grains` replaces the inherited one whole. */
function withoutReplacedGrains(base: Mapping, entry: Mapping): Mapping {
  const replacing = child(child(entry, "minion"), "grains");
  if (replacing?.kind !== "mapping") return base;
  const onlyGrains = mapping(entry.at, [["minion", mapping(entry.at, [["grains", replacing]])]]);
  return merge(base, onlyGrains, { depth: 3 });
}

/** Salt's precedence for `-p`: `cloud` itself merges deeply, and what its `.d` files set at the first level. */
export function settingsForProfile(
  config: Config,
  provider: Provider,
  profile: Profile,
  overrides: Mapping,
): Settings {
  const defaults = machineDefaults(config);
  const deep = [...defaults.entries].filter(([, { at }]) => at.file === config.mainFile);
  const own = merge(provider.settings.tree, profile.settings.tree);
  const tree = merge(defaults, merge(mapping(defaults.at, deep), own), { depth: 2 });
  const layers: Layer[] = [...layersOf(defaults, provider, profile), ["map", overrides]];
  return createSettings(merge(tree, overrides, { depth: 2 }), layers);
}

/** What is wrong with a machine's name on every provider. Drivers have stricter rules of their own. */
export function nameFault(name: string): Pick<Diagnostic, "message" | "hint"> | undefined {
  const fault = (what: string, hint: string) => ({
    message: `the machine name ${JSON.stringify(name)} ${what}`,
    hint,
  });
  if (name.trim() === "") return fault("is empty", "Type it again.");
  if (/\p{C}/u.test(name)) return fault("holds a control or invisible character", "Type it again.");
  if (!name.includes("=")) return undefined;
  return fault(
    "is a setting, not a name",
    "Write it as `key: value` in the profile, or under a machine in a map.",
  );
}

/** The provider that a machine's own settings name, if they do, or else `usual`. A mistake is reported. */
export function chooseProvider(
  config: Config,
  usual: Provider | undefined,
  overrides: Mapping,
  report: Report,
): Provider | undefined {
  const link = given(overrides, "provider");
  if (!link) return usual;
  const reference = textOf(link) ?? "";
  const ignored = config.ignored?.why("provider", reference);
  const provider = ignored ? undefined : findProvider(config.providers, reference);
  if (provider) return provider;
  const { message, hint } =
    ignored ?? explainAbsence("provider", reference, providerReferences(config.providers), config.problems);
  report.error(message, { at: link.at, key: "provider", hint });
  return undefined;
}

export function whyNoProfile(config: Config, name: string): Pick<Diagnostic, "message" | "hint"> {
  return (
    config.ignored?.why("profile", name) ??
    explainAbsence("profile", name, config.profiles.keys(), config.problems)
  );
}
