import { basename } from "node:path";
import { ConfigError, type Diagnostic } from "@spindrift/core";
import { readOptional } from "./files.ts";
import { hasJinja } from "./jinja-settings.ts";
import { placeVariables } from "./place.ts";
import { type Known, renderWithPositions } from "./template.ts";
import { isNull, kindOf, type Mapping, mapping } from "./tree.ts";
import type { Conceal, Facts } from "./types.ts";
import { readYaml, type YamlDocument } from "./yaml/read.ts";
import { readRendered } from "./yaml/rendered.ts";

/** What it takes to render a file before reading it. */
export interface Templating {
  readonly globals: Known;
  readonly facts?: Facts;
  readonly conceal: Conceal;
  readonly addCredential: (credential: string) => void;
  /** Salt reads this kind of file as plain YAML, so Jinja that stands only in comments must not break it. */
  readonly plainInSalt?: boolean;
}

export interface Document {
  readonly root: Mapping;
  readonly diagnostics: readonly Diagnostic[];
  /** The empty files that its Jinja included or imported. */
  readonly emptyImports: readonly string[];
}

/** Reads a file of top-level keys. Undefined if it does not exist; throws a `ConfigError` if it is unusable. */
export async function readDocument(file: string, templating?: Templating): Promise<Document | undefined> {
  const raw = readOptional(file);
  if (raw === undefined) return undefined;
  // Trailing spaces would otherwise show in block texts such as keys and userdata.
  const text = raw.split("\n").map(trimSpaces).join("\n");
  const { root, diagnostics, emptyImports } =
    templating && wantsJinja(text, file, templating)
      ? await render(text, file, templating)
      : { ...readYaml(text, (line, column) => ({ file, line, column })), emptyImports: [] };
  if (root.kind === "mapping") return { root, diagnostics, emptyImports };
  if (isNull(root)) return { root: mapping({ file }), diagnostics, emptyImports };
  const message = `the file holds ${kindOf(root)}, where \`name: ...\` entries were expected`;
  const hint = "Start each entry at the left margin, with a colon and a space after its name.";
  throw new ConfigError([...diagnostics, { severity: "error", message, hint, at: root.at }]);
}

async function render(
  source: string,
  name: string,
  { globals, facts, conceal, addCredential }: Templating,
): Promise<YamlDocument & Pick<Document, "emptyImports">> {
  const variables = placeVariables({ env: "base", sls: "", path: basename(name), file: name });
  const nulls = { yamlNull: true, refuseNull: true };
  const warnings: Diagnostic[] = [];
  const warn = (found: readonly Diagnostic[]): void => void warnings.push(...found);
  const rendered = await renderWithPositions(globals, {
    source,
    name,
    variables,
    facts,
    conceal,
    warn,
    nulls,
  });
  const { locate, emptyImports } = rendered;
  const { root, diagnostics, credentials } = readRendered(rendered, locate, (text) => readYaml(text, locate));
  for (const credential of credentials) addCredential(credential);
  return { root, diagnostics: [...warnings, ...diagnostics], emptyImports };
}

function trimSpaces(line: string): string {
  let end = line.length;
  while (line[end - 1] === " " || line[end - 1] === "\t") end--;
  return line.slice(0, end);
}

/** A first line such as `#!yaml` or `#!jinja|yaml` chooses the renderers, as in Salt. */
function wantsJinja(text: string, file: string, { globals, plainInSalt }: Templating): boolean {
  const renderers = /^#!([a-z][\w| ]*)$/
    .exec(text.split("\n", 1)[0] ?? "")?.[1]
    ?.replace(/^(yaml|json)_jinja$/, "jinja|$1")
    .split(/ *\| */);
  const unknown = renderers?.find((name) => !["jinja", "yaml", "json"].includes(name));
  if (unknown !== undefined && !plainInSalt) {
    const message = `the "${unknown}" renderer is not supported`;
    const hint = "Write the file as YAML, with Jinja if needed, or generate it beforehand.";
    throw new ConfigError([{ severity: "error", message, hint, at: { file, line: 1 } }]);
  }
  if (renderers && !renderers.includes("jinja")) return false;
  if (!plainInSalt) return hasJinja(globals, text);
  // A password may well hold half a marker.
  const code = text.replace(/^ *#(?!\}).*/gm, "");
  return ["{{ }}", "{% %}", "{# #}"].some((pair) => {
    const start = code.indexOf(pair.slice(0, 2));
    return start !== -1 && code.includes(pair.slice(3), start + 2);
  });
}
