// A worker renders the map and the user data that a sender names. A log, say, could hold that sender's own Jinja.
import { resolve } from "node:path";
import { type Globals, isInside } from "./paths.ts";
import { openRoots } from "./sls/roots.ts";
import type { Config, TemplateRequest } from "./types.ts";

export interface Confinable extends Globals {
  readonly confined?: boolean;
}

/** For a worker: unless it sets `worker_commands`, only the site's own files may use its host. */
export function confine(config: Config): Config & Confinable {
  return { ...config, confined: config.main.values.worker_commands !== true };
}

/** Why a template may not use this host's files and programs. */
export async function sealOf(
  globals: Confinable,
  { name, sealed, roots, call }: TemplateRequest,
): Promise<string | undefined> {
  // What has roots was found under them, and a target's table keeps its own guard.
  if (sealed || !globals.confined || roots || call) return sealed;
  const tree = await openRoots(globals, "file_roots", "/srv/salt");
  const folders = [globals.directory, ...tree.environments.flatMap(tree.folders)];
  if (folders.some((folder) => isInside(folder, resolve(globals.directory, name)))) return undefined;
  return "on a worker, a file outside the config directory and file_roots cannot use the host's files and programs. Move it, or set `worker_commands: True` in the worker's main file";
}
