import type { Json } from "@spindrift/core";
import type { RenderOptions } from "@spindrift/jinja";
import type { Globals } from "./paths.ts";
import { isOn, refusal, setting } from "./sls/roots.ts";
import { asMeant, toJson } from "./tree.ts";

/** jinja2's options that cannot be changed here. Salt's sample master file lists each with this value. */
const FIXED: ReadonlyMap<string, Json> = new Map([
  ["block_start_string", "{%"],
  ["block_end_string", "%}"],
  ["variable_start_string", "{{"],
  ["variable_end_string", "}}"],
  ["comment_start_string", "{#"],
  ["comment_end_string", "#}"],
  ["line_statement_prefix", null],
  ["line_comment_prefix", null],
]);

/** Reads `jinja_env` or `jinja_sls_env`. Throws a `ConfigError` if it asks for another syntax. */
export function whitespaceRules(
  globals: Globals,
  forSls: boolean,
): Pick<RenderOptions, "trimBlocks" | "lstripBlocks"> {
  const key = forSls ? "jinja_sls_env" : "jinja_env";
  const written = setting(globals, key);
  const on = new Set<string>();
  for (const [name, node] of written?.kind === "mapping" ? written.entries : []) {
    const [option, value] = [name.toLowerCase(), toJson(node, asMeant)];
    if (FIXED.has(option) && FIXED.get(option) !== value) {
      const hint = `Use Jinja's usual syntax, and set \`${key}: {}\` in the main file.`;
      throw refusal(`${key} sets ${name}, which is not supported`, hint, node.at);
    }
    if (value) on.add(option);
  }
  const asked = (option: string): boolean => on.has(option) || isOn(globals, `jinja_${option}`);
  return { trimBlocks: asked("trim_blocks"), lstripBlocks: asked("lstrip_blocks") };
}
