import type { Config } from "@spindrift/config";
import type { Json, JsonObject } from "@spindrift/core";
import type { Terminal } from "../output/terminal.ts";
import type { Context } from "../runtime/context.ts";
import { Refusal } from "./exit.ts";
import type { CloudOptions } from "./options.ts";

export interface CloudContext extends Context {
  readonly options: CloudOptions;
}

export interface ModeResult {
  readonly result?: JsonObject | undefined;
  readonly ok: boolean;
  /** All that went wrong with an action is that some of its machines certainly do not exist. */
  readonly onlyAbsent?: boolean | undefined;
}

export type Mode = (context: CloudContext) => Promise<ModeResult>;

/** One that only reads the files, and so spares loading the engine. */
export interface OfflineMode {
  offline(config: Config, terminal: Terminal): ModeResult;
}

/** The provider to which `-p` confines a search for names. */
export function profileProviders({ engine, options: { profile } }: CloudContext): string[] | undefined {
  if (profile === undefined) return undefined;
  const provider = engine.config.profiles.get(profile)?.provider;
  if (!provider) throw new Refusal(`Profile ${profile} is not defined`);
  return [provider.id];
}

/** A value and the keys that lead to it. */
export type Leaf = readonly [path: readonly string[], value: Json];

export function nest(leaves: readonly Leaf[], depth = 0): JsonObject {
  const branches = new Map<string, Leaf[]>();
  for (const leaf of leaves) {
    const key = leaf[0][depth] ?? "";
    const branch = branches.get(key) ?? [];
    branch.push(leaf);
    branches.set(key, branch);
  }
  return Object.fromEntries(
    Array.from(branches, ([key, branch]) => {
      const deeper = branch.filter(([path]) => path.length > depth + 1);
      return [key, deeper.length > 0 ? nest(deeper, depth + 1) : (branch.at(-1)?.[1] ?? null)];
    }),
  );
}

/** The two levels under which Salt files a provider's results. */
export function placeOf({ engine }: Context, id: string): [alias: string, driver: string] {
  const provider = engine.config.providers.get(id);
  return [provider?.alias ?? id, provider?.driver ?? ""];
}
