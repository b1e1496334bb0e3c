// What every outputter needs in order to print `2.0` as `2.0`, and the key `10` as a number.
import {
  isJsonArray,
  type Json,
  type JsonObject,
  type Member,
  membersOf,
  withMembers,
} from "@spindrift/core";
import { unicodeEscaped } from "./style.ts";

/** A value, with what only its mapping or list knows of it. */
export type Item = Omit<Member, "key">;

/** Drops what is undefined, as a round trip through JSON would, but loses nothing else. */
export function jsonOf(document: unknown): Json {
  if (typeof document !== "object" || document === null) return (document ?? null) as Json;
  if ("toJSON" in document && typeof document.toJSON === "function") return jsonOf(document.toJSON());
  const collection = document as JsonObject | readonly Json[];
  const members = membersOf(collection);
  const kept = members
    .filter(({ value }) => value !== undefined || isJsonArray(collection))
    .map((member) => {
      const value = jsonOf(member.value);
      return value === member.value ? member : { ...member, value };
    });
  return members.every((member, index) => member === kept[index])
    ? collection
    : withMembers(collection, kept);
}

export function numberText(value: number, { float, written }: Omit<Item, "value"> = {}): string {
  if (!Number.isFinite(value)) return String(value).toLowerCase().replace("infinity", "inf");
  // A double cannot hold every digit of a 64-bit id.
  if (!Number.isSafeInteger(value) && written !== undefined && /^-?[1-9]\d*$/.test(written)) return written;
  return float && Number.isInteger(value) ? value.toFixed(1) : String(value);
}

/** A mapping's members in the order of Python's `sorted`, with numbers before text. */
export function sortedMembers(collection: JsonObject): Member[] {
  return membersOf(collection).toSorted(({ key: a }, { key: b }) => {
    if (typeof a === "number") return typeof b === "number" ? a - b : -1;
    if (typeof b === "number") return 1;
    return Number(String(a) > String(b)) - Number(String(a) < String(b));
  });
}

/** `layout` is an indent, or one line with or without the spaces that Python's `json.dumps` puts there. */
export function jsonText(document: Json, layout: number | "spaced" | "compact"): string {
  const step = typeof layout === "number" ? " ".repeat(layout) : "";
  const space = layout === "compact" ? "" : " ";
  function write({ value, ...spelling }: Item, margin: string): string {
    if (typeof value === "number" && Number.isFinite(value)) return numberText(value, spelling);
    if (typeof value !== "object" || value === null) return JSON.stringify(value);
    const isList = isJsonArray(value);
    const parts = membersOf(value).map(
      (member) =>
        (isList ? "" : `${JSON.stringify(String(member.key))}:${space}`) + write(member, margin + step),
    );
    const inside =
      typeof layout !== "number" || parts.length === 0
        ? parts.join(`,${space}`)
        : `\n${margin}${step}${parts.join(`,\n${margin}${step}`)}\n${margin}`;
    return isList ? `[${inside}]` : `{${inside}}`;
  }
  // JSON lets these stand bare, and a terminal would obey them.
  return write({ value: document }, "").replace(/[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g, unicodeEscaped);
}
