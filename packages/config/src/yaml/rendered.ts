// Jinja writes text and YAML reads it, so a value may be cut at ` #`, taken for an anchor or read as a number on the way.
import { ConfigError, type Diagnostic, isConfigError, isSecretKey, type Position } from "@spindrift/core";
import type { Derived } from "../derived.ts";
import { isCredentialName, namedCredentials } from "../secrets.ts";
import { child, type Node, type Scalar, textsOf } from "../tree.ts";
import { type Fault, refusalOf, standIn } from "../unusable.ts";
import { type Print, packedFault, unpack } from "../watch.ts";
import type { YamlDocument } from "./read.ts";
import { resolveBare } from "./scalars.ts";
import type { Locate } from "./syntax.ts";

/** What a template made of its data. */
export interface Printout {
  readonly text: string;
  readonly prints: readonly Print[];
  /** What was printed anywhere on the way, as in a macro. */
  readonly printed: ReadonlySet<string>;
  /** Whether this text came whole from pillar, sdb, the environment or other data. */
  isData(text: string): boolean;
  readonly credentials: ReadonlySet<string>;
  /** What filters made of them. YAML may well change these, as it takes the quotes off `| json`. */
  readonly derived: Derived["credentials"];
}

/** A value in the text that YAML might not read as it is. */
interface Span {
  readonly start: number;
  readonly end: number;
  readonly value: string;
  /** Any change harms a credential. Other text may be meant as a number, a flag or a list. */
  readonly isCredential: boolean;
}

const HINT = "Write it as `{{ ... | json }}`, with no quotes around the braces.";
const MARK = /printed(\d+)value/g;

/**
 * Reads the text, and puts a stand-in wherever a printed value did not arrive whole. To learn where each was meant to
 * go, it reads the text again with a plain word in the place of each. `credentials` are those that the document holds.
 */
export function readRendered(
  printout: Printout,
  locate: Locate,
  read: (text: string) => YamlDocument,
): YamlDocument & { readonly credentials: readonly string[] } {
  const { text } = printout;
  const { spans, named } = findSpans(printout);
  const placeOf = (offset: number): Position => locate(text.slice(0, offset).split("\n").length, undefined);
  const refuse = (offset: number, fault: Fault): never => {
    throw refusalOf(fault, placeOf(offset));
  };

  const meant = spans.length === 0 ? undefined : attempt(() => read(withMarks(text, spans)));
  const actual = attempt(() => read(text));
  const unusable = printout.prints.flatMap(({ start, text: word }) => {
    const fault = packedFault(word);
    return fault && !/(^|\s)#/.test(lineBefore(text, start)) ? [{ start, word, fault }] : [];
  });
  if (actual instanceof Error || errorsOf(actual).length > errorsOf(meant ?? actual).length) {
    const [{ at } = {}] = errorsOf(actual);
    const culprit = spans.findLast(({ start }) => (placeOf(start).line ?? 0) <= (at?.line ?? 0)) ?? spans[0];
    if (unusable[0]) refuse(unusable[0].start, unusable[0].fault);
    if (culprit && meant && errorsOf(meant).length === 0)
      refuse(culprit.start, {
        message: "a value that is printed here breaks the YAML around it",
        hint: HINT,
      });
    throw new ConfigError(errorsOf(actual));
  }
  const derived = printout.derived(() => namedCredentials(actual.root));
  const candidates = [...printout.credentials, ...derived, ...named];
  const values = candidates.length === 0 ? "" : textsOf(actual.root).join("\n");
  const credentials = candidates.filter((credential) => values.includes(credential));
  if (spans.length + unusable.length === 0) return { ...actual, credentials };

  const placed = new Set<string>();
  function compare(reference: Node | undefined, node: Node): Node {
    if (reference?.kind === "scalar") {
      const harm = harmTo(reference, node, spans);
      if (harm) return { ...node, kind: "scalar", value: standIn(harm), bare: undefined };
    }
    if (node.kind === "scalar") {
      if (typeof node.value !== "string" || unpack(node.value) === node.value) return node;
      for (const word of node.value.match(/unusable_[\da-f]+_/g) ?? []) placed.add(word);
      return { ...node, value: unpack(node.value), bare: undefined };
    }
    const inner = reference?.kind === "mapping" ? withKeysRestored(reference.entries, spans) : undefined;
    if (node.kind === "list")
      return { ...node, items: node.items.map((item, index) => compare(child(reference, index), item)) };
    const entries = Array.from(node.entries, ([key, item]): [string, Node] => {
      const fault = packedFault(key);
      return fault
        ? refuse(text.indexOf(key), fault)
        : [key, compare(inner?.get(item.keyText ?? key) ?? inner?.get(key), item)];
    });
    return { ...node, entries: new Map(entries) };
  }

  const root = compare(meant instanceof Error ? undefined : meant?.root, actual.root);
  const lost = unusable.find(({ word }) => root.kind === "scalar" || !placed.has(word));
  return lost ? refuse(lost.start, lost.fault) : { ...actual, root, credentials };
}

function attempt(read: () => YamlDocument): YamlDocument | ConfigError {
  try {
    return read();
  } catch (error) {
    if (isConfigError(error)) return error;
    throw error;
  }
}

function errorsOf({ diagnostics }: YamlDocument | ConfigError): readonly Diagnostic[] {
  return diagnostics.filter(({ severity }) => severity === "error");
}

function lineBefore(text: string, offset: number): string {
  const near = text.slice(Math.max(0, offset - 200), offset);
  return near.slice(near.lastIndexOf("\n") + 1);
}

/** YAML reads these as they are, wherever they stand. */
function isHarmless(text: string): boolean {
  return /^\w[\w.@/+=-]*$/.test(text) && (resolveBare(text) === text || /^[1-9]\d{0,14}$/.test(text));
}

/** One line that does not look like YAML of its own, and holds a comment, an anchor, a tag or an escape. */
function mayBeCut(text: string): boolean {
  return /^[^[{"'\n][^\n]*$/.test(text) && /(^|\s)#|^\s*[&!]|\\|''/.test(text);
}

/** Also gives the data that is a credential by the key that it is printed under. */
function findSpans({ text, prints, printed, isData, credentials }: Printout): {
  spans: Span[];
  named: string[];
} {
  if (prints.length === 0) return { spans: [], named: [] };
  const fragile = [...credentials].filter((one) => !isHarmless(one));
  const cuttable = [...printed].filter((one) => mayBeCut(one) && !credentials.has(one) && isData(one));
  const named = new Set<string>();

  const spans = prints.flatMap(({ start, text: whole }): Span[] => {
    const before = lineBefore(text, start);
    const key = /([\w.-]+)["']?: +["']?$/.exec(before)?.[1] ?? "";
    const underSecret = isCredentialName(key) && isData(whole);
    if (underSecret && !isSecretKey(key)) named.add(whole);
    if (whole === "" || isHarmless(whole)) return [];
    // A block scalar's last line end is no part of the secret.
    const endsLine = (text[start + whole.length] ?? "\n") === "\n";
    const value = endsLine ? whole.replace(/\n$/, "") : whole;
    const all = { start, end: start + value.length, value };
    if (underSecret || credentials.has(whole)) return [{ ...all, isCredential: true }];
    // Text that the template made for itself may be meant as a comment, unless it is all that a key is given.
    if (mayBeCut(value) && (isData(whole) ? before.trim() : key && (endsLine || isCredentialName(key))))
      return [{ ...all, isCredential: false }];
    return spansWithin(whole, [
      ...fragile.filter((one) => printed.has(one) || (one.length >= 4 && resolveBare(one) === one)),
      ...cuttable,
    ]).map((span) => ({
      ...span,
      start: start + span.start,
      end: start + span.end,
      isCredential: credentials.has(span.value),
    }));
  });
  return { spans, named: [...named] };
}

/** Where values stand in longer text, such as a URL or what a macro made, unless a filter has quoted them. */
function spansWithin(text: string, values: readonly string[]): Omit<Span, "isCredential">[] {
  const found = values.flatMap((value) => {
    const doubled = value.replaceAll("\\", "\\\\");
    // Python prints the text in a list or mapping with escapes that YAML does not read.
    const asPython = doubled !== value && text.includes(`'${doubled}'`) && !text.includes(`'${value}'`);
    const quoted = [JSON.stringify(value).slice(1, -1), value.replaceAll("'", "''")];
    if (!asPython && quoted.some((one) => one !== value && text.includes(one))) return [];
    const spelling = asPython ? doubled : value;
    const spans = [];
    for (let at = text.indexOf(spelling); at !== -1; at = text.indexOf(spelling, at + spelling.length))
      spans.push({ start: at, end: at + spelling.length, value });
    return spans;
  });
  let reached = 0;
  return found
    .sort((a, b) => a.start - b.start || b.end - a.end)
    .filter(({ start, end }) => {
      const apart = start >= reached;
      if (apart) reached = end;
      return apart;
    });
}

function withMarks(text: string, spans: readonly Span[]): string {
  const parts = spans.map(
    ({ start }, index) => `${text.slice(spans[index - 1]?.end ?? 0, start)}printed${index}value`,
  );
  return parts.join("") + text.slice(spans.at(-1)?.end ?? 0);
}

function restore(marked: string, spans: readonly Span[]): string {
  return marked.replace(MARK, (mark, index: string) => spans[Number(index)]?.value ?? mark);
}

function withKeysRestored(entries: ReadonlyMap<string, Node>, spans: readonly Span[]): Map<string, Node> {
  return new Map(Array.from(entries, ([key, item]) => [restore(key, spans), item]));
}

/** `reference` is the scalar as it reads with marks in it, and `node` what stands in its place without them. */
function harmTo({ value: marked }: Scalar, node: Node, spans: readonly Span[]): Fault | undefined {
  if (typeof marked !== "string") return undefined;
  const within = Array.from(marked.matchAll(MARK), ([, index]) => spans[Number(index)]);
  if (within.length === 0) return undefined;
  const isCredential = within.some((span) => span?.isCredential);
  const meant = restore(marked, spans);
  const subject = `the ${isCredential ? "secret" : "value"} that is printed here`;
  const { value, bare } = node.kind === "scalar" ? node : { value: undefined, bare: undefined };
  if (typeof value === "string" && (value === meant || (!isCredential && value === meant.trim())))
    return undefined;
  if (typeof value === "number" && String(value) === meant) return undefined;
  if (bare !== meant) return { message: `YAML cuts or changes ${subject}`, hint: HINT };
  return {
    message: `YAML reads ${subject} as ${value === null ? "no value" : `a ${typeof value}`}`,
    hint: HINT,
  };
}
