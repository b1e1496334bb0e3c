import { isJsonArray, membersOf } from "@spindrift/core";
import { type Item, sortedMembers } from "../values.ts";
import { pythonScalar } from "./nested.ts";

const WIDTH = 80;
const ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", "\\": "\\\\" };

function quoted(text: string): string {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const escaped = text.replace(/[\\\p{C}]|[^\P{Z} ]/gu, (character) => {
    const code = character.codePointAt(0) ?? 0;
    const [letter, digits] = code < 0x100 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
    return ESCAPES[character] ?? `\\${letter}${code.toString(16).padStart(digits, "0")}`;
  });
  return quote + escaped.replaceAll(quote, `\\${quote}`) + quote;
}

export function repr({ value, ...spelling }: Item, sorted = false): string {
  if (typeof value === "string") return quoted(value);
  if (typeof value !== "object" || value === null) return pythonScalar(value, spelling);
  if (isJsonArray(value))
    return `[${membersOf(value)
      .map((item) => repr(item, sorted))
      .join(", ")}]`;
  const members = sorted ? sortedMembers(value) : membersOf(value);
  return `{${members.map((member) => `${repr({ value: member.key })}: ${repr(member, sorted)}`).join(", ")}}`;
}

export function str(item: Item): string {
  return typeof item.value === "string" ? item.value : repr(item);
}

/** `pprint.pformat`, except that long text stays on one line. `closing` is what must still fit after it. */
export function pformat(whole: Item, step: number, column = 0, closing = 0): string {
  const { value } = whole;
  const line = repr(whole, true);
  if (line.length <= WIDTH - column - closing || typeof value !== "object" || value === null) return line;
  const items: [string, Item][] = isJsonArray(value)
    ? membersOf(value).map((item) => ["", item])
    : sortedMembers(value).map((member) => [`${repr({ value: member.key })}: `, member]);
  if (items.length === 0) return line;
  const margin = column + step;
  const lines = items.map(
    ([label, item], index) =>
      label + pformat(item, step, margin + label.length, index === items.length - 1 ? closing + 1 : 1),
  );
  return (
    line.charAt(0) +
    " ".repeat(Math.max(0, step - 1)) +
    lines.join(`,\n${" ".repeat(margin)}`) +
    line.slice(-1)
  );
}
