// Salt's gitfs: branches and tags as environments of the state tree.
import type { Globals } from "../paths.ts";
import { type Folders, refusal, setting } from "../sls/roots.ts";
import { globTest } from "../targeting/patterns.ts";
import { type Node, textOf, textsOf } from "../tree.ts";
import { type Mirror, openMirror } from "./mirror.ts";
import { folderOf, pairsOf, type Remote, readRemotes } from "./remotes.ts";

const REF_TYPES = ["branch", "tag", "sha"];

/** One for each remote, in their order. An environment is checked out when it is first looked into. */
export async function openGitfs(globals: Globals): Promise<Folders[]> {
  const remotes = await readRemotes(globals, "gitfs", setting(globals, "gitfs_remotes"));
  const shared = pairsOf(setting(globals, "gitfs_saltenv"));
  const layers = await Promise.all(
    remotes.map(async (remote) => serve(remote, await openMirror(globals, remote, remote.id), shared)),
  );
  // As in Salt, a branch that stands for one environment is not also the environment of its own name.
  const exists = (env: string): boolean =>
    /^[\da-f]+$/i.test(env) ||
    remotes.some((remote) => remote.text("fallback")) ||
    layers.some(({ environments }) => environments.includes(env));
  return layers.map((layer) => ({ ...layer, folders: (env) => (exists(env) ? layer.folders(env) : []) }));
}

/** An item is a name, a glob or a regular expression. */
function isListed(list: Node | undefined, env: string): boolean | undefined {
  const items = list ? textsOf(list).filter(Boolean) : [];
  if (items.length === 0) return undefined;
  return items.some((item) => {
    if (item === env || globTest(item)(env)) return true;
    try {
      return new RegExp(`^(?:${item})$`).test(env);
    } catch (error) {
      // A glob such as `*-old` is no regular expression.
      if (error instanceof SyntaxError) return false;
      throw error;
    }
  });
}

function serve(remote: Remote, mirror: Mirror, shared: ReadonlyMap<string, Node>): Folders {
  const own = pairsOf(remote.option("saltenv"));
  const forEnv = (env: string, key: string): Node | undefined =>
    pairsOf(own.get(env)).get(key) ?? pairsOf(shared.get(env)).get(key);
  const base = textOf(pairsOf(own.get("base")).get("ref")) ?? remote.text("base") ?? "master";
  const byName = !remote.flag("disable_saltenv_mapping");
  const written = remote.option("ref_types");
  const types = written ? textsOf(written).map((type) => type.toLowerCase()) : REF_TYPES;
  if (types.some((type) => !REF_TYPES.includes(type)))
    throw refusal(`ref_types takes only ${REF_TYPES.join(", ")}`, undefined, written?.at);
  const isExposed = (env: string): boolean =>
    !isListed(remote.option("saltenv_blacklist"), env) &&
    isListed(remote.option("saltenv_whitelist"), env) !== false;
  const commitOf = (ref: string | undefined): string | undefined =>
    ref === undefined
      ? undefined
      : types
          .map((type) => (type === "branch" || type === "tag" ? mirror[type].get(ref) : mirror.commit(ref)))
          .find(Boolean);

  const mapped = [...own.keys(), ...shared.keys()].filter((env) => forEnv(env, "ref"));
  const taken = [base, ...mapped.map((env) => textOf(forEnv(env, "ref")))];
  const refs = types.flatMap((type) => (type === "branch" || type === "tag" ? [...mirror[type].keys()] : []));
  const named = byName ? refs.filter((ref) => !taken.includes(ref)) : [];
  return {
    label: mirror.url,
    environments: [...(commitOf(base) ? ["base"] : []), ...mapped, ...named].filter(isExposed).sort(),
    folders(env) {
      const usual = env === "base" ? base : (textOf(forEnv(env, "ref")) ?? (byName ? env : undefined));
      const ref = remote.text("all_saltenvs") ?? usual;
      if (ref === undefined || !isExposed(env)) return [];
      const commit = commitOf(ref) ?? commitOf(remote.text("fallback"));
      const place = (key: string): string => folderOf(forEnv(env, key) ?? remote.option(key));
      const folder = commit && mirror.folder(commit, place("root"), place("mountpoint"));
      return folder ? [folder] : [];
    },
  };
}
