// How a function is declared and given its arguments. Templates call these in loops, so no schema library is involved.
import {
  flag,
  isJsonArray,
  isJsonObject,
  isTruthy,
  type Json,
  type JsonObject,
  type Member,
  membersOf,
  objectOf,
  suggest,
  type Typed,
  usageError,
} from "@spindrift/core";
import type { Caller } from "./caller.ts";

export interface Parameter<Value> {
  /** For a message, as in "expected text". */
  readonly expected: string;
  /** Undefined for a value of the wrong kind. */
  read(given: Typed): Value | undefined;
  /** Present if the argument may be left out. */
  readonly absent?: { readonly value: Value };
}

function parameter<Value>(expected: string, read: Parameter<Value>["read"]): Parameter<Value> {
  return { expected, read };
}

/** A number is taken as it was written: `2.0`, `007`. */
export const text = parameter("text", ({ value, written, float }) => {
  if (typeof value === "number") return written ?? (float ? value.toFixed(1) : String(value));
  if (typeof value === "boolean") return written ?? (value ? "True" : "False");
  return typeof value === "string" ? value : undefined;
});
export const number = parameter("a number", ({ value }) =>
  typeof value === "number" || (typeof value === "string" && /^-?\d+(\.\d+)?$/.test(value))
    ? Number(value)
    : undefined,
);
export const whole = parameter("a whole number", (given) =>
  Number.isSafeInteger(number.read(given)) ? number.read(given) : undefined,
);
export const truth = parameter("true or false", ({ value }) => flag.safeParse(value).data ?? isTruthy(value));
export const mapping = parameter("a mapping", ({ value }) => (isJsonObject(value) ? value : undefined));
export const list = parameter("a list", ({ value }) => (isJsonArray(value) ? value : undefined));
export const anything = parameter<Typed>("any value", ({ value, written, float, bigint }) => ({
  value,
  ...(written !== undefined && { written }),
  ...(float && { float }),
  ...(bigint && { bigint }),
}));
/** One text stands for a list of one. */
export const texts = parameter("text, or a list of texts", (given) => {
  const items = (isJsonArray(given.value) ? membersOf(given.value) : [given]).map(text.read);
  return items.every((item) => item !== undefined) ? items : undefined;
});

export function optional<Value>(of: Parameter<Value>): Parameter<Value | undefined>;
export function optional<Value>(of: Parameter<Value>, usual: Value): Parameter<Value>;
export function optional<Value>(of: Parameter<Value>, usual?: Value): Parameter<Value | undefined> {
  return { ...of, absent: { value: usual } };
}

export const off = optional(truth, false);
export const on = optional(truth, true);
/** Salt's default for a missing value is empty text, not None. */
export const fallback = optional(anything, { value: "" });
export const delimiter = optional(text, ":");

type Parameters = Readonly<Record<string, Parameter<unknown>>>;
export type Bound<Of extends Parameters> = {
  readonly [Name in keyof Of]: Of[Name] extends Parameter<infer Value> ? Value : never;
};

/** Python's `*args` and `**kwargs`. */
export interface Surplus {
  readonly args: readonly Member[];
  readonly kwargs: JsonObject;
}

export interface Traits {
  /** It takes further positional arguments. Its parameters can then be given only by name, after the first `rest`. */
  readonly rest?: number;
  /** It takes any further arguments by name. */
  readonly open?: true;
  /** `looks-up` gives a part of the data as it stands. With any other, a second call may give something else. */
  readonly nature?: "looks-up" | "asks-server" | "random" | "renders" | "runs-command";
  /** It uses this host's files, programs or interfaces. */
  readonly onHost?: true;
}

export interface SaltFunction<Of extends Parameters = Parameters> extends Traits {
  readonly doc: string;
  /** In Salt's order. */
  readonly parameters: Of;
  run(caller: Caller, args: Bound<Of>, surplus: Surplus): Typed | Promise<Typed>;
}

export type SaltModule = Readonly<Record<string, SaltFunction>>;

/** For a function that hands on a value as it was written, such as `2.0`. */
export function defineTyped<Of extends Parameters>(
  doc: string,
  parameters: Of,
  run: SaltFunction<Of>["run"],
  traits?: Traits,
): SaltFunction {
  return { doc, parameters, run, ...traits };
}

export function define<Of extends Parameters>(
  doc: string,
  parameters: Of,
  run: (caller: Caller, args: Bound<Of>, surplus: Surplus) => Json | Promise<Json>,
  traits?: Traits,
): SaltFunction {
  return defineTyped(doc, parameters, async (...given) => ({ value: await run(...given) }), traits);
}

/** Binds the arguments as Python does, and runs the function. A wrong argument is a `ConfigError`. */
export async function callFunction(
  name: string,
  definition: SaltFunction,
  caller: Caller,
  positional: readonly Json[],
  named: JsonObject,
): Promise<Typed> {
  const { parameters, rest, open } = definition;
  const names = Object.keys(parameters);
  const usage = names.length > 0 ? `It takes ${names.join(", ")}.` : "It takes no arguments.";
  const slots = names.slice(0, rest);
  const items = membersOf(positional);
  if (rest === undefined && items.length > slots.length)
    throw usageError(`${name} was given too many arguments`, usage);
  const given = new Map(items.slice(0, slots.length).map((item, index) => [slots[index], item]));
  const others: Member[] = [];
  for (const member of membersOf(named)) {
    const key = String(member.key);
    if (given.has(key)) throw usageError(`${name} was given "${key}" both by position and by name`, usage);
    if (names.includes(key)) given.set(key, member);
    else if (open) others.push(member);
    else throw usageError(`${name} has no argument "${key}"`, suggest(key, names) ?? usage);
  }

  const bound = Object.entries(parameters).map(([key, { expected, read, absent }]) => {
    const member = given.get(key);
    // None is Python's way to leave an argument out, unless any value will do.
    const isLeftOut = !member || (member.value === null && read !== anything.read);
    if (isLeftOut && absent) return [key, absent.value];
    if (isLeftOut) throw usageError(`${name} needs the argument "${key}"`, usage);
    const value = read(member);
    if (value === undefined) throw usageError(`${name}: "${key}": expected ${expected}`);
    return [key, value];
  });
  if (definition.onHost) await caller.useHost();
  const args = items.slice(slots.length).map((item, key) => ({ ...item, key }));
  return definition.run(caller, Object.fromEntries(bound), { args, kwargs: objectOf(others) });
}
