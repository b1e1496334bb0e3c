import { arithmetic } from "../python/arithmetic.ts";
import { compare, equal } from "../python/compare.ts";
import { str } from "../python/print.ts";
import { type Builtin, builtin, table } from "../python/signature.ts";
import { hasCase } from "../python/strings.ts";
import {
  Dict,
  defined,
  Instance,
  isLenient,
  isNumeric,
  itemsOf,
  typeName,
  Undefined,
  type Value,
} from "../python/values.ts";

function comparison(operator: string, ...names: string[]): Record<string, Builtin> {
  const test = builtin("other", (value, other) => compare(operator, value, other));
  return Object.fromEntries([operator, ...names].map((name) => [name, test]));
}

export function isCollection(value: Value): boolean {
  return value instanceof Dict || itemsOf(value) !== undefined;
}

export const TESTS = table({
  ...comparison("==", "eq", "equalto"),
  ...comparison("!=", "ne"),
  ...comparison("<", "lt", "lessthan"),
  ...comparison("<=", "le"),
  ...comparison(">", "gt", "greaterthan"),
  ...comparison(">=", "ge"),
  ...comparison("in"),
  boolean: builtin("", (value) => typeof value === "boolean"),
  callable: builtin(
    "",
    (value) => value instanceof Instance && ("call" in value.behaviour || "run" in value.behaviour),
  ),
  defined: builtin("", (value) => !(value instanceof Undefined)),
  divisibleby: builtin("num", (value, divisor) => equal(arithmetic("%", value, divisor), 0n)),
  even: builtin("", (value) => equal(arithmetic("%", value, 2n), 0n)),
  false: builtin("", (value) => value === false),
  float: builtin("", (value) => typeof value === "number"),
  integer: builtin("", (value) => typeof value === "bigint"),
  iterable: builtin(
    "",
    (value) => isLenient(value) || typeof defined(value) === "string" || isCollection(value),
  ),
  list: builtin("", (value) => Array.isArray(value)),
  lower: builtin("", (value) => hasCase(str(value), "lower")),
  mapping: builtin("", (value) => value instanceof Dict),
  none: builtin("", (value) => value === null),
  number: builtin("", isNumeric),
  odd: builtin("", (value) => equal(arithmetic("%", value, 2n), 1n)),
  sameas: builtin("other", (value, other) => value === other),
  sequence: builtin(
    "",
    (value) => isLenient(value) || ["str", "list", "tuple", "range", "dict"].includes(typeName(value)),
  ),
  string: builtin("", (value) => typeof value === "string"),
  true: builtin("", (value) => value === true),
  undefined: builtin("", (value) => value instanceof Undefined),
  upper: builtin("", (value) => hasCase(str(value), "upper")),
});
