// Steps and their results, as events and callers see them.
import type { Change, ErrorKind, Json, JsonObject, Machine, PowerAction, Resource } from "@spindrift/core";
import type { Named } from "./names.ts";

/** A resource as callers get it, with the secrets in its details masked. */
export interface ListedResource extends Resource {
  readonly provider: string;
  /** As the provider spells it. */
  readonly driver: string;
  /** Its create stopped part of the way, and no run is at work on it. Only a listing sets this, where it reads marks. */
  readonly unfinished?: true;
}

export interface ListedMachine extends ListedResource, Machine {
  /** The fields of `salt-cloud -Q`. */
  readonly summary: JsonObject;
}

export type Action =
  | "create"
  /** Complete a resource that an earlier run left pending. */
  | "finish"
  | "update"
  | "replace"
  | "destroy"
  /** Remove the disks and interfaces of a create that never got as far as a machine. */
  | "discard"
  /** There are differences, and each waits for a flag. */
  | "hold"
  | "none"
  | "blocked";

export interface PlannedChange extends Change {
  /** The flag without which this change is only shown. */
  readonly waitsFor?: "adopt" | "restart" | "replace" | undefined;
}

/** Names a step in events and results. */
export interface StepRef extends Named {
  /** Unique within a plan, as names are not. */
  readonly key: string;
  /** Both are empty for a name that was found nowhere. */
  readonly provider: string;
  readonly driver: string;
  readonly profile?: string | undefined;
  readonly action: Action | PowerAction;
}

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
  /** The same, for any other kind. */
  readonly resource?: ListedResource | undefined;
  readonly changes?: readonly PlannedChange[] | undefined;
  /** What a destroy left in place. */
  readonly kept?: readonly string[] | undefined;
  /** The driver's account of a destroy. */
  readonly details?: Json | undefined;
  /** The deployer's account of a deploy. */
  readonly deployed?: JsonObject | undefined;
}

/** What a step's own code reports. */
export type StepReport = Omit<StepResult, keyof StepRef>;

export interface Outcome {
  /** Everything asked for was done, or needed no doing. */
  readonly ok: boolean;
  readonly interrupted: boolean;
  /** One for each step, in the plan's order. */
  readonly results: readonly StepResult[];
}

export function succeeded({ status }: StepReport): boolean {
  return status === "done" || status === "unchanged" || status === "held";
}
