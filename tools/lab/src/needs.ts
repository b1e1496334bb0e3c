import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, test } from "vitest";

export const repositoryRoot: string = join(import.meta.dirname, "../../..");

/** Something outside the repository that a test depends on. */
export interface Need {
  /** Where it is, when it is present. */
  readonly path: string;
  /** The line that would provide it, when it is missing. */
  readonly remedy: string | undefined;
}

function need(path: string, present: boolean, remedy: string): Need {
  return { path, remedy: present ? undefined : remedy };
}

/** A file or folder of third-party test data. */
export function testData(relativePath: string): Need {
  const root = process.env.SPINDRIFT_TEST_DATA;
  const path = join(root ?? "", relativePath);
  const remedy = `export SPINDRIFT_TEST_DATA=<the folder that holds ${relativePath}>`;
  return need(path, Boolean(root) && existsSync(path), remedy);
}

export function program(name: string, debianPackage: string): Need {
  const folders = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"];
  const path = folders.map((folder) => join(folder, name)).find(existsSync);
  return need(path ?? name, path !== undefined, `sudo apt-get install ${debianPackage}`);
}

/** A program in the virtual environment made from `tools/lab/python/<environment>.txt`. */
export function pythonTool(environment: string, name = "python"): Need {
  const home = join(repositoryRoot, ".venv", environment);
  const remedy = `node tools/lab/bin/python-envs.js ${environment}`;
  return need(join(home, "bin", name), existsSync(join(home, "installed.txt")), remedy);
}

export function rootUser(): Need {
  return need("", process.getuid?.() === 0, "run the tests as root");
}

/** Like `describe`, but skipped with the lines that would enable it when something is missing. */
export function describeWith(needs: readonly Need[], title: string, body: () => void): void {
  const remedies = new Set(needs.flatMap(({ remedy }) => remedy ?? []));
  if (remedies.size === 0) describe(title, body);
  else test(title, ({ skip }) => skip([...remedies].join("; ")));
}
