import { relative } from "node:path";
import { styleText } from "node:util";

export type Colour = "red" | "green" | "yellow" | "blue" | "cyan" | "magenta" | "bold" | "dim";
export type Paint = (colour: Colour | undefined, text: string) => string;

export function painter(stream: NodeJS.WriteStream, forced: boolean | undefined): Paint {
  const { NO_COLOR, TERM } = process.env;
  const enabled = forced ?? (stream.isTTY === true && !NO_COLOR && TERM !== "dumb");
  return (colour, text) =>
    enabled && colour && text ? styleText(colour, text, { validateStream: false }) : text;
}

/** Names and messages come from providers and guests, and must not be able to drive the terminal. */
export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/[^\P{Cc}\n\t]|[\u2028-\u202e\u2066-\u2069]/gu, escaped);
}

/** For a name, which must not be able to start a line or a column of its own. */
export function oneLine(text: string): string {
  return printable(text.replace(/[\r\n\t]/g, escaped));
}

export function escaped(character: string): string {
  const code = (character.codePointAt(0) ?? 0).toString(16);
  return code.length > 2 ? unicodeEscaped(character) : `\\x${code.padStart(2, "0")}`;
}

export function unicodeEscaped(character: string): string {
  const code = (character.codePointAt(0) ?? 0).toString(16);
  return code.length > 4 ? `\\U${code.padStart(8, "0")}` : `\\u${code.padStart(4, "0")}`;
}

/** Indents every line after the first. */
export function hang(text: string, width: number): string {
  return text.replaceAll("\n", `\n${" ".repeat(width)}`);
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Fills lines with items. One that is longer than `width` stays whole. */
export function wrap(items: readonly string[], separator: string, width: number): string[] {
  const lines: string[] = [];
  for (const item of items) {
    const joined = lines.at(-1) + separator + item;
    if (lines.length > 0 && joined.length <= width) lines[lines.length - 1] = joined;
    else lines.push(item);
  }
  return lines;
}

export function wrapWords(text: string, width: number): string[] {
  return wrap(text.match(/\S+/g) ?? [], " ", width);
}

export function shellWord(word: string): string {
  return /^[\w@:.,/=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Relative to the working directory, if it lies within it. */
export function shortPath(path: string, cwd = process.cwd()): string {
  const short = path.startsWith("/") ? relative(cwd, path) : path;
  return short.startsWith("..") || cwd === "/" ? path : short || ".";
}
