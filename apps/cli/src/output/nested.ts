import { isJsonArray, isJsonObject, type Json } from "@spindrift/core";
import { type Paint, printable } from "./style.ts";

/** Salt's `nested` outputter. */
export function nested(paint: Paint, document: Json, indent = 0): string {
  const lines: string[] = [];

  function write(value: Json, depth: number, prefix: string): void {
    const margin = " ".repeat(depth);
    if (isJsonArray(value)) {
      for (const item of value) {
        if (typeof item !== "object" || item === null) write(item, depth, "- ");
        else {
          lines.push(margin + paint("green", "|_"));
          write(item, depth + 2, isJsonArray(item) ? "- " : "");
        }
      }
    } else if (isJsonObject(value)) {
      if (depth > 0) lines.push(margin + paint("cyan", "----------"));
      for (const key of Object.keys(value).sort()) {
        lines.push(`${margin}${paint("cyan", prefix + printable(key))}:`);
        write(value[key] ?? null, depth + 4, "");
      }
    } else if (typeof value === "string") {
      const parts = value === "" ? [] : printable(value).replace(/\n$/, "").split("\n");
      for (const [index, part] of parts.entries()) {
        lines.push(margin + paint("green", (index === 0 ? prefix : " ".repeat(prefix.length)) + part));
      }
    } else lines.push(margin + paint("yellow", prefix + pythonScalar(value)));
  }

  write(document, indent, "");
  return lines.join("\n");
}

export function pythonScalar(value: null | boolean | number): string {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  return String(value);
}
