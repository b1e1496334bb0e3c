// Configuration that is passed as data, in the shape of Salt's pillar key `cloud`.
import type { Report } from "./report.ts";
import { fromObject, given, kindOf, type Mapping, mapping, without } from "./tree.ts";
import type { LoadOptions } from "./types.ts";

export const DATA_SCHEME = "data:";
/** In place of a file, for a setting that was typed as an argument. */
export const COMMAND_LINE = "command line";

type Part = "providers" | "profiles" | "maps";

/** Whatever is none of the three parts is a setting of the main file. */
export function splitData(data: LoadOptions["data"], report: Report): Record<Part | "main", Mapping> {
  const whole = fromObject(data?.values ?? {}, { file: data?.name ?? "data" });
  function part(key: Part): Mapping {
    const node = given(whole, key);
    if (node?.kind === "mapping") return node;
    const hint = "Give a mapping from each name to its contents.";
    if (node) report.error(`${key} is ${kindOf(node)}`, { at: node.at, key, hint });
    return mapping(whole.at);
  }
  const main = without(whole, "providers", "profiles", "maps");
  return { providers: part("providers"), profiles: part("profiles"), maps: part("maps"), main };
}
