import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Diagnostic, formatPosition, type Position, suggest } from "@spindrift/core";
import { DATA_SCHEME } from "./data.ts";
import { readDocument, type Templating } from "./document.ts";
import { openHost } from "./host.ts";
import { LIMITS } from "./limits.ts";
import { chooseProvider, machineDefaults, settingsForMap, whyNoProfile } from "./machines.ts";
import { type MapEntry, readEntries } from "./map-entries.ts";
import { resolveUserPath, SALT_SCHEME } from "./paths.ts";
import { createReport, diagnosticsOf, type Report } from "./report.ts";
import { checkRequires, readRequires } from "./requires.ts";
import { resolveSdb } from "./sdb/resolve.ts";
import { createSdb } from "./sdb/sdb.ts";
import { servedCandidates } from "./sls/sources.ts";
import { child, isNull, itemsOf, kindOf, type Mapping, type Node, textOf } from "./tree.ts";
import type { Config, MachineConfig, MachineSet, MapOptions, Profile } from "./types.ts";

/** A profile's name in a map, and what stands under it. */
type Group = readonly [string, Node];

/** Reads a map, from the working directory, a `salt://` address or `data:NAME`. Mistakes are gathered in `problems`. */
export async function loadMap(config: Config, path: string, options: MapOptions = {}): Promise<MachineSet> {
  const report = createReport();
  const host = openHost(config, {
    // Only the credentials that the map prints are its own.
    conceal: (secret) => report.conceal(secret, false),
    warn: (diagnostics) => diagnostics.forEach(report.add),
  });
  const { pillar = host.pillar } = options;
  const templating = {
    globals: host.known,
    facts: { pillar: typeof pillar === "function" ? pillar : async () => pillar },
    conceal: report.conceal,
    addCredential: report.addCredential,
  };
  const { groups, blanks } = await readGroups(path, config.maps, templating, report);

  const wanted = new Map<string, { entry: MapEntry; profile: Profile | undefined }>();
  for (const [name, node] of groups) {
    const entries = readEntries(node, report);
    const profile = config.profiles.get(name);
    if (!profile) {
      const { message, hint } = whyNoProfile(config, name);
      const details = { at: node.at, key: name, hint };
      if (itemsOf(node).length === 0) report.warn(message, details);
      else {
        const cause = `the machines under "${name}" cannot be made: ${message}`;
        report.add({ severity: "error", message: cause, ...details, unusableProfile: name });
      }
    }
    for (const entry of entries) {
      // A network and a machine may share a name.
      const kind =
        textOf(child(entry.overrides, "kind") ?? child(profile?.settings.tree, "kind")) ?? "machine";
      const key = `${kind}/${entry.name}`;
      const earlier = wanted.get(key)?.entry;
      if (earlier) {
        const message = `"${entry.name}" is listed again, and this entry replaces the one at ${formatPosition(earlier.at)}`;
        report.warn(message, { at: entry.at, key: entry.name, hint: "Remove or rename one of the two." });
      }
      wanted.set(key, { entry, profile });
    }
    if (wanted.size > LIMITS.machines) {
      const message = `the map has more than the limit of ${LIMITS.machines} machines`;
      report.error(message, { at: node.at, hint: "Split it into several maps." });
      return { machines: [], blanks, ...report.finish([...config.secrets, ...config.credentials]) };
    }
  }

  const defaults = machineDefaults(config);
  const machines: MachineConfig[] = [];
  for (const { entry, profile } of wanted.values()) {
    const { name, at, overrides } = entry;
    const provider = profile && overrides && chooseProvider(config, profile.provider, overrides, report);
    if (!provider) continue;
    const settings = settingsForMap(defaults, provider, profile, overrides);
    const requires = readRequires(settings.tree, report);
    machines.push({ name, profile: profile.name, provider, at, requires, settings });
  }
  checkRequires(machines, new Set([...wanted].flatMap(([key, { entry }]) => [entry.name, key])), report);
  return { machines, blanks, ...report.finish([...config.secrets, ...config.credentials]) };
}

/** The groups of a map in the order written, with those of each included map in the place of its `include`. */
async function readGroups(
  path: string,
  passed: Mapping | undefined,
  templating: Templating,
  report: Report,
): Promise<{ groups: Group[]; blanks: Diagnostic[] }> {
  const { globals } = templating;
  const groups: Group[] = [];
  const blanks: Diagnostic[] = [];
  const seen = new Set<string>();
  const sdb = createSdb(globals);

  function noteBlank(at: Position, what: string, hint: string): void {
    blanks.push({
      severity: "error",
      at,
      message: `${what}, which may be an accident, so nothing is pruned`,
      hint,
    });
  }

  async function visit(address: string, chain: readonly string[], at?: Position): Promise<void> {
    const refuse = (message: string, hint?: string): void =>
      report.error(message, { at, key: at && "include", hint });
    if (address.startsWith(DATA_SCHEME) && !at) return visitData(address.slice(DATA_SCHEME.length));
    const parent = chain.at(-1);
    const candidates = address.startsWith(SALT_SCHEME)
      ? await servedCandidates(globals, address).catch(
          (error) => void diagnosticsOf(error).forEach(report.add),
        )
      : [resolveUserPath(parent ? dirname(parent) : process.cwd(), address, globals.env)];
    if (!candidates) return;
    const file = candidates.find(existsSync) ?? candidates[0];
    if (file === undefined)
      return refuse(`the map ${address} is under no file root`, "Check file_roots in the master file.");
    if (chain.includes(file))
      return refuse(`the includes form a loop: ${[...chain, file].join(" -> ")}`, "Remove one of them.");
    if (seen.has(file)) return;
    if (chain.length > LIMITS.includeDepth || seen.size >= LIMITS.files) {
      return refuse(
        `the includes go past the limit of ${LIMITS.includeDepth} levels or ${LIMITS.files} files`,
        "Use fewer files.",
      );
    }
    seen.add(file);

    try {
      const document = await readDocument(file, templating);
      if (!document) {
        const usual = join(globals.directory, "cloud.maps.d", basename(file));
        const elsewhere = candidates.filter((candidate) => candidate !== address);
        const looked = elsewhere.length > 0 ? `Looked for ${elsewhere.join(" and ")}.` : undefined;
        const hint = existsSync(usual) ? `Did you mean ${usual}?` : looked;
        return refuse(`the map ${address} does not exist`, hint);
      }
      for (const diagnostic of document.diagnostics) report.add(diagnostic);
      for (const empty of document.emptyImports)
        noteBlank(
          { file },
          `the imported file ${empty} is empty`,
          "If that is meant, remove the Jinja that reads it.",
        );
      if (at && document.root.entries.size === 0)
        noteBlank(at, `the included map ${address} is empty`, "If that is meant, remove it from `include`.");
      await add(document.root, [...chain, file]);
    } catch (error) {
      for (const problem of diagnosticsOf(error)) report.add(problem);
    }
  }

  async function visitData(name: string): Promise<void> {
    const root = child(passed, name);
    if (root?.kind === "mapping") return add(root, []);
    if (root)
      return report.error(`the map "${name}" is ${kindOf(root)}, where profiles were expected`, {
        at: root.at,
      });
    const hint =
      suggest(name, passed?.entries.keys() ?? []) ??
      "Put it under `maps` in --data, or in the pillar key `cloud`.";
    report.error(`the data holds no map "${name}"`, { hint });
  }

  async function add(root: Mapping, chain: readonly string[]): Promise<void> {
    for (const [key, node] of (await resolveSdb(root, sdb)).entries) {
      if (isNull(node) || (node.kind === "mapping" && node.entries.size === 0))
        noteBlank(node.at, `"${key}" has nothing under it`, `If that is meant, write \`${key}: []\`.`);
      if (key === "include") await include(node, chain);
      else groups.push([key, node]);
    }
  }

  async function include(node: Node, chain: readonly string[]): Promise<void> {
    for (const item of itemsOf(node)) {
      const address = textOf(item);
      const details = { at: item.at, key: "include", hint: "Write `include: [web.map, db.map]`." };
      if (address === undefined) report.error("include takes a path or a list of paths", details);
      else await visit(address, chain, item.at);
    }
  }

  await visit(path, []);
  return { groups, blanks };
}
