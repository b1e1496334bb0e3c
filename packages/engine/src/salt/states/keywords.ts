// The arguments that any state may have, which are for the runner and not for the state itself.
import { type DriverState, type JsonObject, pickMembers } from "@spindrift/core";
import { takesArgument } from "../job/arguments.ts";
import { REQUISITE_KEYWORDS } from "./requisites.ts";

type Described = Pick<DriverState<unknown>, "args">;

/** `aggregate` only saves time, and the user's modules are loaded before a run, so those two ask for nothing. */
const KEYWORDS: readonly string[] = [
  ...REQUISITE_KEYWORDS,
  "onlyif",
  "unless",
  "creates",
  "check_cmd",
  "cmd_opts_exclude",
  "retry",
  "parallel",
  "no_log",
  "aggregate",
  "reload_modules",
  "saltenv",
];
/** No state can take these for arguments of its own. */
const RESERVED: readonly string[] = [...REQUISITE_KEYWORDS, "failhard", "test"];

const AS_ANOTHER_USER = "only a minion can act as another user";

/** Salt's keywords that need a minion, each with the reason. */
export const REFUSED_KEYWORDS: ReadonlyMap<string, string> = new Map([
  ["runas", AS_ANOTHER_USER],
  ["runas_password", AS_ANOTHER_USER],
  ["umask", "it is for the files that a minion writes"],
  ["fire_event", "only a minion can send a state's result to the master"],
  ["beacon", "beacons run in a minion"],
  ["onfail_stop", "it sets the return code of a minion's job"],
  ["reload_grains", "a run keeps the grains that it began with"],
  ["reload_pillar", "a run keeps the pillar that it began with"],
]);

/** Those of a state's arguments that are refused keywords. A state may claim one as an argument. */
export function refusedKeywords(state: Described, args: JsonObject): string[] {
  return Object.keys(args).filter((key) => REFUSED_KEYWORDS.has(key) && !takesArgument(state, key));
}

/** What is for the state, and what is for the runner. */
export function splitArguments(
  state: Described,
  args: JsonObject,
): { own: JsonObject; keywords: JsonObject } {
  const isKeyword = (key: string): boolean =>
    RESERVED.includes(key) || (KEYWORDS.includes(key) && !takesArgument(state, key));
  return { own: pickMembers(args, (key) => !isKeyword(key)), keywords: pickMembers(args, isKeyword) };
}
