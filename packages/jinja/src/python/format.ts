import { fail } from "../errors.ts";
import { checkCharacters, repeat, Walk } from "../limits.ts";
import { floatDigits, truncate } from "./numbers.ts";
import { floatText, hexEscape, repr, str } from "./print.ts";
import {
  asDict,
  asFloat,
  asIndex,
  asInteger,
  Dict,
  defined,
  isIntegral,
  isNumeric,
  isTuple,
  type Keywords,
  length,
  typeName,
  type Value,
} from "./values.ts";

interface Spec {
  readonly fill: string;
  readonly align: string;
  readonly sign: string;
  readonly alternate: boolean;
  readonly width: number;
  readonly grouping: string;
  readonly precision: number | undefined;
  readonly type: string;
}

const RADIX: Readonly<Record<string, number>> = { b: 2, o: 8, x: 16, X: 16, d: 10, n: 10 };
const PERCENT = /%(?:\(([^()]*)\))?([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?[hlL]?(.?)/gs;
const SPEC = /^(?:(.)?([<>=^]))?([-+ ]?)(#?)(0?)(\d*)([,_]?)(?:\.(\d+))?([bcdeEfFgGnosxX%]?)$/su;
const FIELD = /\{\{|\}\}|\{([^{}!:]*)(?:!([rsa]))?(?::((?:[^{}]|\{[^{}]*\})*))?\}|[{}]/g;

function pad(prefix: string, body: string, { fill, align, width }: Spec): string {
  const missing = width - prefix.length - length(body);
  if (align === "=") return prefix + repeat(fill, missing) + body;
  const before = align === "<" ? 0 : align === "^" ? Math.floor(missing / 2) : missing;
  return repeat(fill, before) + prefix + body + repeat(fill, missing - before);
}

function formatText(text: string, spec: Spec): string {
  return pad("", spec.precision === undefined ? text : [...text].slice(0, spec.precision).join(""), spec);
}

function group(digits: string, { grouping, type }: Spec): string {
  if (!grouping) return digits;
  const [whole, every] = (RADIX[type] ?? 10) === 10 ? [/^\d+/, /\B(?=(.{3})+$)/g] : [/.+/, /\B(?=(.{4})+$)/g];
  return digits.replace(whole, (found) => found.replace(every, grouping));
}

function formatNumber(value: Value, spec: Spec): string {
  const { type, precision } = spec;
  const radix = RADIX[type];
  let prefix = asFloat(value) < 0 || Object.is(value, -0) ? "-" : spec.sign.replace("-", "");
  let digits: string;
  if (radix) {
    digits = asInteger(value).toString(radix).replace("-", "");
    digits = repeat("0", (precision ?? 0) - digits.length) + digits;
    if (spec.alternate && radix !== 10) prefix += `0${type}`;
  } else if (type === "%") digits = `${floatDigits(asFloat(value) * 100, "f", precision ?? 6)}%`;
  else if (type === "" && precision === undefined) digits = floatText(Math.abs(asFloat(value)));
  else digits = floatDigits(asFloat(value), type.toLowerCase(), precision ?? 6, spec.alternate);
  return pad(prefix, group(/[A-Z]/.test(type) ? digits.toUpperCase() : digits, spec), spec);
}

function convert(value: Value, conversion: string): string {
  if (conversion === "s") return str(value);
  if (conversion === "r") return repr(value);
  if (conversion === "a") return repr(value).replace(/\P{ASCII}/gu, hexEscape);
  if (typeof value === "string" && length(value) === 1) return value;
  const code = asIndex(value);
  return code >= 0 && code <= 0x10ffff ? String.fromCodePoint(code) : fail(`${code} is not a character code`);
}

/** Python's `template % values`. */
export function percentFormat(template: string, values: Value): string {
  const queue = isTuple(values) ? values.items : [values];
  let used = 0;
  let size = 0;
  const take = (): Value =>
    used < queue.length ? (queue[used++] ?? null) : fail("not enough arguments for the format string");
  const amount = (text: string): number => (text === "*" ? asIndex(take()) : Number(text));
  const field = (
    whole: string,
    key: string | undefined,
    flags: string,
    wide: string,
    precise: string | undefined,
    type: string,
  ): string => {
    if (whole === "%%") return "%";
    if (!/^[sracdiuoxXeEfFgG]$/.test(type))
      fail(`unsupported format '${whole}'; write a percent sign as '%%'`);
    const width = amount(wide);
    const precision = precise === undefined ? undefined : Math.max(amount(precise), 0);
    let value = key === undefined ? take() : asDict(values).get(key);
    if (value === undefined) return fail(`the format needs the key '${key}'`);
    const isText = "srac".includes(type);
    const align = flags.includes("-") || width < 0 ? "<" : flags.includes("0") && !isText ? "=" : ">";
    const spec: Spec = {
      fill: align === "=" ? "0" : " ",
      align,
      sign: flags.includes("+") ? "+" : flags.includes(" ") ? " " : "",
      alternate: flags.includes("#"),
      width: Math.abs(width),
      grouping: "",
      precision,
      type: "iu".includes(type) ? "d" : type,
    };
    if (spec.type === "d" && typeof value === "number") value = truncate(value);
    const text = isText ? formatText(convert(value, type), spec) : formatNumber(value, spec);
    size = checkCharacters(size + text.length);
    return text;
  };
  const result = template.replace(PERCENT, field);
  const isMapping = values instanceof Dict || Array.isArray(values);
  return used < queue.length && !isMapping ? fail("too many arguments for the format string") : result;
}

/** Python's `format(value, text)`. */
function formatValue(value: Value, text: string): string {
  if (text === "") return str(value);
  const refuse = (): never => fail(`cannot format ${typeName(defined(value))} with '${text}'`);
  const [, fill, align, sign = "", alternate, zero, width, grouping = "", precision, type = ""] =
    SPEC.exec(text) ?? refuse();
  const spec: Spec = {
    fill: fill ?? (zero ? "0" : " "),
    align: align ?? (typeof value === "string" ? "<" : zero ? "=" : ">"),
    sign,
    alternate: Boolean(alternate),
    width: Number(width),
    grouping,
    precision: precision === undefined ? undefined : Number(precision),
    type: type || (isIntegral(value) ? "d" : ""),
  };
  if (typeof value === "string") {
    return "s".includes(type) && !sign && !grouping && align !== "=" ? formatText(value, spec) : refuse();
  }
  if (!isNumeric(value) || type === "s" || (RADIX[spec.type] && precision)) return refuse();
  return type === "c" ? formatText(convert(value, type), spec) : formatNumber(value, spec);
}

/** Python's `str.format`. `lookUp` follows the `.name` and `[key]` parts of a field. */
export function braceFormat(
  template: string,
  args: readonly Value[],
  keywords: Keywords,
  lookUp: (object: Value, key: Value) => Value,
): string {
  const walk = new Walk();
  let automatic = 0;
  let manual = false;
  const resolve = (field: string): Value => {
    const [head = "", ...path] = field.replaceAll("]", "").split(/[.[]/);
    const numbered = /^\d+$/.test(head);
    const key = head === "" ? automatic++ : numbered ? Number(head) : head;
    manual ||= numbered;
    if (manual && automatic > 0) fail("a format string cannot mix '{}' with numbered fields");
    const value = typeof key === "number" ? args[key] : keywords.get(key);
    if (value === undefined) return fail(`format() has no argument for the field '${key}'`);
    return path.reduce<Value>(
      (object, part) => lookUp(object, /^\d+$/.test(part) ? BigInt(part) : part),
      value,
    );
  };
  const expand = (text: string): string =>
    text.replace(FIELD, (whole, field?: string, conversion?: string, spec = "") => {
      if (field === undefined) return whole[1] ?? fail(`single '${whole}' in a format string; double it`);
      const value = resolve(field);
      const result = formatValue(conversion ? convert(value, conversion) : value, expand(spec));
      walk.add(result.length);
      return result;
    });
  return expand(template);
}
