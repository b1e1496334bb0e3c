import type { SiteTask } from "@spindrift/engine";
import { isHalted, type SoFar } from "@spindrift/engine/schedule";
import {
  ApplicationFailure,
  CancellationScope,
  executeChild,
  sleep,
  workflowInfo,
} from "@temporalio/workflow";
import pLimit from "p-limit";
import { INCOMPLETE, type RolloutInput } from "../contract.ts";
import { withStacks } from "./locks.ts";
import { part } from "./part.ts";
import { cutIntoParts, partsAtOnce } from "./parts.ts";

/** A whole apply, destroy or call. The results are in the histories of its parts. */
export async function rollOut({ route, rollout }: RolloutInput): Promise<void> {
  const { header, pace, stacks, complete } = rollout;
  const scope = CancellationScope.current();
  const unmet = new Set<string>();
  const absent = new Set<string>();
  let carried: Omit<SoFar, "unmet"> = { failures: rollout.failures.length };
  let begun = 0;
  let ended = 0;

  async function runPart(tasks: readonly SiteTask[]): Promise<void> {
    if (scope.consideredCancelled) return;
    const willRun = tasks.some(({ idle, wave }) => !idle && !isHalted(pace, carried, wave));
    if (ended > 0 && pace.pauseMs && willRun) await sleep(pace.pauseMs);
    const given = { ...carried, unmet: tasks.flatMap(({ after }) => after.filter((key) => unmet.has(key))) };
    const { soFar, ...result } = await executeChild(part, {
      workflowId: `${workflowInfo().workflowId}/${++begun}`,
      args: [{ route, header, tasks, pace, soFar: given, absent: [...absent] }],
    });
    ended++;
    for (const key of soFar.unmet) unmet.add(key);
    for (const site of result.absent) absent.add(site);
    carried = {
      failures: carried.failures + soFar.failures - given.failures,
      guard:
        (carried.guard?.wave ?? Infinity) <= (soFar.guard?.wave ?? Infinity) ? carried.guard : soFar.guard,
      handed: soFar.handed ?? carried.handed,
    };
  }

  await withStacks(route, stacks, async () => {
    for (const parts of cutIntoParts(rollout)) {
      const limit = pLimit(partsAtOnce(rollout));
      // Whatever becomes of one part, the stacks stay locked until the others have ended too.
      const ends = await Promise.allSettled(
        parts.map((tasks) => limit(() => runPart(tasks).catch(stopTheRest))),
      );
      for (const end of ends) if (end.status === "rejected") throw end.reason;
    }
  });

  function stopTheRest(error: unknown): never {
    scope.cancel();
    throw error;
  }

  if (scope.consideredCancelled) await scope.cancelRequested;
  const short = unmet.size + rollout.failures.length;
  if (short > 0 || !complete) throw ApplicationFailure.nonRetryable(`${short} did not succeed`, INCOMPLETE);
}
