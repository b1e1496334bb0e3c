import { fail } from "../errors.ts";
import { checkCharacters, checkItems, join, MAX_ITEMS, repeat } from "../limits.ts";
import { percentFormat } from "./format.ts";
import { type Builtin, builtin, table } from "./signature.ts";
import {
  asDict,
  asIndex,
  asInteger,
  asString,
  characters,
  Dict,
  isTuple,
  iterate,
  length,
  truthy,
  tuple,
  type Value,
} from "./values.ts";

// biome-ignore lint/suspicious/noControlCharactersInRegex: Python ends a line at each of these.
const LINE = /([^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*)(?:\r\n|.|$)/gs;

export function splitAt(text: string, separator: string | RegExp): string[] {
  const parts = text.split(separator, MAX_ITEMS + 1);
  checkItems(parts.length);
  return parts;
}

function reversed(text: string): string {
  return iterate(text).toReversed().join("");
}

export function splitLines(text: string, keepEnds = false): string[] {
  const lines: string[] = [];
  for (const [whole, line = ""] of text.matchAll(LINE)) {
    if (whole) checkItems(lines.push(keepEnds ? whole : line));
  }
  return lines;
}

function split(text: string, separator: Value, most: number): string[] {
  if (separator === "") fail("the separator is empty");
  if (separator !== null) {
    const parts = splitAt(text, asString(separator));
    if (most < 0 || parts.length <= most) return parts;
    return [...parts.slice(0, most), parts.slice(most).join(asString(separator))];
  }
  const words: string[] = [];
  for (const word of text.matchAll(/\S+/g)) {
    if (words.length === most) return [...words, text.slice(word.index)];
    checkItems(words.push(word[0]));
  }
  return words;
}

export function strip(text: string, unwanted: Value, sides: "left" | "right" | "both"): string {
  if (unwanted === null)
    return sides === "both" ? text.trim() : sides === "left" ? text.trimStart() : text.trimEnd();
  const set = new Set(asString(unwanted));
  const all = characters(text);
  let [start, end] = [0, all.length];
  while (sides !== "right" && start < end && set.has(all[start] ?? "")) start++;
  while (sides !== "left" && start < end && set.has(all[end - 1] ?? "")) end--;
  return substring(text, start, end);
}

export function substring(text: string, start: number, end?: number): string {
  const part = characters(text).slice(start, end);
  return typeof part === "string" ? part : part.join("");
}

export function replace(text: string, old: string, replacement: string, most: number): string {
  const parts = old === "" ? ["", ...iterate(text), ""] : splitAt(text, old);
  const count = most < 0 ? parts.length : Math.min(most + 1, parts.length);
  checkCharacters(text.length + (count - 1) * (replacement.length - old.length));
  return [parts.slice(0, count).join(replacement), ...parts.slice(count)].join(old);
}

export function capitalize(text: string): string {
  return substring(text, 0, 1).toUpperCase() + substring(text, 1).toLowerCase();
}

function title(text: string): string {
  return text.replace(/\p{Cased}+/gu, capitalize);
}

export function center(text: string, width: number, fill = " "): string {
  const missing = Math.max(width - length(text), 0);
  const left = Math.floor(missing / 2) + (missing & width & 1);
  return repeat(fill, left) + text + repeat(fill, missing - left);
}

export function hasCase(text: string, wanted: "lower" | "upper"): boolean {
  return /\p{Cased}/u.test(text) && text === (wanted === "lower" ? text.toLowerCase() : text.toUpperCase());
}

function padding(pad: (text: string, width: number, fill: string) => string): Builtin<string> {
  return builtin("width fillchar?", (text: string, width, fill = " ") =>
    length(asString(fill)) === 1
      ? pad(text, asIndex(width), asString(fill))
      : fail("the fill must be one character"),
  );
}

/** A method that looks at `text[start:end]`, and is told where that begins. */
function searching(search: (part: string, sought: Value, offset: number) => Value): Builtin<string> {
  return builtin("sub start? end?", (text: string, sought, start = null, end = null) => {
    const from = start === null ? 0 : asIndex(start);
    const offset = from < 0 ? Math.max(from + length(text), 0) : from;
    return search(substring(text, offset, end === null ? undefined : asIndex(end)), sought, offset);
  });
}

function finding(method: "indexOf" | "lastIndexOf", required: boolean): Builtin<string> {
  return searching((part, sought, offset) => {
    const index = part[method](asString(sought));
    if (index >= 0) return BigInt(offset + length(part.slice(0, index)));
    return required ? fail("substring not found") : -1n;
  });
}

function affix(method: "startsWith" | "endsWith"): Builtin<string> {
  return searching((part, sought) =>
    (isTuple(sought) ? sought.items : [sought]).some((one) => part[method](asString(one))),
  );
}

function partition(method: "indexOf" | "lastIndexOf"): Builtin<string> {
  return builtin("sep", (text: string, sought) => {
    const separator = asString(sought) || fail("the separator is empty");
    const index = text[method](separator);
    if (index < 0) return tuple(method === "indexOf" ? [text, "", ""] : ["", "", text]);
    return tuple([text.slice(0, index), separator, text.slice(index + separator.length)]);
  });
}

function matching(pattern: RegExp): Builtin<string> {
  return builtin("", (text: string) => pattern.test(text));
}

function expandTabs(text: string, size: Value = 8n): string {
  let column = 0;
  return join(splitAt(text, /(\t)/), "", (part) => {
    const step = asIndex(size);
    const piece = part === "\t" ? repeat(" ", step > 0 ? step - (column % step) : 0) : part;
    const lineStart = Math.max(piece.lastIndexOf("\n"), piece.lastIndexOf("\r")) + 1;
    column = (lineStart > 0 ? 0 : column) + length(piece.slice(lineStart));
    return piece;
  });
}

function codeOf(letter: Value): Value {
  if (typeof letter !== "string") return asInteger(letter);
  return length(letter) === 1 ? BigInt(letter.codePointAt(0) ?? 0) : fail("a key must be one character");
}

function makeTranslation(_: string, from: Value, to?: Value, dropped: Value = ""): Dict {
  if (to === undefined)
    return new Dict(
      asDict(from)
        .entries()
        .map(([key, item]) => [codeOf(key), item]),
    );
  const targets = iterate(to).map(codeOf);
  if (length(from) !== targets.length) fail("the first two arguments must be equally long");
  return new Dict([
    ...iterate(from).map((letter, index) => [codeOf(letter), targets[index] ?? null]),
    ...iterate(dropped).map((letter) => [codeOf(letter), null]),
  ]);
}

function translate(text: string, translation: Value): string {
  return join(iterate(text), "", (letter) => {
    const found = asDict(translation).get(codeOf(letter));
    if (found === undefined) return asString(letter);
    return typeof found === "bigint" ? percentFormat("%c", found) : asString(found ?? "");
  });
}

export const STRING_METHODS = table<string>({
  capitalize: builtin("", capitalize),
  casefold: builtin("", (text) => text.toUpperCase().toLowerCase()),
  center: padding(center),
  count: searching((part, sought) =>
    BigInt(sought === "" ? length(part) + 1 : splitAt(part, asString(sought)).length - 1),
  ),
  endswith: affix("endsWith"),
  expandtabs: builtin("tabsize?", expandTabs),
  find: finding("indexOf", false),
  index: finding("indexOf", true),
  isalnum: matching(/^[\p{L}\p{N}]+$/u),
  isalpha: matching(/^\p{L}+$/u),
  isascii: matching(/^\p{ASCII}*$/u),
  isdecimal: matching(/^\p{Nd}+$/u),
  isdigit: matching(/^[\p{Nd}²³¹]+$/u),
  isidentifier: matching(/^[\p{ID_Start}_]\p{ID_Continue}*$/u),
  islower: builtin("", (text) => hasCase(text, "lower")),
  isnumeric: matching(/^\p{N}+$/u),
  isprintable: builtin("", (text) => !/(?! )[\p{C}\p{Z}]/u.test(text)),
  isspace: matching(/^\s+$/),
  istitle: builtin("", (text) => /\p{Cased}/u.test(text) && text === title(text)),
  isupper: builtin("", (text) => hasCase(text, "upper")),
  join: builtin("iterable", (text, items) => join(iterate(items), text, asString)),
  ljust: padding((text, width, fill) => text + repeat(fill, width - length(text))),
  lower: builtin("", (text) => text.toLowerCase()),
  lstrip: builtin("chars?", (text, unwanted = null) => strip(text, unwanted, "left")),
  maketrans: builtin("x y? z?", makeTranslation),
  partition: partition("indexOf"),
  removeprefix: builtin("prefix", (text, prefix) =>
    text.startsWith(asString(prefix)) ? text.slice(asString(prefix).length) : text,
  ),
  removesuffix: builtin("suffix", (text, suffix) =>
    text.endsWith(asString(suffix)) ? text.slice(0, text.length - asString(suffix).length) : text,
  ),
  replace: builtin("old new count?", (text, old, replacement, most = -1n) =>
    replace(text, asString(old), asString(replacement), asIndex(most)),
  ),
  rfind: finding("lastIndexOf", false),
  rindex: finding("lastIndexOf", true),
  rjust: padding((text, width, fill) => repeat(fill, width - length(text)) + text),
  rpartition: partition("lastIndexOf"),
  rsplit: builtin("sep? maxsplit?", (text, separator = null, most = -1n) => {
    const backwards = separator === null ? null : reversed(asString(separator));
    return split(reversed(text), backwards, asIndex(most)).map(reversed).reverse();
  }),
  rstrip: builtin("chars?", (text, unwanted = null) => strip(text, unwanted, "right")),
  split: builtin("sep? maxsplit?", (text, separator = null, most = -1n) =>
    split(text, separator, asIndex(most)),
  ),
  splitlines: builtin("keepends?", (text, keepEnds = false) => splitLines(text, truthy(keepEnds))),
  startswith: affix("startsWith"),
  strip: builtin("chars?", (text, unwanted = null) => strip(text, unwanted, "both")),
  swapcase: builtin("", (text) =>
    text.replace(/\p{Cased}/gu, (one) => (hasCase(one, "lower") ? one.toUpperCase() : one.toLowerCase())),
  ),
  title: builtin("", title),
  translate: builtin("table", translate),
  upper: builtin("", (text) => text.toUpperCase()),
  zfill: builtin("width", (text, width) =>
    text.replace(/^[+-]?/, (sign) => sign + repeat("0", asIndex(width) - length(text))),
  ),
});
