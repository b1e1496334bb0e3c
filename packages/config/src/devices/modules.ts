import { readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { describeError, hasErrorCode, type ModuleSource } from "@spindrift/core";
import { readOptional } from "../files.ts";
import { LIMITS } from "../limits.ts";
import { resolveUserPath } from "../paths.ts";
import { diagnosticsOf } from "../report.ts";
import { openRoots, refusal, setting } from "../sls/roots.ts";
import { itemsOf, textOf } from "../tree.ts";
import type { Config } from "../types.ts";

const KINDS: readonly ModuleSource["kind"][] = ["modules", "states", "grains", "utils"];
const SOURCE = /^([^.]+)\.(py|js|mjs)$/;
const PACKAGE = /^(?!__pycache__$|node_modules$)[\w-]+$/;

/** What is left to read below one folder of modules. */
interface Budget {
  readonly root: string;
  readonly seen: Set<string>;
  files: number;
}

/** A file among the user's modules. One that cannot be read has a `fault`, and no text. */
export interface UserModule extends ModuleSource {
  /** The file's name without its ending, or a Python package's folder. Within a package, as in `vendors.eos`. */
  readonly name: string;
  readonly language: "python" | "javascript";
  /** Python that other files may import, and that offers no functions itself. */
  readonly helper?: boolean;
  readonly fault?: string;
}

/** The folders that may hold `_modules` and its kin, in Salt's order. Only `module_dirs` may drop the `_`. */
export async function moduleFolders(config: Config, kind: string): Promise<string[]> {
  const roots = await openRoots(config, "file_roots", "/srv/salt");
  const own = itemsOf(setting(config, "module_dirs"))
    .flatMap((item) => textOf(item) ?? [])
    .map((path) => resolveUserPath(config.directory, path, config.env));
  return [
    ...own.flatMap((folder) => [join(folder, kind), join(folder, `_${kind}`)]),
    ...roots.folders(textOf(setting(config, "saltenv")) ?? "base").map((root) => join(root, `_${kind}`)),
  ];
}

/** The text of every module, read in one go. Of two with the same kind and name, only the first is kept. */
export async function snapshotModules(config: Config): Promise<UserModule[]> {
  const folders = await Promise.all(KINDS.map((kind) => moduleFolders(config, kind)));
  const found = new Map<string, UserModule>();
  for (const [index, kind] of KINDS.entries()) {
    for (const folder of folders[index] ?? []) {
      const budget = { root: folder, seen: new Set<string>(), files: LIMITS.files };
      for (const module of modulesIn(folder, kind, budget)) {
        if (!found.has(`${kind}.${module.name}`)) found.set(`${kind}.${module.name}`, module);
      }
    }
  }
  return [...found.values()];
}

/** `within` names the Python package that `folder` is, or is empty for the folder of a kind. */
function modulesIn(folder: string, kind: ModuleSource["kind"], budget: Budget, within = ""): UserModule[] {
  let names: string[];
  try {
    // A link may lead back to a folder that holds it.
    const real = realpathSync(folder);
    if (budget.seen.has(real)) return [];
    budget.seen.add(real);
    names = readdirSync(folder).sort();
  } catch (error) {
    if (hasErrorCode(error, "ENOENT", "ENOTDIR")) return [];
    const fault = `the folder cannot be listed: ${describeError(error)}`;
    return [{ kind, name: within || `_${kind}`, language: "python", path: folder, text: "", fault }];
  }
  budget.files -= names.length;
  if (budget.files < 0)
    throw refusal(`the folder holds more than the limit of ${LIMITS.files} files`, undefined, {
      file: budget.root,
    });

  return names.flatMap((entry): UserModule[] => {
    const [, stem = entry, ending] = SOURCE.exec(entry) ?? [];
    const path = join(folder, entry);
    const name = stem === "__init__" ? within : [within, stem].filter(Boolean).join(".");
    if (!ending) return PACKAGE.test(entry) ? modulesIn(path, kind, budget, name) : [];
    const language = ending === "py" ? "python" : "javascript";
    const helper = /^_|\./.test(name);
    if (name === "" || (language === "javascript" && (helper || within))) return [];
    const module = { kind, name, language, path, text: "", helper } as const;
    try {
      const text = readOptional(path);
      return text === undefined ? [] : [{ ...module, text }];
    } catch (error) {
      if (hasErrorCode(error, "ENOENT", "ENOTDIR")) return [];
      const fault = hasErrorCode(error, "EACCES", "ELOOP")
        ? describeError(error)
        : diagnosticsOf(error)[0]?.message;
      return [{ ...module, fault: fault ?? "it cannot be read" }];
    }
  });
}
