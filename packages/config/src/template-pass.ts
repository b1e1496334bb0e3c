import {
  ConfigError,
  createMasker,
  type Diagnostic,
  isJsonObject,
  isSecretKey,
  type Json,
  type JsonObject,
  membersOf,
  normalizeText,
  overlay,
  type Position,
  pickMembers,
  type Typed,
} from "@spindrift/core";
import type { HostTyped, TemplateError, TemplateInput } from "@spindrift/jinja";
import { emptyLookup, type Lookup } from "./blanks.ts";
import { followSecrets } from "./derived.ts";
import { allowingFallback } from "./fallbacks.ts";
import type { Rendering } from "./functions/caller.ts";
import { type Journal, openPass } from "./functions/journal.ts";
import { hasJinja, jinjaSettings } from "./jinja-settings.ts";
import { loadNeighbour } from "./neighbours.ts";
import { cloudOpts, saltOpts } from "./opts.ts";
import { type Globals, SALT_SCHEME } from "./paths.ts";
import { importVariables } from "./place.ts";
import { respellingWarning } from "./respelling.ts";
import type { NamedData } from "./sdb/named.ts";
import type { Sdb } from "./sdb/sdb.ts";
import { findSecrets, namedCredentials } from "./secrets.ts";
import { openTemplateSalt } from "./template-salt.ts";
import { asMeant, fromObject, toJson } from "./tree.ts";
import type { Config, TemplateRequest } from "./types.ts";
import { refusalOf } from "./unusable.ts";
import type { Watch } from "./watch.ts";
import { dumpYaml } from "./yaml/dump.ts";
import { readYaml, refuseErrors } from "./yaml/read.ts";
import { type Printout, readRendered } from "./yaml/rendered.ts";
import type { Locate } from "./yaml/syntax.ts";

export interface Rendered extends Printout {
  /** Leads from a line of `text` back to the line of the template that wrote it. */
  readonly locate: Locate;
  /** The files that it included, imported or read, and that hold no more than comments. */
  readonly emptyImports: readonly string[];
}

/** A configuration, or as much of it as has been read. */
export type Known = Globals & Partial<Pick<Config, "secrets" | "credentials" | "providers" | "profiles">>;

export const FACTS = ["pillar", "grains"] as const;
export type Fact = (typeof FACTS)[number];

export const isFact = (name: string): boolean => FACTS.some((fact) => fact === name);

export interface Attempt {
  readonly sdb: Sdb;
  readonly named: NamedData;
  /** The facts that could not be had, each with the reason. */
  readonly withheld: ReadonlyMap<string, ConfigError>;
  readonly journal: Journal;
  ask(fact: Fact, key?: string): Promise<JsonObject>;
  admit(imported: string): boolean;
  /** The folders of the state tree. With gitfs there are none until an import has been missed without them. */
  served(saltenv: string): readonly string[];
  missed(): void;
  /** Whether this pass is known to be thrown away. */
  isTrial(): boolean;
  /** Renders another template for one of the functions. */
  within(request: TemplateRequest, rendering: Rendering): Promise<Json>;
}

export async function renderOnce(
  globals: Known,
  request: TemplateRequest,
  { sdb, named, withheld, journal, ask, admit, served, missed, isTrial, within }: Attempt,
  watch: Watch,
  answerEmpty: (lookup: Lookup) => Json,
): Promise<Rendered> {
  const { source, name, variables: asGiven = {}, conceal, warn, call, roots, nulls } = request;
  const jinja = await import("@spindrift/jinja");
  const secrets = new Set(globals.secrets);
  const credentials = new Set(globals.credentials);
  const derived = followSecrets(secrets, credentials);
  const hidden = (): string[] => [...secrets, ...derived.secrets, ...derived.credentials()];
  const asObject = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});

  function note(secret: string, isCredential: boolean): void {
    secrets.add(secret);
    if (isCredential) credentials.add(secret);
  }

  function remember(secret: string, isCredential: boolean): void {
    note(secret, isCredential);
    conceal?.(secret, isCredential);
  }

  // A template is never given an address to pass on as if it were the secret.
  async function admitPillar(written: JsonObject): Promise<JsonObject> {
    const pillar = await named.resolve("pillar", written, call ? remember : note);
    for (const credential of namedCredentials(fromObject(pillar, { file: name }))) note(credential, true);
    return pillar;
  }

  const pillar = await admitPillar(asObject(asGiven.pillar));
  const opts = saltOpts(globals, request.opts ?? cloudOpts(globals, asGiven));
  const data = { opts, pillar, grains: asObject(asGiven.grains) };
  const shown = asGiven.opts === undefined ? opts : asGiven.opts;
  const variables = overlay(data, asGiven, {
    pillar,
    opts: isJsonObject(shown) ? await named.resolve("opts", shown, remember) : shown,
  });
  watch.admit(variables);
  // Most templates print nothing that needs a second look, so the data is indexed only on demand.
  const unindexed: Json[] = [variables];
  const texts = new Set<string>();

  function handOut(answer: Typed): HostTyped {
    unindexed.push(answer.value);
    watch.admit(answer.value);
    return jinja.hostTyped(answer);
  }

  function isData(text: string): boolean {
    for (const each of unindexed.splice(0).flatMap(textsIn)) texts.add(each);
    return texts.has(text);
  }

  function printoutOf(text: string): Printout {
    const { printed } = watch;
    return { text, prints: watch.printsIn(text), printed, isData, credentials, derived: derived.credentials };
  }

  function warning(message: string, at: Position): void {
    warn?.([{ severity: "warning", message: masked(message, hidden()), at }]);
  }

  const { emptyFiles = new Set<string>() } = request;
  function sawFile(file: string, content: string): void {
    if (isEmpty(globals, content)) emptyFiles.add(file);
  }

  function need(fact: string): void {
    const reason = withheld.get(fact);
    if (reason) throw reason;
  }

  /** A function may want a fact that the template does not name. */
  async function factOf(fact: Fact, key?: string, optional = false): Promise<JsonObject> {
    const found = fact in asGiven ? data[fact] : await ask(fact, key);
    if (!optional) need(fact);
    return found;
  }

  let latePillar: Promise<JsonObject> | undefined;
  const once = openPass(isTrial);
  const salt = openTemplateSalt(
    request,
    {
      globals,
      opts,
      async pillar(env) {
        if (env !== undefined)
          throw new Error("only a target's templates can read another pillar environment");
        latePillar ??= "pillar" in asGiven ? factOf("pillar") : factOf("pillar").then(admitPillar);
        return latePillar;
      },
      grains: (key, optional) => factOf("grains", key, optional),
      render: (rendering) => within({ ...request, conceal: remember }, rendering),
      sdb,
      conceal: remember,
      note,
      ifEmpty: watch.ifEmpty,
      sawFile,
      warn(message) {
        if (!warn) throw new Error(`there is nowhere to show the warning "${message}"`);
        warning(message, { file: name });
      },
      once,
      journal,
    },
    withheld,
  );

  function parseYaml(yaml: string): Json {
    const locate: Locate = (line, column) => ({ file: "YAML", line, column });
    const { root } = refuseErrors(
      readRendered(printoutOf(yaml), locate, (text) => readYaml(normalizeText(text), locate)),
    );
    findSecrets(root, remember);
    for (const credential of namedCredentials(root)) note(credential, true);
    const value = toJson(root, asMeant);
    handOut({ value });
    return value;
  }

  const sources = [source];
  // `salt['environ.get']` arrives whole, and `salt.environ.get` in two steps.
  function member(path: string): TemplateInput {
    if (!path.includes(".")) return jinja.hostObject((key) => member(`${path}.${key}`));
    const missing = salt.whyMissing(path);
    if (missing !== undefined) return jinja.hostUndefined(missing);
    return jinja.hostFunction(async (args, kwargs) => {
      const found = await salt.call(path, args, kwargs);
      if (/^(hashutil|random)\./.test(path) && typeof args[0] === "string")
        derived.made(path, args[0], found.value);
      const answer = path === "sdb.get" ? allowingFallback(found, args[0], sources) : found;
      const lookup = emptyLookup(path, args, kwargs, answer);
      if (lookup) watch.findBlanks();
      return handOut(lookup ? { value: answerEmpty(lookup) } : answer);
    });
  }

  const helpers = Object.entries(request.helpers ?? {}).map(([key, helper]) => [
    key,
    jinja.hostFunction((args, kwargs) =>
      once(journal, key, [args, kwargs], () => helper(args, kwargs)).then(handOut),
    ),
  ]);
  // As on a minion, `opts` holds the facts too.
  const facts = pickMembers(variables, (key) => isFact(key) && key in asGiven && !withheld.has(key));
  const full =
    isJsonObject(variables.opts) && request.opts?.__cli
      ? { opts: overlay(variables.opts, facts) }
      : undefined;
  const given = membersOf(overlay(variables, full)).map((each) => {
    const fact = String(each.key);
    return [fact, withheld.has(fact) ? jinja.hostObject(() => void need(fact)) : jinja.hostTyped(each)];
  });
  const text = normalizeText(source);
  try {
    const { text: output, lines } = await jinja.renderWithLines(text, {
      name,
      ...(!request.allowUndefined && jinjaSettings(globals, Boolean(variables.sls))),
      ...(request.allowUndefined && {
        onUndefined: ({ reason, template = name, line }) =>
          warning(`${reason}, so it prints as empty text`, { file: template, line }),
      }),
      onWarning: (message) => warning(message, { file: name }),
      signal: request.signal,
      variables: { salt: jinja.hostObject(member), ...Object.fromEntries([...given, ...helpers]) },
      load(wanted, from) {
        const found = loadNeighbour(globals, name, wanted, from ?? name, roots, served);
        if (!found && (!roots || wanted.startsWith(SALT_SCHEME))) missed();
        if (found) sawFile(found.name, found.source);
        if (found) handOut({ value: [found.source] });
        if (found) sources.push(found.source);
        return found && admit(found.source)
          ? { ...found, variables: importVariables(found.path) }
          : undefined;
      },
      ...nulls,
      onRespelling: (found) => warn?.([respellingWarning(found, name, secrets)]),
      watch: Object.assign(watch.hooks, { made: derived.made }),
      firstRelease: globals.firstRelease,
      parseYaml,
      dumpYaml,
    });
    // The first release's digests depend on what it masked.
    for (const secret of globals.firstRelease ? [] : derived.secrets)
      if (output.includes(secret)) conceal?.(secret, false);
    const locate: Locate = (line) => ({ file: name, line: lines[line - 1] ?? lines.at(-1) });
    return { ...printoutOf(output), locate, emptyImports: [...emptyFiles] };
  } catch (error) {
    const { fault, place = jinja.isTemplateError(error) ? error : undefined } = watch.stoppedBy() ?? {};
    const at = { file: place?.template ?? name, line: place?.line };
    if (fault) throw refusalOf(fault, at);
    if (!jinja.isTemplateError(error)) throw error;
    const reason = [...withheld.values()].find((one) => one === error.cause);
    if (reason) throw new ConfigError(reason.diagnostics.map((one) => ({ ...one, at: one.at ?? at })));
    throw new ConfigError([explain(error, name, text, hidden())]);
  }
}

function textsIn(value: Json): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

function isEmpty(globals: Globals, source: string): boolean {
  return !hasJinja(globals, source) && source.split("\n").every((line) => /^(#.*|---)?$/.test(line.trim()));
}

function masked(text: string, secrets: Iterable<string>): string {
  const masker = createMasker();
  for (const secret of secrets) {
    // A message may quote it as Python or a shell does.
    const escaped = secret.replaceAll("\\", "\\\\");
    for (const spelling of [secret, escaped, escaped.replaceAll("'", "\\'")]) masker.add(spelling);
    masker.add(secret.replaceAll("'", "'\\''"));
  }
  return masker.text(text);
}

function explain(error: TemplateError, name: string, source: string, secrets: Iterable<string>): Diagnostic {
  const at = { file: error.template ?? name, line: error.line };
  const line = at.file === name ? source.split("\n")[at.line - 1] : undefined;
  const [, key = "", value = ""] = /^ *(?:- +)?([\w.-]+): +["']?(.*)/.exec(line ?? "") ?? [];
  // A password that merely holds braces would be quoted, piece by piece, in the reason.
  if (!error.hint && isSecretKey(key) && !/^\{[{%]-? /.test(value) && !value.includes("salt")) {
    const message = `the value of "${key}" holds Jinja markers, and cannot be rendered`;
    const hint = "Put it between {% raw %} and {% endraw %}, or make `#!yaml` the file's first line.";
    return { severity: "error", message, hint, key, at };
  }
  // V8 quotes the text around a mistake in JSON, which may hold a secret.
  const reason = error.reason.replace(/, (\.{3})?".*"(\.{3})? is not valid JSON$/s, "");
  const message = `the template cannot be rendered: ${masked(reason, secrets)}`;
  const hint = "Correct it, or if it is not meant as Jinja, put it between {% raw %} and {% endraw %}.";
  // A function that failed has said what to do.
  return { severity: "error", message, hint: error.hint ?? (error.cause ? undefined : hint), at };
}
