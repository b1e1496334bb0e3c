// Reads one state's arguments into a step, and finds what is wrong with them.
import type { Chunk } from "@spindrift/config";
import {
  type Diagnostic,
  type DriverState,
  describeKeys,
  isConfigError,
  type JsonObject,
  overlay,
  pickMembers,
  text,
} from "@spindrift/core";
import { isOn } from "../../runtime/guards.ts";
import { bind, takesArgument } from "../job/arguments.ts";
import { optsOf } from "../job/files.ts";
import type { FunctionCall, Job, ScriptedState, StateResult, Table } from "../job/job.ts";
import { BUILT_IN_STATES } from "./builtin/index.ts";
import { isNewSpelling } from "./builtin/module-calls.ts";
import { COMMAND_OPTIONS, type Conditions, conditionCalls, readConditions } from "./conditions.ts";
import { runDriverState } from "./converge.ts";
import { REFUSED_KEYWORDS, refusedKeywords, splitArguments } from "./keywords.ts";
import { readRetry } from "./retry.ts";
import { fillSlots, hasSlots, slotCalls } from "./slots.ts";
import type { Step } from "./step.ts";
import { type Fault, missingFunction, missingState } from "./support.ts";

type State = DriverState<unknown> | ScriptedState;

export interface Declared {
  readonly step?: Step;
  /** What the target cannot do. `--skip-unsupported` leaves such a state out. */
  readonly lacks: readonly Fault[];
  /** Mistakes and warnings, which count unless the state is left out. */
  readonly diagnostics: readonly Diagnostic[];
}

export async function declare(job: Job, chunk: Chunk, test: boolean): Promise<Declared> {
  const name = `${chunk.module}.${chunk.fun}`;
  const state = job.table.states.get(name);
  if (!state) return { lacks: [missingState(job.table, name)], diagnostics: [] };
  const lacks: Fault[] = refusedKeywords(state, chunk.args).map((key) => ({
    key,
    message: `the keyword ${key} is not supported: ${REFUSED_KEYWORDS.get(key)}`,
  }));
  const diagnostics: Diagnostic[] = [];
  try {
    const { own: written, keywords } = argumentsOf(job.table, chunk, state);
    const conditions = readConditions(keywords, written);
    const own = withoutCommandOptions(job.table, chunk, state, written, conditions);
    const calls = [
      ...callsOf(job.table, chunk, state, own),
      ...conditionCalls(conditions),
      ...slotCalls(overlay(chunk.args, { name: chunk.name })),
    ].filter((call) => !hasSlots(call.name));
    for (const call of calls) lacks.push(...[(await missingFunction(job, call)) ?? []].flat());
    if (lacks.length === 0) checkArguments(job, chunk, state, own, calls);

    const retry = readRetry(keywords.retry, (message) =>
      diagnostics.push({
        severity: "warning",
        message: `"${chunk.id}": ${message}`,
        at: chunk.place("retry"),
      }),
    );
    // A state can ask for test mode, but never its way out of it.
    const testing = test || isOn(keywords.test);
    const failhard = !testing && (keywords.failhard ?? optsOf(job.session).failhard) === true;
    const parallel = keywords.parallel === true && !failhard;
    const runners = runnersOf(job.table, chunk, state, own, text.safeParse(keywords.saltenv).data);
    return { step: { test: testing, failhard, parallel, conditions, retry, ...runners }, lacks, diagnostics };
  } catch (error) {
    if (!isConfigError(error)) throw error;
    const placed = error.diagnostics.map((each) => ({ ...each, at: each.at ?? chunk.place(each.key) }));
    return { lacks, diagnostics: [...diagnostics, ...placed] };
  }
}

function callsOf(
  { functions }: Table,
  { name }: Chunk,
  state: State,
  own: JsonObject,
): readonly FunctionCall[] {
  return ("run" in state && state.calls?.(functions, overlay(own, { name }))) || [];
}

/** In the old spelling of `module.run`, `test` is for the function if that has a dry run of its own. */
function argumentsOf(table: Table, chunk: Chunk, state: State): ReturnType<typeof splitArguments> {
  const { own, keywords } = splitArguments(state, chunk.args);
  const { test } = keywords;
  const entry = "run" in state && state.calls && !isNewSpelling(own) && table.functions.get(chunk.name);
  if (test === undefined || !entry || entry.scripted || !takesArgument(entry, "test"))
    return { own, keywords };
  return { own: overlay(own, { test }), keywords: pickMembers(keywords, (key) => key !== "test") };
}

/** Beside a condition that is a command, `cwd` and its like reach a state only if it may have a use for them. */
function withoutCommandOptions(
  table: Table,
  chunk: Chunk,
  state: State,
  own: JsonObject,
  { onlyif, unless }: Conditions,
): JsonObject {
  if (![...onlyif, ...unless].some(({ command }) => command)) return own;
  const [call] = callsOf(
    table,
    chunk,
    state,
    pickMembers(own, (key) => !COMMAND_OPTIONS.includes(key)),
  );
  const taker = (call?.key === "name" && table.functions.get(call.name)) || state;
  const takesAny = !call && describeKeys(state.args).open;
  return pickMembers(own, (key) => !COMMAND_OPTIONS.includes(key) || takesAny || takesArgument(taker, key));
}

/** Arguments that hold a slot can be checked only once it is filled. */
function checkArguments(
  { table, session }: Job,
  chunk: Chunk,
  state: State,
  own: JsonObject,
  calls: readonly FunctionCall[],
): void {
  const warn = session.report;
  if (!hasSlots(own))
    bind(`${chunk.module}.${chunk.fun}`, state, { named: own }, { place: chunk.place, warn });
  for (const { key, name, positional = [], named = {} } of calls) {
    const entry = table.functions.get(name);
    if (!entry || entry.scripted || hasSlots([positional, named])) continue;
    bind(
      name,
      entry,
      { positional, named },
      { place: (each) => chunk.place(key === "name" ? each : key), warn },
    );
  }
}

/** With `saltenv`, the files that the state reads come from that environment. */
function runnersOf(
  table: Table,
  chunk: Chunk,
  state: State,
  own: JsonObject,
  saltenv: string | undefined,
): Pick<Step, "run" | "onWatch"> {
  async function call(
    plain: Job,
    fun: string,
    called: State,
    more: JsonObject,
    changed?: readonly Chunk[],
  ): Promise<StateResult> {
    const doing = `${chunk.module}.${fun}`;
    const readFile: Job["files"]["readFile"] = (source, given) =>
      plain.files.readFile(source, given ?? saltenv);
    const job = saltenv === undefined ? plain : { ...plain, files: { ...plain.files, readFile } };
    const given = overlay(await fillSlots(job, overlay(own, { name: chunk.name })), more);
    const name = text.parse(given.name);
    if ("run" in called) {
      const env = saltenv === undefined || called === BUILT_IN_STATES[doing] ? undefined : { saltenv };
      return { name, ...(await called.run(job, overlay(given, env), changed)) };
    }
    // A `mod_watch` serves all of its module's states, and so is given only the arguments that it names.
    const named = pickMembers(given, (key) => key !== "name" && (!changed || takesArgument(called, key)));
    const args = bind(doing, called, { named }, { place: chunk.place, warn: job.session.report });
    return { name, ...(await runDriverState(job, called, { doing, name, args })) };
  }
  const handler = table.states.get(`${chunk.module}.mod_watch`);
  return {
    run: (job) => call(job, chunk.fun, state, {}),
    onWatch:
      handler &&
      ((job, more, changed) => call(job, "mod_watch", handler, { sfun: chunk.fun, ...more }, changed)),
  };
}
