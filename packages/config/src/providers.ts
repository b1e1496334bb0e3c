import { type Finding, suggest } from "@spindrift/core";
import { applyExtends, type Block, createBlocks } from "./blocks.ts";
import type { Report } from "./report.ts";
import type { Sdb } from "./sdb/sdb.ts";
import { settingsAt } from "./settings.ts";
import { child, given, type Mapping, textOf } from "./tree.ts";
import type { Config, Problem, Provider } from "./types.ts";

/** Splits `alias` or `alias:driver`. */
function parseReference(reference: string): { alias: string; driver: string | undefined } {
  const [alias = "", ...rest] = reference.split(":");
  return { alias, driver: rest.length > 0 ? rest.join(":") : undefined };
}

function declaredDriver({ own }: Block): string | undefined {
  return textOf(child(own, "driver")) ?? parseReference(textOf(child(own, "extends")) ?? "").driver;
}

export async function buildProviders(
  tree: Mapping,
  sdb: Sdb,
  report: Report,
): Promise<Map<string, Provider>> {
  const written = [...tree.entries].flatMap(([alias, node]) => {
    const entries = node.kind === "list" && node.items.length > 0 ? node.items : [node];
    return entries.map((entry) => [alias, entry] as const);
  });
  const all = await createBlocks("provider", written, sdb, report);
  const aliases = new Map<string, Block[]>();
  for (const block of all) aliases.set(block.name, [...(aliases.get(block.name) ?? []), block]);
  const resolved = applyExtends(
    all,
    (reference) => {
      const { alias, driver } = parseReference(reference);
      // An entry that names no driver yet may inherit it.
      return aliases.get(alias)?.find((block) => !driver || (declaredDriver(block) ?? driver) === driver);
    },
    all.map((block) => [block.name, declaredDriver(block)].filter(Boolean).join(":")),
  );

  const providers = new Map<string, Provider>();
  for (const [alias, blocks] of aliases) {
    const found: Provider[] = [];
    for (const block of blocks) {
      const settings = resolved.get(block);
      if (!settings) continue;
      const driver = textOf(child(settings, "driver"));
      if (driver === undefined) {
        reportNoDriver(block);
      } else if (found.some((other) => other.driver === driver)) {
        block.spoil({
          message: `lists the driver "${driver}" twice`,
          hint: "Give each an alias of its own.",
        });
      } else if (alias.includes(":")) {
        block.spoil({
          message: "has a colon in its name",
          hint: "Rename it: a colon separates alias and driver.",
        });
      } else {
        const id = found.length === 0 ? alias : `${alias}:${driver}`;
        found.push({ alias, driver, id, at: block.own.at, settings: settingsAt("provider", settings) });
      }
    }
    if (found.length === blocks.length) for (const provider of found) providers.set(provider.id, provider);
  }
  return providers;
}

function reportNoDriver({ own, spoil }: Block): void {
  const old = given(own, "provider");
  if (old) {
    const message = "has no driver: `provider` is the spelling that Salt gave up in 2015";
    spoil({ message, at: old.at, key: "provider", hint: "Rename `provider` to `driver`." });
    return;
  }
  const slip = [...own.entries.keys()].find((key) => key !== "driver" && suggest(key, ["driver"]));
  const hint = slip ? `Did you mean "driver" for "${slip}"?` : "Add one, such as `driver: proxmox`.";
  spoil({ message: "has no driver", key: "driver", hint });
}

/** A bare alias means its first driver. */
export function findProvider(providers: Config["providers"], reference: string): Provider | undefined {
  const { alias, driver } = parseReference(reference);
  const first = providers.get(alias);
  return driver === undefined || first?.driver === driver ? first : providers.get(reference);
}

/** Why a provider or profile is not there: its own error, or else that nothing defines it. */
export function explainAbsence(
  kind: "provider" | "profile",
  reference: string,
  known: Iterable<string>,
  problems: readonly Problem[],
): Pick<Finding, "message" | "hint"> {
  const name = kind === "provider" ? parseReference(reference).alias : reference;
  const errors = problems.filter(({ severity }) => severity === "error");
  const own = errors.find(({ subject }) => subject?.kind === kind && subject.name === name);
  if (own) return { message: own.message, hint: own.hint };
  const unread = errors.find(({ subject }) => subject === undefined || subject.kind === "file")?.at?.file;
  const advice = unread
    ? `It may be in ${unread}, which has an error.`
    : `Define it in cloud.${kind}s, with its ${kind === "profile" ? "provider" : "driver"}.`;
  return { message: `there is no ${kind} "${reference}"`, hint: suggest(reference, known) ?? advice };
}

/** Both ways to name each provider. */
export function providerReferences(providers: Config["providers"]): string[] {
  return [...providers.values()].flatMap(({ alias, driver }) => [alias, `${alias}:${driver}`]);
}
