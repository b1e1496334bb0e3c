import { isPending, survivor, UNREADABLE_MARK } from "../../runtime/marks/ownership.ts";
import {
  meant,
  named,
  type ProviderView,
  type Sighting,
  sparing,
  type World,
} from "../observe/observation.ts";
import type { Wanted } from "../wanted/wanted.ts";
import { isForeign, plannedChanges } from "./changes.ts";
import { type PlanOptions, type Step, withoutDetails } from "./plan.ts";
import { withPruning } from "./prune.ts";
import { destroyRefusal, destroyStep, discardSteps, gapRefusal } from "./removals.ts";

type Decision = Pick<Step, "action"> & Partial<Step>;

const blocked = (reason: string): Decision => ({ action: "blocked", reason });

/** The steps that bring the world to what is wanted. A pure function. */
export function planSteps(
  { wanted, master }: { readonly wanted: readonly Wanted[]; readonly master: string | undefined },
  world: World,
  options: PlanOptions,
): Step[] {
  const byName = new Map(wanted.map((one) => [one.name, one]));
  const beforeMaster = requirementsOf(master, byName);

  const steps = wanted.flatMap((one): Step[] => {
    const { provider, profile, requires } = one.config;
    const view = world.providers.get(provider.id);
    if (!view) throw new Error(`Provider "${provider.id}" was not observed`);
    const namesakes = meant(named(view, one.name));
    const decision = decide(one, view, world, options);
    const clearing =
      decision.action === "blocked"
        ? []
        : [
            ...twinSteps(view, namesakes, options),
            ...discardSteps(view, one.name, { leaving: decision.action === "replace" }),
          ];
    const needsMaster = master !== undefined && one.deploy && !beforeMaster.has(one.name);
    const required = [...new Set([...requires, ...(needsMaster ? [master] : [])])].filter((name) =>
      byName.has(name),
    );
    const after = [...required, ...clearing.map(({ key }) => key)];
    const step = {
      key: one.name,
      name: one.name,
      provider: provider.id,
      driver: provider.driver,
      profile,
      after,
    };
    return [...clearing, { ...step, ...decision }];
  });
  return options.prune && wanted.length > 0 ? withPruning(steps, world, options) : steps;
}

/** A machine and all that it requires, however indirectly. */
function requirementsOf(name: string | undefined, byName: ReadonlyMap<string, Wanted>): Set<string> {
  const names = new Set(name === undefined ? [] : [name]);
  for (const each of names)
    for (const required of byName.get(each)?.config.requires ?? []) names.add(required);
  return names;
}

function decide(wanted: Wanted, view: ProviderView, world: World, options: PlanOptions): Decision {
  const { changes = [], refusal, rivalProfile, files } = world.verdicts.get(wanted.name) ?? {};
  const all = named(view, wanted.name);
  const replacing = options.replace?.includes(wanted.name) === true;
  const namesakes = meant(all, replacing);
  const fresh = { settings: wanted.shown, deploy: wanted.deploy, scope: view.scope, files };

  if (namesakes.length === 0) {
    const other = findOnAnotherProvider(wanted.name, world, all);
    if (other && options.searchAll) return { action: "none", ...other };
    const moved = all.find(({ standing }) => options.stack && standing.mark?.stack === options.stack);
    if (moved)
      return blocked(`the stack has it in ${moved.elsewhere}. Move it with --replace ${wanted.name}`);
    const why = refusal ?? gapRefusal(view, options);
    const reason = other
      ? `another machine on "${other.provider}" has the same name`
      : replacing
        ? "none was found to replace. One in a location that nothing names any more is not seen, and stays"
        : sparing(all);
    return why ? blocked(why) : { action: "create", reason, ...fresh };
  }

  const seen = survivor(namesakes);
  if (!seen) {
    const choices = namesakes.map(({ machine }) => `${view.id}:${machine.id}`).join(", ");
    return blocked(
      `the name matches ${namesakes.length} machines (${choices}). Rename or destroy all but one`,
    );
  }
  const machine = withoutDetails(seen.machine);
  const why = refusal ?? (seen.standing.kind === "unreadable" ? UNREADABLE_MARK : undefined);
  const move = moveOf(seen, options.adopt ? undefined : rivalProfile);
  const refuse = (why: string): Decision => ({
    ...move,
    ...blocked([why, move?.reason].filter(Boolean).join("\n")),
    machine,
  });
  if (why) return refuse(why);

  const foreign = isForeign(seen, options) && !options.adopt;
  const adoptFirst = seen.standing.mark
    ? `it belongs to stack "${seen.standing.mark.stack}". Take it over with --adopt`
    : "spindrift did not make it. Take charge of it with --adopt";
  if (replacing) {
    const why = foreign
      ? adoptFirst
      : (moveRefusal(seen, options) ?? destroyRefusal(view, seen, wanted.protect, options));
    if (why) return refuse(why);
    const spared = move ? undefined : sparing(all);
    const sharesName = spared !== undefined || undefined;
    return { action: "replace", machine, changes, reason: spared, sharesName, ...move, ...fresh };
  }
  if (isPending(seen)) {
    if (foreign) return refuse(adoptFirst);
    const cause =
      seen.standing.kind === "leased" ? "another run is at work on it" : "an earlier run left it unfinished";
    // The old machine of a move that was cut short is among those.
    const reason = [cause, sparing(all)].filter(Boolean).join("\n");
    return { action: "finish", machine, reason, deploy: wanted.deploy, files };
  }

  const planned = options.createOnly ? [] : plannedChanges(wanted, view, seen, changes, options);
  if (planned.length === 0) return { action: "none", machine };
  const action = planned.some(({ waitsFor }) => !waitsFor) ? "update" : "hold";
  const reason = seen.standing.held ? "another run is changing it, and goes first" : undefined;
  return { action, machine, changes: planned, reason };
}

function moveOf({ elsewhere }: Sighting, rivalProfile: string | undefined): Partial<Step> | undefined {
  if (!elsewhere) return undefined;
  const doubt = `\nprofile "${rivalProfile}" puts machines there. If this one is another map's, leave out --replace`;
  return { reason: `--replace moves it: it is in ${elsewhere}${rivalProfile ? doubt : ""}`, rivalProfile };
}

/** In another place and in a stack that the command does not name, it is most likely another map's. */
function moveRefusal({ elsewhere, standing }: Sighting, options: PlanOptions): string | undefined {
  const stack = standing.mark?.stack;
  if (!elsewhere || stack === undefined || options.stack !== undefined) return undefined;
  return `it belongs to stack "${stack}". To move it, pass --stack ${stack}`;
}

/** Another alias of the same account shows the `known` ones again. */
function findOnAnotherProvider(
  name: string,
  world: World,
  known: readonly Sighting[],
): Pick<Step, "provider" | "driver" | "machine"> | undefined {
  for (const view of world.providers.values()) {
    const seen = named(view, name).find((one) => !known.some(({ identity }) => identity === one.identity));
    if (seen) return { provider: view.id, driver: view.driver, machine: withoutDetails(seen.machine) };
  }
  return undefined;
}

/** A live run removes its own twin. One whose run died is ours to remove. */
function twinSteps(view: ProviderView, namesakes: readonly Sighting[], options: PlanOptions): Step[] {
  const kept = survivor(namesakes);
  return namesakes
    .filter((seen) => seen !== kept && seen.standing.kind === "abandoned")
    .map((seen) => {
      const refusal = gapRefusal(view, options);
      const reason = refusal ?? `an unfinished duplicate of id ${kept?.machine.id}`;
      return { ...destroyStep(view, seen, refusal), reason, twin: true, sharesName: undefined };
    });
}
