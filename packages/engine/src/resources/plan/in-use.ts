// Nothing is destroyed while something uses it.
import { findCycles } from "@spindrift/config";
import { type Dependant, qualifiedName, type Resource } from "@spindrift/core";
import { groupBy } from "../../runtime/group.ts";
import { isMachine, kindOf, type Named } from "../../runtime/names.ts";
import type { PlannedChange } from "../../runtime/results.ts";
import { describeUse, listSome } from "../records.ts";
import { namesIn, placeOf } from "../wanted/dependencies.ts";
import { isWithin } from "../wanted/fixed-edits.ts";
import type { Wanted } from "../wanted/wanted.ts";
import { blockStep, existingOf, type Plan, type Step } from "./plan.ts";
import { isPruned } from "./prune.ts";

/**
 * Puts each removal after the steps that end the use of its resource, and refuses it if any use goes on. What a prune
 * finds in use merely stays, as what is protected does.
 */
export function afterTheirUsers(
  kind: Plan["kind"],
  steps: readonly Step[],
  usersOf: (step: Step) => readonly Dependant[],
  wanted: readonly Wanted[],
): readonly Step[] {
  const isPrunable = (step: Step): boolean => isPruned(kind, step) && !isMachine(step);
  // An entry that names a resource uses it, even if it has yet to be made.
  const naming = groupBy(steps.some(isPrunable) ? wanted : [], (one) =>
    namesIn(one).map((named) => placeOf(one.config.provider.id, named)),
  );
  const namedBy = (step: Step): Wanted[] =>
    isPrunable(step)
      ? [step.name, step.resource?.id ?? ""].flatMap(
          (name) => naming.get(placeOf(step.provider, { ...step, name })) ?? [],
        )
      : [];
  const used = steps.filter(
    (step) => step.action !== "blocked" && usersOf(step).length + namedBy(step).length > 0,
  );
  if (used.length === 0) return steps;

  // Aliases of one account share a scope, and the kinds of one provider may not.
  const identitiesOf = (step: Step, found: Pick<Resource, "kind" | "id"> | undefined): string[] =>
    found
      ? [{ provider: step.provider }, { scope: existingOf(step)?.scope }].map((at) =>
          JSON.stringify([at, kindOf(found), found.id]),
        )
      : [];
  const stepsOn = groupBy(steps, (step) => identitiesOf(step, existingOf(step)));
  const byKey = new Map(wanted.map((one) => [one.key, one]));
  const refusals = new Map<Step, string>();

  /** A replacement's destroy cannot wait for other steps, since those that need the new one wait for it. */
  function endingUse(step: Step, user: Dependant): Step | undefined {
    if (step.action === "replace") return undefined;
    return identitiesOf(step, user)
      .flatMap((identity) => stepsOn.get(identity) ?? [])
      .find((other) => {
        if (other.action === "destroy")
          return !refusals.has(other) && isPruned(kind, other) === isPruned(kind, step);
        const entry = isPruned(kind, step) && byKey.get(other.key);
        return entry && isMovedOff(other, entry, step);
      });
  }
  const waitsFor = (step: Step): Step[] => usersOf(step).flatMap((user) => endingUse(step, user) ?? []);

  function refuseInUse(): void {
    // What stays keeps what it uses in turn.
    for (let known = -1; known < refusals.size; ) {
      known = refusals.size;
      for (const step of used.filter((one) => !refusals.has(one))) {
        const staying = usersOf(step).filter((user) => !endingUse(step, user));
        const [entry] = namedBy(step);
        if (staying.length > 0) refusals.set(step, describeUse(staying));
        else if (entry) refusals.set(step, `the settings of ${entry.key} name it`);
      }
    }
  }
  refuseInUse();
  const stepsByKey = new Map(steps.map((step) => [step.key, step]));
  const allBefore = (step: Step): Step[] =>
    refusals.has(step) ? [] : [...waitsFor(step), ...step.after.flatMap((key) => stepsByKey.get(key) ?? [])];
  // Refusing one cycle may lay another bare.
  for (let cycles = findCycles(used, allBefore); cycles.length > 0; cycles = findCycles(used, allBefore)) {
    for (const cycle of cycles) {
      const reason = `${listSome(cycle.map(qualifiedName))} need one another, so none can go first. End one of those uses`;
      for (const step of cycle) refusals.set(step, reason);
    }
    refuseInUse();
  }

  return steps.map((step) => {
    const reason = refusals.get(step);
    if (reason === undefined)
      return { ...step, after: [...new Set([...step.after, ...waitsFor(step).map(({ key }) => key)])] };
    const refused = { ...blockStep(step, reason), parts: undefined, overlap: undefined };
    return isPruned(kind, step)
      ? { ...refused, action: "none", reason: `${step.reason}, and stays, since ${reason}` }
      : refused;
  });
}

/** Whether this step changes a setting that could name the resource. */
function isMovedOff({ action, changes = [] }: Step, entry: Wanted, resource: Named): boolean {
  const settings =
    entry.keys?.references.flatMap(([setting, kind]) => (kind === resource.kind ? setting : [])) ?? [];
  const isMade = ({ field, waitsFor }: PlannedChange): boolean =>
    !waitsFor && settings.some((key) => isWithin(field, key));
  return action === "replace" || (action === "update" && changes.some(isMade));
}
