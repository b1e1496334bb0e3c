import { type Json, usageError } from "@spindrift/core";
import type { Caller } from "../caller.ts";
import { define, type SaltModule, text } from "../define.ts";
import { readData } from "../evaluate.ts";
import { usualEnv } from "../tree-files.ts";

const RENDERS = { nature: "renders" } as const;

/** `statement` sets `found`. The path stays a value, so that it is never read as Jinja. */
async function imported(caller: Caller, statement: string, path: string): Promise<Json> {
  const source = `{% ${statement} %}{{ found | json(sort_keys=False) }}`;
  const value = await caller.render({ source, variables: { path }, saltenv: usualEnv(caller, undefined) });
  return readData(String(value));
}

export const jinja: SaltModule = {
  load_map: define(
    "Show a variable that a template under file_roots sets.",
    { path: text, value: text },
    (caller, { path, value }) => {
      if (!/^[A-Za-z]\w*$/.test(value)) throw usageError(`"${value}" is not the name of a variable`);
      return imported(caller, `from path import ${value} as found with context`, path);
    },
    RENDERS,
  ),
  import_yaml: define(
    "Render a YAML file under file_roots, and show its data.",
    { path: text },
    (caller, { path }) => imported(caller, "import_yaml path as found", path),
    RENDERS,
  ),
  import_json: define(
    "Render a JSON file under file_roots, and show its data.",
    { path: text },
    (caller, { path }) => imported(caller, "import_json path as found", path),
    RENDERS,
  ),
};
