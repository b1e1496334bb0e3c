import { fail, suggestion } from "../errors.ts";
import { defined, Instance, type Keywords, type Task, typeName, type Value } from "./values.ts";

/** A method, filter or test. Its body's parameter defaults are the defaults that templates see. */
export type Builtin<Self = Value, Result = Value> = (
  self: Self,
  args: readonly Value[],
  keywords: Keywords,
) => Result;

export const NO_KEYWORDS: Keywords = new Map();

/** Binds arguments as Python does. `signature` names the parameters in order; `name?` is optional. */
export function builtin<Self = Value, Result = Value>(
  signature: string,
  body: (self: Self, ...args: Value[]) => Result,
): Builtin<Self, Result> {
  const parameters = signature.split(" ").filter(Boolean);
  const names = parameters.map((parameter) => parameter.replace("?", ""));
  const required = parameters.filter((parameter) => !parameter.endsWith("?"));
  return (self, args, keywords) => {
    if (args.length > names.length) fail(`expected at most ${names.length} arguments, got ${args.length}`);
    const bound = [...args];
    for (const [name, value] of keywords) {
      const index = names.indexOf(name);
      if (index < 0) fail(`unexpected argument '${name}'${suggestion(name, names)}`);
      if (index < args.length) fail(`argument '${name}' is given twice`);
      bound[index] = value;
    }
    const missing = required.find((_, index) => bound[index] === undefined);
    return missing ? fail(`missing argument '${missing}'`) : body(self, ...bound);
  };
}

/** A Map, so that a name from a template can never find an inherited JavaScript property. */
export function table<Self = Value, Result = Value>(
  entries: Record<string, Builtin<Self, NoInfer<Result>>>,
): ReadonlyMap<string, Builtin<Self, Result>> {
  return new Map(Object.entries(entries));
}

export function bind<Self>(self: Self, method: Builtin<Self> | undefined): Instance | undefined {
  return method && new Instance("function", { call: (args, keywords) => method(self, args, keywords) });
}

export function* call(callee: Value, args: Value[], keywords: Keywords): Task<Value> {
  if (callee instanceof Instance) {
    const { behaviour } = callee;
    if (behaviour.call) return behaviour.call(args, keywords);
    if (behaviour.run) return yield* behaviour.run(args, keywords);
  }
  return fail(`${typeName(defined(callee))} cannot be called`);
}

/** Calls a built-in function or method, from code that cannot wait. */
export function callAtOnce(callee: Value, args: Value[], keywords: Keywords): Value {
  const run = callee instanceof Instance ? callee.behaviour.call : undefined;
  return run ? run(args, keywords) : fail(`expected a built-in function, got ${typeName(defined(callee))}`);
}
