import { isDriverError } from "@spindrift/core";
import { LEAVE_TEST_MODE } from "../../runtime/guards.ts";
import { isMachine } from "../../runtime/names.ts";
import type { ProviderConnection } from "../../runtime/providers/connection.ts";
import type { StepRef, StepReport, StepResult } from "../../runtime/results.ts";
import type { Session } from "../../runtime/session.ts";
import { resourceApi } from "../api.ts";
import type { StepContext } from "../lifecycle.ts";
import { lifecycleOf, type ResourceSession } from "../session.ts";

export const STOPPED: StepReport = { status: "skipped", message: "the run was stopped" };
const IN_TEST_MODE: StepReport = {
  status: "blocked",
  message: `nothing is changed in test mode. ${LEAVE_TEST_MODE}`,
};

export function refOf({ key, name, kind, provider, driver, profile, action }: StepRef): StepRef {
  return { key, name, kind, provider, driver, profile, action };
}

/** The same step, stopped by another signal, and perhaps under a lease. */
export function under(
  context: StepContext,
  signal: AbortSignal,
  beforeChange?: () => Promise<void>,
): StepContext {
  const { session, api: outer, progress } = context;
  const api = resourceApi(session, outer.connection, outer.kind, { signal, progress }, beforeChange);
  return { ...context, signal, api };
}

export function failure(session: Session, error: unknown): StepReport {
  const errorKind = isDriverError(error) ? error.kind : undefined;
  return { status: "failed", message: session.explain(error), errorKind };
}

export function conclude(session: Session, step: StepRef, report: StepReport): StepResult {
  const result = { ...refOf(step), ...report };
  // Events end up in logs, so what the provider or the deploy gave is masked there, and is exact in the outcome.
  const { json } = session.masker;
  const { machine, resource, details, deployed } = report;
  session.emit({
    type: "step-end",
    result: {
      ...result,
      ...(machine && { machine: { ...machine, details: json(machine.details) } }),
      ...(resource && { resource: { ...resource, details: json(resource.details) } }),
      ...(details && { details: json(details) }),
      ...(deployed && { deployed: json(deployed) }),
    },
  });
  return result;
}

/** Runs a step's work between its events. Whatever goes wrong is that step's result alone. */
export async function runStep(
  session: ResourceSession,
  connection: ProviderConnection,
  ref: StepRef,
  { signal, owner }: Pick<StepContext, "signal" | "owner">,
  work: (context: StepContext) => Promise<StepReport>,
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
  let report: StepReport;
  try {
    const api = resourceApi(session, connection, ref.kind, { signal, progress });
    const stage: StepContext["stage"] = (stage, id) => {
      // Salt's reactors expect these of machines alone.
      if (isMachine(ref)) session.emit({ type: "stage", step, stage, id });
    };
    const lifecycle = lifecycleOf(session, ref.kind);
    report = await work({ session, api, lifecycle, owner, signal, progress, stage });
  } catch (error) {
    report = signal.aborted
      ? { status: "interrupted", message: `stopped at "${doing}", which the provider may still complete` }
      : failure(session, error);
  }
  return conclude(session, step, report);
}
