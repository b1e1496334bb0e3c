import { Walk } from "../limits.ts";
import {
  Bytes,
  Dict,
  defined,
  Instance,
  isLenient,
  isTuple,
  itemsOf,
  Sequence,
  Undefined,
  type Value,
} from "./values.ts";

const ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", "\\": "\\\\" };

export function floatText(value: number): string {
  if (Number.isNaN(value)) return "nan";
  if (!Number.isFinite(value)) return value > 0 ? "inf" : "-inf";
  if (value === 0) return Object.is(value, -0) ? "-0.0" : "0.0";
  if (Math.abs(value) >= 1e16 || Math.abs(value) < 1e-4) {
    return value.toExponential().replace(/e([+-])(\d)$/, "e$10$2");
  }
  return Number.isInteger(value) ? `${value}.0` : `${value}`;
}

export function hexEscape(character: string): string {
  const digits = (character.codePointAt(0) ?? 0).toString(16);
  if (digits.length <= 2) return `\\x${digits.padStart(2, "0")}`;
  return digits.length <= 4 ? `\\u${digits.padStart(4, "0")}` : `\\U${digits.padStart(8, "0")}`;
}

function quoted(text: string): string {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const body = text.replace(/(?! )[\\\p{C}\p{Z}]/gu, (found) => ESCAPES[found] ?? hexEscape(found));
  return quote + body.replaceAll(quote, `\\${quote}`) + quote;
}

export function doubleQuoted(text: string): string {
  return JSON.stringify(text).replace(/(?! )[\p{C}\p{Z}]/gu, hexEscape);
}

function show(value: Value, walk: Walk, depth: number, forYaml = false): string {
  walk.visit(depth, value);
  if (typeof value === "string") return quoted(value);
  if (value === null || typeof value !== "object") {
    const text = str(value);
    walk.add(text.length);
    return text;
  }
  // jinja2 prints the word "Undefined" here, which would reach a machine's settings as if it were meant.
  if (value instanceof Undefined) return value.lenient ? "Undefined" : str(value);
  if (value instanceof Instance) return `<${value.type}>`;
  if (value instanceof Bytes)
    return `b${show(value.data.toString("latin1"), walk, depth).replace(/[^ -~]/g, hexEscape)}`;
  const inner = (item: Value): string => show(item, walk, depth + 1, forYaml);
  if (value instanceof Dict) {
    const pairs = value.entries().map(([key, item]) => {
      const text = inner(item);
      const hasBreaks = forYaml && typeof item === "string" && /[\n\r\t]/.test(item);
      return `${inner(key)}: ${hasBreaks ? doubleQuoted(item) : text}`;
    });
    return `{${pairs.join(", ")}}`;
  }
  if (!(value instanceof Sequence)) return `[${value.map(inner).join(", ")}]`;
  if (value.label) return value.label;
  const { type, items } = value;
  const body = items.map(inner).join(", ");
  if (type === "set") return body ? `{${body}}` : "set()";
  return isTuple(value) ? `(${body}${items.length === 1 ? "," : ""})` : `${type}([${body}])`;
}

/** Python's `repr`. */
export function repr(value: Value): string {
  return show(value, new Walk(), 0);
}

/** Python's `str`. */
export function str(value: Value): string {
  if (typeof value === "string") return value;
  if (typeof value === "bigint") return value.toString();
  if (typeof value === "number") return floatText(value);
  if (typeof value === "boolean") return value ? "True" : "False";
  if (value === null) return "None";
  if (value instanceof Instance) return value.behaviour.text ?? repr(value);
  if (value instanceof Undefined) value.onText?.();
  return isLenient(value) ? "" : repr(defined(value));
}

/** What `{{ }}` writes. As in Salt 3008, a dict's text with a line break or a tab is quoted so that YAML reads it back. */
export function printed(value: Value): string {
  return value instanceof Dict || itemsOf(value) ? show(value, new Walk(), 0, true) : str(value);
}
