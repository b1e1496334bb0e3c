// The three places where providers let a mark be kept: a tag, short labels, and free text.
import { createHash } from "node:crypto";
import { fromBase32, toBase32 } from "@exodus/bytes/base32.js";
import { DriverError } from "../errors.ts";
import type { Resource } from "../resources.ts";

type Marked = Pick<Resource, "name" | "id" | "mark">;
type Labels = Readonly<Record<string, string>>;

/** The name of the tag that holds a mark, where a tag's value can be 256 characters of any kind. */
export const MARK_TAG = "spindrift";

/** Whether `mark` has yet to be stored. Throws if what is stored is neither that nor what the engine last saw. */
export function needsMark(
  stored: string | undefined,
  request: ({ readonly machine: Marked } | { readonly resource: Marked }) & { readonly mark: string },
): boolean {
  const { name, id, mark } = "machine" in request ? request.machine : request.resource;
  if (stored === request.mark) return false;
  if (stored === mark) return true;
  throw new DriverError("conflict", `Someone else has changed the mark of ${name} (${id})`);
}

const OWN_LABEL = /^spindrift(-\d+|-stack)?$/;
const LABEL_VALUE = /^[a-z0-9]([a-z0-9_-]{0,61}[a-z0-9])?$/;
/** The engine leaves alone whatever bears a mark that it cannot read. */
const DAMAGED = "spindrift/damaged";

/** Stored beside a mark, since what is left of a damaged one may be valid, and no longer say `protect`. */
const checksum = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 8);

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

const OWN_LINE = /^\[spindrift-v(\d+) (.*)\]\s*$/;

/** Free text, such as a description, in which spindrift keeps lines of its own: `[spindrift-v1 …]`. */
export interface Notes {
  /** What people wrote. */
  readonly text: string;
  /** What is inside the brackets of each of our lines. */
  readonly lines: readonly { readonly version: string; readonly content: string }[];
}

export function splitNotes(notes: string): Notes {
  const all = notes.split("\n");
  const text = all.filter((line) => !OWN_LINE.test(line)).join("\n");
  const lines = all.flatMap((line) => {
    const [, version, content = ""] = OWN_LINE.exec(line) ?? [];
    return version === undefined ? [] : [{ version, content }];
  });
  return { text: text.trimEnd(), lines };
}

/** People's text, followed by these lines in place of any earlier ones. */
export function joinNotes(notes: string, contents: readonly string[]): string {
  const own = contents.map((content) => `[spindrift-v1 ${content}]`).join("\n");
  // The empty line keeps ours out of the user's last Markdown paragraph.
  return [splitNotes(notes).text, own].filter(Boolean).join("\n\n");
}

export function withMarkNote(notes: string, mark: string): string {
  return joinNotes(notes, [`sum=${checksum(mark)} mark=${mark}`]);
}

/** The mark that `withMarkNote` stored. One that was cut short or altered reads as damaged. */
export function markInNotes(notes: string): string | undefined {
  const line = splitNotes(notes).lines.at(-1);
  if (!line) return /\[spindrift-v|sum=\w{8} mark=/.test(notes) ? DAMAGED : undefined;
  const [, sum, mark = ""] = /^sum=(\w+) mark=(.*)$/.exec(line.content) ?? [];
  return line.version === "1" && sum === checksum(mark) ? mark : DAMAGED;
}
