import { readOptional } from "../files.ts";
import { mergeAll } from "../merge.ts";
import { type Globals, resolveUserPath } from "../paths.ts";
import { createDecrypter } from "../pillar/gpg.ts";
import {
  asMeant,
  child,
  isNull,
  itemsOf,
  type Mapping,
  mapping,
  mapScalars,
  type Node,
  textOf,
  textsOf,
  toJson,
} from "../tree.ts";
import { readStrictly } from "../yaml/read.ts";
import { type Backend, descend, fail } from "./backend.ts";

export const PGP_MESSAGE = "-----BEGIN PGP MESSAGE-----";

const isOn = (node: Node | undefined): boolean => node?.kind === "scalar" && node.value === true;

export const fromYamlFiles: Backend = ({ profile, key, settings, globals, files, answers }) => {
  const store = files(["yaml", toJson(settings, asMeant)], () => readFiles(globals, settings));
  const found = descend(store, key.split(":"));
  if (!found) return { advice: `Add ${key} to a file of "${profile}"` };
  if (!isOn(child(settings, "gpg")) || !textsOf(found).some((text) => text.includes(PGP_MESSAGE)))
    return found;

  return async () => {
    // Whoever takes the value masks it, as the credential that it is marked as below.
    const decrypt = answers(["gpg"], () => createDecrypter(globals, () => undefined));
    const written = mapping(found.at, [[key, found]]);
    const unchanged = new Set<Node>();
    mapScalars(written, (scalar) => {
      unchanged.add(scalar);
      return scalar;
    });
    const plain = mapScalars(await decrypt(written), (scalar) =>
      unchanged.has(scalar) ? scalar : { ...scalar, fromSdb: "credential" },
    );
    return child(plain, key) ?? found;
  };
};

function readFiles({ directory, env }: Globals, settings: Mapping): Mapping {
  const trees = itemsOf(child(settings, "files")).map((name) => {
    const file = resolveUserPath(directory, textOf(name) ?? "", env);
    const root = readStrictly(readOptional(file) ?? fail(`${file} does not exist`), file);
    if (root.kind === "mapping") return root;
    return isNull(root) ? mapping(root.at) : fail(`${file} does not hold \`name: value\` entries`);
  });
  const rules = child(settings, "merge");
  const depth = textOf(child(rules, "strategy")) === "overwrite" ? 1 : undefined;
  const store = mergeAll(trees, { joinLists: isOn(child(rules, "merge_list")), depth });
  return store ?? fail("its profile lists no files");
}
