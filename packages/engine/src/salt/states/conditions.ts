// `onlyif`, `unless`, `creates` and `check_cmd`.
import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { traverse } from "@spindrift/config";
import {
  ConfigError,
  hasErrorCode,
  isJsonArray,
  isJsonObject,
  isTruthy,
  type Json,
  type JsonObject,
  overlay,
  pickMembers,
} from "@spindrift/core";
import * as z from "zod";
import { callAsCondition } from "../job/calls.ts";
import { type FunctionCall, type Job, type StateResult, saysFailed } from "../job/job.ts";
import { fillSlots } from "./slots.ts";

/** The arguments of a state that Salt also gives to the commands of its conditions. */
export const COMMAND_OPTIONS: readonly string[] = [
  "cwd",
  "env",
  "prepend_path",
  "timeout",
  "success_retcodes",
  "shell",
];

const finished = z.object({ retcode: z.number(), stderr: z.string() });

interface Condition extends FunctionCall {
  /** It is shell text, whose exit code is the answer. */
  readonly command?: true;
  /** The part of the function's result that is the answer. */
  readonly path?: string | undefined;
}

export interface Conditions {
  readonly onlyif: readonly Condition[];
  readonly unless: readonly Condition[];
  readonly check_cmd: readonly Condition[];
  readonly creates: string | readonly string[] | undefined;
}

function mistake(key: string, message: string, hint: string): ConfigError {
  return new ConfigError([{ severity: "error", key, message, hint }]);
}

function listOf(written: Json | undefined): readonly Json[] {
  return written === undefined || written === null ? [] : isJsonArray(written) ? written : [written];
}

/** Throws a `ConfigError` for a condition that Salt would pass over, and so run its state unguarded. */
export function readConditions(keywords: JsonObject, own: JsonObject): Conditions {
  const excluded = listOf(keywords.cmd_opts_exclude);
  const options = pickMembers(own, (key) => COMMAND_OPTIONS.includes(key) && !excluded.includes(key));

  function read(key: string, item: Json): Condition[] {
    if (typeof item === "string") {
      const named = overlay(key === "check_cmd" ? {} : options, { python_shell: true, ignore_retcode: true });
      return [{ key, name: "cmd.run_all", positional: [item], named, command: true }];
    }
    if (key === "check_cmd" || !isJsonObject(item)) {
      const wanted = key === "check_cmd" ? "a command" : "a command or a mapping with `fun`";
      throw mistake(
        key,
        `${key} has ${JSON.stringify(item)}, not ${wanted}`,
        "Put a command such as true in quotes.",
      );
    }
    if (Object.keys(item).length === 0) return [];
    const { fun, args, get_return: path } = item;
    if (typeof fun !== "string")
      throw mistake(
        key,
        `an item of ${key} has no \`fun\``,
        "Name a function, or put a command that holds a colon in quotes.",
      );
    const named = pickMembers(item, (each) => !["fun", "args", "get_return"].includes(each));
    return [
      {
        key,
        name: fun,
        positional: listOf(args),
        named,
        path: path === undefined || path === null ? undefined : String(path),
      },
    ];
  }

  const all = (key: string): Condition[] => listOf(keywords[key]).flatMap((item) => read(key, item));
  const paths = listOf(keywords.creates);
  if (!paths.every((path) => typeof path === "string"))
    throw mistake("creates", "creates takes a path or a list of paths", "Put each in quotes.");
  const creates =
    typeof keywords.creates === "string" ? keywords.creates : paths.length > 0 ? paths : undefined;
  return { onlyif: all("onlyif"), unless: all("unless"), check_cmd: all("check_cmd"), creates };
}

/** The functions that the target must have. `creates` looks at this host's files, as the `file` functions do. */
export function conditionCalls({ onlyif, unless, check_cmd, creates }: Conditions): FunctionCall[] {
  const looks =
    creates === undefined ? [] : [{ key: "creates", name: "file.file_exists", positional: ["/"] }];
  return [...onlyif, ...unless, ...check_cmd, ...looks];
}

/** The result of a state that its conditions keep from running. Throws if one cannot be evaluated. */
export async function judgeConditions(
  job: Job,
  { onlyif, unless, creates }: Conditions,
): Promise<StateResult | undefined> {
  const lines: string[] = [];
  let skips = false;
  for (const [key, conditions] of Object.entries({ onlyif, unless })) {
    if (conditions.length === 0) continue;
    const holds = await allHold(job, conditions);
    lines.push(`${key} condition is ${holds}`);
    skips ||= holds === (key === "unless");
  }
  if (creates !== undefined) {
    const paths = [creates].flat().map((path) => resolve(job.session.config.directory, path));
    const found = (await Promise.all(paths.map(exists))).every(Boolean);
    const told = typeof creates === "string" ? `${creates} exists` : "All files in creates exist";
    lines.push(found ? told : "Creates files not found");
    skips ||= found;
  }
  return skips ? { changes: {}, result: true, comment: lines.join("\n"), skip_watch: true } : undefined;
}

/** The state's result as `check_cmd` decides it. A change that is only predicted leaves it nothing to check. */
export async function applyCheck(
  job: Job,
  { check_cmd }: Conditions,
  outcome: StateResult,
): Promise<StateResult> {
  if (check_cmd.length === 0 || outcome.result === null) return outcome;
  const result = await allHold(job, check_cmd);
  return { ...outcome, result, comment: `check_cmd determined the state ${result ? "succeeded" : "failed"}` };
}

async function allHold(job: Job, conditions: readonly Condition[]): Promise<boolean> {
  for (const condition of conditions) {
    try {
      if (!(await holds(job, condition))) return false;
    } catch (error) {
      job.signal.throwIfAborted();
      throw new Error(`${condition.key} could not be evaluated: ${job.session.explain(error)}`, {
        cause: error,
      });
    }
  }
  return true;
}

async function holds(
  job: Job,
  { name, positional = [], named = {}, command, path }: Condition,
): Promise<boolean> {
  const exit = { failed: false };
  const given = command
    ? { positional, named }
    : { positional: await fillSlots(job, positional), named: await fillSlots(job, named) };
  const result = await callAsCondition({ ...job, exit }, name, given);
  if (command) return succeeded(result);
  // A getter that could not reach its device has no answer, unless the question is whether it could.
  if (isJsonObject(result) && saysFailed(result) && path !== "result" && path !== "success")
    throw new Error(`${name} failed${typeof result.comment === "string" ? `: ${result.comment}` : ""}`);
  return !exit.failed && isTruthy(path === undefined ? result : traverse(result, path));
}

/** Salt takes a program that is missing, or was killed, for a no. `command -v` exits with 127 too, but in silence. */
function succeeded(result: Json): boolean {
  const { retcode, stderr } = finished.parse(result);
  if (retcode < 0) throw new Error(`its command was ended by signal ${-retcode}`);
  if ((retcode === 126 || retcode === 127) && stderr !== "") throw new Error(stderr.split("\n").at(-1));
  return retcode === 0;
}

async function exists(path: string): Promise<boolean> {
  try {
    await stat(path);
    return true;
  } catch (error) {
    if (hasErrorCode(error, "ENOENT", "ENOTDIR")) return false;
    throw new Error(`creates could not be evaluated: ${error instanceof Error ? error.message : error}`, {
      cause: error,
    });
  }
}
