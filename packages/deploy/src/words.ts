/** One word for a POSIX shell, whatever it contains. */
export function quote(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function joinWords(words: readonly string[]): string {
  return words.map(quote).join(" ");
}

const PIECE = /([ \t\r\n]+)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^ \t\r\n'"\\]+)/gsy;

/** Splits as a shell would, but expands nothing. Undefined if a quote or an escape is left open. */
export function splitWords(line: string): string[] | undefined {
  const words: string[] = [];
  let word: string | undefined;
  let read = 0;
  for (const [whole, space, single, double, escaped, plain] of line.matchAll(PIECE)) {
    read += whole.length;
    if (space !== undefined) {
      if (word !== undefined) words.push(word);
      word = undefined;
    } else if (escaped !== "\n") {
      word = (word ?? "") + (single ?? escaped ?? plain ?? double?.replace(/\\([$`"\\])|\\\n/g, "$1"));
    }
  }
  if (word !== undefined) words.push(word);
  return read === line.length ? words : undefined;
}
