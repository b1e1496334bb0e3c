import type { ErrorKind, Json, JsonObject } from "@spindrift/core";
import type { ListedMachine } from "../machines/query.ts";
import type { PlannedChange, StepRef } from "../resources/plan/plan.ts";

export type Status =
  | "done"
  /** There was nothing to do, or another run did it. */
  | "unchanged"
  /** Its differences wait for a flag. */
  | "held"
  | "failed"
  /** The plan refused it. */
  | "blocked"
  /** Not started, because what it requires failed or the run was stopped. */
  | "skipped"
  /** In flight when the run was stopped. */
  | "interrupted";

export interface StepResult extends StepRef {
  readonly status: Status;
  readonly message?: string | undefined;
  /** How the driver classed the failure, if it did. */
  readonly errorKind?: ErrorKind | undefined;
  /** The machine as the step left it. */
  readonly machine?: ListedMachine | undefined;
  readonly changes?: readonly PlannedChange[] | undefined;
  /** What a destroy left in place. */
  readonly kept?: readonly string[] | undefined;
  /** The driver's account of a destroy. */
  readonly details?: Json | undefined;
  /** The deployer's account of a deploy. */
  readonly deployed?: JsonObject | undefined;
}

/** What a step's own code reports. */
export type Report = Omit<StepResult, keyof StepRef>;

export interface Outcome {
  /** Everything asked for was done, or needed no doing. */
  readonly ok: boolean;
  readonly interrupted: boolean;
  /** One for each step, in the plan's order. */
  readonly results: readonly StepResult[];
}

export function succeeded({ status }: Report): boolean {
  return status === "done" || status === "unchanged" || status === "held";
}
