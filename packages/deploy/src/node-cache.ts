// Salt's `cache_node_*` events: what has come, gone or changed since the last listing.
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Config, Provider } from "@spindrift/config";
import { anyMapping, type JsonObject, type Logger } from "@spindrift/core";
import * as z from "zod";
import { createEventBus } from "./events.ts";
import { cacheDirectory } from "./places.ts";
import { recordFile, whenAbsent } from "./records.ts";

export interface ProviderNodes {
  readonly provider: Provider;
  /** The full record of each machine, by name. */
  readonly nodes: ReadonlyMap<string, JsonObject>;
  /** The listing has no gap, so a machine that it lacks is gone. */
  readonly isComplete: boolean;
}

/** A null record is of a machine that is known only by its name. */
const cacheSchema = z.object({ nodes: z.array(z.tuple([z.string(), anyMapping.nullable()])) });

/** Sends an event for each difference from the last listing, less the `strip` fields, and keeps this one for the next. */
export async function announceChanges(
  { config, log }: { readonly config: Config; readonly log: Logger },
  listings: readonly ProviderNodes[],
  strip: readonly string[],
): Promise<void> {
  const stripped = (record: JsonObject): JsonObject =>
    Object.fromEntries(Object.entries(record).filter(([field]) => !strip.includes(field)));

  for (const { provider, nodes, isComplete } of listings) {
    const file = recordFile(config, "nodes", [config.directory, provider.id], cacheSchema);
    const known = new Map((await file.read())?.nodes ?? (await knownToSalt(config, provider)));
    const bus = createEventBus(config, log);
    for (const name of known.keys()) {
      if (!isComplete || nodes.has(name)) continue;
      bus.emit(name, "cache_node_missing", { "missing node": name });
      known.delete(name);
    }
    for (const [name, record] of nodes) {
      const [before, now] = [known.get(name), JSON.parse(JSON.stringify(stripped(record)))];
      if (before === undefined) bus.emit(name, "cache_node_new", { new_data: now });
      else if (before && !isDeepStrictEqual(stripped(before), now))
        bus.emit(name, "cache_node_diff", { new_data: now, cache_data: stripped(before) });
      known.set(name, now);
    }
    await bus.close();
    // What no master heard is told again by the next listing.
    if (!bus.hasLostEvents()) await file.write({ nodes: [...known] });
  }
}

/** So that a site's first listing does not announce as new all that salt-cloud had announced. */
async function knownToSalt(config: Config, { alias, driver }: Provider): Promise<[string, null][]> {
  const files = await readdir(join(cacheDirectory(config), "active", driver, alias)).catch(whenAbsent([]));
  return files.filter((file) => file.endsWith(".p")).map((file) => [file.slice(0, -".p".length), null]);
}
