import { decodeMark } from "../marks.ts";
import type { PlanOptions, Step } from "./plan.ts";
import { destroyRefusal, destroyStep, discardSteps, PROTECTED, withoutRepeatedDiscards } from "./removals.ts";
import type { ProviderView, Sighting, World } from "./world.ts";

/** Errs towards yes: two aliases may be one account, though a gap hides the machine from one of them. */
function mayBeAt(home: ProviderView | undefined, { identity, machine }: Sighting): boolean {
  if (!home || home.gaps.length > 0) return true;
  return (home.byName.get(machine.name) ?? []).some(
    (other) =>
      other.identity === identity ||
      (other.machine.id === machine.id && other.machine.incarnation === machine.incarnation),
  );
}

/** Whether the stack has this machine once its step is done. */
function staysInStack({ action, changes = [] }: Step): boolean {
  return action !== "blocked" && !changes.some(({ field, waitsFor }) => field === "stack" && waitsFor);
}

/** Adds to a map's steps those that remove the rest of its stack. */
export function withPruning(mapSteps: readonly Step[], world: World, options: PlanOptions): Step[] {
  const { stack } = options;
  // A machine's own step has its name for a key.
  const own = new Map(mapSteps.filter(({ key, name }) => key === name).map((step) => [step.name, step]));
  const handled = new Set<string>();
  const refused = new Map<Step, string>();
  const steps: Step[] = [];

  function prune(view: ProviderView, seen: Sighting, successor: Step | undefined): Step {
    const stray = successor ? `the map has it on "${successor.provider}"` : "not in the map";
    const refusal = destroyRefusal(view, seen, undefined, options);
    const step = destroyStep(view, seen, refusal);
    // The deploy would wait for the old key to go, and the prune for the deploy.
    if (successor?.deploy) {
      const old = `${view.id}:${seen.machine.id}`;
      refused.set(
        successor,
        `its minion id is still that of ${old}. Move what you need, and run \`spindrift destroy ${old}\` first`,
      );
    }
    if (refusal === PROTECTED) return { ...step, action: "none", reason: `${stray}, but protected` };
    if (successor && (successor.deploy || !staysInStack(successor)))
      return { ...step, action: "none", reason: `${stray}, but stays until the stack has that one` };
    return { ...step, reason: refusal ?? `in stack "${stack}" but ${stray}` };
  }

  for (const view of world.providers.values()) {
    for (const seen of [...view.byName.values()].flat()) {
      if (stack === undefined || seen.standing.mark?.stack !== stack || handled.has(seen.identity)) continue;
      const successor = own.get(seen.machine.name);
      if (successor && mayBeAt(world.providers.get(successor.provider), seen)) continue;
      handled.add(seen.identity);
      steps.push(prune(view, seen, successor));
    }
    for (const [name, [leftover]] of view.leftovers) {
      const mark = decodeMark(leftover?.mark);
      // A name that the mark holds only as a digest cannot be compared with the map's.
      if (typeof mark !== "object" || mark.stack !== stack || own.has(name) || name.includes(":")) continue;
      steps.push(...discardSteps(view, name));
    }
  }
  const checked = mapSteps.map((step): Step => {
    const reason = refused.get(step);
    return reason ? { ...step, action: "blocked", reason, settings: undefined, deploy: undefined } : step;
  });
  return [...checked, ...withoutRepeatedDiscards(steps)];
}
