import { fail } from "../errors.ts";
import { unpack } from "../python/collections.ts";
import { str } from "../python/print.ts";
import { call } from "../python/signature.ts";
import { type Held, spellingAt } from "../python/spellings.ts";
import { defined, Instance, type Task, truthy, type Value } from "../python/values.ts";
import type { Body, Expression, Statement, StatementOf, Target } from "../syntax/tree.ts";
import { isWholeYamlValue } from "./context.ts";
import { apply, evaluate, evaluateArguments, evaluateHeld } from "./evaluate.ts";
import { type Frame, write } from "./frame.ts";
import { executeLoop } from "./loops.ts";
import { createMacro } from "./macros.ts";
import { Output } from "./output.ts";
import type { Scope } from "./scope.ts";
import { executeBlock, executeExtends, executeImport, executeInclude } from "./templates.ts";

/** How a body ended, when not by running to its end. */
export type Jump = "break" | "continue" | undefined;

export function assign(target: Target, [value, spelt]: Held, scope: Scope): void {
  if (target.kind === "name") scope.set(target.name, value, spelt);
  else if (target.kind === "tuple") {
    const values = unpack(value, target.items.length);
    for (const [index, item] of target.items.entries()) {
      const part = values[index] ?? null;
      assign(item, [part, spellingAt(value, BigInt(index), part)], scope);
    }
  } else {
    const object = defined(scope.get(target.name));
    if (object instanceof Instance && object.behaviour.assign)
      object.behaviour.assign(target.field, value, spelt);
    else fail(`cannot set an attribute of '${target.name}'; only a namespace() allows that`);
  }
}

/** A frame whose output is kept apart, to be used as a value. */
export function capturing(frame: Frame, scope: Scope): Frame {
  return { ...frame, scope, output: new Output(frame.run), direct: false };
}

function* executeCapture(node: StatementOf<"capture">, frame: Frame): Task<Jump> {
  const inner = capturing(frame, frame.scope.child());
  const jump = yield* execute(node.body, inner);
  if (jump) return jump;
  let value: Value = frame.run.account(inner.output.text);
  for (const filter of node.filters) [value] = yield* apply("filter", filter, [value, undefined], inner);
  if (node.target) assign(node.target, [value, undefined], frame.scope);
  else write(frame, str(value), node.line);
  return undefined;
}

function* executePrint(node: Expression, line: number, next: readonly Statement[], frame: Frame): Task<void> {
  const { run, output } = frame;
  if (frame.direct && frame.family.parent) return;
  const finish = run.options.watch?.print(output) ?? String;
  const held = yield* evaluateHeld(node, frame);
  run.line = line;
  const isWhole = (): boolean => isWholeYamlValue(output.text, next, run.options.yamlNull === true);
  const text =
    held[0] === null && run.options.yamlNull && isWhole()
      ? "null"
      : run.fidelity.print(held, output.text, isWhole);
  write(frame, finish(text), line);
}

function* executeStatement(node: Exclude<Statement, { kind: "text" }>, frame: Frame): Task<Jump> {
  switch (node.kind) {
    case "do":
      yield* evaluate(node.value, frame);
      break;
    case "break":
    case "continue":
      return node.kind;
    case "if":
      for (const { test, body } of node.branches) {
        if (truthy(yield* evaluate(test, frame))) return yield* execute(body, frame);
      }
      return yield* execute(node.otherwise, frame);
    case "for":
      return yield* executeLoop(node, yield* evaluate(node.source, frame), frame, 0);
    case "set":
      assign(node.target, yield* evaluateHeld(node.value, frame), frame.scope);
      break;
    case "capture":
      return yield* executeCapture(node, frame);
    case "with": {
      const scope = frame.scope.child();
      for (const [target, value] of node.bindings) assign(target, yield* evaluateHeld(value, frame), scope);
      return yield* execute(node.body, { ...frame, scope });
    }
    case "macro":
      frame.scope.set(node.macro.name, createMacro(node.macro, frame));
      break;
    case "call": {
      const callee = yield* evaluate(node.callee, frame);
      const [args, keywords] = yield* evaluateArguments(node.args, frame);
      const withCaller = Object.assign(new Map(keywords), keywords).set(
        "caller",
        createMacro(node.caller, frame),
      );
      write(frame, str(yield* call(callee, args, withCaller)), node.line);
      break;
    }
    case "include":
      yield* executeInclude(node, frame);
      break;
    case "import":
    case "from":
      yield* executeImport(node, frame);
      break;
    case "extends":
      yield* executeExtends(node.value, frame);
      break;
    case "block":
      yield* executeBlock(node, frame);
      break;
  }
  return undefined;
}

export function* execute(body: Body, frame: Frame): Task<Jump> {
  for (const [index, node] of body.entries()) {
    frame.run.line = node.line;
    if (node.kind === "text") write(frame, node.text, node.line, true);
    else if (node.kind === "print")
      yield* executePrint(node.value, node.line, body.slice(index + 1, index + 3), frame);
    else {
      const jump = yield* executeStatement(node, frame);
      if (jump) return jump;
    }
  }
  return undefined;
}
