import { TemplateError } from "../errors.ts";
import { MAX_CHARACTERS } from "../limits.ts";
import type { Environment } from "./environment.ts";

export interface Token {
  readonly kind: "text" | "name" | "string" | "integer" | "float" | "symbol" | "end";
  readonly text: string;
  readonly line: number;
}

const WORDS = [
  ["name", /[\p{ID_Start}_]\p{ID_Continue}*/uy],
  ["float", /(?<!\.)\d+(?:_\d+)*(?:(?:\.\d+(?:_\d+)*)?e[+-]?\d+(?:_\d+)*|\.\d+(?:_\d+)*)/iy],
  ["integer", /0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*/iy],
  ["string", /"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'/sy],
  ["symbol", /\/\/|\*\*|[=!<>]=|[-+/*%~[\](){}<>=.:|,;]/y],
] as const;
const ESCAPE = /\\(?:([0-7]{1,3})|(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|(.))/gs;

const literally = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** The patterns of a set of delimiters. The longest opening is tried first, as in jinja2. */
function patternsOf(environment: Environment) {
  const [open, close] = [environment.block_start_string, environment.block_end_string].map(literally);
  const openings = [
    ["variable", environment.variable_start_string, ""],
    ["statement", environment.line_statement_prefix, "(?<![^\\n])[ \\t\\v]*"],
    ["remark", environment.line_comment_prefix, "(?<![^\\S\\n])[^\\S\\n]*"],
    ["comment", environment.comment_start_string, ""],
    ["block", environment.block_start_string, ""],
  ] as const;
  const choices = openings
    .filter(([, start]) => start !== "")
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([kind, start, before]) => `(?<${kind}>${before}${literally(start)})`);
  return {
    opening: new RegExp(`(?:${choices.join("|")})(?<sign>[-+]?)`, "g"),
    raw: new RegExp(`\\s*raw\\s*(?:-${close}\\s*|${close})`, "y"),
    endRaw: new RegExp(`${open}([-+]?)\\s*endraw\\s*([-+]?)${close}`, "g"),
    endComment: new RegExp(`([-+]?)${literally(environment.comment_end_string)}`, "g"),
    endBlock: new RegExp(`([-+]?)${close}`, "y"),
    endVariable: new RegExp(`(-?)${literally(environment.variable_end_string)}`, "y"),
  };
}

/** Whatever the delimiters, tags come out between `{%` and `%}` or `{{` and `}}`. `removedLine` is counted though absent. */
export function tokenize(
  input: string,
  name: string | undefined,
  environment: Environment,
  removedLine?: number,
): Token[] {
  const whole = input.replace(/\r\n?/g, "\n");
  const source = environment.keep_trailing_newline || !whole.endsWith("\n") ? whole : whole.slice(0, -1);
  const patterns = patternsOf(environment);
  const withNewlines = (text: string): string => text.replaceAll("\n", environment.newline_sequence);
  const tokens: Token[] = [];
  let position = 0;
  let line = removedLine === 1 ? 2 : 1;

  function refuse(reason: string, at = line): never {
    throw new TemplateError(reason, name, at);
  }

  function match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = position;
    return pattern.exec(source);
  }

  function advance(length: number): void {
    for (const end = position + length; position < end; position++)
      if (source[position] === "\n" && ++line === removedLine) line++;
  }

  function skipSpace(): void {
    advance(match(/\s*/y)?.[0].length ?? 0);
  }

  function readText(end: number, sign: string | undefined, beforeBlock: boolean): void {
    let text = source.slice(position, end);
    if (sign === "-") text = text.trimEnd();
    else if (sign !== "+" && beforeBlock && environment.lstrip_blocks) {
      const start = text.lastIndexOf("\n") + 1;
      const startsLine = start > 0 || position === 0 || source[position - 1] === "\n";
      if (startsLine && text.slice(start).trim() === "") text = text.slice(0, start);
    }
    if (text) tokens.push({ kind: "text", text: withNewlines(text), line });
    advance(end - position);
  }

  function trimAfter(sign: string | undefined, afterBlock: boolean): void {
    if (sign === "-") skipSpace();
    else if (sign !== "+" && afterBlock && environment.trim_blocks && source[position] === "\n") advance(1);
  }

  function decodeString(literal: string): string {
    return withNewlines(literal.slice(1, -1)).replace(
      ESCAPE,
      (whole, octal?: string, hex?: string, letter = "") => {
        if (octal) return String.fromCodePoint(Number.parseInt(octal, 8));
        if (hex) return String.fromCodePoint(Number.parseInt(hex.slice(1), 16));
        if ("xuUN".includes(letter)) refuse(`bad escape '${whole}' in a string; write a backslash as '\\\\'`);
        if (letter === "\n") return "";
        return "\x07\b\f\n\r\t\v\\'\""["abfnrtv\\'\"".indexOf(letter)] ?? whole;
      },
    );
  }

  function readWord(): Token {
    for (const [kind, pattern] of WORDS) {
      const word = match(pattern)?.[0];
      if (word === undefined) continue;
      const token = { kind, text: kind === "string" ? decodeString(word) : word, line };
      advance(word.length);
      return token;
    }
    const character = source.charAt(position);
    return refuse(
      `"'`.includes(character) ? "a string is never closed" : `unexpected character '${character}'`,
    );
  }

  function readTag(kind: "block" | "variable" | "statement"): void {
    const opened = line;
    const isLine = kind === "statement";
    const [open, close] = isLine
      ? [environment.line_statement_prefix, "a new line"]
      : [environment[`${kind}_start_string`], environment[`${kind}_end_string`]];
    const ending = isLine ? /\s*(?:\n|$)/y : kind === "block" ? patterns.endBlock : patterns.endVariable;
    // A forgotten bracket is best reported at the end of its tag, unless a bracket may be taken for that end.
    const brackets = isLine || /^[)\]>]/.test(close) ? ["([{", ")]}"] : ["{", "}"];
    let depth = 0;
    tokens.push({ kind: "symbol", text: kind === "variable" ? "{{" : "{%", line });
    for (;;) {
      if (!isLine || depth > 0 || !match(ending)) skipSpace();
      const end = depth === 0 ? match(ending) : null;
      if (end) {
        tokens.push({ kind: "symbol", text: kind === "variable" ? "}}" : "%}", line });
        advance(end[0].length);
        trimAfter(end[1], kind === "block");
        return;
      }
      if (position >= source.length) refuse(`'${open}' is never closed with '${close}'`, opened);
      const token = readWord();
      if (token.kind === "symbol" && brackets[0]?.includes(token.text)) depth++;
      if (token.kind === "symbol" && brackets[1]?.includes(token.text) && depth-- === 0) {
        refuse(`unexpected '${token.text}'; close the '${open}' of line ${opened} with '${close}'`);
      }
      tokens.push(token);
    }
  }

  if (source.length > MAX_CHARACTERS) refuse(`the template is longer than ${MAX_CHARACTERS} characters`);
  for (let open = match(patterns.opening); open; open = match(patterns.opening)) {
    const { sign, variable, block, comment, remark } = open.groups ?? {};
    readText(open.index, sign, !variable);
    advance(open[0].length);
    const raw = block ? match(patterns.raw) : null;
    if (raw) {
      const end = match(patterns.endRaw) ?? refuse("'raw' is never closed with 'endraw'");
      advance(raw[0].length);
      readText(end.index, end[1], true);
      advance(end[0].length);
      trimAfter(end[2], true);
    } else if (comment) {
      const end =
        match(patterns.endComment) ??
        refuse(`'${comment}' is never closed with '${environment.comment_end_string}'`);
      advance(end.index + end[0].length - position);
      trimAfter(end[1], true);
    } else if (remark) advance(match(/[^\n]*/y)?.[0].length ?? 0);
    else readTag(block ? "block" : variable ? "variable" : "statement");
  }
  readText(source.length, undefined, false);
  tokens.push({ kind: "end", text: "", line });
  return tokens;
}
