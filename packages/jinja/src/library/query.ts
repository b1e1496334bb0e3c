// Salt's `json_query`. The library speaks a later JMESPath than Python's, so some of its steps are replaced.
import type { JSONValue, TreeInterpreter } from "@jmespath-community/jmespath";
import { fail } from "../errors.ts";
import type { TemplateInput } from "../host.ts";
import { checkItems, join } from "../limits.ts";
import { compare, sorted } from "../python/compare.ts";
import { callHost, dumpJson, fromHost, toJson } from "../python/convert.ts";
import { asString, type Task, type Value, wait } from "../python/values.ts";
import type { Watchdog } from "./watchdog.ts";

type Interpreter = typeof TreeInterpreter;
type Node = Parameters<Interpreter["visit"]>[0];
type Visit = (node: Node, value: JSONValue) => JSONValue;

const OPERATORS: Readonly<Record<string, string>> = { GT: ">", GTE: ">=", LT: "<", LTE: "<=" };
/** The functions that Python's has too, and that the library runs alike. */
const ALIKE =
  /^(abs|avg|ceil|contains|ends_with|floor|keys|length|map|merge|not_null|reverse|starts_with|sum|to_array|to_number|type|values)$/;

const isOrdered = (value: JSONValue): value is string | number =>
  typeof value === "string" || typeof value === "number";

function runFunction(name: string, nodes: readonly Node[], value: JSONValue, visit: Visit): JSONValue {
  const argument = (index: number): JSONValue =>
    visit(nodes[index] ?? fail(`${name}() lacks an argument`), value);
  const listAt = (index: number): JSONValue[] => {
    const list = argument(index);
    return Array.isArray(list) ? list : fail(`${name}() needs a list`);
  };
  const textOf = (item: JSONValue): string =>
    typeof item === "string" ? item : fail(`${name}() needs text`);
  if (name === "join") return join(listAt(1), textOf(argument(0)), textOf);
  if (name === "to_string") {
    const item = argument(0);
    const style = { sortKeys: false, indent: undefined, isAscii: true, separators: [",", ":"] };
    return typeof item === "string" ? item : dumpJson(fromHost(item as TemplateInput, name), style);
  }
  const [, verb, by] = /^(sort|min|max)(_by)?$/.exec(name) ?? fail(`there is no function ${name}()`);
  const [, reference] = nodes;
  const keyOf = (item: JSONValue): Value => {
    const key = !by ? item : reference?.type === "ExpressionReference" ? visit(reference.child, item) : null;
    return isOrdered(key) ? key : fail(`${name}() orders only numbers and text`);
  };
  const ordered = sorted(listAt(0), keyOf, verb === "max");
  return verb === "sort" ? ordered : (ordered[0] ?? null);
}

/** Python's answer for a step, or undefined where the library gives the same. */
function asInPython(node: Node, value: JSONValue, visit: Visit): JSONValue | undefined {
  switch (node.type) {
    case "Field":
      return value !== null && Object.hasOwn(Object(value), node.name) ? undefined : null;
    case "Slice":
      return typeof value === "string" ? null : undefined;
    case "MultiSelectList":
    case "MultiSelectHash":
      return value === null ? null : undefined;
    case "Comparator": {
      const operator = OPERATORS[node.name];
      if (!operator) return undefined;
      const [left, right] = [visit(node.left, value), visit(node.right, value)];
      return isOrdered(left) && isOrdered(right) ? compare(operator, left, right) : null;
    }
    case "Flatten": {
      const list = visit(node.child, value);
      if (!Array.isArray(list)) return null;
      checkItems(list.reduce<number>((sum, item) => sum + (Array.isArray(item) ? item.length : 1), 0));
      return list.flat();
    }
    case "Function":
      return ALIKE.test(node.name) ? undefined : runFunction(node.name, node.children, value, visit);
    case "LetExpression":
      return fail("'let' is not part of Salt's JMESPath");
    default:
      return undefined;
  }
}

export function* jsonQuery(subject: Value, query: Value, bounded: Watchdog): Task<Value> {
  const [text, data] = [asString(query), toJson(subject) as JSONValue];
  const library = yield* wait(import("@jmespath-community/jmespath"));
  const interpreter = new (library.TreeInterpreter.constructor as new () => Interpreter)();
  const usual = interpreter.visit.bind(interpreter) as Visit;
  const visit: Visit = (node, value) => {
    const own = asInPython(node, value, visit);
    return own === undefined ? usual(node, value) : own;
  };
  interpreter.visit = visit as Interpreter["visit"];
  // Python's takes `word`, in backticks, for the text "word".
  const search = (): JSONValue =>
    interpreter.search(library.compile(text, { enable_legacy_literals: true }), data);
  const found = bounded("make the query simpler", () => callHost(`cannot run '${text}'`, search));
  return fromHost(found as TemplateInput, "json_query");
}
