import { type Outcome, type Report, type StepResult, succeeded } from "../../runtime/results.ts";
import type { Hold } from "../../runtime/scheduler/schedule.ts";
import type { Session } from "../../runtime/session.ts";
import { isWork, type Plan, type Step } from "../plan/plan.ts";
import { conclude, STOPPED } from "./step.ts";
import { isPruned } from "./tasks.ts";

/** Gathers a result for each step of a plan, wherever the steps run. */
export interface Ledger {
  /** A result whose `step-end` has been emitted. */
  record(result: StepResult): void;
  hold(step: Step, hold: Hold): void;
  outcome(stopped: boolean): Outcome;
}

/** `complete` says that the plan saw everything and refused nothing. */
export function openLedger(
  session: Session,
  { kind, steps }: Pick<Plan, "kind" | "steps">,
  complete: boolean,
): Ledger {
  const byKey = new Map(steps.map((step) => [step.key, step]));
  const ended = new Map<string, StepResult>();
  const record = (result: StepResult): void => void ended.set(result.key, result);
  for (const step of steps) if (!isWork(step)) record(conclude(session, step, idleReport(step)));

  function whyHeld(step: Step, hold: Hold): string | undefined {
    if (!("key" in hold)) return hold.why === "stopped" ? STOPPED.message : "too many others had failed";
    const other = byKey.get(hold.key) ?? step;
    if (hold.why === "needs") return whyNeeded(step, other, ended.get(hold.key)?.status ?? "failed");
    return isPruned(kind, step) && !isPruned(kind, other)
      ? `not pruned until ${other.name} succeeds`
      : `the canary ${other.name} did not succeed`;
  }

  return {
    record,
    hold: (step, hold) =>
      record(conclude(session, step, { status: "skipped", message: whyHeld(step, hold) })),
    outcome(stopped) {
      const results = steps.map((step) => ended.get(step.key) ?? conclude(session, step, STOPPED));
      const ok = results.every(succeeded);
      return { ok: ok && complete, interrupted: stopped && !ok, results };
    },
  };
}

function idleReport({ action, reason, changes }: Step): Report {
  if (action === "hold") return { status: "held", changes };
  return { status: action === "blocked" ? "blocked" : "unchanged", message: reason };
}

function whyNeeded(step: Step, { name }: Step, status: Report["status"]): string {
  const how = status === "failed" ? "failed" : `was ${status}`;
  if (name === step.name) return `clearing the way for it ${how}`;
  return step.action === "destroy"
    ? `${name}, which requires it, still exists`
    : `it requires ${name}, which ${how}`;
}
