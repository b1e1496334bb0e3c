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
  return text
    .replaceAll("\r\n", "\n")
    .replace(/[^\P{Cc}\n\t]/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

/** Indents every line after the first. */
export function hang(text: string, width: number): string {
  return text.replaceAll("\n", `\n${" ".repeat(width)}`);
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
