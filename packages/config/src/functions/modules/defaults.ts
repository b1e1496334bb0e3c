import { traverseTyped } from "../../tree.ts";
import { defineTyped, fallback, type SaltModule, text } from "../define.ts";
import { readData } from "../evaluate.ts";
import { dataIn } from "../local-files.ts";
import { sandboxed } from "../merging.ts";
import { findSource } from "../tree-files.ts";

const OPTIONS = "merge_lists? in_place? convert_none?";

export const defaults: SaltModule = {
  get: defineTyped(
    "Show a value of a formula's defaults.yaml or defaults.json, by a path such as formula:a:b.",
    { key: text, default: fallback },
    async (caller, { key, default: usual }) => {
      const [formula, ...path] = key.split(":");
      const find = (ending: string) => findSource(caller, `salt://${formula}/defaults.${ending}`, "base");
      const file = (await find("yaml")) ?? (await find("json"));
      const value = file ? (readData(dataIn(caller, file), file) ?? {}) : null;
      const found = path.length > 0 ? traverseTyped(value, path.join(":")) : { value };
      return found ? caller.reveal(found, path) : usual;
    },
  ),
  merge: sandboxed("defaults.merge", "Lay one mapping over another, at every depth.", `dest src ${OPTIONS}`),
  update: sandboxed(
    "defaults.update",
    "Lay each value of a mapping over the same defaults.",
    `dest defaults ${OPTIONS}`,
  ),
  deepcopy: sandboxed("defaults.deepcopy", "Return a copy.", "source"),
};
