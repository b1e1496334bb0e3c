// What commands, workflows and workers agree on. Running and recorded histories depend on every name here.
import type { ErrorKind } from "@spindrift/core";
import type {
  Rollout,
  RolloutHeader,
  SiteReply,
  SiteRequest,
  SiteTask,
  TaskRequest,
  TaskResult,
} from "@spindrift/engine";
import type { Pace, SoFar } from "@spindrift/engine/schedule";

/** How one command's work finds its workers. */
export interface Route {
  /** The queue of the workflows, which every worker serves. */
  readonly queue: string;
  /** Names the command. A worker reads its files afresh for each. */
  readonly command: string;
  readonly siteTimeoutMs: number;
}

const nameOf = (...parts: readonly (string | number)[]): string => parts.map(encodeURIComponent).join("/");

export const siteQueue = (queue: string, site: string): string => nameOf(queue, "site", site);
/** Apart from the site's queue, so that a worker with its hands full still answers. */
export const rollCallQueue = (queue: string, site: string): string => nameOf(queue, "roll-call", site);

// Temporal runs one workflow of an id at a time, and ends it with its parent. That makes an id a lock.
export const stackLock = (queue: string, stack: string): string => nameOf(queue, "stack", stack);
export const slotLock = (queue: string, site: string, lane: string, slot: number): string =>
  nameOf(queue, "slot", site, lane, slot);

export interface AskInput {
  readonly route: Route;
  readonly site: string;
  readonly request: SiteRequest;
}

export interface RolloutInput {
  readonly route: Route;
  readonly rollout: Rollout;
}

export interface PartInput {
  readonly route: Route;
  readonly header: RolloutHeader;
  readonly tasks: readonly SiteTask[];
  readonly pace: Pace;
  readonly soFar: SoFar;
  /** Sites that have been given up on. */
  readonly absent: readonly string[];
}

export interface PartResult extends Pick<PartInput, "soFar" | "absent"> {
  /** Those that are not already in the part's history, as the result of an activity or a child. */
  readonly results: readonly TaskResult[];
}

export interface TaskInput {
  /** The id of the part, `RUN/NUMBER`, within which a task's key is unique. */
  readonly part: string;
  readonly route: Route;
  readonly request: TaskRequest;
}

export interface SiteActivities {
  answer(input: AskInput): Promise<SiteReply>;
  carryOut(input: TaskInput): Promise<TaskResult>;
  /** How a write went, from the worker that took it. It runs nothing, and any other worker fails it. */
  recall(input: TaskInput): Promise<TaskResult>;
}

export interface RollCallActivities {
  present(): Promise<void>;
}

export interface LockActivities {
  /** Fails while a workflow of this id is running. */
  requireVacant(id: string): Promise<void>;
}

/** The types of failure with which a rollout can end. */
export const STACK_BUSY = "stack-busy";
export const INCOMPLETE = "incomplete";
/** The type of failure, and the code of the error, when a host lacks the key to a payload. */
export const NO_KEY = "no-key";

/** `identity` is Temporal's name for the worker. */
export function lacksKey(identity: string | null | undefined): string {
  const worker = identity?.replace(/ key=\w+$/, "");
  return `The worker ${worker} does not have the key that this work is encrypted with. Give every host the same file of keys: \`spindrift temporal-keys\` says where it is`;
}

/** The pause before another worker tries a task that failed in each way. Undefined means never. */
export const RETRY_DELAYS_MS: Readonly<Record<ErrorKind, number | undefined>> = {
  passing: 1000,
  throttled: 15_000,
  // Long enough for a listing to show what the write did, since the next attempt looks first.
  "outcome-unknown": 15_000,
  denied: undefined,
  "not-found": undefined,
  conflict: undefined,
  unsupported: undefined,
  fatal: undefined,
};
