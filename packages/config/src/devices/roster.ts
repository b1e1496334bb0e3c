import { ConfigError, hasErrors, type JsonObject } from "@spindrift/core";
import { readDocument } from "../document.ts";
import { resolveUserPath } from "../paths.ts";
import type { PillarTree } from "../pillar/pillar.ts";
import { resolveSdb } from "../sdb/resolve.ts";
import type { Sdb } from "../sdb/sdb.ts";
import type { Listeners } from "../sls/reader.ts";
import { refusal, setting } from "../sls/roots.ts";
import {
  asMeant,
  child,
  given,
  isNull,
  kindOf,
  type Mapping,
  mapping,
  type Node,
  textOf,
  toObject,
  without,
} from "../tree.ts";
import type { Config } from "../types.ts";

export interface RosterEntry {
  /** Laid over the pillar's `proxy`. */
  readonly proxy: Mapping;
  readonly grains: JsonObject;
}

/** Stands for the id where files are rendered for no one. Unlike `*`, it is plain text to YAML. */
export const NOBODY = "spindrift-no-such-minion";

type Listed = readonly [id: string, entry: Node];

/** salt-sproxy's rosters that need another program. Any other name is one of salt-ssh's, and lists no devices. */
const FOREIGN = ["ansible", "netbox"];

/** salt-sproxy's `file` or `pillar` roster, by id. Rejects with a `ConfigError`. */
export async function readRoster(
  config: Config,
  pillar: PillarTree,
  listeners: Listeners,
  sdb: Sdb,
): Promise<Map<string, RosterEntry>> {
  const node = setting(config, "proxy_roster") ?? setting(config, "roster");
  const kind = textOf(node) ?? "";
  if (FOREIGN.includes(kind)) {
    const hint = "Export the devices to a file, then set `roster: file` and `roster_file` in the main file.";
    throw refusal(`the ${kind} roster is not supported`, hint, node?.at);
  }
  if (kind !== "file" && kind !== "pillar") return new Map();

  const roster = new Map<string, Node>();
  for (const [id, entry] of await (kind === "file"
    ? fromFile(config, listeners)
    : fromPillar(config, pillar))) {
    if (roster.has(id)) throw refusal(`the roster lists ${id} twice`, "Remove one of them.", entry.at);
    roster.set(id, entry);
  }
  const entries = Array.from(roster, async ([id, entry]) => [id, await readEntry(id, entry, sdb)] as const);
  return new Map(await Promise.all(entries));
}

async function readEntry(id: string, entry: Node, sdb: Sdb): Promise<RosterEntry> {
  if (isNull(entry)) return { proxy: mapping(entry.at), grains: {} };
  if (entry.kind !== "mapping")
    throw refusal(`the roster's ${id} is ${kindOf(entry)}`, "Write its proxy keys under it.", entry.at);
  const grains = given(entry, "grains") ?? mapping(entry.at);
  if (grains.kind !== "mapping")
    throw refusal(`the grains of ${id} are ${kindOf(grains)}`, "Write them as a mapping.", grains.at);
  return { proxy: without(entry, "grains"), grains: toObject(await resolveSdb(grains, sdb), asMeant) };
}

async function fromFile(config: Config, { conceal, warn }: Listeners): Promise<Listed[]> {
  const written = setting(config, "roster_file");
  const file = resolveUserPath(config.directory, textOf(written) ?? "roster", config.env);
  const document = await readDocument(file, {
    globals: config,
    conceal,
    addCredential: (credential) => conceal(credential, true),
  });
  if (!document) throw refusal(`the roster ${file} does not exist`, "Correct roster_file.", written?.at);
  if (hasErrors(document.diagnostics)) throw new ConfigError(document.diagnostics);
  warn(document.diagnostics);
  return Array.from(document.root.entries, ([id, entry]) => [entry.keyText ?? id, entry]);
}

async function fromPillar(config: Config, pillar: PillarTree): Promise<Listed[]> {
  const options = setting(config, "roster_pillar");
  const key = textOf(child(options, "pillar_key")) ?? "devices";
  const id = textOf(child(options, "minion_id")) ?? "*";
  const subject = id === "*" ? NOBODY : id;
  const { tree, skipped } = await pillar.beforeGrains(subject, { id: subject });
  const list = given(tree, key);
  if (!list && skipped.length > 0) throw new ConfigError(skipped);
  if (list?.kind !== "list") {
    const hint = `Give '${id}' that list in the top file, or set pillar_key and minion_id under roster_pillar.`;
    throw refusal(`the pillar roster needs a list under "${key}"`, hint, list?.at ?? options?.at);
  }
  return list.items.map((item) => {
    const name = textOf(child(item, "id")) ?? textOf(child(item, "name"));
    if (name !== undefined && item.kind === "mapping") return [name, without(item, "id", "name")];
    throw refusal(`an item of "${key}" has no name`, "Write it as `- name: ID`.", item.at);
  });
}
