import { isDriverError, type Operation } from "@spindrift/core";
import type { Stage } from "../../runtime/events.ts";
import { LEAVE_TEST_MODE } from "../../runtime/guards.ts";
import type { Connection } from "../../runtime/providers/connect.ts";
import type { Report, StepResult } from "../../runtime/results.ts";
import type { Session } from "../../runtime/session.ts";
import { type Fleet, fleetOf } from "../api.ts";
import type { StepRef } from "../plan/plan.ts";

/** One step being carried out. */
export interface Task extends Operation {
  readonly session: Session;
  readonly fleet: Fleet;
  stage(stage: Stage, id?: string): void;
}

export const STOPPED: Report = { status: "skipped", message: "the run was stopped" };
const IN_TEST_MODE: Report = {
  status: "blocked",
  message: `nothing is changed in test mode. ${LEAVE_TEST_MODE}`,
};

export function refOf({ key, name, provider, driver, profile, action }: StepRef): StepRef {
  return { key, name, provider, driver, profile, action };
}

/** The same task, stopped by another signal. */
export function under(task: Task, signal: AbortSignal): Task {
  return {
    ...task,
    signal,
    fleet: fleetOf(task.session, task.fleet.connection, { signal, progress: task.progress }),
  };
}

export function failure(session: Session, error: unknown): Report {
  const errorKind = isDriverError(error) ? error.kind : undefined;
  return { status: "failed", message: session.explain(error), errorKind };
}

export function conclude(session: Session, step: StepRef, report: Report): StepResult {
  const result = { ...refOf(step), ...report };
  // Events end up in logs, so what the provider or the deploy gave is masked there, and is exact in the outcome.
  const { json } = session.masker;
  const { machine, details, deployed } = report;
  session.emit({
    type: "step-end",
    result: {
      ...result,
      ...(machine && { machine: { ...machine, details: json(machine.details) } }),
      ...(details && { details: json(details) }),
      ...(deployed && { deployed: json(deployed) }),
    },
  });
  return result;
}

/** Runs a step's work between its events. Whatever goes wrong is that step's result alone. */
export async function runTask(
  session: Session,
  connection: Connection,
  ref: StepRef,
  signal: AbortSignal,
  work: (task: Task) => Promise<Report>,
): Promise<StepResult> {
  if (signal.aborted) return conclude(session, ref, STOPPED);
  // The gate would refuse the first write, but by then Salt would have been told that the work had begun.
  if (session.guards.test) return conclude(session, ref, IN_TEST_MODE);
  const step = refOf(ref);
  let doing = "starting";
  const progress = (message: string): void => {
    doing = session.masker.text(message);
    session.emit({ type: "step-progress", step, message: doing });
  };

  session.emit({ type: "step-start", step });
  let report: Report;
  try {
    const fleet = fleetOf(session, connection, { signal, progress });
    const stage: Task["stage"] = (stage, id) => session.emit({ type: "stage", step, stage, id });
    report = await work({ session, fleet, signal, progress, stage });
  } catch (error) {
    report = signal.aborted
      ? { status: "interrupted", message: `stopped at "${doing}", which the provider may still complete` }
      : failure(session, error);
  }
  return conclude(session, step, report);
}
