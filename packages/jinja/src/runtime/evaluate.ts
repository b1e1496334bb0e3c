import { fail } from "../errors.ts";
import { checkItems } from "../limits.ts";
import { getAttribute, getItem, getSlice } from "../python/access.ts";
import { arithmetic, signed } from "../python/arithmetic.ts";
import { compare } from "../python/compare.ts";
import { call, NO_KEYWORDS } from "../python/signature.ts";
import { type Held, heldBy, listOf, spell, spellingAt } from "../python/spellings.ts";
import {
  asDict,
  asString,
  Dict,
  Instance,
  iterate,
  type Keywords,
  type Task,
  truthy,
  tuple,
  Undefined,
  type Value,
} from "../python/values.ts";
import type { Application, ArgumentList, Expression } from "../syntax/tree.ts";
import type { Frame } from "./frame.ts";

function* evaluateAll(nodes: readonly Expression[], frame: Frame): Task<Value[]> {
  const values: Held[] = [];
  for (const node of nodes) values.push(yield* evaluateHeld(node, frame));
  return listOf(values);
}

export function* evaluateArguments(list: ArgumentList, frame: Frame): Task<[Value[], Keywords]> {
  let held: Held[] = [];
  for (const { value, spread } of list.positional) {
    const result = yield* evaluateHeld(value, frame);
    if (spread) held = held.concat(heldBy(iterate(result[0]) as Value[]));
    else held.push(result);
    checkItems(held.length);
  }
  const args = listOf(held);
  if (list.named.length === 0) return [args, NO_KEYWORDS];
  const keywords = new Map<string, Value>();
  for (const { name, value } of list.named) {
    const [result, spelt] = yield* evaluateHeld(value, frame);
    for (const [key, item] of name === undefined ? asDict(result).entries() : [[name, result] as const]) {
      if (keywords.has(asString(key))) fail(`argument '${key}' is given twice`);
      spell(keywords.set(asString(key), item), key, spelt ?? spellingAt(result, key, item));
    }
  }
  return [args, keywords];
}

function heldIn(args: Value[], keywords: Keywords): Held[] {
  return [
    ...heldBy(args),
    ...[...keywords].map(([name, value]): Held => [value, spellingAt(keywords, name, value)]),
  ];
}

export function* apply(kind: "filter" | "test", step: Application, subject: Held, frame: Frame): Task<Held> {
  const [args, keywords] = yield* evaluateArguments(step.args, frame);
  frame.run.line = step.line;
  const { library, fidelity } = frame.run;
  const result = yield* library.apply(kind, step.name, subject[0], args, keywords);
  if (kind === "test") return [result, undefined];
  const inputs = [subject, ...heldIn(args, keywords)];
  const chosen = /^(d|default)$/.test(step.name) && inputs.find(([input]) => input === result);
  return chosen || [result, fidelity.made(step.name, result, inputs)];
}

function* evaluateCall(node: Expression & { kind: "call" }, frame: Frame): Task<Held> {
  const { run } = frame;
  const method = node.callee.kind === "attribute" ? node.callee : undefined;
  const subject = yield* evaluateHeld(method ? method.object : node.callee, frame);
  const [owner] = subject;
  const callee = method ? getAttribute(owner, method.name) : owner;
  const [args, keywords] = yield* evaluateArguments(node.args, frame);
  run.line = node.line;
  const name = method?.name ?? (node.callee.kind === "name" ? node.callee.name : "");
  const [key = null] = args;
  const entry = owner instanceof Dict && /^(get|pop|setdefault)$/.test(name) && owner.entry(key);
  const result = yield* call(callee, args, keywords);
  const given = heldIn(args, keywords);
  // `get` only hands back what exists, while `extend` and `update` copy their arguments.
  if (entry) return [result, spellingAt(entry, 1n, result)];
  if (name === "get" && owner instanceof Dict) return given[1] ?? [result, undefined];
  if (method && (name === "extend" || name === "update")) for (const source of args) run.account(source);
  run.account(result);
  if (callee instanceof Instance && callee.behaviour.run) {
    if (typeof result === "string") run.fidelity.madeElsewhere(result, given);
    return [result, callee.type === "function" ? callee.behaviour.spellingOf?.() : undefined];
  }
  if (name === "setdefault" && owner instanceof Dict) spell(owner, key, given[1]?.[1]);
  // A dict is built from whole entries, which have their spellings with them.
  if (result instanceof Dict) return [result, undefined];
  if (name === "append" && Array.isArray(owner)) {
    spell(owner, BigInt(owner.length - 1), given[0]?.[1]);
    return [result, undefined];
  }
  return [result, run.fidelity.made(name, result, [subject, ...given])];
}

export function* evaluate(node: Expression, frame: Frame): Task<Value> {
  return (yield* evaluateHeld(node, frame))[0];
}

/** The value of an expression, and how it was written. */
export function* evaluateHeld(node: Expression, frame: Frame, watched = false): Task<Held> {
  const { run } = frame;
  const { watch } = run.options;
  if ((watch?.read || run.allowsUndefined) && !watched) {
    const [found, spelt] = yield* evaluateHeld(node, frame, true);
    const value = run.loosen(found);
    return [watch?.read ? watch.read(value, run) : value, spelt];
  }
  switch (node.kind) {
    case "name":
      run.line = node.line;
      return [frame.scope.get(node.name), frame.scope.spellingOf(node.name)];
    case "attribute": {
      const owner = yield* evaluate(node.object, frame);
      const value = getAttribute(owner, node.name);
      return [value, spellingAt(owner, node.name, value)];
    }
    case "item": {
      const owner = yield* evaluate(node.object, frame);
      const key = yield* evaluate(node.key, frame);
      const value = getItem(owner, key);
      return [value, spellingAt(owner, key, value)];
    }
    case "slice": {
      const owner = yield* evaluateHeld(node.object, frame);
      const part = run.account(getSlice(owner[0], yield* evaluateAll(node.bounds, frame)));
      return [part, run.fidelity.made("[:]", part, [owner])];
    }
    case "call":
      return yield* evaluateCall(node, frame);
    case "filter":
    case "test":
      return yield* apply(node.kind, node.apply, yield* evaluateHeld(node.subject, frame), frame);
    case "binary": {
      const left = yield* evaluateHeld(node.left, frame);
      if (node.operator === "and") return truthy(left[0]) ? yield* evaluateHeld(node.right, frame) : left;
      if (node.operator === "or") return truthy(left[0]) ? left : yield* evaluateHeld(node.right, frame);
      const right = yield* evaluateHeld(node.right, frame);
      run.line = node.line;
      const result = run.account(arithmetic(node.operator, left[0], right[0]));
      return [result, run.fidelity.made(node.operator, result, [left, right])];
    }
    case "conditional":
      if (truthy(yield* evaluate(node.test, frame))) return yield* evaluateHeld(node.yes, frame);
      if (node.no) return yield* evaluateHeld(node.no, frame);
      return [
        new Undefined(() => `the inline 'if' on line ${node.line} is false and has no 'else'`, true),
        undefined,
      ];
    default:
      return [yield* build(node, frame), undefined];
  }
}

type Built = Expression & { kind: "constant" | "list" | "tuple" | "dict" | "unary" | "compare" };

/** A new value, which was never written anywhere else. */
function* build(node: Built, frame: Frame): Task<Value> {
  const { run } = frame;
  switch (node.kind) {
    case "constant":
      return node.value;
    case "list":
      return run.account(yield* evaluateAll(node.items, frame));
    case "tuple":
      return run.account(tuple(yield* evaluateAll(node.items, frame)));
    case "dict": {
      const dict = new Dict();
      for (const pair of node.pairs) dict.put(yield* evaluateAll(pair, frame));
      return run.account(dict);
    }
    case "unary": {
      const operand = yield* evaluate(node.operand, frame);
      return node.operator === "not" ? !truthy(operand) : signed(node.operator, operand);
    }
    case "compare": {
      let left = yield* evaluate(node.first, frame);
      for (const [operator, operand] of node.rest) {
        const right = yield* evaluate(operand, frame);
        if (!run.account(compare(operator, left, right))) return false;
        left = right;
      }
      return true;
    }
  }
}
