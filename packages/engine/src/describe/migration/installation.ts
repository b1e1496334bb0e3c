// What this host has of Salt and of our extension. It looks at files only, and starts neither Salt nor Python.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { type Environment, hasErrorCode } from "@spindrift/core";

/** The Salt that `PATH` leads to. */
export interface SaltInstallation {
  readonly version: string;
  /** The folder of its own package. */
  readonly path: string;
  /** The version of saltext-spindrift beside it. */
  readonly extension?: string | undefined;
  /** The command that installs packages for it. */
  readonly pip: string;
}

const PROGRAMS = ["salt-master", "salt-run", "salt-minion", "salt-call"];

export function findSalt(env: Environment): SaltInstallation | undefined {
  const program = PROGRAMS.map((name) => which(env, name)).find(Boolean);
  if (!program) return undefined;
  const home = dirname(program);
  // Salt's own packages keep their programs, their Python and what salt-pip installs in one folder.
  const isBundled = basename(home) !== "bin";
  const prefix = isBundled ? home : dirname(home);
  const prefixes = /^\/usr(\/local)?$/.test(prefix) ? ["/usr/local", "/usr"] : [prefix];
  const folders = [
    ...(isBundled ? entriesOf(home).filter((path) => basename(path).startsWith("extras-")) : []),
    ...prefixes
      .flatMap((each) => [...entriesOf(join(each, "lib")), ...entriesOf(join(each, "lib64"))])
      .filter((path) => basename(path).startsWith("python3"))
      .flatMap((python) => [join(python, "site-packages"), join(python, "dist-packages")]),
  ];
  const installed = folders.flatMap(entriesOf);
  const find = (pattern: RegExp): { version: string; path: string } | undefined =>
    installed.flatMap((path) => {
      const version = pattern.exec(basename(path))?.[1];
      return version ? [{ version, path: dirname(path) }] : [];
    })[0];
  const salt = find(/^salt-(\d[^-]*?)(-py.*)?\.(dist|egg)-info$/);
  const extension = find(/^saltext[_.]spindrift-(\d[^-]*?)(-py.*)?\.(dist|egg)-info$/)?.version;
  return salt && { ...salt, extension, pip: isBundled ? "salt-pip" : `${join(home, "python3")} -m pip` };
}

/** Whether a program, named as a command names it, is ours under another name. */
export function leadsToSpindrift(env: Environment, program: string): boolean {
  return basename(which(env, program) ?? "").startsWith("spindrift");
}

function which(env: Environment, program: string): string | undefined {
  const folders = (env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const found = (isAbsolute(program) ? [program] : folders.map((folder) => join(folder, program))).find(
    existsSync,
  );
  return found && realpathSync(found);
}

function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch (error) {
    // What cannot be seen is reported as not found, and never as there.
    if (hasErrorCode(error, "ENOENT", "ENOTDIR", "EACCES", "EPERM", "ELOOP")) return [];
    throw error;
  }
}
