import { type JsonObject, qualifiedName } from "@spindrift/core";
import { newOwner } from "../../runtime/marks/owner.ts";
import { checkProvider, findProvider } from "../../runtime/providers/providers.ts";
import type { Outcome } from "../../runtime/results.ts";
import { type Pace, schedule, type Task } from "../../runtime/scheduler/schedule.ts";
import { paceOf, type WaveOptions, withCanaries } from "../../runtime/scheduler/waves.ts";
import { type Session, signalFor } from "../../runtime/session.ts";
import { checkDestroyArgs } from "../plan/destroy-args.ts";
import { type AnyStep, isBlocked, isIncomplete, isWork, type RunnablePlan } from "../plan/plan.ts";
import { isPruned } from "../plan/prune.ts";
import type { ResourceSession } from "../session.ts";
import type { WantedSet } from "../wanted/load.ts";
import { collectResults } from "./outcome.ts";
import { createPerformer, makesResource, type StepOptions } from "./perform.ts";

export interface ApplyOptions extends WaveOptions {
  /** What becomes of a new resource that fails. Default: it is kept for the next run to finish. */
  readonly onFailure?: "keep" | "destroy" | undefined;
  /** The `KEY=VALUE` arguments of the driver's destroy. Default: those that `planDestroy` was given. */
  readonly destroyArgs?: JsonObject | undefined;
  /** Once it aborts nothing new starts, and the outcome says what was in flight. */
  readonly signal?: AbortSignal | undefined;
}

export interface StepTask extends Task {
  readonly step: AnyStep;
}

const MAP_WAVE = 0;
const PRUNE_WAVE = 1;

/** Carries out a plan in this process. */
export async function applyPlan(
  session: ResourceSession,
  plan: RunnablePlan,
  wantedSet: WantedSet | undefined,
  options: ApplyOptions,
): Promise<Outcome> {
  const signal = signalFor(session, options.signal);
  const { tasks, pace, common } = await prepareApply(session, plan, wantedSet, options);
  const perform = createPerformer(session, wantedSet, plan.steps, signal);
  const results = collectResults(session, plan, !isIncomplete(plan));
  const owner = newOwner();

  await schedule(tasks, pace, {
    async run({ step }, { handed }) {
      const end = await perform(step, { ...common, session, signal, owner, handed });
      results.record(end.step);
      return end;
    },
    skip: ({ step }, skip) => results.skip(step, skip),
    pause: (ms) => Promise.allSettled([session.clock.sleep(ms, signal)]),
    isStopped: () => signal.aborted,
  });
  return results.outcome(signal.aborted);
}

/** When each step may run, and what they all share, whether they run here or on workers. */
export async function prepareApply(
  session: Session,
  { kind, steps, options }: RunnablePlan,
  wantedSet: WantedSet | undefined,
  { onFailure, destroyArgs, ...waves }: ApplyOptions,
): Promise<{ tasks: readonly StepTask[]; pace: Pace; common: StepOptions }> {
  await checkDestroyArgs(session, steps, destroyArgs);
  const runs = (step: AnyStep): boolean => isWork(step) && !isBlocked(step);
  const pace = paceOf(waves)(steps.filter(runs).length);
  const wanted = new Set(kind === "apply" ? wantedSet?.wanted.map(({ key }) => key) : []);
  const limits = new Map<string, number>();
  for (const id of new Set(steps.filter(runs).map(({ provider }) => provider))) {
    // A provider that cannot be used says so in each of its steps.
    const provider = findProvider(session, id);
    const checked = provider && (await checkProvider(session, provider).catch(() => undefined));
    limits.set(id, checked?.limits.concurrency ?? 1);
  }

  const tasks = steps.map((step): StepTask => {
    const { key, after, provider, action } = step;
    const wave = isPruned(kind, step) ? PRUNE_WAVE : MAP_WAVE;
    const guards = wave === MAP_WAVE && wanted.has(qualifiedName(step)) ? PRUNE_WAVE : undefined;
    const task = { key, after, step, wave, guards };
    if (!runs(step)) return { ...task, idle: isBlocked(step) ? "blocked" : "ok" };
    // A stop must not queue behind another run's clone, nor a cut in power behind a stop.
    const id = kind === "power" ? `${provider} ${action}` : provider;
    return { ...task, lane: { id, limit: limits.get(provider) ?? 1 } };
  });

  // That a network could be changed, or a leftover removed, says nothing of the machines that follow.
  const groupOf = ({ step }: StepTask): string | undefined =>
    step.action === "discard" || step.twin ? "clearing" : step.kind;
  // What a new master requires is deployed before there is a master.
  const first = steps.find(({ key }) => key === wantedSet?.master);
  const standing = first && !makesResource(first) ? first : undefined;
  const master = standing?.machine && { provider: standing.provider, machine: standing.machine };
  const common = { options, onFailure, destroyArgs, master };
  return { tasks: withCanaries(tasks, waves.canary, groupOf), pace, common };
}
