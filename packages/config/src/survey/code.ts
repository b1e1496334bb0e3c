// Jinja and Python as words. Neither is parsed, since a minion's files may use syntax that only Salt knows.
import type { Entry } from "./outline.ts";

export interface Token {
  readonly kind: "name" | "string" | "symbol";
  /** A string's is without its quotes. */
  readonly text: string;
  readonly line: number;
}

/** Stands for a part of a name or text that only a render could tell. */
export const UNKNOWN = "…";

export interface SplitTemplate {
  /** What lies outside the tags, on the same lines, with `UNKNOWN` for each printed value. */
  readonly text: string;
  /** The same, less what `load_yaml`, `set` and their kin take into a variable. */
  readonly printed: string;
  /** What lies inside them, with the tags' own marks. */
  readonly tokens: readonly Token[];
}

const JINJA_WORD = /\s*(?:"([^"\\]*(?:\\.[^"\\]*)*)"|'([^'\\]*(?:\\.[^'\\]*)*)'|(\w+)|(\S))/sy;
const PYTHON_WORD =
  /\s*(?:#[^\n]*|[rbfu]{0,2}(?:"""(.*?)"""|'''(.*?)'''|"([^"\\\n]*(?:\\.[^"\\\n]*)*)"?|'([^'\\\n]*(?:\\.[^'\\\n]*)*)'?)|(\w+)|(\S))/gisy;

export function lineBreaks(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

/** The last two groups of a word's pattern are a name and a symbol, and the others are strings. */
function tokenOf([whole, ...groups]: RegExpExecArray, lineBefore: number): Token | undefined {
  const index = groups.findIndex((group) => group !== undefined);
  const text = groups[index];
  if (text === undefined) return undefined;
  const kind = index === groups.length - 1 ? "symbol" : index === groups.length - 2 ? "name" : "string";
  return { kind, text, line: lineBefore + lineBreaks(whole) - lineBreaks(text) };
}

export function pythonTokens(source: string): Token[] {
  const tokens: Token[] = [];
  let line = 1;
  for (const word of source.matchAll(PYTHON_WORD)) {
    const token = tokenOf(word, line);
    if (token) tokens.push(token);
    line += lineBreaks(word[0]);
  }
  return tokens;
}

/** `known` gives the text of variables, such as `tpldir`. Whatever is never closed counts as text. */
export function splitTemplate(source: string, known: ReadonlyMap<string, string> = new Map()): SplitTemplate {
  const tokens: Token[] = [];
  const unclosed = new Set<string>();
  let text = "";
  let printed = "";
  let captures = 0;
  let position = 0;
  let line = 1;

  function match(pattern: RegExp, from: number): RegExpExecArray | null {
    pattern.lastIndex = from;
    return pattern.exec(source);
  }

  /** Moves on to `end`. With `instead`, only the line breaks on the way are kept after it. */
  function pass(end: number, instead?: string): void {
    const passed = source.slice(position, end);
    const breaks = lineBreaks(passed);
    const kept = instead === undefined ? passed : instead + "\n".repeat(breaks);
    text += kept;
    printed += captures > 0 ? "\n".repeat(breaks) : kept;
    line += breaks;
    position = end;
  }

  function readTag(open: string): boolean {
    const closing = open === "{{" ? /\s*-?\}\}/y : /\s*[-+]?%\}/y;
    const words: Token[] = [];
    let at = position + (/[-+]/.test(source.charAt(position + 2)) ? 3 : 2);
    for (let braces = 0, here = line; ; ) {
      const end = braces <= 0 && match(closing, at);
      if (end) {
        tokens.push({ kind: "symbol", text: open, line });
        for (const word of words) tokens.push(word);
        tokens.push({ kind: "symbol", text: "%}", line: here });
        const [only] = words.length === 1 ? words : [];
        const value = only?.kind === "name" ? known.get(only.text) : undefined;
        pass(at + end[0].length, open === "{{" ? (value ?? UNKNOWN) : "");
        if (open === "{%") captures = Math.max(0, captures + capturesOpenedBy(words));
        return true;
      }
      const word = match(JINJA_WORD, at);
      const token = word && tokenOf(word, here);
      if (!token) return false;
      if (token.kind === "symbol") braces += Number(token.text === "{") - Number(token.text === "}");
      words.push(token);
      here += lineBreaks(word[0]);
      at += word[0].length;
    }
  }

  function readComment(): boolean {
    const end = source.indexOf("#}", position + 2);
    if (end !== -1) pass(end + 2, "");
    return end !== -1;
  }

  for (let open = match(/\{[{%#]/g, 0); open; open = match(/\{[{%#]/g, position)) {
    const [mark] = open;
    pass(open.index);
    const raw = match(/\{%[-+]?\s*raw\s*-?%\}/y, position);
    if (raw) {
      pass(position + raw[0].length, "");
      pass(match(/\{%[-+]?\s*endraw\b/g, position)?.index ?? source.length);
    } else if (unclosed.has(mark) || !(mark === "{#" ? readComment() : readTag(mark))) {
      unclosed.add(mark);
      pass(position + 2);
    }
  }
  pass(source.length);
  return { text, printed, tokens };
}

function capturesOpenedBy(words: readonly Token[]): number {
  const tag = words[0]?.text ?? "";
  if (tag === "set") return Number(words.length === 2 || spells(words, 2, "|"));
  return Number(tag.startsWith("load_")) - Number(tag === "endset" || tag === "endload");
}

/** Whether the tokens from `index` on are these names and symbols. */
export function spells(tokens: readonly Token[], index: number, ...words: string[]): boolean {
  return words.every((word, step) => {
    const token = tokens[index + step];
    return token?.text === word && token.kind !== "string";
  });
}

/** A look-up in `salt`, `__salt__` or one of their kin. */
export interface Call {
  readonly table: string;
  /** Such as `pillar.get`. It ends in `UNKNOWN` if the rest is worked out at run time. */
  readonly name: string;
  readonly line: number;
  readonly args: readonly Entry[];
  /** The file asks somewhere whether the function exists. */
  readonly guarded: boolean;
}

export function callsIn(tokens: readonly Token[], tables: readonly string[]): Call[] {
  const guards = new Set<string>();
  const calls: Omit<Call, "guarded">[] = [];
  tokens.forEach(({ kind, text: table, line }, index) => {
    if (kind !== "name" || !tables.includes(table) || spells(tokens, index - 1, ".")) return;
    const asked = tokens[index - (spells(tokens, index - 2, "not", "in") ? 3 : 2)];
    if (spells(tokens, index - 1, "in") && asked?.kind === "string") guards.add(asked.text);
    const fetched = spells(tokens, index + 1, ".", "get", "(") ? tokens[index + 4] : undefined;
    if (fetched?.kind === "string") {
      guards.add(fetched.text);
      calls.push({ table, name: fetched.text, line, args: [] });
      return;
    }
    const found = nameAt(tokens, index + 1);
    if (!found) return;
    if (spells(tokens, found.end, "is")) guards.add(found.name);
    // Without a call, `salt.a.b` may be data in a variable of that name.
    else if (spells(tokens, index + 1, "[") || spells(tokens, found.end, "("))
      calls.push({ table, name: found.name, line, args: argumentsAt(tokens, found.end) });
  });
  return calls.map((call) => ({ ...call, guarded: guards.has(call.name) }));
}

/** Reads `['a.b']`, `.a.b` or a mixture of the two. */
function nameAt(tokens: readonly Token[], start: number): { name: string; end: number } | undefined {
  const steps: string[] = [];
  let end = start;
  while (!steps.join(".").includes(".")) {
    const step = tokens[end + 1];
    if (spells(tokens, end, ".") && step?.kind === "name") end += 2;
    else if (!spells(tokens, end, "[") || step?.kind !== "string") return undefined;
    else if (spells(tokens, end + 2, "]") && !/[{]/.test(step.text)) end += 3;
    else return { name: [...steps, step.text.replace(/[%{].*/s, "")].join(".") + UNKNOWN, end };
    steps.push(step.text);
  }
  return { name: steps.join("."), end };
}

/** The uses that matter stand among a call's first words. */
const ARGUMENT_WORDS = 100;

/** The literal texts and `True`s between the brackets that open at `start`, each with its keyword. */
export function argumentsAt(tokens: readonly Token[], start: number): Entry[] {
  const args: Entry[] = [];
  if (!spells(tokens, start, "(")) return args;
  let depth = 0;
  for (const [step, { kind, text, line }] of tokens.slice(start, start + ARGUMENT_WORDS).entries()) {
    if (kind === "symbol") depth += Number(text === "(") - Number(text === ")");
    if (depth === 0) break;
    if (kind !== "string" && !/^true$/i.test(text)) continue;
    const key = spells(tokens, start + step - 1, "=") ? tokens[start + step - 2]?.text : undefined;
    args.push({ line, key, value: text, children: [] });
  }
  return args;
}
