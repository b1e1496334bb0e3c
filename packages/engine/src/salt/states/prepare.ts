import type { Chunk } from "@spindrift/config";
import {
  type Diagnostic,
  type DriverState,
  describeKeys,
  isConfigError,
  type JsonObject,
  overlay,
  pickMembers,
  suggest,
} from "@spindrift/core";
import { isOn } from "../../runtime/guards.ts";
import { stopOnErrors } from "../../runtime/settings/diagnostics.ts";
import { bind } from "../job/arguments.ts";
import { describeFailure, failureBehind } from "../job/failures.ts";
import { optsOf } from "../job/files.ts";
import type { Job, ScriptedState, SkippedState, StateResult } from "../job/job.ts";
import { lowRequisites } from "./low.ts";
import { type Graph, linkRequisites, prerequisites, REQUISITE_KEYWORDS, type States } from "./requisites.ts";

/** A state in three parts. It holds `apply` only outside test mode, so a test has nothing to call. */
export interface Phases {
  readonly args: unknown;
  readonly read: DriverState<unknown>["read"];
  readonly diff: DriverState<unknown>["diff"];
  readonly destroys: DriverState<unknown>["destroys"];
  readonly apply?: DriverState<unknown>["apply"];
}

/** A state that is ready to run. With `failhard`, its failure ends the run. */
type StateStep = (Phases | ScriptedStep) & {
  readonly failhard: boolean;
  /** The `mod_watch` of the state's module, if the user wrote one. */
  readonly onWatch: ScriptedStep | undefined;
};

/** A function of a user's state module, with its arguments and its mode. */
export interface ScriptedStep {
  run(job: Job): Promise<StateResult>;
}

interface Prepared {
  readonly graph: Graph;
  readonly steps: ReadonlyMap<Chunk, StateStep>;
  readonly skipped: readonly SkippedState[];
}

const OWN_KEYWORDS: readonly string[] = [...REQUISITE_KEYWORDS, "failhard", "test"];
/** Salt's own keywords. They need a shell on the target, or a minion. A state may claim one as an argument. */
const FOREIGN_KEYWORD =
  /^(onlyif|unless|creates|check_cmd|cmd_opts_exclude|retry|parallel|aggregate|runas|runas_password|umask|fire_event|saltenv|onfail_stop|reload_(modules|grains|pillar)|(prereq|use|listen)(_in)?)$/;

/** Salt's states that users will look for beside those of a driver, with why no driver has them. */
const MINION_STATES: ReadonlyMap<string, string> = new Map([
  [
    "virt.keys",
    "it has a minion write TLS keys from the master's external pillar. Install them on the host another way",
  ],
]);

/** Checks every state before any runs, and throws all that is wrong as one `ConfigError`. */
export function prepare(job: Job, states: States, test: boolean): Prepared {
  const { chunks } = states;
  const { session, table } = job;
  const diagnostics: Diagnostic[] = [];
  const graph = linkRequisites(states, diagnostics);
  const lacking = new Map(
    chunks.flatMap((chunk) => {
      const faults = unsupported(job, chunk);
      return faults.length > 0 ? [[chunk, faults] as const] : [];
    }),
  );

  const skipped: SkippedState[] = [];
  if (job.stateRun?.skipUnsupported) {
    for (const [chunk, reason] of withDependants(graph, lacking)) {
      const state = `${chunk.module}.${chunk.fun}`;
      skipped.push({ id: chunk.id, name: chunk.name, state, reason });
      const message = `skipped "${chunk.id}" (${state}): ${reason}`;
      const hint = lacking.get(chunk)?.[0]?.hint;
      diagnostics.push({ severity: "warning", message, hint, at: chunk.place() });
      lacking.set(chunk, []);
    }
  } else {
    const advice = "--skip-unsupported runs the rest without it.";
    for (const [{ id }, faults] of lacking) {
      for (const { message, hint = advice, ...fault } of faults)
        diagnostics.push({ ...fault, message: `"${id}": ${message}`, hint });
    }
  }

  const steps = new Map<Chunk, StateStep>();
  for (const chunk of chunks) {
    const name = `${chunk.module}.${chunk.fun}`;
    const state = table.states.get(name);
    if (!state || lacking.has(chunk)) continue;
    const named = pickMembers(chunk.args, (key) => !OWN_KEYWORDS.includes(key));
    // A state can ask for test mode, but never its way out of it.
    const testing = test || isOn(chunk.args.test);
    const failhard = !testing && (chunk.args.failhard ?? optsOf(session).failhard) === true;
    const script = (own: ScriptedState, more: () => JsonObject = () => ({})): ScriptedStep => ({
      run: (job) => own.run({ ...job, test: testing }, overlay(named, { name: chunk.name }, more())),
    });
    const handler = table.states.get(`${chunk.module}.mod_watch`);
    const onWatch =
      handler && "run" in handler
        ? script(handler, () => ({ sfun: chunk.fun, __reqs__: lowRequisites(graph.get(chunk) ?? []) }))
        : undefined;
    if ("run" in state) {
      steps.set(chunk, { ...script(state), failhard, onWatch });
      continue;
    }
    try {
      const args = bind(name, state, { named }, { place: chunk.place, warn: session.report });
      const looking = {
        args,
        read: state.read.bind(state),
        diff: state.diff.bind(state),
        destroys: state.destroys?.bind(state),
        failhard,
        onWatch,
      };
      steps.set(chunk, testing ? looking : { ...looking, apply: state.apply.bind(state) });
    } catch (error) {
      if (!isConfigError(error)) throw error;
      diagnostics.push(...error.diagnostics);
    }
  }

  stopOnErrors(session.masker, diagnostics);
  session.report(diagnostics);
  return { graph: new Map([...graph].filter(([chunk]) => steps.has(chunk))), steps, skipped };
}

function unsupported({ table }: Job, chunk: Chunk): Diagnostic[] {
  const name = `${chunk.module}.${chunk.fun}`;
  const state = table.states.get(name);
  if (!state) {
    const failure = failureBehind(table, name);
    if (failure) return [{ severity: "error", message: describeFailure(failure), at: chunk.place() }];
    const why = MINION_STATES.get(name);
    if (why) return [{ severity: "error", message: `${name} is not supported: ${why}`, at: chunk.place() }];
    const message = `the ${table.driver.name} driver has no state ${name}`;
    return [{ severity: "error", message, hint: suggest(name, table.states.keys()), at: chunk.place() }];
  }
  const isOwn = (key: string): boolean =>
    describeKeys(state.args).keys.some(({ name, retired }) => name === key && !retired);
  return Object.keys(chunk.args)
    .filter((key) => FOREIGN_KEYWORD.test(key) && !isOwn(key))
    .map((key) => ({
      severity: "error",
      message: `the keyword ${key} is not supported`,
      key,
      at: chunk.place(key),
    }));
}

/** A requisite on a state that never ran is a guard that cannot be evaluated, so its holder goes too. */
function withDependants(
  graph: Graph,
  lacking: ReadonlyMap<Chunk, readonly Diagnostic[]>,
): Map<Chunk, string> {
  const dependants = new Map(Array.from(graph.keys(), (chunk): [Chunk, Chunk[]] => [chunk, []]));
  for (const chunk of graph.keys()) {
    for (const needed of prerequisites(graph, chunk)) dependants.get(needed)?.push(chunk);
  }
  const reasons = new Map(
    Array.from(lacking, ([chunk, faults]) => [chunk, faults.map(({ message }) => message).join("; ")]),
  );
  // A Map's iterator also visits what is added on the way.
  for (const chunk of reasons.keys()) {
    for (const dependant of dependants.get(chunk) ?? []) {
      if (!reasons.has(dependant)) reasons.set(dependant, `it depends on "${chunk.id}", which was skipped`);
    }
  }
  return reasons;
}
