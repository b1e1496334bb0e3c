import { isJsonArray, isJsonObject, type Json } from "@spindrift/core";
import { pythonScalar } from "../../output/nested.ts";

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

function written(
  value: Json,
  scalar: (value: null | boolean | number | string) => string,
  sorted = false,
): string {
  if (isJsonArray(value)) return `[${value.map((item) => written(item, scalar, sorted)).join(", ")}]`;
  if (!isJsonObject(value)) return scalar(value);
  const keys = sorted ? Object.keys(value).sort() : Object.keys(value);
  return `{${keys.map((key) => `${scalar(key)}: ${written(value[key] ?? null, scalar, sorted)}`).join(", ")}}`;
}

export function repr(value: Json, sorted = false): string {
  return written(
    value,
    (scalar) => (typeof scalar === "string" ? quoted(scalar) : pythonScalar(scalar)),
    sorted,
  );
}

export function str(value: Json): string {
  return typeof value === "string" ? value : repr(value);
}

/** `json.dumps`. Without `indent`, one line. */
export function dumps(value: Json, indent: number | undefined): string {
  if (indent === undefined) return written(value, (scalar) => JSON.stringify(scalar));
  // JSON.stringify indents by 1 to 10 spaces only.
  if (indent >= 1 && indent <= 10) return JSON.stringify(value, null, indent);
  return JSON.stringify(value, null, 1).replace(/^ +/gm, (margin) => " ".repeat(margin.length * indent));
}

/** `pprint.pformat`, except that long text stays on one line. `closing` is what must still fit after it. */
export function pformat(value: Json, step: number, column = 0, closing = 0): string {
  const line = repr(value, true);
  if (line.length <= WIDTH - column - closing || typeof value !== "object" || value === null) return line;
  const items: [string, Json][] = isJsonArray(value)
    ? value.map((item) => ["", item])
    : Object.keys(value)
        .sort()
        .map((key) => [`${quoted(key)}: `, value[key] ?? null]);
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
