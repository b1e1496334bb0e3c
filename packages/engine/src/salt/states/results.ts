import { isDriverError } from "@spindrift/core";
import type { StateResult } from "../job/job.ts";

export function failedState(comment: string): StateResult {
  return { result: false, comment, changes: {} };
}

export function reportsChanges(outcome: StateResult | undefined): boolean {
  return Object.keys(outcome?.changes ?? {}).length > 0;
}

/** Test mode or `protect` said no, which neither `retry` nor `check_cmd` may overrule. */
export function isGuardRefusal(error: unknown): boolean {
  return isDriverError(error) && (error.code === "protected" || error.code === "test-mode");
}
