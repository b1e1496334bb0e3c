import { PROTECTED } from "../../runtime/guards.ts";
import { decodeMark } from "../../runtime/marks/mark.ts";
import { nameKey } from "../observe/namesakes.ts";
import { named, type ProviderView, type Sighting, type World } from "../observe/observation.ts";
import type { Plan, PlanOptions, Step } from "./plan.ts";
import {
  anyAliasProtects,
  destroyRefusal,
  destroyStep,
  discardSteps,
  withoutRepeatedDiscards,
} from "./removals.ts";

/** Errs towards yes: two aliases may be one account, though a gap hides the machine from one of them. */
function mayBeAt(home: ProviderView | undefined, { identity, machine }: Sighting): boolean {
  if (!home || home.gaps.length > 0) return true;
  return named(home, machine.name).some(
    (other) =>
      other.identity === identity ||
      (other.machine.id === machine.id && other.machine.incarnation === machine.incarnation),
  );
}

/** Whether the stack has this machine once its step is done. */
function staysInStack({ action, changes = [] }: Step): boolean {
  return action !== "blocked" && !changes.some(({ field, waitsFor }) => field === "stack" && waitsFor);
}

export function pruningOf(steps: readonly Step[], world: World, { stack }: PlanOptions): Plan["pruning"] {
  const removals = steps.filter(({ action }) => action === "destroy");
  const twins = new Set(removals.flatMap(({ twin, machine }) => (twin && machine ? machine.id : [])));
  const members = [...world.providers.values()]
    .flatMap(({ byName }) => [...byName.values()].flat())
    .filter(({ standing, machine }) => standing.mark?.stack === stack && !twins.has(machine.id));
  return {
    members: new Set(members.map(({ identity }) => identity)).size,
    destroyed: removals.filter(({ twin }) => !twin).length,
  };
}

/** Adds to a map's steps those that remove the rest of its stack. */
export function withPruning(mapSteps: readonly Step[], world: World, options: PlanOptions): Step[] {
  const { stack } = options;
  // A machine's own step has its name for a key.
  const ownSteps = mapSteps.filter(({ key, name }) => key === name);
  const handled = new Set<string>();
  const refused = new Map<Step, string>();
  const steps: Step[] = [];

  function prune(view: ProviderView, seen: Sighting, successor: Step | undefined): Step {
    const stray = successor ? `the map has it on "${successor.provider}"` : "not in the map";
    const refusal = destroyRefusal(
      { ...view, protect: anyAliasProtects(world, seen) },
      seen,
      undefined,
      options,
    );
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
    const own = new Map(ownSteps.map((step) => [nameKey(view, step.name), step]));
    for (const seen of [...view.byName.values()].flat()) {
      if (stack === undefined || seen.standing.mark?.stack !== stack || handled.has(seen.identity)) continue;
      const successor = own.get(nameKey(view, seen.machine.name));
      if (seen.elsewhere && successor?.action !== "blocked" && successor?.machine?.id !== seen.machine.id) {
        const remedy = `If it is not needed, run \`spindrift destroy ${view.id}:${seen.machine.id}\``;
        const reason = `in stack "${stack}", but stays, since it is in ${seen.elsewhere}. ${remedy}`;
        steps.push({ ...destroyStep(view, seen, undefined), action: "none", reason });
      }
      if (successor && mayBeAt(world.providers.get(successor.provider), seen)) continue;
      handled.add(seen.identity);
      steps.push(prune(view, seen, successor));
    }
    for (const [name, leftovers] of view.leftovers) {
      const marks = leftovers.map(({ mark }) => decodeMark(mark));
      const ofStack = marks.every((mark) => typeof mark === "object" && mark.stack === stack);
      // A name that the mark holds only as a digest cannot be compared with the map's.
      if (!ofStack || own.has(name) || name.includes(":")) continue;
      steps.push(...discardSteps(view, name));
    }
  }
  const checked = mapSteps.map((step): Step => {
    const reason = refused.get(step);
    return reason ? { ...step, action: "blocked", reason, settings: undefined, deploy: undefined } : step;
  });
  return [...checked, ...withoutRepeatedDiscards(steps)];
}
