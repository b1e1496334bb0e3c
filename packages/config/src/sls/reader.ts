import { ConfigError, type Diagnostic, hasErrors, type JsonObject, overlay } from "@spindrift/core";
import { readOptional } from "../files.ts";
import type { Journal } from "../functions/journal.ts";
import { hasJinja } from "../jinja-settings.ts";
import { createDecrypter } from "../pillar/gpg.ts";
import { placeVariables } from "../place.ts";
import { isAddress } from "../sdb/address.ts";
import { resolveSdb } from "../sdb/resolve.ts";
import type { Sdb } from "../sdb/sdb.ts";
import { findSecrets } from "../secrets.ts";
import type { Subject } from "../targeting/matcher.ts";
import { type Rendered, renderWithPositions } from "../template.ts";
import { isNull, kindOf, type Mapping, mapping, mapScalars, textOf, textsOf } from "../tree.ts";
import type { Conceal, Config, TemplateRequest } from "../types.ts";
import { faultsIn, refusalOf } from "../unusable.ts";
import { readYaml, type YamlDocument } from "../yaml/read.ts";
import { readRendered } from "../yaml/rendered.ts";
import type { Locate } from "../yaml/syntax.ts";
import { type Roots, refusal, type SlsFile, setting } from "./roots.ts";

/** Whom a file is rendered for. */
export interface Audience
  extends Subject,
    Pick<TemplateRequest, "call" | "whyMissing" | "helpers" | "opts" | "signal"> {
  /** The run only says what it would change. */
  readonly test?: boolean | undefined;
  /** Default: a null that would be printed as `None` is refused. */
  readonly nulls?: TemplateRequest["nulls"];
}

/** What a template is told of its target, by name and on demand. */
export function templateContext(audience: Audience): Omit<TemplateRequest, "source" | "name"> {
  const { id, call, whyMissing, helpers, signal, test = false, nulls = { refuseNull: true } } = audience;
  return {
    opts: overlay(audience.opts, { id, test }),
    facts: audience,
    call,
    whyMissing,
    helpers,
    signal,
    nulls,
  };
}

export interface Listeners {
  conceal: Conceal;
  warn(diagnostics: readonly Diagnostic[]): void;
}

/** Renders and reads one SLS file. Throws a `ConfigError`. */
export type ReadSls = (roots: Roots, sls: SlsFile, audience: Audience, more?: JsonObject) => Promise<Mapping>;

/** Each file is read once, and parsed again only when it renders differently, so targets share the work. */
export function createReader(config: Config, { conceal, warn }: Listeners, sdb: Sdb): ReadSls {
  const sources = new Map<string, string>();
  const latest = new Map<string, { text: string; root: Promise<Mapping> }>();
  const journal: Journal = new Map();
  const decrypt = createDecrypter(config, conceal);

  async function check(
    { root, diagnostics }: YamlDocument,
    file: string,
    encrypted: boolean,
  ): Promise<Mapping> {
    if (hasErrors(diagnostics)) throw new ConfigError(diagnostics);
    warn(diagnostics);
    if (isNull(root)) return mapping({ file });
    if (root.kind === "mapping") return encrypted ? decrypt(root) : root;
    const hint = "Start each entry at the left margin, with a colon after its name.";
    throw refusal(`the file holds ${kindOf(root)}, where \`name: ...\` entries were expected`, hint, root.at);
  }

  return async (roots, sls, audience, more = {}) => {
    const { file } = sls;
    const source = sources.get(file) ?? readOptional(file);
    if (source === undefined)
      throw refusal("the file was removed while it was being read", undefined, { file });
    sources.set(file, source);

    const renderers = renderersOf(config, source, file);
    let rendered: Rendered | undefined;
    if (renderers.includes("jinja") && hasJinja(config, source)) {
      const request = {
        source,
        name: file,
        ...templateContext(audience),
        variables: overlay(placeVariables(sls), more),
        // A device's pillar is compiled before its grains are known, and again after.
        journal: roots.setting === "pillar_roots" ? journal : undefined,
        roots: roots.folders(sls.env),
        conceal,
        warn,
      };
      rendered = await renderWithPositions(config, request, sdb);
    }
    const text = rendered?.text ?? source;
    let known = latest.get(file);
    if (known?.text !== text) {
      const locate: Locate = rendered?.locate ?? ((line, column) => ({ file, line, column }));
      const parse = (yaml: string): YamlDocument => readYaml(yaml, locate);
      const document = rendered ? readRendered(rendered, locate, parse) : { ...parse(text), credentials: [] };
      for (const credential of document.credentials) conceal(credential, true);
      known = { text, root: check(document, file, renderers.includes("gpg")) };
      latest.set(file, known);
    }
    // Pillar holds values for many uses, and each refuses its own. States are checked together, before any runs.
    return roots.setting === "pillar_roots" ? known.root : settle(await known.root, audience);
  };

  /** Resolves the addresses, and throws for any value that is unusable. */
  async function settle(written: Mapping, { pillar }: Audience): Promise<Mapping> {
    const profiles = textsOf(written).some(isAddress) ? await pillar() : undefined;
    const resolved = profiles ? await resolveSdb(written, sdb, () => profiles) : written;
    return mapScalars(resolved, (scalar) => {
      if (scalar.fromSdb) findSecrets(scalar, conceal);
      const [fault] = faultsIn(textsOf(scalar));
      if (fault) throw refusalOf(fault, scalar.at);
      return scalar;
    });
  }
}

function renderersOf(config: Config, source: string, file: string): string[] {
  const shebang = /^#!(?!\/)([^\n]*)/.exec(source)?.[1]?.trim();
  const usual = setting(config, "renderer");
  const pipeline = shebang || (textOf(usual) ?? "jinja|yaml");
  const names = pipeline
    .replace(/^(yaml|json)_jinja$/, "jinja|$1")
    .split("|")
    .map((name) => name.trim());
  const unknown = names.find((name) => !["jinja", "yaml", "json", "gpg"].includes(name));
  if (unknown === undefined) return names;
  const at = shebang ? { file, line: 1 } : usual?.at;
  throw refusal(`the "${unknown}" renderer is not supported`, "There are jinja, yaml, json and gpg.", at);
}
