import { fail } from "../errors.ts";
import {
  checkCharacters,
  checkInteger,
  checkItems,
  integerTooLarge,
  MAX_INTEGER_BITS,
  repeat,
} from "../limits.ts";
import { percentFormat } from "./format.ts";
import { str } from "./print.ts";
import { defined, isIntegral, isNumeric, isTuple, tuple, typeName, type Value, wrongType } from "./values.ts";

function onIntegers(operator: string, a: bigint, b: bigint): Value {
  if (operator === "+") return checkInteger(a + b);
  if (operator === "-") return checkInteger(a - b);
  if (operator === "*") return checkInteger(a * b);
  if (operator === "**" && b >= 0n) {
    if (a >= -1n && a <= 1n) return a ** (b > 2n ? 2n + (b % 2n) : b);
    const leastBits = ((a < 0n ? -a : a).toString(2).length - 1) * Number(b);
    return leastBits > MAX_INTEGER_BITS ? integerTooLarge() : checkInteger(a ** b);
  }
  if (operator === "/" || operator === "**") return onFloats(operator, Number(a), Number(b));
  if (b === 0n) fail("division by zero");
  const remainder = ((a % b) + b) % b;
  return operator === "%" ? remainder : (a - remainder) / b;
}

function onFloats(operator: string, a: number, b: number): number {
  if (operator === "+") return a + b;
  if (operator === "-") return a - b;
  if (operator === "*") return a * b;
  if (operator === "**") {
    const power = a ** b;
    return Number.isFinite(power) ? power : fail(`${str(a)} ** ${str(b)} is not a finite real number`);
  }
  if (b === 0) fail("division by zero");
  if (operator === "/") return a / b;
  const truncated = a % b;
  const remainder = truncated === 0 ? 0 * b : truncated < 0 !== b < 0 ? truncated + b : truncated;
  return operator === "%" ? remainder : Math.round((a - remainder) / b) || 0 * (a / b);
}

function repeated(value: Value, count: number): Value | undefined {
  if (typeof value === "string") return repeat(value, count);
  const items = Array.isArray(value) ? value : isTuple(value) ? value.items : undefined;
  if (!items) return undefined;
  const length = checkItems(items.length * Math.max(count, 0));
  const result = Array.from({ length }, (_, index) => items[index % items.length] ?? null);
  return Array.isArray(value) ? result : tuple(result);
}

function added(a: Value, b: Value): Value | undefined {
  if (typeof a === "string" && typeof b === "string") {
    checkCharacters(a.length + b.length);
    return a + b;
  }
  if (Array.isArray(a) && Array.isArray(b)) {
    checkItems(a.length + b.length);
    return a.concat(b);
  }
  if (!isTuple(a) || !isTuple(b)) return undefined;
  checkItems(a.items.length + b.items.length);
  return tuple(a.items.concat(b.items));
}

export function arithmetic(operator: string, a: Value, b: Value): Value {
  if (operator === "~") return arithmetic("+", str(a), str(b));
  if (isIntegral(a) && isIntegral(b)) return onIntegers(operator, BigInt(a), BigInt(b));
  if (isNumeric(a) && isNumeric(b)) return onFloats(operator, Number(a), Number(b));
  if (operator === "%" && typeof a === "string") return percentFormat(a, b);
  let result: Value | undefined;
  if (operator === "+") result = added(a, b);
  else if (operator === "*" && isIntegral(b)) result = repeated(a, Number(b));
  else if (operator === "*" && isIntegral(a)) result = repeated(b, Number(a));
  if (result !== undefined) return result;
  const types = [typeName(defined(a)), typeName(defined(b))];
  const advice = operator === "+" && types.includes("str") ? "; use '~' to join values as text" : "";
  return fail(`cannot apply '${operator}' to ${types.join(" and ")}${advice}`);
}

export function signed(operator: string, value: Value): Value {
  if (!isNumeric(value)) return wrongType("a number", value);
  const number = typeof value === "boolean" ? BigInt(value) : value;
  return operator === "-" ? -number : number;
}
