import { Refusal } from "./exit.ts";
import { FLAGS, type Flag } from "./flags.ts";

export interface Parsed {
  /** By each flag's key. */
  readonly given: Readonly<Record<string, boolean | string | readonly string[]>>;
  readonly positionals: readonly string[];
}

/** Reads arguments as Python's optparse does. */
export function parseArguments(argv: readonly string[]): Parsed {
  const rest = [...argv];
  const given: Record<string, Parsed["given"][string]> = {};
  const positionals: string[] = [];

  function take({ key, values }: Flag, spelling: string, attached: string | undefined): void {
    if (values.length === 0) {
      if (attached !== undefined) throw new Refusal(`${spelling} option does not take a value`);
      given[key] = key !== "deploy";
      return;
    }
    if (attached !== undefined) rest.unshift(attached);
    const taken = rest.splice(0, values.length);
    if (taken.length < values.length)
      throw new Refusal(`${spelling} option requires ${values.join(" and ")}`);
    given[key] = values.length === 1 ? taken.join() : taken;
  }

  function takeBundle(letters: string): void {
    const spelling = `-${letters.charAt(0)}`;
    const flag = FLAGS.find(({ spellings }) => spellings.includes(spelling));
    if (!flag) throw new Refusal(`no such option: ${spelling}`);
    const tail = letters.slice(1) || undefined;
    take(flag, spelling, flag.values.length > 0 ? tail : undefined);
    if (tail && flag.values.length === 0) takeBundle(tail);
  }

  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === "--") positionals.push(...rest.splice(0));
    else if (word.startsWith("--")) {
      const [, spelling = word, attached] = /^(.*?)=(.*)$/s.exec(word) ?? [];
      take(longFlag(spelling), spelling, attached);
    } else if (word.startsWith("-") && word !== "-") takeBundle(word.slice(1));
    else positionals.push(word);
  }
  return { given, positionals };
}

function longFlag(written: string): Flag {
  const exact = FLAGS.find(({ spellings }) => spellings.includes(written));
  if (exact) return exact;
  const begins = (spelling: string): boolean => spelling.startsWith(written);
  const [flag, ...others] = FLAGS.filter(({ spellings }) => spellings.some(begins));
  if (!flag) throw new Refusal(`no such option: ${written}`);
  if (others.length === 0) return flag;
  const choices = [flag, ...others].map(({ spellings }) => spellings.find(begins)).sort();
  throw new Refusal(`ambiguous option: ${written} (${choices.join(", ")}?)`);
}
