import type { Cursor } from "./cursor.ts";
import type { Application, ArgumentList, Constant, Expression } from "./tree.ts";

export const NO_ARGUMENTS: ArgumentList = { positional: [], named: [] };
export const CONSTANTS: ReadonlyMap<string, Constant> = new Map([
  ["true", true],
  ["True", true],
  ["false", false],
  ["False", false],
  ["none", null],
  ["None", null],
]);
const COMPARISONS = ["==", "!=", "<", "<=", ">", ">=", "in"];
/** Loosest first. Unlike Python's, Jinja's `**` groups to the left. */
const ARITHMETIC = [["+", "-"], ["~"], ["*", "/", "//", "%"], ["**"]];

export function parseExpression(cursor: Cursor): Expression {
  return cursor.nested(() => {
    let result = parseOr(cursor);
    while (cursor.accept("if")) {
      const test = parseOr(cursor);
      const no = cursor.accept("else") ? parseExpression(cursor) : undefined;
      result = { kind: "conditional", test, yes: result, no, line: result.line };
    }
    return result;
  });
}

/** One expression, or several with commas between them. */
export function parseTuple(cursor: Cursor, parseItem = parseExpression): Expression {
  const first = parseItem(cursor);
  if (!cursor.at(",")) return first;
  const items = [first];
  while (cursor.accept(",") && !["}}", "%}", ")"].some((end) => cursor.at(end)))
    items.push(parseItem(cursor));
  return { kind: "tuple", items, line: first.line };
}

function parseBinary(cursor: Cursor, operators: readonly string[], operand: () => Expression): Expression {
  let left = operand();
  for (;;) {
    const { line } = cursor;
    const operator = cursor.acceptAny(operators);
    if (!operator) return left;
    left = { kind: "binary", operator, left, right: operand(), line };
  }
}

/** An expression without an inline `if`. */
export function parseOr(cursor: Cursor): Expression {
  return parseBinary(cursor, ["or"], () => parseBinary(cursor, ["and"], () => parseNot(cursor)));
}

function parseNot(cursor: Cursor): Expression {
  const { line } = cursor;
  if (cursor.accept("not")) {
    return { kind: "unary", operator: "not", operand: cursor.nested(() => parseNot(cursor)), line };
  }
  const first = parseArithmetic(cursor, 0);
  const rest: [string, Expression][] = [];
  for (;;) {
    const operator = cursor.accept("not", "in") ? "not in" : cursor.acceptAny(COMPARISONS);
    if (!operator) return rest.length > 0 ? { kind: "compare", first, rest, line } : first;
    rest.push([operator, parseArithmetic(cursor, 0)]);
  }
}

function parseArithmetic(cursor: Cursor, level: number): Expression {
  const operators = ARITHMETIC[level];
  if (operators) return parseBinary(cursor, operators, () => parseArithmetic(cursor, level + 1));
  let subject = parseUnary(cursor);
  for (;;) {
    const { line } = cursor;
    if (cursor.accept("|")) subject = { kind: "filter", subject, apply: parseApplication(cursor), line };
    else if (cursor.accept("is")) subject = parseTest(cursor, subject);
    else if (cursor.at("(")) subject = { kind: "call", callee: subject, args: parseArguments(cursor), line };
    else return subject;
  }
}

function parseUnary(cursor: Cursor): Expression {
  const { line } = cursor;
  const operator = cursor.acceptAny(["-", "+"]);
  if (operator) return { kind: "unary", operator, operand: cursor.nested(() => parseUnary(cursor)), line };
  let object = parsePrimary(cursor);
  for (;;) {
    const { line } = cursor;
    if (cursor.accept(".")) {
      object =
        cursor.peek().kind === "integer"
          ? { kind: "item", object, key: parsePrimary(cursor), line }
          : { kind: "attribute", object, name: cursor.name(), line };
    } else if (cursor.accept("[")) object = parseSubscript(cursor, object);
    else if (cursor.at("(")) object = { kind: "call", callee: object, args: parseArguments(cursor), line };
    else return object;
  }
}

function parseSubscript(cursor: Cursor, object: Expression): Expression {
  const { line } = cursor;
  const omitted: Expression = { kind: "constant", value: null, line };
  const key = cursor.at(":") ? omitted : parseTuple(cursor);
  const bounds = [key];
  while (bounds.length < 3 && cursor.accept(":")) {
    bounds.push(cursor.at(":") || cursor.at("]") ? omitted : parseExpression(cursor));
  }
  cursor.expect("]");
  return bounds.length > 1 ? { kind: "slice", object, bounds, line } : { kind: "item", object, key, line };
}

function parsePrimary(cursor: Cursor): Expression {
  const { kind, text, line } = cursor.peek();
  if (kind === "name") {
    cursor.next();
    const value = CONSTANTS.get(text);
    cursor.reads.add(text);
    return value === undefined ? { kind: "name", name: text, line } : { kind: "constant", value, line };
  }
  if (kind === "string") {
    let value = "";
    while (cursor.peek().kind === "string") value += cursor.next().text;
    return { kind: "constant", value, line };
  }
  if (kind === "integer" || kind === "float") {
    if (text.length > 4000) cursor.refuse("a number has too many digits (the limit is 4,000)");
    const digits = cursor.next().text.replaceAll("_", "");
    return { kind: "constant", value: kind === "float" ? Number(digits) : BigInt(digits), line };
  }
  if (cursor.accept("(", ")")) return { kind: "tuple", items: [], line };
  if (cursor.accept("(")) {
    const inner = parseTuple(cursor);
    cursor.expect(")");
    return inner;
  }
  if (cursor.accept("["))
    return { kind: "list", items: cursor.list("]", () => parseExpression(cursor)), line };
  if (!cursor.accept("{")) cursor.unexpected("an expression");
  const pairs = cursor.list("}", (): [Expression, Expression] => {
    const key = parseExpression(cursor);
    cursor.expect(":");
    return [key, parseExpression(cursor)];
  });
  return { kind: "dict", pairs, line };
}

function parseArguments(cursor: Cursor): ArgumentList {
  const positional: ArgumentList["positional"][number][] = [];
  const named: ArgumentList["named"][number][] = [];
  cursor.expect("(");
  cursor.list(")", () => {
    if (cursor.accept("**")) named.push({ name: undefined, value: parseExpression(cursor) });
    else if (cursor.accept("*")) positional.push({ value: parseExpression(cursor), spread: true });
    else if (cursor.at("=", 1)) {
      const name = cursor.name();
      cursor.expect("=");
      named.push({ name, value: parseExpression(cursor) });
    } else if (named.length > 0) cursor.refuse("a positional argument follows a keyword argument");
    else positional.push({ value: parseExpression(cursor), spread: false });
  });
  return { positional, named };
}

/** The name and arguments of a filter or a test. */
export function parseApplication(cursor: Cursor): Application {
  const { line } = cursor;
  let name = cursor.name();
  while (cursor.accept(".")) name += `.${cursor.name()}`;
  return { name, args: cursor.at("(") ? parseArguments(cursor) : NO_ARGUMENTS, line };
}

function parseTest(cursor: Cursor, subject: Expression): Expression {
  const negated = cursor.accept("not");
  let apply = parseApplication(cursor);
  if (apply.args === NO_ARGUMENTS && cursor.at("is"))
    cursor.refuse("two tests need 'and' or 'or' between them");
  const startsValue = cursor.peek().kind !== "symbol" || cursor.at("[") || cursor.at("{");
  const isKeyword = ["else", "or", "and", "if"].some((word) => cursor.at(word));
  if (apply.args === NO_ARGUMENTS && startsValue && !isKeyword) {
    apply = { ...apply, args: { positional: [{ value: parseUnary(cursor), spread: false }], named: [] } };
  }
  const test: Expression = { kind: "test", subject, apply, line: apply.line };
  return negated ? { kind: "unary", operator: "not", operand: test, line: apply.line } : test;
}
