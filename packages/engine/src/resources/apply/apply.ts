import type { JsonObject, Machine } from "@spindrift/core";
import { reachable } from "../../machines/reach.ts";
import type { Reachable } from "../../runtime/deployer.ts";
import { newOwner } from "../../runtime/marks/owner.ts";
import { connect } from "../../runtime/providers/connect.ts";
import { providerNamed } from "../../runtime/providers/providers.ts";
import { type Outcome, succeeded } from "../../runtime/results.ts";
import { schedule } from "../../runtime/scheduler/schedule.ts";
import type { WaveOptions } from "../../runtime/scheduler/waves.ts";
import { type Session, signalFor } from "../../runtime/session.ts";
import { checkDestroyArgs } from "../plan/destroy-args.ts";
import { isIncomplete, type Plan } from "../plan/plan.ts";
import type { Work } from "../wanted/load.ts";
import { openLedger } from "./outcome.ts";
import { createPerformer, makesMachine } from "./perform.ts";
import { turnsOf } from "./tasks.ts";

export interface ApplyOptions extends WaveOptions {
  /** What becomes of a new machine that fails. Default: it is kept for the next run to finish. */
  readonly onFailure?: "keep" | "destroy" | undefined;
  /** For the driver's destroy, such as Azure's `delete_vhd`. Default: those that `planDestroy` was given. */
  readonly destroyArgs?: JsonObject | undefined;
  /** Once it aborts nothing new starts, and the outcome says what was in flight. */
  readonly signal?: AbortSignal | undefined;
}

/** The map's master and where it is, as far as is known. */
export interface Master {
  readonly provider: string;
  readonly machine: Omit<Machine, "details">;
}

/** The master, if the plan leaves it standing. What a new one requires is deployed before there is a master. */
export function standingMaster({ steps }: Plan, work: Work | undefined): Master | undefined {
  const step = steps.find(({ key }) => key === work?.master);
  return step?.machine && !makesMachine(step)
    ? { provider: step.provider, machine: step.machine }
    : undefined;
}

export async function reachMaster(
  session: Session,
  work: Work | undefined,
  master: Master | undefined,
): Promise<Reachable | undefined> {
  const wanted = master && work?.wanted.find(({ name }) => name === work.master);
  if (!master || !wanted) return undefined;
  const connection = await connect(session, providerNamed(session, master.provider));
  return reachable(session, connection, { ...master.machine, details: {} }, wanted);
}

export async function applyPlan(
  session: Session,
  plan: Plan,
  work: Work | undefined,
  options: ApplyOptions,
): Promise<Outcome> {
  const { onFailure, destroyArgs } = options;
  await checkDestroyArgs(session, plan.steps, destroyArgs);
  const signal = signalFor(session, options.signal);
  const { turns, pace } = await turnsOf(session, plan, work, options);
  const perform = createPerformer(session, work?.wanted ?? [], plan.steps, signal);
  const ledger = openLedger(session, plan, !isIncomplete(plan));
  const attempt = { session, signal, owner: newOwner(), options: plan.options, onFailure, destroyArgs };
  let master = standingMaster(plan, work);

  await schedule(turns, pace, {
    async run({ step }) {
      const result = await perform(step, { ...attempt, master: () => reachMaster(session, work, master) });
      const { key, provider, machine } = result;
      if (machine && key === work?.master) master = { provider, machine };
      ledger.record(result);
      return { ok: succeeded(result) };
    },
    hold: ({ step }, hold) => ledger.hold(step, hold),
    pause: (ms) => Promise.allSettled([session.clock.sleep(ms, signal)]),
    isStopped: () => signal.aborted,
  });
  return ledger.outcome(signal.aborted);
}
