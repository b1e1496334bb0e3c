import { dirname } from "node:path";
import {
  type ConfigError,
  isConfigError,
  type Json,
  type JsonObject,
  normalizeText,
  overlay,
  pickMembers,
} from "@spindrift/core";
import { blankFault, type Lookup } from "./blanks.ts";
import { sealOf } from "./confinement.ts";
import type { Rendering } from "./functions/caller.ts";
import type { Journal } from "./functions/journal.ts";
import { hasJinja } from "./jinja-settings.ts";
import { LIMITS } from "./limits.ts";
import { fileRoots } from "./paths.ts";
import { isAddress } from "./sdb/address.ts";
import { openNamedData } from "./sdb/named.ts";
import { createSdb, type Sdb } from "./sdb/sdb.ts";
import type { Roots } from "./sls/roots.ts";
import { openServedRoots, usesGitfs } from "./sls/sources.ts";
import {
  type Attempt,
  FACTS,
  type Fact,
  isFact,
  type Known,
  type Rendered,
  renderOnce,
} from "./template-pass.ts";
import { asMeant, toJson } from "./tree.ts";
import type { TemplateRequest } from "./types.ts";
import { refusalOf, requireUsable } from "./unusable.ts";
import { createWatch, packedFault } from "./watch.ts";
import { refuseAlteredPrints } from "./yaml/foreign.ts";
import { readYaml, refuseErrors } from "./yaml/read.ts";
import { readRendered } from "./yaml/rendered.ts";

export type { Known, Rendered };

/** Renders a template whose result is used whole, so that any unusable value in it is an error. */
export async function renderText(known: Known, request: TemplateRequest, sdb?: Sdb): Promise<string> {
  if (!hasJinja(known, request.source)) return normalizeText(request.source);
  const rendered = await renderWithPositions(known, request, sdb);
  const { text, locate, prints, credentials, derived } = rendered;
  for (const { start, text: printed } of prints) {
    const fault = isAddress(printed)
      ? { message: `${printed} would be printed in place of its value`, hint: "Pass it to salt['sdb.get']." }
      : packedFault(printed);
    if (fault) throw refusalOf(fault, locate(text.slice(0, start).split("\n").length, undefined));
  }
  for (const credential of [...credentials, ...derived()]) {
    const spellings = [credential, JSON.stringify(credential).slice(1, -1)];
    if (spellings.some((spelling) => text.includes(spelling))) request.conceal?.(credential, true);
  }
  if (request.isYaml?.(text)) refuseAlteredPrints(rendered, locate);
  return text;
}

/** Renders for a function such as `slsutil.renderer`, with what `outer` knows of the target. */
export async function renderWithin(
  known: Known,
  outer: Omit<TemplateRequest, "source" | "name">,
  { source, file, variables, saltenv, yaml }: Rendering,
  sdb: Sdb,
): Promise<Json> {
  const depth = (outer.depth ?? 0) + 1;
  if (depth > LIMITS.includeDepth)
    throw new Error(`templates render each other more than ${LIMITS.includeDepth} deep`);
  const roots = (await openServedRoots(known)).folders(saltenv);
  const request: TemplateRequest = {
    ...outer,
    source,
    name: file ?? "template",
    variables: overlay(pickMembers(outer.variables ?? {}, isFact), { saltenv }, variables),
    roots: [...roots, ...(file ? [dirname(file)] : []), known.directory],
    nulls: {
      refuseNull: true,
      ...(yaml ? { yamlNull: true } : outer.nulls?.deviceConfig && { deviceConfig: true }),
    },
    isYaml: undefined,
    journal: undefined,
    depth,
  };
  if (!yaml) return renderText(known, request, sdb);
  const rendered = await renderWithPositions(known, request, sdb);
  const document = readRendered(rendered, rendered.locate, (text) => readYaml(text, rendered.locate));
  for (const credential of document.credentials) outer.conceal?.(credential, true);
  return requireUsable(toJson(refuseErrors(document).root, asMeant) ?? {});
}

/** The text may hold stand-ins, which `readRendered` places. */
export async function renderWithPositions(
  known: Known,
  request: TemplateRequest,
  sdb = createSdb(known),
): Promise<Rendered> {
  let variables = request.variables ?? {};
  const { emptyFiles = new Set<string>() } = request;
  const sealed = await sealOf(known, request);
  const withheld = new Map<string, ConfigError>();
  const lacking = (source: string): Fact[] =>
    FACTS.filter((fact) => request.facts?.[fact] && !(fact in variables) && mentions(source, fact));

  async function ask(fact: Fact, key?: string): Promise<JsonObject> {
    try {
      return (await request.facts?.[fact]?.(key)) ?? {};
    } catch (error) {
      if (request.call || !isConfigError(error)) throw error;
      // To name a fact is not yet to use it.
      withheld.set(fact, error);
      return {};
    }
  }

  const named = openNamedData(sdb);
  named.admit(request.source);
  const journal: Journal = new Map();
  const within: Attempt["within"] = (outer, rendering) => renderWithin(known, outer, rendering, sdb);
  let tree: Roots | undefined;
  const served: Attempt["served"] = (env) =>
    usesGitfs(known) ? (tree?.folders(env) ?? []) : fileRoots(known, env);
  // An import may want a fact that the template did not. With the journal, rendering can start again.
  for (let wanted = lacking(request.source); ; ) {
    for (const fact of wanted) variables = overlay(variables, { [fact]: await ask(fact) });
    const missed: Fact[] = [];
    let complete = true;
    const admit = (source: string): boolean => {
      missed.push(...lacking(source));
      if (!named.admit(source) || missed.length > 0) complete = false;
      return complete;
    };
    let needsTree = false;
    const missedImport = (): void => {
      needsTree = !tree && usesGitfs(known);
      if (needsTree) complete = false;
    };
    const attempt = {
      served,
      missed: missedImport,
      sdb,
      named,
      withheld,
      journal,
      ask,
      admit,
      within,
      isTrial: () => !complete,
    };
    const rendering = renderWithoutBlanks(known, { ...request, variables, sealed, emptyFiles }, attempt);
    await Promise.allSettled([rendering]);
    if (complete) return rendering;
    if (needsTree) tree = await openServedRoots(known);
    wanted = missed;
  }
}

/** Errs towards yes. Only a YAML key of that name, and a comment with no Jinja in it, are passed over. */
function mentions(source: string, fact: Fact): boolean {
  const code = source.replace(/^[ -]*(pillar|grains):|^ *#[^{}\n]*$/gm, "");
  return new RegExp(`\\b(${fact}|show_full_context)\\b`).test(code);
}

/** Puts a stand-in where a look-up that found nothing would be printed as a credential. */
async function renderWithoutBlanks(
  known: Known,
  request: TemplateRequest,
  attempt: Attempt,
): Promise<Rendered> {
  const watch = createWatch();
  const lookups: Lookup[] = [];
  const rendered = await renderOnce(known, request, attempt, watch, (lookup) => {
    lookups.push(lookup);
    return "";
  });
  const blanks = [...watch.blanks].filter(([, isEmpty]) => isEmpty);
  if (blanks.length === 0) return rendered;

  // What is still empty with None for each such look-up was meant to be. If None stops this render, the prints that it
  // did not reach are refused.
  const probe = createWatch();
  const quiet = { ...request, warn: request.warn && (() => undefined) };
  const unheard = { ...quiet, conceal: undefined, nulls: undefined };
  await Promise.allSettled([
    renderOnce(known, unheard, { ...attempt, admit: () => true, isTrial: () => true }, probe, () => null),
  ]);
  const fault = blankFault(lookups);
  const refused = new Map(blanks.filter(([id]) => !probe.blanks.has(id)).map(([id]) => [id, fault]));
  return refused.size === 0 ? rendered : renderOnce(known, quiet, attempt, createWatch(refused), () => "");
}
