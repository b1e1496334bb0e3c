// `ignore_providers`: blocks that are taken out of the files before anything of theirs is resolved or checked.
import { suggest } from "@spindrift/core";
import { merge } from "./merge.ts";
import type { Report } from "./report.ts";
import { isAddress } from "./sdb/address.ts";
import type { Sdb } from "./sdb/sdb.ts";
import { child, given, itemsOf, kindOf, type Mapping, type Node, textOf, without } from "./tree.ts";
import type { Ignored, Problem } from "./types.ts";
import { faultIn } from "./unusable.ts";

const KEY = "ignore_providers";

/** Takes the providers that the main file ignores out of their files. */
export function leaveOutProviders(
  main: Mapping,
  files: Mapping,
  report: Report,
): { tree: Mapping; ignored: Ignored } {
  function find(reference: string): Node | undefined {
    const [alias = "", driver] = reference.split(":");
    const blocks = blocksOf(child(files, alias));
    return blocks.find((block) => !driver || (ownDriver(block) ?? driver) === driver);
  }
  const ownDriver = (block: Node): string | undefined =>
    textOf(child(block, "driver")) ?? textOf(child(block, "extends"))?.split(":")[1];
  const all = [...files.entries].flatMap(([alias, node]) =>
    blocksOf(node).map((block, index) => {
      const driver = lineOf(block, find).map(ownDriver).find(Boolean);
      return { alias, block, full: `${alias}:${driver ?? ""}`, isFirst: index === 0 };
    }),
  );

  const gone = new Set<Node>();
  const references = new Map<string, string>();
  for (const [name, { at }] of namesIn(main, report)) {
    const meant = all.filter(({ alias, full }) => name === alias || name === full);
    for (const { alias, block, full, isFirst } of meant) {
      gone.add(block);
      // A bare alias means its first driver.
      for (const reference of isFirst ? [alias, full] : [full]) references.set(reference, name);
    }
    if (meant.length > 0) continue;
    const users = all.filter(({ alias, full }) => full === `${alias}:${name}`).map(({ alias }) => alias);
    const hint =
      users.length > 0
        ? `That is a driver. Name its providers: ${users.join(", ")}.`
        : (suggest(name, files.entries.keys()) ?? "Remove it from the list.");
    report.warn(`${KEY} names "${name}", which is not a provider`, { at, key: KEY, hint });
  }

  const entries = [...files.entries].flatMap(([alias, node]): [string, Node][] => {
    const items = blocksOf(node)
      .filter((block) => !gone.has(block))
      .map((block) => inheriting(block, find, gone));
    const [first] = items;
    if (!first) return [];
    return [[alias, node.kind === "list" && node.items.length > 0 ? { ...node, items } : first]];
  });
  return {
    tree: { ...files, entries: new Map(entries) },
    ignored: ignoring(references, new Map()),
  };
}

/** Takes out the profiles of ignored providers, and those that are there only for them to extend. */
export async function leaveOutProfiles(
  files: Mapping,
  ignored: Ignored,
  sdb: Sdb,
): Promise<{ tree: Mapping; ignored: Ignored }> {
  if (ignored.providers.length === 0) return { tree: files, ignored };
  const find = (name: string): Node | undefined => child(files, name);
  const profiles = new Map<string, string>();
  const abstract: [string, Node][] = [];
  for (const [name, block] of files.entries) {
    const link = lineOf(block, find)
      .map((one) => child(one, "provider"))
      .find(Boolean);
    const resolved =
      link?.kind === "scalar" && isAddress(link.value) ? await sdb.get(link.value, { at: link.at }) : link;
    const provider = ignored.references.get(textOf(resolved) ?? "");
    if (provider !== undefined) profiles.set(name, provider);
    if (!link) abstract.push([name, block]);
  }

  const parents = new Set([...files.entries.values()].flatMap((block) => lineOf(block, find).slice(1)));
  const bases = new Set(abstract.map(([, block]) => block).filter((block) => parents.has(block)));
  const kept = [...files.entries].filter(([name, block]) => !profiles.has(name) && !bases.has(block));
  const needed = new Set(kept.flatMap(([, block]) => lineOf(block, find)));
  const stays = ([name, block]: [string, Node]): boolean => !profiles.has(name) && needed.has(block);
  const gone = new Set([...files.entries].filter((entry) => !stays(entry)).map(([, block]) => block));
  const entries = [...files.entries]
    .filter(stays)
    .map(([name, block]) => [name, inheriting(block, find, gone)] as const);
  return { tree: { ...files, entries: new Map(entries) }, ignored: ignoring(ignored.references, profiles) };
}

function ignoring(references: Ignored["references"], profiles: Ignored["profiles"]): Ignored {
  return {
    providers: [...new Set(references.values())],
    references,
    profiles,
    why(kind, name) {
      const provider = (kind === "provider" ? references : profiles).get(name);
      if (provider === undefined) return undefined;
      const what =
        kind === "provider" ? `the provider "${name}"` : `the profile "${name}" uses "${provider}", which`;
      return {
        message: `${what} is left out by ${KEY}`,
        hint: `To use it here, remove "${provider}" from that list in the main file.`,
      };
    },
  };
}

/** Whether a problem is about a block that was left out, as a warning about its YAML may be. */
export function isAboutIgnored({ providers, profiles }: Ignored, { subject }: Problem): boolean {
  if (subject?.kind === "profile") return profiles.has(subject.name);
  return subject?.kind === "provider" && providers.includes(subject.name);
}

/** One name will do for a list, and so will names with commas between them. */
function namesIn(main: Mapping, report: Report): [string, Node][] {
  return itemsOf(given(main, KEY)).flatMap((item) => {
    const text = textOf(item);
    const fault = faultIn(text ?? "");
    if (text !== undefined && !fault)
      return text.split(",").map((name): [string, Node] => [name.trim(), item]);
    report.error(
      fault ? `${KEY} cannot be used: ${fault.message}` : `an entry of ${KEY} is ${kindOf(item)}`,
      {
        at: item.at,
        key: KEY,
        hint: fault?.hint ?? `Write \`${KEY}: [ALIAS, ALIAS]\`.`,
      },
    );
    return [];
  });
}

function blocksOf(node: Node | undefined): readonly Node[] {
  if (!node) return [];
  return node.kind === "list" && node.items.length > 0 ? node.items : [node];
}

/** A block, then each that it extends in turn. A loop or an unknown name ends it, and is reported elsewhere. */
function lineOf(block: Node, find: (reference: string) => Node | undefined): Node[] {
  const line = new Set([block]);
  for (const one of line) {
    const reference = textOf(child(one, "extends"));
    const parent = reference === undefined ? undefined : find(reference);
    if (parent) line.add(parent);
  }
  return [...line];
}

/** A block that stays keeps what it inherits from those that go. */
function inheriting(
  block: Node,
  find: (reference: string) => Node | undefined,
  gone: ReadonlySet<Node>,
): Node {
  let whole = block;
  for (const parent of lineOf(block, find).slice(1)) {
    if (!gone.has(parent) || parent.kind !== "mapping" || whole.kind !== "mapping") break;
    whole = merge(parent, without(whole, "extends"));
  }
  return whole;
}
