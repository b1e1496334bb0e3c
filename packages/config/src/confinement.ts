// A worker renders the map and the user data that a sender names. A log, say, could hold that sender's own Jinja.
import { resolve } from "node:path";
import { type Globals, isInside } from "./paths.ts";
import { openServedRoots } from "./sls/sources.ts";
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
  const file = resolve(globals.directory, name);
  if (isInside(globals.directory, file)) return undefined;
  const tree = await openServedRoots(globals);
  if (tree.environments.some((env) => tree.folders(env).some((folder) => isInside(folder, file))))
    return undefined;
  return "on a worker, a file outside the config directory and file_roots cannot use the host's files and programs. Move it, or set `worker_commands: True` in the worker's main file";
}
