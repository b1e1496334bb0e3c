// The second half of a plan: once it is known what is to go, the providers are asked what that takes.
import { type Dependant, type JsonObject, qualifiedName } from "@spindrift/core";
import { groupBy } from "../../runtime/group.ts";
import { providerNamed } from "../../runtime/providers/providers.ts";
import { observeRemovals, type RemovalFacts } from "../observe/removals.ts";
import { askProvider, type ResourceSession } from "../session.ts";
import type { WantedSet } from "../wanted/load.ts";
import { afterTheirUsers } from "./in-use.ts";
import { blockStep, existingOf, type Plan, type Step } from "./plan.ts";

interface Removing {
  readonly kind: Plan["kind"];
  readonly wantedSet?: WantedSet | undefined;
  readonly args?: JsonObject | undefined;
}

/** Adds its parts to each step that destroys something, and puts it after whatever uses that. Or it blocks the step. */
export async function withRemovalFacts(
  session: ResourceSession,
  steps: readonly Step[],
  { kind, wantedSet, args = {} }: Removing,
  signal: AbortSignal,
): Promise<Step[]> {
  const removing = steps.flatMap((step) => {
    const resource = (step.action === "destroy" || step.action === "replace") && existingOf(step);
    return resource ? { step, resource, successor: step.action === "replace" ? step.key : undefined } : [];
  });
  const facts = new Map<string, RemovalFacts | undefined>();
  async function askAt([id, own]: [string, typeof removing]): Promise<void> {
    const request = { args, removals: own.map(({ resource, successor }) => ({ resource, successor })) };
    const keys = new Set(own.map(({ successor }) => successor));
    const successors = wantedSet && {
      ...wantedSet,
      wanted: wantedSet.wanted.filter(({ key }) => keys.has(key)),
    };
    const provider = providerNamed(session, id);
    const answers = await askProvider(session, observeRemovals, provider, request, successors, signal);
    for (const [index, { step }] of own.entries()) facts.set(step.key, answers[index]);
  }
  await Promise.all([...groupBy(removing, ({ step }) => step.provider)].map(askAt));
  const withParts = steps.map((step): Step => {
    const { refusal, usedBy: _, ...known } = facts.get(step.key) ?? {};
    if (refusal === undefined) return { ...step, ...known };
    return blockStep(step, [refusal, step.rivalProfile && step.reason].filter(Boolean).join("\n"));
  });
  const usersOf = ({ key }: Step): readonly Dependant[] => facts.get(key)?.usedBy ?? [];
  return withoutIdleDiscards(afterTheirUsers(kind, withParts, usersOf, wantedSet?.wanted ?? []));
}

/** A resource that stays after all may yet want what was left over under its name. */
function withoutIdleDiscards(steps: readonly Step[]): Step[] {
  const whose = (step: Step): string => JSON.stringify([step.provider, qualifiedName(step)]);
  const staying = new Set(steps.filter((step) => step.action === "blocked" && existingOf(step)).map(whose));
  const idle = new Set(
    steps.filter((step) => step.action === "discard" && staying.has(whose(step))).map(({ key }) => key),
  );
  return steps
    .filter(({ key }) => !idle.has(key))
    .map((step) => ({ ...step, after: step.after.filter((key) => !idle.has(key)) }));
}
