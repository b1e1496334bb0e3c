import { fail, suggestion } from "../errors.ts";
import { Instance, type Keywords, type Value } from "./values.ts";

/** A method, filter or test. Its body's parameter defaults are the defaults that templates see. */
export type Builtin<Self = Value> = (self: Self, args: readonly Value[], keywords: Keywords) => Value;

export const NO_KEYWORDS: Keywords = new Map();

/** Binds arguments as Python does. `signature` names the parameters in order; `name?` is optional. */
export function builtin<Self = Value>(
  signature: string,
  body: (self: Self, ...args: Value[]) => Value,
): Builtin<Self> {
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
export function table<Self = Value>(
  entries: Record<string, Builtin<Self>>,
): ReadonlyMap<string, Builtin<Self>> {
  return new Map(Object.entries(entries));
}

export function bind<Self>(self: Self, method: Builtin<Self> | undefined): Instance | undefined {
  return method && new Instance("function", { call: (args, keywords) => method(self, args, keywords) });
}
