import { Fault, fail } from "../errors.ts";
import { checkCharacters } from "../limits.ts";
import { matchesGlob } from "../python/glob.ts";
import { compileRegex } from "../python/regex.ts";
import { type Builtin, builtin, table } from "../python/signature.ts";
import { asString, iterate, truthy, tuple, type Value } from "../python/values.ts";
import type { Watchdog } from "./watchdog.ts";

const ESCAPES: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t", f: "\f", v: "\v", "\\": "\\" };

function compile(pattern: Value, ignoreCase: Value, multiline: Value, flag: "" | "g" | "y"): RegExp {
  const source = asString(pattern);
  const options = { ignoreCase: truthy(ignoreCase), multiline: truthy(multiline), flag };
  try {
    return compileRegex(source, options);
  } catch (cause) {
    throw new Fault(`'${pattern}' is not a valid pattern:${String(cause).split(":").at(-1)}`, { cause });
  }
}

function expand(replacement: string, match: RegExpMatchArray): string {
  let size = 0;
  return replacement.replace(
    /\\(?:g<(\w+)>|(\d\d?)|(.))/gs,
    (whole, name?: string, digits?: string, letter = "") => {
      const group = name ?? digits;
      if (group === undefined)
        return ESCAPES[letter] ?? (/[a-z]/i.test(letter) ? fail(`bad escape '${whole}'`) : whole);
      const numbered = /^\d+$/.test(group);
      const exists = numbered ? Number(group) < match.length : Object.hasOwn(match.groups ?? {}, group);
      if (!exists) fail(`the pattern has no group '${group}'`);
      const text = (numbered ? match[Number(group)] : match.groups?.[group]) ?? "";
      size = checkCharacters(size + text.length);
      return text;
    },
  );
}

function substitute(text: string, pattern: RegExp, replacement: string): string {
  let result = "";
  let position = 0;
  for (const match of text.matchAll(pattern)) {
    result += text.slice(position, match.index) + expand(replacement, match);
    position = match.index + match[0].length;
    checkCharacters(result.length);
  }
  return result + text.slice(position);
}

/** Whether text fits one of some patterns, each taken as a glob and then as a regular expression. */
function isListed(text: string, patterns: Value): boolean {
  return (typeof patterns === "string" ? [patterns] : iterate(patterns)).map(asString).some((pattern) => {
    try {
      return matchesGlob(text, pattern) || compileRegex(`\\A${pattern}\\Z`, { flag: "y" }).test(text);
    } catch (error) {
      // A glob such as `*.web` is no regular expression.
      if (error instanceof SyntaxError) return false;
      throw error;
    }
  });
}

/** Salt's regular expression filters and test. */
export function regexLibrary(watchdog: Watchdog): Record<"filters" | "tests", ReadonlyMap<string, Builtin>> {
  const bounded = (work: () => Value): Value => watchdog("remove nested repetition from the pattern", work);
  const searching = (flag: "" | "y"): Builtin =>
    builtin("rgx ignorecase? multiline?", (text, pattern, ignoreCase = false, multiline = false) =>
      bounded(() => {
        const match = compile(pattern, ignoreCase, multiline, flag).exec(asString(text));
        return match && tuple(match.slice(match.length > 1 ? 1 : 0).map((group) => group ?? null));
      }),
    );
  const matchStart = searching("y");
  return {
    filters: table({
      check_whitelist_blacklist: builtin("whitelist? blacklist?", (text, allowed = null, barred = null) =>
        bounded(
          () =>
            (!truthy(allowed) || isListed(asString(text), allowed)) &&
            !(truthy(barred) && isListed(asString(text), barred)),
        ),
      ),
      regex_escape: builtin("", (text) =>
        asString(text).replace(/[()[\]{}?*+\-|^$\\.&~# \t\n\r\v\f]/g, "\\$&"),
      ),
      regex_match: matchStart,
      regex_search: searching(""),
      regex_replace: builtin(
        "rgx val ignorecase? multiline?",
        (text, pattern, replacement, ignoreCase = false, multiline = false) =>
          bounded(() =>
            substitute(asString(text), compile(pattern, ignoreCase, multiline, "g"), asString(replacement)),
          ),
      ),
    }),
    tests: table({ match: (text, args, keywords) => matchStart(text, args, keywords) !== null }),
  };
}
