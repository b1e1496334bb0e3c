import { usageError } from "@spindrift/core";

/** Parts names from `key=value` arguments, whose values stay text. */
export function splitKeywords(words: readonly string[]): { names: string[]; kwargs: Record<string, string> } {
  const names: string[] = [];
  const kwargs = new Map<string, string>();
  for (const word of words) {
    const [, key = "", value] = /^(.*?)=(.*)$/s.exec(word) ?? [];
    if (value === undefined) names.push(word);
    else if ((kwargs.get(key) ?? value) === value) kwargs.set(key, value);
    else throw usageError(`${key} is given twice, with different values. Run the command once for each`);
  }
  return { names, kwargs: Object.fromEntries(kwargs) };
}
