// The mark's `made` field: a short sum for each key that counts only at creation.
import { createHash, createHmac } from "node:crypto";

/** By the tag of a key. `REST` holds those that had no room of their own, combined, and is 0 if all had. */
export type Sums = ReadonlyMap<string, number>;

export interface Digest {
  /** Of each value with its secrets masked. Any host can check these. */
  readonly open: Sums;
  /** Of each value that holds a secret, under a key that a reader of the mark does not have. */
  readonly sealed?: { readonly keyId: string; readonly sums: Sums } | undefined;
}

export const REST = "";
export const DIGEST_FORMAT = /^[\w-]{4}([\w-]{6})*(\.[\w-]{8}([\w-]{6})*)?$/;
const ENTRY_LENGTH = 6;

export function tagOf(field: string): string {
  return createHash("sha256").update(field).digest("base64url").slice(0, 2);
}

export function sumOf(field: string, text: string, key = ""): number {
  return createHmac("sha256", key).update(`${field}\n${text}`).digest().readUIntBE(0, 3);
}

export function idOf(key: string): string {
  return encodeSum(sumOf("id", "", key));
}

export function encodeDigest({ open, sealed }: Digest): string {
  return encodeSums(open) + (sealed ? `.${sealed.keyId}${encodeSums(sealed.sums)}` : "");
}

/** `text` has the `DIGEST_FORMAT`. */
export function decodeDigest(text: string): Digest {
  const [open = "", sealed] = text.split(".");
  return {
    open: decodeSums(open),
    sealed: sealed ? { keyId: sealed.slice(0, 4), sums: decodeSums(sealed.slice(4)) } : undefined,
  };
}

/** Saves `excess` characters by combining the last sums. An edit is still noticed, but less exactly named. */
export function shorten(text: string, excess: number): string {
  const { open, sealed } = decodeDigest(text);
  const count = Math.ceil(excess / ENTRY_LENGTH);
  return encodeDigest({
    open: combine(open, count),
    sealed: sealed && { ...sealed, sums: combine(sealed.sums, count - (open.size - 1)) },
  });
}

function combine(sums: Sums, count: number): Sums {
  const entries = [...sums].filter(([tag]) => tag !== REST);
  const dropped = entries.splice(Math.max(entries.length - count, 0));
  return new Map([[REST, dropped.reduce((rest, [, sum]) => rest ^ sum, sums.get(REST) ?? 0)], ...entries]);
}

function encodeSum(sum: number): string {
  return Buffer.from([sum >> 16, sum >> 8, sum]).toString("base64url");
}

function encodeSums(sums: Sums): string {
  return [...new Map([[REST, 0], ...sums])].map(([tag, sum]) => tag + encodeSum(sum)).join("");
}

function decodeSums(text: string): Sums {
  const entries = [text.slice(0, 4), ...(text.slice(4).match(/.{6}/g) ?? [])];
  return new Map(
    entries.map((entry) => [entry.slice(0, -4), Buffer.from(entry.slice(-4), "base64url").readUIntBE(0, 3)]),
  );
}
