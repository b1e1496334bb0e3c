// One state that is ready to run, and one call of it with its conditions and retries.
import type { Chunk } from "@spindrift/config";
import type { JsonObject } from "@spindrift/core";
import type { Job, StateResult } from "../job/job.ts";
import { applyCheck, type Conditions, judgeConditions } from "./conditions.ts";
import { failedState, isGuardRefusal } from "./results.ts";
import { type Attempt, type Retry, withRetry } from "./retry.ts";

export interface Step {
  /** It may only say what it would change. */
  readonly test: boolean;
  /** Its failure ends the run. */
  readonly failhard: boolean;
  /** The states after it do not wait for it, unless they name it. */
  readonly parallel: boolean;
  readonly conditions: Conditions;
  readonly retry: Retry | undefined;
  run(job: Job): Promise<StateResult>;
  /** The `mod_watch` of the state's module, if it has one. */
  readonly onWatch:
    | ((job: Job, more: JsonObject, changed: readonly Chunk[]) => Promise<StateResult>)
    | undefined;
}

/** Every call of a state or of its `mod_watch` comes through here, and so runs in the step's mode. */
export function performStep(
  plain: Job,
  step: Step,
  work: Step["run"],
  onRepeat?: () => void,
): Promise<StateResult> {
  const job = { ...plain, test: step.test };
  let first = true;
  return withRetry(job, step.retry, () => {
    if (!first) onRepeat?.();
    first = false;
    return attempt(job, step.conditions, work);
  });
}

async function attempt(job: Job, conditions: Conditions, work: Step["run"]): Promise<Attempt> {
  function failure(error: unknown): StateResult {
    job.signal.throwIfAborted();
    return failedState(job.session.explain(error));
  }
  let outcome: StateResult | undefined;
  try {
    outcome = await judgeConditions(job, conditions);
    outcome ??= await work(job).catch((error) => {
      if (isGuardRefusal(error)) throw error;
      return failure(error);
    });
    return { outcome: await applyCheck(job, conditions, outcome) };
  } catch (error) {
    return { outcome: { ...failure(error), changes: outcome?.changes ?? {} }, final: isGuardRefusal(error) };
  }
}
