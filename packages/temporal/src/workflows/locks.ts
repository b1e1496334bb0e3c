import type { TaskResult } from "@spindrift/engine";
import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  ChildWorkflowFailure,
  type ChildWorkflowHandle,
  condition,
  defineSignal,
  executeChild,
  isCancellation,
  proxyActivities,
  setHandler,
  startChild,
} from "@temporalio/workflow";
import { type LockActivities, type Route, STACK_BUSY, stackLock, type TaskInput } from "../contract.ts";
import type { runTask } from "./at-site.ts";

/** Each is a race for a slot that another rollout won. */
const MOST_RACES = 50;

const release = defineSignal("release");

// Waiting by retries adds nothing to a history.
const { requireVacant } = proxyActivities<LockActivities>({
  startToCloseTimeout: "20 seconds",
  scheduleToCloseTimeout: "6 hours",
  retry: { initialInterval: "250 ms", maximumInterval: "5 seconds" },
});

function isTaken(error: unknown): boolean {
  return error instanceof Error && error.name === "WorkflowExecutionAlreadyStartedError";
}

export async function lockStack(): Promise<void> {
  let released = false;
  setHandler(release, () => {
    released = true;
  });
  await condition(() => released);
}

/** Runs `work` while no other rollout has any of the stacks, and fails at once if one does. */
export async function withStacks(
  { queue }: Route,
  stacks: readonly string[],
  work: () => Promise<void>,
): Promise<void> {
  const held: ChildWorkflowHandle<typeof lockStack>[] = [];
  try {
    for (const stack of stacks) {
      const workflowId = stackLock(queue, stack);
      // A rollout that is cancelled keeps its stacks until its last step has ended.
      const taking = CancellationScope.nonCancellable(() =>
        startChild<typeof lockStack>("holdStack", { workflowId }),
      );
      held.push(
        await taking.catch((error: unknown) => {
          throw isTaken(error)
            ? ApplicationFailure.nonRetryable(`Stack "${stack}" is busy`, STACK_BUSY, stack)
            : error;
        }),
      );
    }
    await work();
  } finally {
    // Temporal would end them soon after this workflow, but the next rollout may be sooner. One that an
    // operator has already ended needs no release.
    await CancellationScope.nonCancellable(() =>
      Promise.allSettled(held.map((lock) => lock.signal(release).then(() => lock.result()))),
    );
  }
}

/** Takes a task as the holder of a lock, once that is free. */
export async function runLockedTask(
  workflowId: string,
  input: TaskInput,
): Promise<{ result: TaskResult; recorded: boolean }> {
  const unrecorded = (rest: Partial<TaskResult>): { result: TaskResult; recorded: boolean } => ({
    result: { key: input.request.task.key, ok: false, ...rest },
    recorded: false,
  });
  try {
    for (let races = 0; races < MOST_RACES; races++) {
      try {
        return {
          result: await executeChild<typeof runTask>("takeTurn", { workflowId, args: [input] }),
          recorded: true,
        };
      } catch (error) {
        if (!isTaken(error)) throw error;
      }
      await requireVacant(workflowId);
    }
  } catch (error) {
    if (isCancellation(error)) return unrecorded({ skip: { why: "stopped" } });
    if (error instanceof ChildWorkflowFailure)
      return unrecorded({
        error: { kind: "lost", message: `Its workflow was ended: ${error.cause?.message}` },
      });
    if (!(error instanceof ActivityFailure)) throw error;
  }
  const message = `Other runs kept ${input.request.task.lane?.id} busy. See \`spindrift runs\``;
  return unrecorded({ error: { kind: "refused", message } });
}
