import type { Chunk } from "@spindrift/config";
import type { JsonObject, Operation, StateReport, StateRequest } from "@spindrift/core";
import { gate } from "../../runtime/gate.ts";
import { callDriver, inDriverJob, type JobNature, requestOf } from "../job/calls.ts";
import type { Link } from "../job/endpoint.ts";
import type { Job, StateResult } from "../job/job.ts";
import { failedState, judge, watchFires } from "./judge.ts";
import { type Phases, prepare, type ScriptedStep } from "./prepare.ts";
import { runOrder, type States } from "./requisites.ts";

const UNFINISHED = "The run was stopped during this state, so its outcome is unknown";

/** Runs states one at a time, and returns Salt's result for each. A failed state is a result, not an error. */
export async function runStates(job: Job, states: States, test: boolean): Promise<JsonObject> {
  const { session, stateRun } = job;
  const { graph, steps, skipped } = prepare(job, states, test);
  stateRun?.skipped.push(...skipped);
  if (steps.size === 0) return {};
  // A target that cannot be reached fails as a whole, not state by state.
  await job.endpoint.connect();

  const { order, looped } = runOrder(graph);
  const ended = new Map<Chunk, StateResult>();
  const results = stateRun?.results ?? new Map<string, JsonObject>();
  for (const chunk of order) {
    const step = steps.get(chunk);
    if (!step) continue;
    job.signal.throwIfAborted();
    const { id, name, module, fun, sls } = chunk;
    const tagWith = (suffix: string): string => [module, id + suffix, name, fun].join("_|-");
    // One state's result must not hide another's.
    const tag = results.has(tagWith("")) ? tagWith(` (${ended.size})`) : tagWith("");
    const began = performance.now();
    const fixed = {
      name,
      __sls__: sls,
      __run_num__: ended.size,
      start_time: timeOfDay(session.clock.now()),
      __id__: id,
    };

    results.set(tag, { ...failedState(UNFINISHED), ...fixed, duration: 0 });
    const requisites = graph.get(chunk) ?? [];
    let outcome = looped.has(chunk) ? failedState("Recursive requisite found") : judge(requisites, ended);
    if (!outcome) {
      outcome = await runStep(job, chunk, step);
      if (step.onWatch && watchFires(outcome, requisites, ended))
        outcome = await runStep(job, chunk, step.onWatch);
    }
    results.set(tag, { ...outcome, ...fixed, duration: Number((performance.now() - began).toFixed(3)) });
    ended.set(chunk, outcome);
    if (step.failhard && outcome.result === false) break;
  }
  return Object.fromEntries(results);
}

async function runStep(job: Job, chunk: Chunk, step: Phases | ScriptedStep): Promise<StateResult> {
  try {
    if ("run" in step) return await step.run(job);
    const inMode = { ...job, test: !step.apply };
    const about: JobNature<StateResult> = { state: true, hasFailed: ({ result }) => result === false };
    return await inDriverJob(inMode, (inJob, link) => converge(inJob, link, chunk, step), about);
  } catch (error) {
    job.signal.throwIfAborted();
    return failedState(job.session.explain(error));
  }
}

/** Read, compare, and write only if there is a difference and the step has a way to. */
async function converge(
  job: Job,
  link: Link,
  chunk: Chunk,
  { args, read, diff, destroys, apply }: Phases,
): Promise<StateResult> {
  const { name } = chunk;
  const doing = `${chunk.module}.${chunk.fun}`;
  const reported = ({ comment, changes, failed }: StateReport, result: true | null): StateResult => ({
    changes,
    result: failed ? false : result,
    comment,
  });
  const request = (operation: Operation, reading: boolean): StateRequest<unknown> => ({
    ...requestOf(job, operation, reading),
    name,
    args,
  });
  const current = await callDriver(job, link, {
    doing,
    readOnly: true,
    run: (operation) => read(link.client, request(operation, true)),
  });
  const difference = diff({ name, args, current });
  if (!difference.pending || difference.failed) return reported(difference, true);
  return gate(job.session, job, {
    doing,
    effect: apply ? "writes" : "rehearses",
    target: link,
    test: job.test,
    destroys: async (op) => destroys?.(link.client, { ...request(op, true), current }),
    run: async (op) =>
      apply
        ? reported(await apply(link.client, { ...request(op, false), current }), true)
        : reported(difference, null),
  });
}

/** Local time, with Python's six digits of fraction. */
function timeOfDay(now: number): string {
  const date = new Date(now);
  return `${date.toTimeString().slice(0, 8)}.${String(date.getMilliseconds()).padStart(3, "0")}000`;
}
