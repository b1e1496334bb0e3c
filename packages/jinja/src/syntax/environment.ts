// jinja2's settings that change how a template is read, as Salt's `jinja_env` and a `#jinja2:` line give them.
import { isJsonObject, type Json, type JsonObject } from "@spindrift/core";
import { fail } from "../errors.ts";
import type { RenderOptions } from "../host.ts";

const TEXTS = {
  block_start_string: "{%",
  block_end_string: "%}",
  variable_start_string: "{{",
  variable_end_string: "}}",
  comment_start_string: "{#",
  comment_end_string: "#}",
  line_statement_prefix: "",
  line_comment_prefix: "",
  newline_sequence: "\n",
};
const SWITCHES = { trim_blocks: false, lstrip_blocks: false, keep_trailing_newline: false };

export type Environment = Readonly<typeof TEXTS & typeof SWITCHES>;

const HEADER = /^(#!(?!\/).*(?:\r\n?|\n))?#jinja2:(.*)(?:\r\n?|\n|$)/;

function readText(name: string, value: Json): string {
  if (value === null && name.endsWith("_prefix")) return "";
  if (typeof value !== "string" || (value === "" && !name.endsWith("_prefix")))
    return fail(`Jinja's setting ${name} must be text, in quotes`);
  if (name !== "newline_sequence") return value;
  // Salt's sample master file puts it in single quotes, where YAML keeps the backslash.
  const newline = value.replace("\\r", "\r").replace("\\n", "\n");
  return /^(\r\n?|\n)$/.test(newline) ? newline : fail(`Jinja's setting ${name} must be \\n, \\r\\n or \\r`);
}

/** As in Salt, a name may be in either case, and one that jinja2 has no default for is passed over. */
function withSettings(environment: Environment, settings: JsonObject): Environment {
  const changes = Object.entries(settings).flatMap(([key, value]): [string, string | boolean][] => {
    const name = key.toLowerCase();
    if (Object.hasOwn(SWITCHES, name)) return [[name, Boolean(value)]];
    return Object.hasOwn(TEXTS, name) ? [[name, readText(name, value)]] : [];
  });
  return { ...environment, ...Object.fromEntries(changes) };
}

function headerSettings(text: string): JsonObject | undefined {
  try {
    const settings: Json = JSON.parse(text);
    return isJsonObject(settings) ? settings : undefined;
  } catch {
    // Salt takes such a line for a comment. Ansible's templates have one that is not JSON.
    return undefined;
  }
}

/** The settings of a whole render, and the top template without its `#jinja2:` line. */
export function readEnvironment(
  source: string,
  options: RenderOptions,
): { environment: Environment; body: string; removedLine?: number } {
  const given = withSettings(
    { ...TEXTS, ...SWITCHES, trim_blocks: !!options.trimBlocks, lstrip_blocks: !!options.lstripBlocks },
    { ...options.environment, ...(options.firstRelease && { keep_trailing_newline: true }) },
  );
  const [header = "", shebang = "", json] = HEADER.exec(source) ?? [];
  const own = json === undefined ? undefined : headerSettings(json);
  if (json?.trim() && !own)
    options.onWarning?.("the #jinja2: line is ignored, since it holds no JSON object");
  for (const name of Object.keys(own ?? {}).filter((key) => !Object.hasOwn(given, key.toLowerCase())))
    options.onWarning?.(`the #jinja2: line sets ${name}, which is not a setting of Jinja's, and is ignored`);
  const environment = withSettings(given, own ?? {});
  const { block_start_string, variable_start_string, comment_start_string } = environment;
  if (new Set([block_start_string, variable_start_string, comment_start_string]).size < 3)
    fail("Jinja's block, variable and comment start strings must differ");
  if (!own) return { environment, body: source };
  return { environment, body: shebang + source.slice(header.length), removedLine: shebang ? 2 : 1 };
}
