import { fail } from "../errors.ts";
import { join, repeat } from "../limits.ts";
import { makeDict } from "../python/collections.ts";
import { percentFormat } from "../python/format.ts";
import { str } from "../python/print.ts";
import { type Builtin, builtin, NO_KEYWORDS, table } from "../python/signature.ts";
import { capitalize, center, replace, splitLines, strip, substring } from "../python/strings.ts";
import { wrap } from "../python/textwrap.ts";
import { asIndex, asString, Dict, length, truthy, tuple, type Value } from "../python/values.ts";
import { isCollection } from "./tests.ts";
import type { Watchdog } from "./watchdog.ts";

export function indentation(width: Value): string {
  return typeof width === "string" ? width : repeat(" ", asIndex(width));
}

function indent(value: Value, width: Value = 4n, first: Value = false, blank: Value = false): string {
  const margin = indentation(width);
  const lines = [...splitLines(`${asString(value)}\n`).entries()];
  return join(lines, "\n", ([index, line]) =>
    (index === 0 ? truthy(first) : line !== "" || truthy(blank)) ? margin + line : line,
  );
}

function shorten(
  value: Value,
  most: Value = 255n,
  cutWords: Value = false,
  end: Value = "...",
  leeway: Value = 5n,
): string {
  const room = asIndex(most) - length(asString(end));
  if (room < 0) fail("the length must be at least that of the ending");
  if (length(asString(value)) <= asIndex(most) + asIndex(leeway ?? 5n)) return asString(value);
  const kept = substring(asString(value), 0, room);
  const space = truthy(cutWords) ? -1 : kept.lastIndexOf(" ");
  return (space < 0 ? kept : kept.slice(0, space)) + asString(end);
}

function percentEncode(value: Value, unsafe: RegExp): string {
  return str(value).replace(unsafe, (run) =>
    Buffer.from(run).toString("hex").toUpperCase().replace(/../g, "%$&"),
  );
}

function urlEncode(value: Value): string {
  if (!isCollection(value)) return percentEncode(value, /[^\w.~/-]+/g);
  const part = (item: Value): string => percentEncode(item, /[^\w.~ -]+/g).replaceAll(" ", "+");
  return join(makeDict([value], NO_KEYWORDS).entries(), "&", ([key, item]) => `${part(key)}=${part(item)}`);
}

export const textFilters = (newline: string, bounded: Watchdog): ReadonlyMap<string, Builtin> =>
  table({
    capitalize: builtin("", (value) => capitalize(str(value))),
    center: builtin("width?", (value, width = 80n) => center(str(value), asIndex(width))),
    format: (value, args, keywords) => {
      if (args.length > 0 && keywords.size > 0) fail("give positional or keyword arguments, not both");
      return percentFormat(str(value), keywords.size > 0 ? new Dict(keywords) : tuple(args));
    },
    indent: builtin("width? first? blank?", indent),
    lower: builtin("", (value) => str(value).toLowerCase()),
    replace: builtin("old new count?", (value, old, replacement, most = null) =>
      replace(str(value), str(old), str(replacement), asIndex(most ?? -1n)),
    ),
    safe: builtin("", str),
    string: builtin("", str),
    title: builtin("", (value) => str(value).replace(/[^-\s({[<]+/g, capitalize)),
    trim: builtin("chars?", (value, unwanted = null) => strip(str(value), unwanted, "both")),
    truncate: builtin("length? killwords? end? leeway?", shorten),
    upper: builtin("", (value) => str(value).toUpperCase()),
    urlencode: builtin("", urlEncode),
    wordcount: builtin("", (value) => BigInt(str(value).match(/[\p{L}\p{N}_]+/gu)?.length ?? 0)),
    wordwrap: builtin(
      "width? break_long_words? wrapstring? break_on_hyphens?",
      (value, width = 79n, breaksWords = true, separator = null, breaksHyphens = true) => {
        const lines = bounded("the text is too long", () =>
          splitLines(asString(value)).flatMap((line) => {
            const parts = wrap(line, asIndex(width), truthy(breaksWords), truthy(breaksHyphens));
            return parts.length > 0 ? parts : [""];
          }),
        );
        return join(lines, asString(separator ?? newline), String);
      },
    ),
  });
