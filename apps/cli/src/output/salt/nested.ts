import { isJsonArray, isJsonObject, type Json, membersOf } from "@spindrift/core";
import { oneLine, type Paint, printable } from "../style.ts";
import { type Item, numberText, sortedMembers } from "../values.ts";

/** Salt's `nested` outputter. */
export function nested(paint: Paint, document: Json, indent = 0): string {
  const lines: string[] = [];

  function write({ value, ...spelling }: Item, depth: number, prefix: string): void {
    const margin = " ".repeat(depth);
    if (isJsonArray(value)) {
      for (const item of membersOf(value)) {
        if (typeof item.value !== "object" || item.value === null) write(item, depth, "- ");
        else {
          lines.push(margin + paint("green", "|_"));
          write(item, depth + 2, isJsonArray(item.value) ? "- " : "");
        }
      }
    } else if (isJsonObject(value)) {
      if (depth > 0) lines.push(margin + paint("cyan", "----------"));
      for (const member of sortedMembers(value)) {
        const key = typeof member.key === "string" ? oneLine(member.key) : pythonScalar(member.key);
        lines.push(`${margin}${paint("cyan", prefix + key)}:`);
        write(member, depth + 4, "");
      }
    } else if (typeof value === "string") {
      const parts = value === "" ? [] : printable(value).replace(/\n$/, "").split("\n");
      for (const [index, part] of parts.entries()) {
        lines.push(margin + paint("green", (index === 0 ? prefix : " ".repeat(prefix.length)) + part));
      }
    } else lines.push(margin + paint("yellow", prefix + pythonScalar(value, spelling)));
  }

  write({ value: document }, indent, "");
  return lines.join("\n");
}

export function pythonScalar(value: null | boolean | number, spelling?: Omit<Item, "value">): string {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  return numberText(value, spelling);
}
