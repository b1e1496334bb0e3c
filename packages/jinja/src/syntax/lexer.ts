import { TemplateError } from "../errors.ts";
import type { RenderOptions } from "../host.ts";
import { MAX_CHARACTERS } from "../limits.ts";

export interface Token {
  readonly kind: "text" | "name" | "string" | "integer" | "float" | "symbol" | "end";
  readonly text: string;
  readonly line: number;
}

export type Whitespace = Pick<RenderOptions, "trimBlocks" | "lstripBlocks">;

const WORDS = [
  ["name", /[\p{ID_Start}_]\p{ID_Continue}*/uy],
  ["float", /(?<!\.)\d+(?:_\d+)*(?:(?:\.\d+(?:_\d+)*)?e[+-]?\d+(?:_\d+)*|\.\d+(?:_\d+)*)/iy],
  ["integer", /0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*/iy],
  ["string", /"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'/sy],
  ["symbol", /\/\/|\*\*|[=!<>]=|[-+/*%~[\](){}<>=.:|,;]/y],
] as const;
const ESCAPE = /\\(?:([0-7]{1,3})|(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|(.))/gs;

export function tokenize(input: string, name: string | undefined, whitespace: Whitespace): Token[] {
  const source = input.replace(/\r\n?/g, "\n");
  const tokens: Token[] = [];
  let position = 0;
  let line = 1;

  function refuse(reason: string, at = line): never {
    throw new TemplateError(reason, name, at);
  }

  function match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = position;
    return pattern.exec(source);
  }

  function advance(length: number): void {
    for (const end = position + length; position < end; position++) if (source[position] === "\n") line++;
  }

  function skipSpace(): void {
    advance(match(/\s*/y)?.[0].length ?? 0);
  }

  function readText(end: number, sign: string | undefined, beforeBlock: boolean): void {
    let text = source.slice(position, end);
    if (sign === "-") text = text.trimEnd();
    else if (sign !== "+" && beforeBlock && whitespace.lstripBlocks) {
      const start = text.lastIndexOf("\n") + 1;
      const startsLine = start > 0 || position === 0 || source[position - 1] === "\n";
      if (startsLine && text.slice(start).trim() === "") text = text.slice(0, start);
    }
    if (text) tokens.push({ kind: "text", text, line });
    advance(end - position);
  }

  function trimAfter(sign: string | undefined, afterBlock: boolean): void {
    if (sign === "-") skipSpace();
    else if (sign !== "+" && afterBlock && whitespace.trimBlocks && source[position] === "\n") advance(1);
  }

  function decodeString(literal: string): string {
    return literal.slice(1, -1).replace(ESCAPE, (whole, octal?: string, hex?: string, letter = "") => {
      if (octal) return String.fromCodePoint(Number.parseInt(octal, 8));
      if (hex) return String.fromCodePoint(Number.parseInt(hex.slice(1), 16));
      if ("xuUN".includes(letter)) refuse(`bad escape '${whole}' in a string; write a backslash as '\\\\'`);
      if (letter === "\n") return "";
      return "\x07\b\f\n\r\t\v\\'\""["abfnrtv\\'\"".indexOf(letter)] ?? whole;
    });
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

  function readTag(open: string, close: string): void {
    const opened = line;
    const ending = close === "%}" ? /([-+]?)%\}/y : /(-?)\}\}/y;
    let braces = 0;
    tokens.push({ kind: "symbol", text: open, line });
    for (;;) {
      skipSpace();
      if (position >= source.length) refuse(`'${open}' is never closed with '${close}'`, opened);
      const end = braces === 0 ? match(ending) : null;
      if (end) {
        tokens.push({ kind: "symbol", text: close, line });
        advance(end[0].length);
        trimAfter(end[1], close === "%}");
        return;
      }
      const token = readWord();
      if (token.kind === "symbol" && token.text === "{") braces++;
      if (token.kind === "symbol" && token.text === "}" && braces-- === 0) {
        refuse(`unexpected '}'; close the '${open}' of line ${opened} with '${close}'`);
      }
      tokens.push(token);
    }
  }

  if (source.length > MAX_CHARACTERS) refuse(`the template is longer than ${MAX_CHARACTERS} characters`);
  for (let open = match(/\{([{%#])([-+]?)/g); open; open = match(/\{([{%#])([-+]?)/g)) {
    readText(open.index, open[2], open[1] !== "{");
    advance(open[0].length);
    const raw = open[1] === "%" ? match(/\s*raw\s*(?:-%\}\s*|%\})/y) : null;
    if (raw) {
      const end = match(/\{%([-+]?)\s*endraw\s*([-+]?)%\}/g) ?? refuse("'raw' is never closed with 'endraw'");
      advance(raw[0].length);
      readText(end.index, end[1], true);
      advance(end[0].length);
      trimAfter(end[2], true);
    } else if (open[1] === "#") {
      const end = match(/([-+]?)#\}/g) ?? refuse("'{#' is never closed with '#}'");
      advance(end.index + end[0].length - position);
      trimAfter(end[1], true);
    } else if (open[1] === "%") readTag("{%", "%}");
    else readTag("{{", "}}");
  }
  readText(source.length, undefined, false);
  tokens.push({ kind: "end", text: "", line });
  return tokens;
}
