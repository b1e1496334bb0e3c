import { compileRegex, matchesGlob } from "@spindrift/jinja/python";

export type Test = (text: string) => boolean;

export function isGlob(pattern: string): boolean {
  return /[*?[]/.test(pattern);
}

export function globTest(pattern: string): Test {
  return isGlob(pattern) ? (text) => matchesGlob(text, pattern) : (text) => text === pattern;
}

/** Python's `re.match`: anchored at the start only. Throws a `SyntaxError`. */
export function regexTest(pattern: string, ignoreCase = false): Test {
  const regex = compileRegex(pattern, { ignoreCase, flag: "y" });
  return (text) => {
    regex.lastIndex = 0;
    return regex.test(text);
  };
}
