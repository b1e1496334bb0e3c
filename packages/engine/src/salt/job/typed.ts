import { filterByTyped, traverse, traverseTyped } from "@spindrift/config";
import { isJsonObject, type Json, type JsonObject, membersOf, type Typed } from "@spindrift/core";
import type { Arguments } from "./arguments.ts";
import type { Endpoint } from "./endpoint.ts";
import { optsOf } from "./files.ts";
import type { Job } from "./job.ts";

/** A function's result cannot show that `2` is `2.0`. For Salt's look-ups, the place that it came from can. */
export async function typedResult(
  { session, files, endpoint }: Job,
  name: string,
  { positional = [], named = {} }: Arguments,
  value: Json,
): Promise<Typed> {
  const path = named.key ?? named.value ?? named.uri ?? positional[0];
  if (typeof value !== "number" && typeof value !== "boolean") return { value };
  if (name === "grains.filter_by") return chosenEntry(endpoint, { positional, named });
  if (typeof path !== "string") return { value };
  const grains = (): Promise<JsonObject> => endpoint.grains(path.split(":")[0]);
  const pillar = (): Promise<JsonObject> => endpoint.pillar();
  async function behind(address: string): Promise<Typed> {
    const [found] = membersOf((await files.resolve([address], pillar)) as readonly Json[]);
    return found?.value === value ? found : { value };
  }
  if (name === "sdb.get") return behind(path);
  const config = [() => endpoint.settings, () => optsOf(session), pillar, grains];
  const sources = {
    "pillar.get": [pillar],
    "grains.get": [grains],
    "config.get": config,
    "config.option": config,
  };
  const delimiter = typeof named.delimiter === "string" ? named.delimiter : ":";
  for (const source of new Map(Object.entries(sources)).get(name) ?? []) {
    const found = traverseTyped(await source(), path, delimiter);
    if (typeof found?.value === "string") return behind(found.value);
    if (found) return found.value === value ? found : { value };
  }
  const fallback = membersOf(named).find(({ key }) => key === "default") ?? membersOf(positional)[1];
  return Object.hasOwn(sources, name) && fallback?.value === value ? fallback : { value };
}

async function chosenEntry(endpoint: Endpoint, { positional = [], named = {} }: Arguments): Promise<Typed> {
  const [lookup = named.lookup_dict, grain = named.grain, , usual = named.default, base = named.base] =
    positional;
  const textOf = (given: Json | undefined): string | undefined =>
    given === undefined || given === null ? undefined : String(given);
  const path = textOf(grain) ?? "os_family";
  const value = traverse(await endpoint.grains(path.split(":")[0]), path);
  return filterByTyped(isJsonObject(lookup) ? lookup : {}, value, {
    default: textOf(usual),
    base: textOf(base),
  });
}
