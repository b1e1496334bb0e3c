import { qualifiedName } from "@spindrift/core";
import {
  type Outcome,
  type Status,
  type StepReport,
  type StepResult,
  succeeded,
} from "../../runtime/results.ts";
import type { Skip } from "../../runtime/scheduler/schedule.ts";
import type { Session } from "../../runtime/session.ts";
import { type AnyStep, isBlocked, isWork, type RunnablePlan } from "../plan/plan.ts";
import { isPruned } from "../plan/prune.ts";
import { conclude, STOPPED } from "./step.ts";

/** Gathers a result for each step of a plan, wherever the steps run. */
interface ResultCollector {
  /** A result whose `step-end` has been emitted. */
  record(result: StepResult): void;
  skip(step: AnyStep, skip: Skip): void;
  outcome(stopped: boolean): Outcome;
}

/** `complete` says that the plan saw everything and refused nothing. */
export function collectResults(
  session: Session,
  { kind, steps }: Pick<RunnablePlan, "kind" | "steps">,
  complete: boolean,
): ResultCollector {
  const byKey = new Map(steps.map((step) => [step.key, step]));
  const ended = new Map<string, StepResult>();
  const record = (result: StepResult): void => void ended.set(result.key, result);
  for (const step of steps)
    if (!isWork(step) || isBlocked(step)) record(conclude(session, step, idleReport(step)));

  function whySkipped(step: AnyStep, skip: Skip): string | undefined {
    if (!("key" in skip)) return skip.why === "stopped" ? STOPPED.message : "too many others had failed";
    const other = byKey.get(skip.key) ?? step;
    if (skip.why === "needs") return whyNeeded(step, other, ended.get(skip.key)?.status ?? "failed");
    return isPruned(kind, step) && !isPruned(kind, other)
      ? `not pruned until ${qualifiedName(other)} succeeds`
      : `the canary ${qualifiedName(other)} did not succeed`;
  }

  return {
    record,
    skip: (step, skip) =>
      record(conclude(session, step, { status: "skipped", message: whySkipped(step, skip) })),
    outcome(stopped) {
      const results = steps.map((step) => ended.get(step.key) ?? conclude(session, step, STOPPED));
      const ok = results.every(succeeded);
      return { ok: ok && complete, interrupted: stopped && !ok, results };
    },
  };
}

function idleReport(step: AnyStep): StepReport {
  const { action, reason, changes } = step;
  if (action === "hold") return { status: "held", changes };
  return { status: isBlocked(step) ? "blocked" : "unchanged", message: reason };
}

function whyNeeded(step: AnyStep, other: AnyStep, status: Status): string {
  const name = qualifiedName(other);
  const how = status === "failed" ? "failed" : `was ${status}`;
  if (name === qualifiedName(step)) return `clearing the way for it ${how}`;
  return step.action === "destroy"
    ? `${name}, which requires it, still exists`
    : `it requires ${name}, which ${how}`;
}
