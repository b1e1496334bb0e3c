// Salt's filters that take text.
import { posix } from "node:path";
import { fail } from "../errors.ts";
import { checkItems } from "../limits.ts";
import { arithmetic } from "../python/arithmetic.ts";
import { encode } from "../python/bytes.ts";
import { parseDecimal, parseInteger, truncate } from "../python/numbers.ts";
import { str } from "../python/print.ts";
import { builtin, table } from "../python/signature.ts";
import { capitalize, splitAt } from "../python/strings.ts";
import {
  asInteger,
  asString,
  Bytes,
  Dict,
  defined,
  iterate,
  iterateTexts,
  truthy,
  type Value,
} from "../python/values.ts";

function toNumber(value: Value): Value {
  if (typeof value === "string") return parseInteger(value, 10) ?? parseDecimal(value) ?? value;
  return typeof value === "number" ? truncate(value) : asInteger(value);
}

/** As in Salt, what cannot be read is 0. */
function humanToBytes(size: Value, usualUnit: Value = "B", isMetric: Value = false): Value {
  const [, digits = "", written] = /^([\d.]*)\s*(.*)/s.exec(str(size).trim()) ?? [];
  const [amount, unit] = [toNumber(digits), (written || asString(usualUnit)).toLowerCase()];
  if (typeof amount === "string" || !/^(b|[kmgtpezy](i?b)?)$/.test(unit)) return 0n;
  const base = truthy(isMetric) && unit.length === 2 ? 1000n : 1024n;
  return toNumber(arithmetic("*", amount, base ** BigInt("bkmgtpezy".indexOf(unit.charAt(0)))));
}

/** Reads the table that the mysql client prints, as a list of lines. */
function mysqlToDict(lines: Value, key: Value): Dict {
  const [header = [], ...rows] = iterateTexts(lines)
    .map(asString)
    .filter((line) => line.includes("|") && !line.startsWith("+"))
    .map((line) => splitAt(line, "|").map((cell) => cell.trim()));
  checkItems(rows.length * header.length);
  return new Dict(
    rows.map((cells) => {
      const cell = (index: number): Value => toNumber(cells[index] ?? fail("a row has too few columns"));
      const row = new Dict(header.slice(1, -1).map((name, index) => [name, cell(index + 1)]));
      return [row.get(key) ?? fail(`the table has no column '${str(key)}'`), row];
    }),
  );
}

export const SALT_TEXT_FILTERS = table({
  contains_whitespace: builtin("", (text) => iterate(text).some((one) => /^\s+$/.test(asString(one)))),
  human_to_bytes: builtin("default_unit? handle_metric?", humanToBytes),
  is_hex: builtin("", (value) => {
    const text = defined(value);
    return typeof text === "string" && parseInteger(text, 16) !== undefined;
  }),
  mysql_to_dict: builtin("key", mysqlToDict),
  path_join: (value, args) =>
    posix.join(asString(value) || ".", args.map(asString).join("/")).replace(/(?<=.)\/$/, ""),
  quote: builtin("", (value) => {
    const text = str(value);
    return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'"'"'`)}'`;
  }),
  skip: builtin("", () => ""),
  str_to_num: builtin("", toNumber),
  to_bytes: builtin("encoding? errors?", (value, encoding = null, errors = "strict") =>
    value instanceof Bytes ? value : encode(asString(value), encoding ?? "utf-8", errors),
  ),
  to_camelcase: builtin("uppercamel?", (text, isUpper = false) =>
    splitAt(asString(text), "_")
      .map((word, index) => (index > 0 || truthy(isUpper) ? capitalize(word) : word))
      .join(""),
  ),
  to_num: builtin("", toNumber),
  to_snake_case: builtin("", (text) =>
    asString(text)
      .replace(/(?<=\p{Ll})(?=\p{Lu})|(?!^)(?=\p{Lu}\p{Ll})/gu, "_")
      .toLowerCase(),
  ),
});
