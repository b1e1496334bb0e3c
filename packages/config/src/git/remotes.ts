// The settings of gitfs and git_pillar: each remote's own, over those that start with `gitfs_` or `git_pillar_`.
import type { Position } from "@spindrift/core";
import { suggest } from "@spindrift/core";
import { type Globals, SALT_SCHEME } from "../paths.ts";
import { resolveSdb } from "../sdb/resolve.ts";
import { createSdb } from "../sdb/sdb.ts";
import { refusal, setting } from "../sls/roots.ts";
import { child, isNull, itemsOf, type Mapping, mapping, type Node, textOf, textsOf } from "../tree.ts";
import { faultsIn, refusalOf } from "../unusable.ts";

const SHARED = "base fallback root ssl_verify refspecs user password pubkey privkey passphrase insecure_auth";
const OPTIONS = {
  gitfs: `${SHARED} mountpoint saltenv_whitelist saltenv_blacklist disable_saltenv_mapping ref_types update_interval`,
  git_pillar: `${SHARED} env`,
} as const;
const PER_REMOTE = {
  gitfs: "name all_saltenvs saltenv",
  git_pillar: "name all_saltenvs mountpoint",
} as const;

export interface Remote {
  /** The address, after a branch in git_pillar. It may hold a password. */
  readonly id: string;
  readonly at: Position;
  option(key: string): Node | undefined;
  text(key: string): string | undefined;
  flag(key: string): boolean | undefined;
}

/** Salt writes options as a list of pairs. */
export function pairsOf(node: Node | undefined): Map<string, Node> {
  const pairs = itemsOf(node).flatMap((item) => {
    if (item.kind === "mapping") return [...item.entries];
    throw refusal("an option of a git remote has no value", "Write each as `- key: value`.", item.at);
  });
  return new Map(pairs);
}

/** A `root` or `mountpoint`, without slashes at its ends. */
export function folderOf(node: Node | undefined): string {
  const steps = (textOf(node) ?? "").replace(SALT_SCHEME, "").split("/");
  if (steps.includes(".."))
    throw refusal(`"${textOf(node)}" leads out of the repository`, undefined, node?.at);
  return steps.filter((step) => step !== "" && step !== ".").join("/");
}

export async function readRemotes(
  globals: Globals,
  role: keyof typeof OPTIONS,
  written: Node | undefined,
): Promise<Remote[]> {
  const sdb = createSdb(globals);
  const shared = OPTIONS[role].split(" ");
  const known = [...shared, ...PER_REMOTE[role].split(" ")];
  const usual = shared.flatMap((key) => {
    const node = setting(globals, `${role}_${key}`);
    return node ? [[key, node] as const] : [];
  });

  async function read(item: Node): Promise<Remote> {
    const [first, ...strays] = item.kind === "mapping" ? item.entries : [];
    if (strays.length > 0)
      throw refusal("a git remote's options are not under it", "Indent them, each after a dash.", item.at);
    const own = pairsOf(first?.[1]);
    for (const [key, { at }] of own) {
      if (!known.includes(key))
        throw refusal(
          `a ${role} remote has no option "${key}"`,
          suggest(key, known) ?? `There are ${known.join(", ")}.`,
          at,
        );
    }
    const address: Node = first ? { kind: "scalar", at: item.at, value: first[0] } : item;
    const options: Mapping = await resolveSdb(mapping(item.at, [...usual, ...own, ["id", address]]), sdb);
    const [fault] = faultsIn(textsOf(options));
    if (fault) throw refusalOf(fault, item.at);
    const id = textOf(child(options, "id"))?.trim();
    if (!id) throw refusal(`a ${role} remote has no address`, undefined, item.at);
    const option = (key: string): Node | undefined => child(options, key);
    function flag(key: string): boolean | undefined {
      const node = option(key);
      if (!node || isNull(node)) return undefined;
      if (/^(true|yes|on|1)$/i.test(textOf(node) ?? "")) return true;
      if (/^(false|no|off|0)$/i.test(textOf(node) ?? "")) return false;
      throw refusal(`${key} is neither True nor False`, undefined, node.at);
    }
    return { id, at: item.at, option, flag, text: (key) => textOf(option(key)) };
  }
  return Promise.all(itemsOf(written).map(read));
}
