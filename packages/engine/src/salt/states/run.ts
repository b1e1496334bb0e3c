import type { Chunk } from "@spindrift/config";
import type { JsonObject } from "@spindrift/core";
import pLimit from "p-limit";
import type { Job, StateResult } from "../job/job.ts";
import { hasChanged, judge, type Progress, watchFires } from "./judge.ts";
import { dueListeners, type Listening } from "./listen.ts";
import { lowRequisites } from "./low.ts";
import { runOrder, type Turn } from "./order.ts";
import { prepare } from "./prepare.ts";
import { createReport, type Line, type Report } from "./report.ts";
import type { Graph, Requisite, States } from "./requisites.ts";
import { failedState } from "./results.ts";
import { performStep, type Step } from "./step.ts";

/** States with `parallel` that run at once. */
const MAX_PARALLEL = 16;

interface Run extends Progress {
  readonly job: Job;
  readonly graph: Graph;
  readonly report: Report;
  readonly ended: Map<Chunk, StateResult>;
  readonly tried: Map<Chunk, StateResult>;
  readonly withheld: Set<Chunk>;
}

/** Runs states in order, and returns Salt's result for each. A failed state is a result, not an error. */
export async function runStates(job: Job, states: States, test: boolean): Promise<JsonObject> {
  const { graph, steps, listenings, skipped } = await prepare(job, states, test);
  job.stateRun?.skipped.push(...skipped);
  if (steps.size === 0) return {};
  // A target that cannot be reached fails as a whole, not state by state.
  await job.endpoint.connect();

  const run: Run = {
    job: { ...job, predicted: [] },
    graph,
    report: createReport(job),
    ended: new Map(),
    tried: new Map(),
    withheld: new Set(),
  };
  await takeTurns(run, steps);
  await answerListeners(run, steps, listenings);
  return Object.fromEntries(run.report.results);
}

async function takeTurns(run: Run, steps: ReadonlyMap<Chunk, Step>): Promise<void> {
  const { job, graph, ended } = run;
  const limit = pLimit(MAX_PARALLEL);
  const underWay = new Map<Chunk, Promise<void>>();
  // Within a driver's job there is one connection, with nothing to keep two states apart.
  const mayOverlap = !(await job.endpoint.connect()).inJob;
  try {
    for (const turn of runOrder(graph)) {
      const { chunk } = turn;
      const step = steps.get(chunk);
      if (!step || ended.has(chunk)) continue;
      await Promise.all(graph.get(chunk)?.flatMap(({ on }) => on.map((each) => underWay.get(each))) ?? []);
      job.signal.throwIfAborted();
      if (turn.trial) await tryState(run, turn, step);
      else if (step.parallel && mayOverlap) {
        const running = limit(() => runState(run, turn, step));
        // Its failure is met below, or by the first state that waits for it.
        running.catch(() => undefined);
        underWay.set(chunk, running);
      } else await runState(run, turn, step);
      if (step.failhard && ended.get(chunk)?.result === false) break;
    }
  } finally {
    await Promise.allSettled(underWay.values());
  }
  await Promise.all(underWay.values());
}

function verdictOn(
  run: Run,
  { looped }: Turn,
  step: Step,
  requisites: readonly Requisite[],
): StateResult | undefined {
  return looped
    ? failedState("Recursive requisite found")
    : judge(requisites, step.onWatch !== undefined, run);
}

/** Asks whether a state would change, for the states that name it under `prereq`. */
async function tryState(run: Run, turn: Turn, step: Step): Promise<void> {
  const { job, graph, ended, tried, report } = run;
  const { chunk } = turn;
  const all = graph.get(chunk)?.filter(({ kind }) => kind !== "prerequired") ?? [];
  const known = all.filter(({ kind, on }) => kind === "prereq" || on.every((each) => ended.has(each)));
  // A requisite that has yet to run may still call for the state, so only a plain `require` can be judged apart.
  const requisites = known.length === all.length ? all : known.filter(({ kind }) => kind === "require");
  const verdict = verdictOn(run, turn, step, requisites);
  if (verdict) {
    tried.set(chunk, verdict);
    ended.set(chunk, verdict);
    report.begin(chunk).end(verdict);
    return;
  }
  const outcome = await performStep(job, { ...step, test: true, retry: undefined }, step.run);
  const fires = step.onWatch && watchFires(outcome, requisites, ended);
  tried.set(chunk, fires ? { ...outcome, result: null } : outcome);
}

async function runState(run: Run, turn: Turn, step: Step): Promise<void> {
  const { job, graph, ended, tried, withheld, report } = run;
  const { chunk } = turn;
  job.signal.throwIfAborted();
  const requisites = graph.get(chunk) ?? [];
  const line = report.begin(chunk);
  let outcome = verdictOn(run, turn, step, requisites);
  const trial = tried.get(chunk);
  if (outcome?.result === false && trial && !turn.looped) {
    // As in Salt, it reports its trial, without the changes that were not made.
    outcome = { ...trial, changes: {} };
    if (trial.result === null) withheld.add(chunk);
  }
  if (!outcome) {
    outcome = await converge(run, step, requisites, line);
    if (step.parallel) outcome = { ...outcome, __parallel__: true };
  }
  ended.set(chunk, outcome);
  line.end(outcome);
}

async function converge(
  { job, ended }: Run,
  step: Step,
  requisites: readonly Requisite[],
  line: Line,
): Promise<StateResult> {
  const own = await performStep(job, step, step.run, line.renumber);
  const { onWatch } = step;
  if (!onWatch || !watchFires(own, requisites, ended)) return own;
  const changed = requisites
    .flatMap(({ kind, on }) => (kind === "watch" ? on : []))
    .filter((each) => hasChanged(ended.get(each)));
  line.renumber();
  return performStep(
    job,
    step,
    (inMode) => onWatch(inMode, { __reqs__: lowRequisites(requisites) }, changed),
    line.renumber,
  );
}

async function answerListeners(
  { job, ended, report }: Run,
  steps: ReadonlyMap<Chunk, Step>,
  listenings: readonly Listening[],
): Promise<void> {
  const { due, lost } = dueListeners(listenings, ended);
  for (const chunk of due) {
    const step = steps.get(chunk);
    if (!step) continue;
    job.signal.throwIfAborted();
    const { onWatch } = step;
    const handler = `'${chunk.module}.mod_watch'`;
    const line = report.begin({ ...chunk, id: `listener_${chunk.id}`, fun: "mod_watch" });
    const outcome = onWatch
      ? await performStep(job, step, (inMode) => onWatch(inMode, {}, []), line.renumber)
      : failedState(
          `State ${handler} was not found in SLS '${chunk.sls}'\nReason: ${handler} is not available.\n`,
        );
    line.end(outcome);
    if (step.failhard && outcome.result === false) break;
  }
  const distinct = new Map(lost.map((each) => [JSON.stringify(each.reference), each]));
  for (const { holder, reference } of distinct.values()) {
    const { module, pattern } = reference;
    const names = {
      module: "Listen_Error",
      fun: "Listen_Error",
      id: `listen_${pattern}`,
      name: `listen_${module}`,
    };
    const outcome = failedState(`Referenced state ${module}: ${pattern} does not exist`);
    report.begin({ ...holder, ...names }).end({ ...outcome, name: `listen_${module}:${pattern}` });
  }
}
