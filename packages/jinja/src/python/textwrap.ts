// Python's `textwrap.wrap`, with tabs and spaces left as they are.
import { fail } from "../errors.ts";
import { iterate, length } from "./values.ts";

const [SPACE, LETTER, WORD] = ["[\\t-\\r ]", "[\\p{L}_]", "[\\p{L}\\p{N}_]"];
const BEFORE_DASH = `(?<=${WORD}|[!"'&.,?])`;
const HYPHEN = `-(?<=${LETTER}-?${LETTER}-)(?=${LETTER}-?${LETTER})`;
const WORD_END = `${HYPHEN}|(?=${SPACE}|$)|${BEFORE_DASH}(?=-{2,}${WORD})`;
const PIECES = new RegExp(`${SPACE}+|${BEFORE_DASH}-{2,}(?=${WORD})|[^]+?(?:${WORD_END})`, "gu");

export function wrap(text: string, width: number, breaksWords: boolean, breaksHyphens: boolean): string[] {
  if (width <= 0) fail("the width must be above zero");
  const letters = iterate(text);
  const between = (from: number, to: number): string => letters.slice(from, to).join("");
  let total = 0;
  /** Where each piece ends, the last first. */
  const ends = (text.match(breaksHyphens ? PIECES : /[\t-\r ]+|[^\t-\r ]+/g) ?? [])
    .map((piece) => {
      total += length(piece);
      return total;
    })
    .reverse();
  const nextEnd = (): number => ends.at(-1) ?? Number.POSITIVE_INFINITY;
  const lines: string[] = [];
  for (let at = 0; ends.length > 0; ) {
    if (lines.length > 0 && between(at, at + 1).trim() === "" && between(at, nextEnd()).trim() === "")
      at = ends.pop() ?? at;
    const start = at;
    let lastPiece = at;
    while (nextEnd() - start <= width) [lastPiece, at] = [at, ends.pop() ?? at];
    const isTooLong = ends.length > 0 && nextEnd() - at > width;
    if (isTooLong && breaksWords) {
      const fitting = between(at, start + width);
      const hyphen = breaksHyphens ? fitting.lastIndexOf("-") : -1;
      const taken =
        hyphen > 0 && /[^-]/.test(fitting.slice(0, hyphen)) ? fitting.slice(0, hyphen + 1) : fitting;
      [lastPiece, at] = [at, at + length(taken)];
    } else if (isTooLong && at === start) at = ends.pop() ?? at;
    const line = between(start, between(lastPiece, at).trim() === "" ? lastPiece : at);
    if (line) lines.push(line);
  }
  return lines;
}
