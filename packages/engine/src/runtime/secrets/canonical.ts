import { scryptSync } from "node:crypto";
import { isJsonArray, isSecretKey, MASK, type Member, membersOf } from "@spindrift/core";

/** A line that speaks of a secret, with the lines that are indented under it. */
const SECRET_LINES =
  /^([ \t]*)(?=\S)(?:.*(?:pass|pwd|secret|token|psk|credential|(?:api|access|priv\w*)[ _-]?key|:\/\/[^\s/@]*:[^\s/@]*@)).*(?:\r?\n\1[ \t].*)*/gim;

/**
 * A value as text to digest. The order of keys means nothing, and nor do quotes around a number. With `mask`, whatever
 * stands under a secret's name is left out too.
 */
export function canonical(
  { value, written, float }: Omit<Member, "key">,
  mask?: (text: string) => string,
): string {
  if (value === null) return "null";
  if (typeof value !== "object") {
    const text = String(typeof value === "number" ? (written ?? (float ? `${value}.0` : value)) : value);
    return JSON.stringify(mask?.(text) ?? text);
  }
  const members = membersOf(value);
  if (isJsonArray(value)) return `[${members.map((item) => canonical(item, mask)).join()}]`;
  const keys = Object.keys(value);
  const entries = members.map((entry) => {
    const hidden = mask && typeof entry.value !== "boolean" && isSecretKey(String(entry.key), keys);
    return `${JSON.stringify(String(entry.key))}:${hidden ? MASK : canonical(entry, mask)}`;
  });
  return `{${entries.sort().join()}}`;
}

/** User data and command lines hold passwords that nobody has marked, and a quick digest would confirm a guess. */
export function withoutSecretLines(text: string): string {
  return text.replace(SECRET_LINES, MASK);
}

/** For text that a plan's reader may not see, and so should not be able to guess at quickly. */
export function slowDigest(text: string, salt: string): string {
  return scryptSync(text, salt, 16).toString("hex");
}
