import { fail } from "../errors.ts";
import { signed } from "../python/arithmetic.ts";
import { floatDigits, parseDecimal, parseInteger, scaled, truncate } from "../python/numbers.ts";
import { builtin, table } from "../python/signature.ts";
import {
  asFloat,
  asIndex,
  defined,
  isIntegral,
  isNumeric,
  truthy,
  type Value,
  wrongType,
} from "../python/values.ts";

function toFloat(value: Value): number | undefined {
  return typeof value === "string"
    ? parseDecimal(value)
    : isNumeric(defined(value))
      ? Number(value)
      : undefined;
}

function round(value: Value, precision: Value = 0n, method: Value = "common"): Value {
  const [number, places] = [asFloat(value), asIndex(precision)];
  if (method === "ceil" || method === "floor")
    return (Math[method](number * 10 ** places) + 0) / 10 ** places;
  if (method !== "common") return fail("the method must be 'common', 'ceil' or 'floor'");
  if (!isIntegral(value)) {
    return Number.isFinite(number)
      ? Math.sign(number) * Number(`${scaled(number, places)}e${-places}`)
      : number;
  }
  if (places >= 0) return BigInt(value);
  return BigInt(Math.sign(number)) * scaled(BigInt(value), places) * 10n ** BigInt(-places);
}

function fileSize(value: Value, binary: Value = false): string {
  const bytes = toFloat(value) ?? wrongType("a number", value);
  const base = truthy(binary) ? 1024 : 1000;
  if (bytes < base) return bytes === 1 ? "1 Byte" : `${truncate(bytes)} Bytes`;
  let power = 1;
  while (power < 8 && bytes >= base ** (power + 1)) power++;
  const unit = base === 1024 ? `${"KMGTPEZY"[power - 1]}iB` : `${"kMGTPEZY"[power - 1]}B`;
  return `${floatDigits(bytes / base ** power, "f", 1)} ${unit}`;
}

export const NUMBER_FILTERS = table({
  abs: builtin("", (value) => signed(asFloat(value) < 0 || Object.is(value, -0) ? "-" : "+", value)),
  filesizeformat: builtin("binary?", fileSize),
  float: builtin("default?", (value, fallback = 0) => toFloat(value) ?? fallback),
  int: builtin("default? base?", (value, fallback = 0n, base = 10n) => {
    if (isIntegral(value)) return BigInt(value);
    const exact = typeof value === "string" ? parseInteger(value, asIndex(base)) : undefined;
    const number = toFloat(value);
    return exact ?? (number !== undefined && Number.isFinite(number) ? truncate(number) : fallback);
  }),
  round: builtin("precision? method?", round),
});
