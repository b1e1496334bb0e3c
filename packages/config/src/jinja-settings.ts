import { isJsonObject, type JsonObject } from "@spindrift/core";
import type { RenderOptions } from "@spindrift/jinja";
import type { Globals } from "./paths.ts";
import { isOn, setting } from "./sls/roots.ts";
import { asMeant, toJson } from "./tree.ts";

function environmentOf(globals: Globals, forSls: boolean): JsonObject {
  const written = setting(globals, forSls ? "jinja_sls_env" : "jinja_env");
  const settings = written && toJson(written, asMeant);
  const older = ["trim_blocks", "lstrip_blocks"].filter((name) => isOn(globals, `jinja_${name}`));
  return {
    ...(isJsonObject(settings) && settings),
    ...Object.fromEntries(older.map((name) => [name, true])),
  };
}

/** Reads `allow_undefined`, and `jinja_env` or `jinja_sls_env`. */
export function jinjaSettings(
  globals: Globals,
  forSls: boolean,
): Pick<RenderOptions, "environment" | "allowUndefined"> {
  return { environment: environmentOf(globals, forSls), allowUndefined: isOn(globals, "allow_undefined") };
}

/** Whether rendering could change a text, under Jinja's usual delimiters or the site's own. */
export function hasJinja(globals: Globals, text: string): boolean {
  if (/\{[{%#]|^#jinja2:/m.test(text)) return true;
  return [true, false]
    .flatMap((forSls) => Object.entries(environmentOf(globals, forSls)))
    .some(([name, mark]) => /_(start_string|prefix)$/i.test(name) && mark && text.includes(String(mark)));
}
