import { isJsonArray, type Json, type JsonObject, membersOf } from "@spindrift/core";
import { escaped } from "../style.ts";
import { type Item, sortedMembers } from "../values.ts";
import { pythonScalar } from "./nested.ts";

const WIDTH = 80;
const ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", "\\": "\\\\" };

function quoted(text: string): string {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const body = text.replace(/[\\\p{C}]|[^\P{Z} ]/gu, (found) => ESCAPES[found] ?? escaped(found));
  return quote + body.replaceAll(quote, `\\${quote}`) + quote;
}

export function repr({ value, ...spelling }: Item, sorted = false): string {
  if (typeof value === "string") return quoted(value);
  if (typeof value !== "object" || value === null) return pythonScalar(value, spelling);
  const inside = labelled(value, sorted).map(([label, item]) => label + repr(item, sorted));
  return isJsonArray(value) ? `[${inside.join(", ")}]` : `{${inside.join(", ")}}`;
}

function labelled(collection: JsonObject | readonly Json[], sorted: boolean): [label: string, Item][] {
  if (isJsonArray(collection)) return membersOf(collection).map((item) => ["", item]);
  const members = sorted ? sortedMembers(collection) : membersOf(collection);
  return members.map((member) => [`${repr({ value: member.key })}: `, member]);
}

export function str(item: Item): string {
  return typeof item.value === "string" ? item.value : repr(item);
}

/** `pprint.pformat`, except that long text stays on one line. `closing` is what must still fit after it. */
export function pformat(whole: Item, step: number, column = 0, closing = 0): string {
  const { value } = whole;
  const line = repr(whole, true);
  if (line.length <= WIDTH - column - closing || typeof value !== "object" || value === null) return line;
  const items = labelled(value, true);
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
