import type { Change, Diagnostic, JsonObject, Leftover, Machine, Part } from "@spindrift/core";
import type { ProviderGap } from "../../machines/query.ts";
import type { StepFiles } from "../observe/files.ts";
import type { PlanInputs } from "../wanted/inputs.ts";
import type { Source } from "../wanted/load.ts";

export type Action =
  | "create"
  /** Complete a machine that an earlier run left pending. */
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
export interface StepRef {
  /** Unique within a plan, as names are not. */
  readonly key: string;
  readonly name: string;
  /** Both are empty for a name that was found nowhere. */
  readonly provider: string;
  readonly driver: string;
  readonly profile?: string | undefined;
  readonly action: Action | "start" | "stop" | "poweroff" | "reboot";
}

export interface Step extends StepRef {
  readonly action: Action;
  /** The keys of the steps that must succeed first. */
  readonly after: readonly string[];
  readonly reason?: string | undefined;
  /** The existing machine, as it was seen. */
  readonly machine?: Omit<Machine, "details"> | undefined;
  readonly changes?: readonly PlannedChange[] | undefined;
  /** What a new machine will be made from. */
  readonly settings?: JsonObject | undefined;
  /** The account, cluster or host that it will be made in. */
  readonly scope?: string | undefined;
  readonly deploy?: boolean | undefined;
  /** The local files that its create and its deploy will send. */
  readonly files?: StepFiles | undefined;
  readonly leftovers?: readonly Leftover[] | undefined;
  /** The machine is the unfinished duplicate of another, and the name lives on. */
  readonly twin?: boolean | undefined;
  /** What goes with a machine that is destroyed or replaced, and what stays. Absent if its driver does not say. */
  readonly parts?: readonly Part[] | undefined;
  /** In a replacement, the old machine is destroyed only once the new one exists. */
  readonly overlap?: boolean | undefined;
  /** In a move without `adopt`: a profile puts its machines where the old one is, so it may be another map's. */
  readonly rivalProfile?: string | undefined;
  /** Another machine has the name of the one that is destroyed, and lives on. */
  readonly sharesName?: boolean | undefined;
}

export interface PlanOptions {
  /** Marks new machines as members of this stack. */
  readonly stack?: string | undefined;
  /** Destroys the stack's unprotected machines that the map no longer names, on every provider. */
  readonly prune?: boolean | undefined;
  /** Takes charge of machines that have no mark, or another stack's. */
  readonly adopt?: boolean | undefined;
  /** Allows changes that need a restart. */
  readonly restart?: boolean | undefined;
  /** Machines to destroy and create again. */
  readonly replace?: readonly string[] | undefined;
  /** Creates and destroys even where a listing has gaps. */
  readonly allowPartial?: boolean | undefined;
  /** Never compares or changes a finished machine. */
  readonly createOnly?: boolean | undefined;
  /** Reads every provider and, as salt-cloud does, counts a name as existing wherever it is found. */
  readonly searchAll?: boolean | undefined;
  /** A deploy's missing key or password is only a warning. For a plan that another host will apply. */
  readonly withoutDeployLogin?: boolean | undefined;
  /** For the driver's destroy, such as Azure's `delete_data_disks`. Only a destroy's plan has them. */
  readonly destroyArgs?: JsonObject | undefined;
}

export interface PlanGap extends ProviderGap {
  /** The gap is only a warning: partial listings are allowed there, or the work is elsewhere. */
  readonly tolerated: boolean;
}

export interface PlanProvider {
  /** The account, cluster or host that answered. Absent if it did not, or its driver does not say. */
  readonly scope?: string | undefined;
  /** Its settings that came from sdb, apart from its login. */
  readonly settings?: JsonObject | undefined;
}

/** Plain data with no credentials. */
export interface Plan {
  readonly version: 1;
  readonly kind: "apply" | "destroy";
  readonly configDir: string;
  /** Absent for a destroy by name. */
  readonly source?: Source | undefined;
  /** Of the settings that `source` gave. `apply` refuses the plan if they have changed. */
  readonly digest?: string | undefined;
  /** The same in parts, so that `confirmPlan` can say which has changed. Absent for a destroy. */
  readonly inputs?: PlanInputs | undefined;
  /** By id, those that were asked. Absent for a destroy. */
  readonly providers?: Readonly<Record<string, PlanProvider>> | undefined;
  readonly options: PlanOptions;
  readonly steps: readonly Step[];
  /** With `prune`: how many machines the stack has, and how many of them the steps destroy. */
  readonly pruning?: { readonly members: number; readonly destroyed: number } | undefined;
  readonly gaps: readonly PlanGap[];
  readonly warnings: readonly Diagnostic[];
}

/** Whether applying the step would write anything. */
export function isWork({ action }: Pick<StepRef, "action">): boolean {
  return action !== "none" && action !== "hold" && action !== "blocked";
}

/** Whether part of the work cannot be done or could not be seen. */
export function isIncomplete({ steps, gaps, warnings }: Plan): boolean {
  return (
    steps.some(({ action }) => action === "blocked") ||
    gaps.some(({ tolerated }) => !tolerated) ||
    warnings.some(({ severity }) => severity === "error")
  );
}

export function withoutDetails({ details: _, ...machine }: Machine): Omit<Machine, "details"> {
  return machine;
}
