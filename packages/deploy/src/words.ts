/** One word for a POSIX shell, whatever it contains. */
export function quote(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function joinWords(words: readonly string[]): string {
  return words.map(quote).join(" ");
}

/** The words of a line as a shell would take off their quotes, each with its place. Nothing is expanded. */
export function splitWords(line: string): { value: string; start: number }[] {
  return [...line.matchAll(/(?:[^\s'"\\]|'[^']*'|"(?:[^"\\]|\\.)*"|\\.)+/gs)].map(({ 0: word, index }) => ({
    value: word.replace(
      /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs,
      (_, single?: string, double?: string, escaped?: string) =>
        single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? "",
    ),
    start: index,
  }));
}

const CLOSED = /^(?:[^'"\\]|'[^']*'|"(?:[^"\\]|\\.)*"|\\.)*$/s;

/** Whether a line certainly leaves a quote or an escape open. Comments and nested commands take a shell to read. */
export function leavesQuoteOpen(line: string): boolean {
  return !/[#`]|\$[({']|<</.test(line) && !CLOSED.test(line);
}

/** Salt puts a line of `inline_script` in double quotes, so one that was written for it escapes all of its own. */
export function isEscapedForSalt(line: string): boolean {
  return /\\["$`]/.test(line) && !line.replace(/\\./gs, "").includes('"');
}
