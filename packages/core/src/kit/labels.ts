// A mark in labels that are too short and too plain to hold it as it is.
import { fromBase32, toBase32 } from "@exodus/bytes/base32.js";
import { checksum, DAMAGED, MARK_TAG } from "./marks.ts";

type Labels = Readonly<Record<string, string>>;

const OWN_LABEL = /^spindrift(-\d+|-stack)?$/;
const LABEL_VALUE = /^[a-z0-9]([a-z0-9_-]{0,61}[a-z0-9])?$/;

/** The labels that are not part of a mark. */
export function withoutMarkLabels(labels: Labels): Labels {
  return Object.fromEntries(Object.entries(labels).filter(([name]) => !OWN_LABEL.test(name)));
}

/**
 * These labels with `mark` in place of any earlier one. It takes up to nine labels, of at most 63 lower-case letters,
 * digits, `-` and `_`. `spindrift-stack` repeats the stack's name, for people to select by.
 */
export function withMarkLabels(labels: Labels, mark: string): Labels {
  const encoded = toBase32(Buffer.from(mark), { padding: false }).toLowerCase();
  const pieces = encoded.match(/.{1,63}/g) ?? [];
  const stack = / stack=(\S+)/.exec(mark)?.[1] ?? "";
  return {
    ...withoutMarkLabels(labels),
    [MARK_TAG]: `${pieces.length}-${checksum(encoded)}`,
    ...Object.fromEntries(pieces.map((piece, index) => [`${MARK_TAG}-${index + 1}`, piece])),
    ...(LABEL_VALUE.test(stack) && { [`${MARK_TAG}-stack`]: stack }),
  };
}

/** The mark that `withMarkLabels` stored. One of which any piece is lost or altered reads as damaged. */
export function markInLabels(labels: Labels): string | undefined {
  if (!Object.keys(labels).some((name) => OWN_LABEL.test(name))) return undefined;
  const [, count = 0, sum] = /^(\d\d?)-(.*)$/.exec(labels[MARK_TAG] ?? "") ?? [];
  const pieces = Array.from({ length: Number(count) }, (_, index) => labels[`${MARK_TAG}-${index + 1}`]);
  const encoded = pieces.join("");
  return sum === checksum(encoded) ? Buffer.from(fromBase32(encoded)).toString() : DAMAGED;
}
