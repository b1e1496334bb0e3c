import type { Assignment, Ending } from "@spindrift/engine";
import { schedule } from "@spindrift/engine/schedule";
import { CancellationScope, sleep, workflowInfo } from "@temporalio/workflow";
import { type OrderInput, type PartInput, type PartResult, slotLock } from "../contract.ts";
import { absence, attend } from "./at-site.ts";
import { takeLockedTurn } from "./locks.ts";

/** Some of a rollout's turns, under the engine's own scheduler. When cancelled it ends with what it has. */
export async function part({ route, brief, turns, pace, ...earlier }: PartInput): Promise<PartResult> {
  const scope = CancellationScope.current();
  const { workflowId } = workflowInfo();
  const absent = new Set(earlier.absent);
  const endings: Ending[] = [];

  async function take(input: OrderInput, slot: number): Promise<{ ending: Ending; recorded: boolean }> {
    const { key, site, lane } = input.order.turn;
    if (absent.has(site))
      return { ending: { key, ok: false, trouble: absence(route, site) }, recorded: false };
    return lane ? takeLockedTurn(slotLock(route.queue, site, lane.id, slot), input) : attend(input);
  }

  const tally = await schedule<Assignment>(
    turns,
    pace,
    {
      async run(turn, { slot, handed }) {
        const { ending, recorded } = await take(
          { part: workflowId, route, order: { brief, turn, handed } },
          slot,
        );
        if (ending.trouble?.kind === "absent") absent.add(turn.site);
        if (!recorded) endings.push(ending);
        return ending;
      },
      hold: ({ key }, hold) => endings.push({ key, ok: false, hold }),
      pause: (ms) => Promise.allSettled([sleep(ms)]),
      isStopped: () => scope.consideredCancelled,
    },
    earlier.tally,
  );
  return { tally, absent: [...absent], endings };
}
