// Salt's git_pillar: each remote is a pillar tree of its own, with a top file.
import type { Globals } from "../paths.ts";
import { type Folders, type Roots, refusal, rootsOver, setting } from "../sls/roots.ts";
import { type Node, textOf } from "../tree.ts";
import { openMirror } from "./mirror.ts";
import { folderOf, type Remote, readRemotes } from "./remotes.ts";

/** The trees of one `git` entry of `ext_pillar`, in their order. With `only`, those of that environment. */
export async function openGitPillar(
  globals: Globals,
  written: Node,
  only: string | undefined,
): Promise<Roots[]> {
  const asked = only ?? textOf(setting(globals, "saltenv"));

  async function checkOut(remote: Remote) {
    const usual = textOf(setting(globals, "git_pillar_branch")) ?? "master";
    const [, branch = usual, address = remote.id] = /^(\S+)\s+(.*)$/s.exec(remote.id) ?? [];
    const base = remote.text("base") ?? "master";
    const follows = branch === "__env__";
    const pinned = follows ? remote.text("all_saltenvs") : undefined;
    const ref = pinned ?? (follows ? (asked ?? "base").replace(/^base$/, () => base) : branch);
    const named = pinned ? (asked ?? "base") : (remote.text("env") ?? (ref === base ? "base" : ref));
    const env = named === "__env__" ? (asked ?? base) : named;
    if (only !== undefined && env !== only) return [];

    const mirror = await openMirror(globals, remote, address);
    const commit = [ref, remote.text("fallback") ?? ""]
      .map((name) => mirror.branch.get(name) ?? mirror.tag.get(name))
      .find(Boolean);
    // A remote that follows the environment need not have every one.
    if (!commit && follows && !pinned && ref !== base) return [];
    if (!commit) {
      const hint = `Its branches are: ${[...mirror.branch.keys()].slice(0, 10).join(", ") || "none"}.`;
      throw refusal(`${mirror.url} has no branch or tag "${ref}"`, hint, remote.at);
    }
    const [root, mountpoint] = [folderOf(remote.option("root")), folderOf(remote.option("mountpoint"))];
    const folder = mirror.folder(commit, root, mountpoint);
    if (!folder)
      throw refusal(`${mirror.url} has no folder "${root}" in ${ref}`, "Correct its root.", remote.at);
    // The mirror goes along, since its checkouts are kept for as long as it is.
    return [{ env, folder, mountpoint, mirror }];
  }

  const all = (await Promise.all((await readRemotes(globals, "git_pillar", written)).map(checkOut))).flat();
  const includes = !/^(false|no|off)$/i.test(textOf(setting(globals, "git_pillar_includes")) ?? "");
  return all
    .filter(({ mountpoint }) => mountpoint === "")
    .map((own) => {
      const seen = [own, ...all.filter((other) => includes && other !== own && other.env === own.env)];
      const layers = seen.map(
        (each): Folders => ({
          label: each.mirror.url,
          environments: [each.env],
          folders: (env) => (env === each.env ? [each.folder] : []),
        }),
      );
      return rootsOver("pillar_roots", layers);
    });
}
