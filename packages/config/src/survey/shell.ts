// The commands in a line or script of the shell, without running or expanding anything.
import { lineBreaks } from "./code.ts";

export interface Command {
  /** The program, then its arguments, without their quotes. */
  readonly words: readonly string[];
  /** How many lines into the text it begins. */
  readonly offset: number;
}

const WORD = /\\\n|#[^\n]*|[;&|()`\n]|(?:[^\s;&|()`"'\\]+|\\[^\n]|"[^"\\]*(?:\\.[^"\\]*)*"|'[^']*')+/gs;
/** What may stand before the program: keywords, programs that run another, their options, and a crontab's fields. */
const PRELUDE =
  /^(?:[!{…]|if|then|elif|else|do|while|until|root|(?:\S*\/)?(?:sudo|env|exec|nohup|nice|ionice|time|timeout|xargs|flock|chronic)|\w+=.*|-.*|[\d*/,.-]+[smh]?|@\w+|\S+\.lock)$/s;
const DEEPEST = 3;

export function commandsIn(text: string, depth = 0): Command[] {
  const commands: Command[] = [];
  let words: string[] = [];
  let previous = "";
  let offset = 0;
  for (const [written] of text.matchAll(WORD)) {
    if (/^[;&|()`\n]$/.test(written)) words = [];
    else if (!/^(#|\\\n)/.test(written)) {
      const word = written.replace(/"([^"]*)"|'([^']*)'/g, "$1$2").replace(/^Exec\w+=[-@+]*/, "");
      const substituted = /"[^"]*?(?:\$\(|`)(.*)"$/s.exec(written.slice(0, 10_000))?.[1];
      const script = /^-l?c$/.test(previous) && /\s/.test(word) ? word : substituted;
      for (const inner of script && depth < DEEPEST ? commandsIn(script, depth + 1) : [])
        commands.push({ ...inner, offset: offset + inner.offset });
      if (words.length > 0) words.push(word);
      else if (!PRELUDE.test(word) && previous !== "-u") {
        words = [word];
        commands.push({ words, offset });
      }
      previous = word;
    }
    offset += lineBreaks(written);
  }
  return commands;
}
