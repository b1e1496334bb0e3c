import { fail } from "../errors.ts";
import { exceeded } from "../limits.ts";
import { floatText } from "./print.ts";

const MAX_PRECISION = 1000;

export function truncate(value: number): bigint {
  return Number.isFinite(value) ? BigInt(Math.trunc(value)) : fail(`${floatText(value)} is not an integer`);
}

/** |value| × 10^places, rounded half to even from the exact binary value, as Python does. */
export function scaled(value: number | bigint, places: number): bigint {
  if (Math.abs(places) > MAX_PRECISION) exceeded("too many decimal places", MAX_PRECISION);
  let whole = value < 0 ? -value : value;
  let denominator = 10n ** BigInt(Math.max(-places, 0));
  for (; typeof whole === "number" && !Number.isInteger(whole); whole *= 2) denominator *= 2n;
  const numerator = BigInt(whole) * 10n ** BigInt(Math.max(places, 0));
  const quotient = numerator / denominator;
  const twice = (numerator % denominator) * 2n;
  return twice > denominator || (twice === denominator && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

function fixed(value: number, places: number): string {
  const digits = `${scaled(value, places)}`.padStart(places + 1, "0");
  return places === 0 ? digits : `${digits.slice(0, -places)}.${digits.slice(-places)}`;
}

function scientific(value: number, places: number): [mantissa: string, exponent: number] {
  let exponent = Number(value.toExponential(30).split("e")[1]);
  let digits = `${scaled(value, places - exponent)}`.padStart(places + 1, "0");
  if (digits.length > places + 1) [digits, exponent] = [digits.slice(0, -1), exponent + 1];
  return [places === 0 ? digits : `${digits[0]}.${digits.slice(1)}`, exponent];
}

/** The digits of |value| in style `f`, `e`, `g`, or none, which is `g` that always shows a fraction. */
export function floatDigits(value: number, style: string, precision: number, keepZeros = false): string {
  if (!Number.isFinite(value)) return floatText(Math.abs(value));
  if (style === "f") return fixed(value, precision);
  const significant = style === "e" ? precision + 1 : Math.max(precision, 1);
  const [mantissa, exponent] = scientific(value, significant - 1);
  const trim = (digits: string): string =>
    style === "e" || keepZeros || !digits.includes(".") ? digits : digits.replace(/\.?0*$/, "");
  if (style === "e" || exponent < -4 || exponent >= (style ? significant : significant - 1)) {
    return `${trim(mantissa)}e${exponent < 0 ? "-" : "+"}${`${Math.abs(exponent)}`.padStart(2, "0")}`;
  }
  const digits = trim(fixed(value, significant - 1 - exponent));
  return style || digits.includes(".") ? digits : `${digits}.0`;
}

/** Python's `int(text, base)`, or undefined where that would raise. */
export function parseInteger(text: string, base: number): bigint | undefined {
  const [, sign, body = ""] = /^([+-]?)(\w{1,4000})$/.exec(text.trim().toLowerCase()) ?? [];
  const announced = body.startsWith("0") ? { b: 2, o: 8, x: 16 }[body.charAt(1)] : undefined;
  const radix = base === 0 ? (announced ?? 10) : base;
  const digits = announced === radix ? body.slice(2) : body;
  if (radix < 2 || radix > 36 || !/^[^_]+(_[^_]+)*$/.test(digits)) return undefined;
  let result = 0n;
  for (const character of digits.replaceAll("_", "")) {
    const digit = Number.parseInt(character, radix);
    if (Number.isNaN(digit)) return undefined;
    result = result * BigInt(radix) + BigInt(digit);
  }
  return sign === "-" ? -result : result;
}

/** Python's `float(text)`, or undefined where that would raise. */
export function parseDecimal(text: string): number | undefined {
  const plain = text.trim().replace(/(?<=\d)_(?=\d)/g, "");
  if (/^[+-]?inf(inity)?$/i.test(plain)) return plain.startsWith("-") ? -Infinity : Infinity;
  if (/^[+-]?nan$/i.test(plain)) return Number.NaN;
  return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(plain) ? Number(plain) : undefined;
}
