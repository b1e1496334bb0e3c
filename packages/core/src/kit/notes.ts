// A mark in free text, below what people wrote there.
import { checksum, DAMAGED } from "./marks.ts";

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
