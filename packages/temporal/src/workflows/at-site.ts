import type { SiteError, SiteReply, TaskResult } from "@spindrift/engine";
import {
  ActivityCancellationType,
  ActivityFailure,
  ApplicationFailure,
  isCancellation,
  proxyActivities,
  type RetryPolicy,
  TimeoutFailure,
} from "@temporalio/workflow";
import {
  type AskInput,
  lacksKey,
  NO_KEY,
  RETRY_DELAYS_MS,
  type RollCallActivities,
  type Route,
  rollCallQueue,
  type SiteActivities,
  siteQueue,
  type TaskInput,
} from "../contract.ts";

const HEARTBEAT_TIMEOUT_MS = 20_000;
/** A backstop only: the engine bounds each of its waits. */
const ACTIVITY_TIMEOUT = "12 hours";
/** How many site timeouts a task waits behind others at a site whose workers are alive. */
const MOST_WAITS = 30;

const ONCE: RetryPolicy = { maximumAttempts: 1 };
/** Each attempt goes to any of the site's workers, and only one of them knows. */
const RECALL: RetryPolicy = { maximumAttempts: 20, initialInterval: "100 ms", backoffCoefficient: 1 };
const REPEATABLE: RetryPolicy = {
  maximumAttempts: 5,
  nonRetryableErrorTypes: [
    NO_KEY,
    ...Object.entries(RETRY_DELAYS_MS).flatMap(([kind, delay]) => (delay ? [] : [kind])),
  ],
};

export function absence({ siteTimeoutMs }: Route, site: string): SiteError {
  const start = `spindrift worker --temporal ADDRESS --site ${site}`;
  return {
    kind: "absent",
    message: `Site "${site}" has had no worker for ${siteTimeoutMs / 1000} s. Start one there: ${start}`,
  };
}

function timedOutWaiting(error: unknown): boolean {
  const cause = error instanceof ActivityFailure && error.cause;
  return cause instanceof TimeoutFailure && cause.timeoutType === "SCHEDULE_TO_START";
}

async function hasWorker({ queue, siteTimeoutMs }: Route, site: string): Promise<boolean> {
  const { present } = proxyActivities<RollCallActivities>({
    taskQueue: rollCallQueue(queue, site),
    scheduleToCloseTimeout: siteTimeoutMs,
  });
  try {
    await present();
    return true;
  } catch (error) {
    if (isCancellation(error)) throw error;
    return false;
  }
}

function activitiesAt({ queue }: Route, site: string, waitMs: number, retry: RetryPolicy): SiteActivities {
  return proxyActivities<SiteActivities>({
    taskQueue: siteQueue(queue, site),
    scheduleToStartTimeout: waitMs,
    startToCloseTimeout: ACTIVITY_TIMEOUT,
    heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    retry,
  });
}

/** A site's answer, or why there is none. It rejects only when cancelled. */
async function atSite<Answer>(
  route: Route,
  site: string,
  repeatable: boolean,
  call: (activities: SiteActivities) => Promise<Answer>,
): Promise<{ answer: Answer; completed: boolean } | { error: SiteError }> {
  for (let waits = 0; waits < MOST_WAITS; waits++) {
    // A long queue and an empty site look the same, and only the roll call tells them apart.
    const waitMs = waits === 0 ? route.siteTimeoutMs / 4 : route.siteTimeoutMs;
    const activities = activitiesAt(route, site, waitMs, repeatable ? REPEATABLE : ONCE);
    try {
      return { answer: await call(activities), completed: true };
    } catch (error) {
      if (isCancellation(error) || !(error instanceof ActivityFailure)) throw error;
      const failure = error.cause instanceof ApplicationFailure ? error.cause : undefined;
      if (failure?.type === NO_KEY) return { error: { kind: "refused", message: lacksKey(error.identity) } };
      // A worker fails a task with its result as the detail.
      const [answer] = failure?.details ?? [];
      if (answer) return { answer: answer as Answer, completed: false };
      if (!timedOutWaiting(error)) return { error: loss(site, repeatable, error) };
      if (!(await hasWorker(route, site))) return { error: absence(route, site) };
    }
  }
  const message = `The workers of site "${site}" stayed too busy to start it. Add one, or raise worker_concurrency`;
  return { error: { kind: "refused", message } };
}

function loss(site: string, repeatable: boolean, { cause }: ActivityFailure): SiteError {
  const advice = repeatable
    ? "Look at the workers' logs, and run this again"
    : "Its outcome is unknown, so it was not repeated. Look at the target before running this again";
  return { kind: "lost", message: `The worker at site "${site}" was lost (${cause?.message}). ${advice}` };
}

export async function askSite(input: AskInput): Promise<SiteReply> {
  const asked = await atSite(input.route, input.site, true, ({ answer }) => answer(input));
  return "answer" in asked ? asked.answer : asked;
}

/** `recorded` says that the result stands in this workflow's history, as an activity's result. */
export async function attend(input: TaskInput): Promise<{ result: TaskResult; recorded: boolean }> {
  const { key, site, repeatable, step } = input.request.task;
  try {
    const taken = await atSite(input.route, site, repeatable, ({ carryOut }) => carryOut(input));
    if ("answer" in taken) return { result: taken.answer, recorded: taken.completed };
    const recalled = !repeatable && taken.error.kind === "lost" && (await recall(input));
    return { result: recalled || { key, ok: false, ...taken }, recorded: false };
  } catch (error) {
    if (!isCancellation(error)) throw error;
    // A step may have been between two attempts, so it cannot be said not to have started.
    return { result: { key, ok: false, ...(!step && { skip: { why: "stopped" } }) }, recorded: false };
  }
}

/** It may have been the server that was away, and then the write's worker still knows how it went. */
async function recall(input: TaskInput): Promise<TaskResult | undefined> {
  try {
    return await activitiesAt(input.route, input.request.task.site, HEARTBEAT_TIMEOUT_MS, RECALL).recall(
      input,
    );
  } catch (error) {
    if (error instanceof ActivityFailure || isCancellation(error)) return undefined;
    throw error;
  }
}

/** One task as a workflow of its own, whose id is the slot that it holds. */
export async function runTask(input: TaskInput): Promise<TaskResult> {
  return (await attend(input)).result;
}
