import { basename, join } from "node:path";
import { scratch } from "@spindrift/lab/scratch";
import { loadConfig, loadMap, type Problem } from "../src/index.ts";

const USUAL = { "cloud.providers": "pve:\n  driver: proxmox\n", "cloud.profiles": "web:\n  provider: pve\n" };

/** Loads a config directory with the provider `pve` and the profile `web`, unless `files` says otherwise. */
export async function load(files: Record<string, string>, env: Record<string, string> = {}) {
  const directory = scratch({ ...USUAL, map: "", ...files });
  const config = await loadConfig({ directory, env });
  const set = await loadMap(config, join(directory, "map"));
  const problems = [...config.problems, ...set.problems];
  return {
    directory,
    config,
    set,
    problems,
    said: problems.map(summary),
    names: set.machines.map(({ name }) => name),
    values: set.machines[0]?.settings.values,
  };
}

export function summary({ at, severity, message, hint }: Problem): string {
  return `${basename(at?.file ?? "")}:${at?.line ?? ""} ${severity}: ${message} | ${hint ?? ""}`;
}
