import { setMaxListeners } from "node:events";
import { DriverError, isDriverError } from "@spindrift/core";
import type { Follower, SiteTask, TaskResult } from "@spindrift/engine";
import type { ProtoFailure } from "@temporalio/common";
import { valueIn, valueOfPayload } from "./codec.ts";
import { INCOMPLETE, type PartResult, STACK_BUSY, stackLock, type TaskInput } from "./contract.ts";
import { eventsOf, type HistoryEvent } from "./history.ts";
import { type Execution, followProgress } from "./progress.ts";
import type { Server } from "./server.ts";

export type Listener = Pick<Follower<unknown>, "started" | "progressed" | "ended">;

const BROKE_OFF = "broke-off";

/** Whether the error tells how a run ended. After any other, the run may be going. */
export function tellsOfEnd(error: unknown): boolean {
  return isDriverError(error) && (error.code === BROKE_OFF || error.code === STACK_BUSY);
}

function partStartedBy({
  childWorkflowExecutionStartedEventAttributes: child,
}: HistoryEvent): string | undefined {
  return (child?.workflowType?.name === "part" && child.workflowExecution?.workflowId) || undefined;
}

/** Resolves once the run has its stacks. */
export async function untilAccepted(server: Server, id: string, signal: AbortSignal): Promise<void> {
  for await (const event of eventsOf(server, id, signal)) {
    if (partStartedBy(event)) return;
    await requireSoundEnd(server, id, event, signal);
  }
}

/**
 * Tells all that a run has done and then what it goes on to do. Resolves to whether it was stopped. Abort the
 * signal afterwards, which ends the looks at progress.
 */
export async function follow(
  server: Server,
  id: string,
  listener: Listener,
  outer: AbortSignal,
): Promise<boolean> {
  const parts: Promise<unknown>[] = [];
  // A part that cannot be read may be one that never ends, so its fault ends the following.
  const faulted = new AbortController();
  const signal = AbortSignal.any([outer, faulted.signal]);
  setMaxListeners(0, signal);
  const underWay = new Map<string, Execution>();
  let last: HistoryEvent = {};
  void followProgress(server, underWay, listener.progressed, signal);
  for await (last of eventsOf(server, id, signal)) {
    const part = partStartedBy(last);
    if (part)
      parts.push(
        followPart(server, part, listener, underWay, signal).catch((error: unknown) => faulted.abort(error)),
      );
    // A part's results may name those of the parts before it.
    if (last.childWorkflowExecutionCompletedEventAttributes && parts.length === 1) await parts.pop();
  }
  await Promise.all(parts);
  faulted.signal.throwIfAborted();
  await requireSoundEnd(server, id, last, signal);
  return !last.workflowExecutionCompletedEventAttributes && !last.workflowExecutionFailedEventAttributes;
}

async function followPart(
  server: Server,
  id: string,
  listener: Listener,
  underWay: Map<string, Execution>,
  signal: AbortSignal,
): Promise<void> {
  function ended(result: TaskResult): void {
    underWay.delete(result.key);
    listener.ended(result);
  }

  // Starting a task's workflow may find its slot taken, so only the event after this one is a start.
  const asked = new Map<string, SiteTask>();
  const activities = new Set<string>();
  for await (const event of eventsOf(server, id, signal)) {
    const {
      eventId,
      startChildWorkflowExecutionInitiatedEventAttributes: initiated,
      childWorkflowExecutionStartedEventAttributes: started,
      childWorkflowExecutionCompletedEventAttributes: locked,
      activityTaskScheduledEventAttributes: scheduled,
      activityTaskCompletedEventAttributes: direct,
      workflowExecutionCompletedEventAttributes: whole,
    } = event;
    if (initiated)
      asked.set(String(eventId), valueIn<TaskInput>(server.keyring, initiated.input).request.task);
    if (scheduled?.activityType?.name === "carryOut") activities.add(String(eventId));

    const task = started && asked.get(String(started.initiatedEventId));
    if (task) listener.started(task.key);
    if (task?.step && started?.workflowExecution) underWay.set(task.key, started.workflowExecution);
    const completed = locked ?? (direct && activities.has(String(direct.scheduledEventId)) && direct);
    if (completed) ended(valueIn<TaskResult>(server.keyring, completed.result));
    if (whole) for (const result of valueIn<PartResult>(server.keyring, whole.result).results) ended(result);
  }
}

function messageOf(
  { keyring }: Server,
  { message, encodedAttributes }: ProtoFailure,
): ProtoFailure["message"] {
  return encodedAttributes
    ? valueOfPayload<{ message: string }>(keyring, encodedAttributes).message
    : message;
}

/** A run whose tasks failed has ended soundly. One that could not run its tasks has not. */
async function requireSoundEnd(
  server: Server,
  id: string,
  event: HistoryEvent,
  signal: AbortSignal,
): Promise<void> {
  const failure = event.workflowExecutionFailedEventAttributes?.failure;
  const { type, details } = failure?.applicationFailureInfo ?? {};
  if (!failure || type === INCOMPLETE) return;
  if (type !== STACK_BUSY) {
    const reason = [failure, failure.cause]
      .flatMap((one) => (one && messageOf(server, one)) || [])
      .join(": ");
    throw new DriverError("fatal", `The run ${id} broke off: ${reason}`, {
      code: BROKE_OFF,
      hint: "Run the command again to finish.",
    });
  }
  const stack = valueIn<string>(server.keyring, details);
  const lock = stackLock(server.settings.taskQueue, stack);
  const { parentExecution } = await server.patiently(
    (client) => client.workflow.getHandle(lock).describe(),
    signal,
  );
  throw new DriverError(
    "conflict",
    `The run ${parentExecution?.workflowId} is at work on stack "${stack}", so nothing was changed`,
    {
      code: STACK_BUSY,
      hint: "Wait for it with `spindrift runs watch`, or stop it with `spindrift runs cancel`.",
    },
  );
}
