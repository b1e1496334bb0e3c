import { checkProvider, providerNamed } from "../../runtime/providers/providers.ts";
import type { Pace, Turn } from "../../runtime/scheduler/schedule.ts";
import { paceOf, type WaveOptions, withCanaries } from "../../runtime/scheduler/waves.ts";
import type { Session } from "../../runtime/session.ts";
import { isWork, type Plan, type Step } from "../plan/plan.ts";
import type { Work } from "../wanted/load.ts";

const MAP_WAVE = 0;
const PRUNE_WAVE = 1;

export interface StepTurn extends Turn {
  readonly step: Step;
}

/** A pruned machine may be the one that a new machine replaces, so it goes only once the map is met. */
export function isPruned(kind: Plan["kind"], { action, twin }: Step): boolean {
  return kind === "apply" && action === "destroy" && !twin;
}

/** When each step of a plan may run. */
export async function turnsOf(
  session: Session,
  { kind, steps }: Plan,
  work: Work | undefined,
  options: WaveOptions,
): Promise<{ turns: readonly StepTurn[]; pace: Pace }> {
  const working = steps.filter(isWork);
  const pace = paceOf(options)(working.length);
  const wanted = new Set(kind === "apply" ? work?.wanted.map(({ name }) => name) : []);
  const limits = new Map<string, number>();
  for (const id of new Set(working.map(({ provider }) => provider))) {
    // A provider that cannot be used says so in each of its steps.
    const [checked] = await Promise.allSettled([
      (async () => checkProvider(session, providerNamed(session, id)))(),
    ]);
    limits.set(id, checked.status === "fulfilled" ? checked.value.limits.concurrency : 1);
  }

  const turns = steps.map((step): StepTurn => {
    const { key, after, name, provider, action } = step;
    const wave = isPruned(kind, step) ? PRUNE_WAVE : MAP_WAVE;
    const turn = {
      key,
      after,
      step,
      wave,
      guards: wave === MAP_WAVE && wanted.has(name) ? PRUNE_WAVE : undefined,
    };
    if (isWork(step)) return { ...turn, lane: { id: provider, limit: limits.get(provider) ?? 1 } };
    return { ...turn, idle: action === "blocked" ? "blocked" : "ok" };
  });
  return { turns: withCanaries(turns, options.canary), pace };
}
