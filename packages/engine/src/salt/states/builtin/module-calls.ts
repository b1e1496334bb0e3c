// The two spellings in which a `module` state names its functions.
import {
  arrayOf,
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  membersOf,
  objectOf,
  overlay,
  pickMembers,
  usageError,
} from "@spindrift/core";
import { takesArgument } from "../../job/arguments.ts";
import type { FunctionCall, Table } from "../../job/job.ts";

/** What the runner gives a state beside its own arguments. */
const FROM_RUNNER: readonly string[] = ["name", "sfun", "__reqs__"];
/** Arguments that the old spelling writes with `m_` before them, since a state has its own of these names. */
const PREFIXED = /^m_(?=(name|names|fun|state|saltenv)$)/;

/** In the old spelling the function is the state's `name`. In the new, each function is an argument. */
export function isNewSpelling(named: JsonObject): boolean {
  return Object.keys(named).some((key) => key.includes("."));
}

export function moduleCalls(functions: Table["functions"], named: JsonObject): FunctionCall[] {
  const own = pickMembers(named, (key) => !FROM_RUNNER.includes(key));
  if (!isNewSpelling(own)) return [oldCall(functions, String(named.name), own)];
  return Object.entries(own).map(([key, written]) => {
    if (key.includes(".")) return newCall(key, written);
    const hint = "To give it to a function, indent it under that function's name.";
    throw usageError(`"${key}" stands among the functions to run, and is none`, hint);
  });
}

function oldCall(functions: Table["functions"], name: string, own: JsonObject): FunctionCall {
  const entry = functions.get(name);
  const isSpread = (key: string): boolean =>
    (key === "args" || key === "kwargs") && !(entry && takesArgument(entry, key));
  const { args = null, kwargs = null } = pickMembers(own, isSpread);
  if (args !== null && !isJsonArray(args)) throw usageError("'args' must be a list.");
  if (kwargs !== null && !isJsonObject(kwargs)) throw usageError("'kwargs' must be a dict.");
  const direct = membersOf(pickMembers(own, (key) => !isSpread(key))).map((member) => ({
    ...member,
    key: String(member.key).replace(PREFIXED, ""),
  }));
  return { key: "name", name, positional: args ?? [], named: overlay(objectOf(direct), kwargs ?? {}) };
}

/** A label after a colon lets one state call a function twice. Each mapping in the list holds named arguments. */
function newCall(key: string, written: Json): FunctionCall {
  const items = written === null ? [] : isJsonArray(written) ? written : [written];
  const positional = membersOf(items).filter(({ value }) => !isJsonObject(value));
  return {
    key,
    name: key.split(":")[0] ?? key,
    positional: arrayOf(positional.map((member, key) => ({ ...member, key }))),
    named: overlay(...items.filter(isJsonObject)),
  };
}
