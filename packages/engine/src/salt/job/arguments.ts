import {
  arrayOf,
  ConfigError,
  type Diagnostic,
  describeKeys,
  type Json,
  type JsonObject,
  type Member,
  membersOf,
  objectOf,
  type Position,
  parseAsWritten,
  suggest,
  usageError,
} from "@spindrift/core";
import type { ZodSafeParseResult, ZodType } from "zod";

export interface Arguments {
  readonly positional?: readonly Json[] | undefined;
  readonly named?: JsonObject | undefined;
}

export interface Signature<Args = unknown> {
  readonly args: ZodType<Args>;
  /** The key that collects the remaining positional arguments. */
  readonly rest?: string | undefined;
  /** The user's Python has no schema, and gets the `Arguments` as they were given. */
  readonly scripted?: true;
}

export function takesArgument({ args }: Pick<Signature, "args">, key: string): boolean {
  return describeKeys(args).keys.some(({ name, retired }) => name === key && !retired);
}

interface BindOptions {
  /** Where an argument, or with no key the whole call, was written. */
  place?(key?: string): Position | undefined;
  warn(diagnostics: readonly Diagnostic[]): void;
}

/** Gives a function or state its arguments, or throws a `ConfigError` that names each wrong one. */
export function bind<Args>(
  name: string,
  signature: Signature<Args>,
  given: Arguments,
  { place, warn }: BindOptions,
): Args {
  const { keys, open } = describeKeys(signature.args);
  const names = keys.map((key) => key.name);
  const offered = keys.filter(({ retired }) => !retired).map((key) => key.name);
  const usage = offered.length > 0 ? `It takes ${offered.join(", ")}.` : "It takes no arguments.";
  const values = byName(name, names, signature.rest, given, usage);
  const problem = (key: string | undefined, message: string, hint?: string): Diagnostic => ({
    severity: "error",
    key,
    message,
    hint,
    at: place?.(key),
  });

  const errors = [...values.keys()]
    .filter((key) => !open && !names.includes(key))
    .map((key) => problem(key, `${name} has no argument "${key}"`, suggest(key, offered) ?? usage));
  warn(
    keys
      .filter((key) => key.retired && (values.get(key.name)?.value ?? null) !== null)
      .map((key) => ({
        ...problem(key.name, `"${key.name}" has no effect`, key.retired),
        severity: "warning",
      })),
  );

  // None is Python's way to leave an argument out, unless the schema gives it a meaning.
  const parse = (): ZodSafeParseResult<Args> =>
    parseAsWritten(signature.args, objectOf([...values.values()]));
  let parsed = parse();
  const unset = parsed.error?.issues.filter(({ path }) => values.get(String(path[0]))?.value === null) ?? [];
  for (const { path } of unset) values.delete(String(path[0]));
  if (unset.length > 0) parsed = parse();
  if (parsed.success && errors.length === 0) return parsed.data;

  for (const { code, path, message } of parsed.error?.issues ?? []) {
    if (code === "unrecognized_keys" && path.length === 0) continue;
    const key = path[0] === undefined ? undefined : String(path[0]);
    const help = keys.find((each) => each.name === key)?.help;
    const hint = help && `${key}: ${help.replace(/\.$/, "")}.`;
    const fault = message.replace(/^Invalid \w+: /, "");
    if (key === undefined) errors.push(problem(key, `${name}: ${fault}`));
    else if (values.has(key) || code === "custom")
      errors.push(problem(key, `${name}: "${path.join(".")}": ${fault}`, hint));
    else errors.push(problem(key, `${name} needs the argument "${key}"`, hint));
  }
  throw new ConfigError(errors);
}

function byName(
  name: string,
  keys: readonly string[],
  rest: string | undefined,
  { positional = [], named = {} }: Arguments,
  usage: string,
): Map<string, Member> {
  const slots = rest === undefined ? keys : keys.slice(0, Math.max(0, keys.indexOf(rest)));
  const items = membersOf(positional);
  const values = new Map<string, Member>();
  for (const [index, key] of slots.entries()) {
    const item = items[index];
    if (item) values.set(key, { ...item, key, value: item.value ?? null });
  }
  if (items.length > slots.length) {
    if (rest === undefined) throw usageError(`${name} was given too many arguments`, usage);
    const others = items.slice(slots.length).map((item, key) => ({ ...item, key }));
    values.set(rest, { key: rest, value: arrayOf(others) });
  }
  for (const member of membersOf(named)) {
    const key = String(member.key);
    if (values.has(key)) throw usageError(`${name} was given "${key}" both by position and by name`, usage);
    values.set(key, member);
  }
  return values;
}
