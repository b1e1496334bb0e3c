import { applyExtends, createBlocks } from "./blocks.ts";
import { explainAbsence, findProvider, providerReferences } from "./providers.ts";
import type { Report } from "./report.ts";
import type { Sdb } from "./sdb/sdb.ts";
import { settingsAt } from "./settings.ts";
import { child, type Mapping, textOf } from "./tree.ts";
import type { Config, Profile } from "./types.ts";

export async function buildProfiles(
  tree: Mapping,
  providers: Config["providers"],
  sdb: Sdb,
  report: Report,
): Promise<Map<string, Profile>> {
  const earlierProblems = report.problems();
  const all = await createBlocks("profile", [...tree.entries], sdb, report);
  const blocks = new Map(all.map((block) => [block.name, block]));
  const resolved = applyExtends(all, (name) => blocks.get(name), [...blocks.keys()]);
  const parents = new Set(Array.from(blocks.values(), ({ own }) => textOf(child(own, "extends"))));

  const profiles = new Map<string, Profile>();
  for (const [name, block] of blocks) {
    const settings = resolved.get(block);
    if (!settings) continue;
    const link = child(settings, "provider");
    const reference = textOf(link);
    const provider = reference === undefined ? undefined : findProvider(providers, reference);
    const where = { at: link?.at ?? block.own.at, key: "provider" };
    if (provider) {
      profiles.set(name, { name, provider, at: block.own.at, settings: settingsAt("profile", settings) });
    } else if (reference !== undefined) {
      const why = explainAbsence("provider", reference, providerReferences(providers), earlierProblems);
      block.spoil({ ...where, ...why, message: `cannot be used: ${why.message}` });
    } else if (link || !parents.has(name)) {
      // One that is there only to be extended may leave the provider to its children.
      block.spoil({ ...where, message: "names no provider", hint: "Add `provider: ALIAS`." });
    }
  }
  return profiles;
}
