// Salt's slots: `__slot__:salt:FUNCTION(ARGUMENTS).KEY ~ TEXT` stands for a result that is asked for at the last moment.
import { traverse } from "@spindrift/config";
import { type Json, type JsonObject, type Member, membersOf, usageError, withMembers } from "@spindrift/core";
import { callAsCondition } from "../job/calls.ts";
import { type FunctionCall, type Job, saysFailed } from "../job/job.ts";

const MARK = "__slot__:";
const SLOT = /^__slot__:salt:\s*([\w.]+)\s*\((.*)\)(?:\.([^~)]+?))?\s*(?:~(.*))?$/s;
/** Quoted text, or any one other character. */
const TOKEN = /"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|\S/gs;

interface Slot extends Omit<FunctionCall, "key"> {
  readonly path: string | undefined;
  readonly suffix: string | undefined;
}

function isSlot(value: Json): value is `${typeof MARK}${string}` {
  return typeof value === "string" && value.startsWith(MARK);
}

/** As in Salt, every argument is text. */
function readSlot(written: string): Slot {
  const [, name, inside = "", path, suffix] = SLOT.exec(written) ?? [];
  if (!name)
    throw usageError(`"${written}" is not a slot`, "Write it as __slot__:salt:module.function(arguments).");
  const words: { key?: string; value?: string }[] = [{}];
  let depth = 0;
  for (const [token, double, single] of inside.matchAll(TOKEN)) {
    const word = words.at(-1) ?? {};
    depth += Number(/^[[{(]$/.test(token)) - Number(/^[\]})]$/.test(token));
    if (token === "," && depth === 0) words.push({});
    else if (token === "=" && depth === 0 && word.key === undefined)
      Object.assign(word, { key: word.value, value: "" });
    else word.value = (word.value ?? "") + ((double ?? single)?.replace(/\\(["'\\])/g, "$1") ?? token);
  }
  return {
    name,
    positional: words.flatMap(({ key, value }) => (key === undefined ? (value ?? []) : [])),
    named: Object.fromEntries(
      words.flatMap(({ key, value = "" }) => (key === undefined ? [] : [[key, value]])),
    ),
    path,
    suffix: suffix?.trim().replace(/^(["'])(.*)\1$/s, "$2"),
  };
}

export function hasSlots(value: Json): boolean {
  return (
    isSlot(value) || (typeof value === "object" && value !== null && Object.values(value).some(hasSlots))
  );
}

/** The calls of all the slots in a state's arguments. Throws a `ConfigError` for one that is malformed. */
export function slotCalls(args: JsonObject): FunctionCall[] {
  const within = (value: Json): Slot[] =>
    isSlot(value)
      ? [readSlot(value)]
      : typeof value === "object" && value
        ? Object.values(value).flatMap(within)
        : [];
  return Object.entries(args).flatMap(([key, value]) => within(value).map((slot) => ({ ...slot, key })));
}

/** A slot may call what a condition may, since test mode fills it too. */
export async function fillSlots<Args extends JsonObject | readonly Json[]>(
  job: Job,
  args: Args,
): Promise<Args> {
  if (!hasSlots(args)) return args;
  const members: Member[] = [];
  for (const member of membersOf(args)) {
    const { key, value } = member;
    if (isSlot(value)) members.push({ key, value: await answer(job, value) });
    else if (typeof value === "object" && value !== null)
      members.push({ key, value: await fillSlots(job, value) });
    else members.push(member);
  }
  return withMembers(args, members) as Args;
}

async function answer(job: Job, written: string): Promise<Json> {
  const { path, suffix, ...call } = readSlot(written);
  const result = await callAsCondition(job, call.name, call);
  if (saysFailed(result))
    throw new Error(`${call.name} failed in the slot ${written}: ${JSON.stringify(result)}`);
  const value = path === undefined ? result : (traverse(result, path, ".") ?? null);
  if (suffix === undefined) return value;
  if (typeof value !== "string") throw new Error(`the slot ${written} gave no text to append to`);
  return value + suffix;
}
