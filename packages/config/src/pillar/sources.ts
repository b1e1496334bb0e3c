// Where pillar comes from, beside `pillar_roots`.
import type { Globals } from "../paths.ts";
import { type Roots, refusal, setting } from "../sls/roots.ts";
import { itemsOf, type Node, textsOf } from "../tree.ts";

/** An entry of `ext_pillar`. */
export interface External {
  readonly name: string;
  readonly value: Node;
}

export function externalsOf(globals: Globals): External[] {
  const excluded = itemsOf(setting(globals, "exclude_ext_pillar")).flatMap(textsOf);
  return itemsOf(setting(globals, "ext_pillar")).flatMap((item) => {
    if (item.kind !== "mapping")
      throw refusal("an entry of ext_pillar has no colon", "Write each as `- name: argument`.", item.at);
    return [...item.entries].flatMap(([name, value]) => (excluded.includes(name) ? [] : { name, value }));
  });
}

/** The trees of a `git` entry. With `only`, those of that environment. */
export async function gitTrees(globals: Globals, { value }: External, only?: string): Promise<Roots[]> {
  return (await import("../git/pillar.ts")).openGitPillar(globals, value, only);
}

export async function allGitTrees(globals: Globals): Promise<Roots[]> {
  const entries = externalsOf(globals).filter(({ name }) => name === "git");
  return (await Promise.all(entries.map((entry) => gitTrees(globals, entry)))).flat();
}
