import type { SiteTask, TaskResult } from "@spindrift/engine";
import { schedule } from "@spindrift/engine/schedule";
import { CancellationScope, sleep, workflowInfo } from "@temporalio/workflow";
import { type PartInput, type PartResult, slotLock, type TaskInput } from "../contract.ts";
import { absence, attend } from "./at-site.ts";
import { runLockedTask } from "./locks.ts";

/** Some of a rollout's tasks, under the engine's own scheduler. When cancelled it ends with what it has. */
export async function part({ route, header, tasks, pace, ...earlier }: PartInput): Promise<PartResult> {
  const scope = CancellationScope.current();
  const { workflowId } = workflowInfo();
  const absent = new Set(earlier.absent);
  const results: TaskResult[] = [];

  async function take(input: TaskInput, slot: number): Promise<{ result: TaskResult; recorded: boolean }> {
    const { key, site, lane } = input.request.task;
    if (absent.has(site)) return { result: { key, ok: false, error: absence(route, site) }, recorded: false };
    return lane ? runLockedTask(slotLock(route.queue, site, lane.id, slot), input) : attend(input);
  }

  const soFar = await schedule<SiteTask>(
    tasks,
    pace,
    {
      async run(task, { slot, handed }) {
        const { result, recorded } = await take(
          { part: workflowId, route, request: { header, task, handed } },
          slot,
        );
        if (result.error?.kind === "absent") absent.add(task.site);
        if (!recorded) results.push(result);
        return result;
      },
      skip: ({ key }, skip) => results.push({ key, ok: false, skip }),
      pause: (ms) => Promise.allSettled([sleep(ms)]),
      isStopped: () => scope.consideredCancelled,
    },
    earlier.soFar,
  );
  return { soFar, absent: [...absent], results };
}
