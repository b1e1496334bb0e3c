import { readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { describeError, hasErrorCode, type ModuleSource } from "@spindrift/core";
import { readOptional } from "../files.ts";
import { LIMITS } from "../limits.ts";
import { isInside, resolveUserPath } from "../paths.ts";
import { diagnosticsOf } from "../report.ts";
import { refusal, setting } from "../sls/roots.ts";
import { openServedRoots } from "../sls/sources.ts";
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
export interface UserModule<Kind = ModuleSource["kind"]> extends Omit<ModuleSource, "kind"> {
  readonly kind: Kind;
  /** The file's name without its ending, or a Python package's folder. Within a package, as in `vendors.eos`. */
  readonly name: string;
  readonly language: "python" | "javascript";
  /** Python that other files may import, and that offers no functions itself. */
  readonly helper?: boolean;
  readonly fault?: string;
}

/** The folders that may hold `_modules` and its kin, in Salt's order. Only `module_dirs` may drop the `_`. */
export async function moduleFolders(config: Config, kind: string): Promise<string[]> {
  return foldersOf(config, await stateFolders(config), kind);
}

async function stateFolders(config: Config): Promise<readonly string[]> {
  return (await openServedRoots(config)).folders(textOf(setting(config, "saltenv")) ?? "base");
}

function pathsOf(config: Config, key: string): string[] {
  return itemsOf(setting(config, key))
    .flatMap((item) => textOf(item) ?? [])
    .map((path) => resolveUserPath(config.directory, path, config.env));
}

function foldersOf(config: Config, roots: readonly string[], kind: string): string[] {
  return [
    ...pathsOf(config, "module_dirs").flatMap((folder) => [join(folder, kind), join(folder, `_${kind}`)]),
    ...roots.map((root) => join(root, `_${kind}`)),
  ];
}

/** The text of every module of a target, read in one go. */
export async function snapshotModules(config: Config): Promise<UserModule[]> {
  const roots = await stateFolders(config);
  return readModules(KINDS, (kind) => foldersOf(config, roots, kind));
}

/** The master's external pillars and their helpers. Salt copies those of the state tree to `extension_modules`. */
export async function pillarModules(config: Config): Promise<UserModule<"pillar" | "utils">[]> {
  const roots = await stateFolders(config);
  const copies = pathsOf(config, "extension_modules").map((path) => {
    const [root = "/"] = pathsOf(config, "root_dir");
    return isInside(root, path) ? path : join(root, path);
  });
  return readModules(["pillar", "utils"] as const, (kind) => [
    ...pathsOf(config, `${kind}_dirs`),
    ...foldersOf(config, roots, kind),
    ...copies.map((folder) => join(folder, kind)),
  ]);
}

/** Of two with the same kind and name, only the first is kept. */
function readModules<Kind extends string>(
  kinds: readonly Kind[],
  folders: (kind: Kind) => string[],
): UserModule<Kind>[] {
  const found = new Map<string, UserModule<Kind>>();
  for (const kind of kinds) {
    for (const folder of folders(kind)) {
      const budget = { root: folder, seen: new Set<string>(), files: LIMITS.files };
      for (const module of modulesIn(folder, kind, budget)) {
        if (!found.has(`${kind}.${module.name}`)) found.set(`${kind}.${module.name}`, module);
      }
    }
  }
  return [...found.values()];
}

/** `within` names the Python package that `folder` is, or is empty for the folder of a kind. */
function modulesIn<Kind extends string>(
  folder: string,
  kind: Kind,
  budget: Budget,
  within = "",
): UserModule<Kind>[] {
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

  return names.flatMap((entry): UserModule<Kind>[] => {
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
