import { basename, join } from "node:path";
import { scratch } from "@spindrift/lab/scratch";
import { expect } from "vitest";
import { faultsIn, loadConfig, loadMap, type Problem } from "../src/index.ts";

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

/** Reads each key from an sdb profile, all in one command. A pattern stands for a refusal, with its hint after ` | `. */
export async function lookUp(files: Record<string, string>, profile: string, cases: object, env = {}) {
  const keys = Object.keys(cases);
  const map = `#!yaml\nweb: [a: {found: ${JSON.stringify(keys.map((key) => `sdb://${profile}/${key}`))}}]`;
  const { config, values } = await load({ ...files, map }, env);
  expect(await config.stores.close()).toEqual([]);
  const outcomes = keys.map((key, index) => {
    const [fault] = faultsIn(values.found[index]);
    return [key, fault ? `${fault.message} | ${fault.hint}` : values.found[index]];
  });
  const wanted = Object.entries(cases).map(([key, one]) => [
    key,
    one instanceof RegExp ? expect.stringMatching(one) : one,
  ]);
  expect(Object.fromEntries(outcomes)).toEqual(Object.fromEntries(wanted));
}

export function summary({ at, severity, message, hint }: Problem): string {
  return `${basename(at?.file ?? "")}:${at?.line ?? ""} ${severity}: ${message} | ${hint ?? ""}`;
}
