import { groupBy } from "../../runtime/group.ts";
import { protectionOf } from "../../runtime/guards.ts";
import { survivor } from "../../runtime/marks/ownership.ts";
import type { Session } from "../../runtime/session.ts";
import { meant, named, type ProviderView, type Sighting, sparing } from "../observe/observation.ts";
import { observe, questionsAbout } from "../observe/observe.ts";
import { ambiguity, type Selected, searchFor, whyNotOne } from "../observe/selectors.ts";
import { prepareWork, type Work } from "../wanted/load.ts";
import type { Wanted } from "../wanted/wanted.ts";
import { checkDestroyArgs } from "./destroy-args.ts";
import { withParts } from "./parts.ts";
import type { Plan, PlanOptions, Step } from "./plan.ts";
import {
  anyAliasProtects,
  destroyRefusal,
  destroyStep,
  discardSteps,
  gapRefusal,
  withoutRepeatedDiscards,
} from "./removals.ts";

export interface DestroyOptions extends Pick<PlanOptions, "allowPartial" | "destroyArgs"> {
  /** Look for names only on these providers. */
  readonly providers?: readonly string[] | undefined;
  /** The names are this profile's: a namesake in another region, group or network is not meant. */
  readonly profile?: string | undefined;
}

async function withVictims(
  session: Session,
  steps: readonly Step[],
  { destroyArgs: args }: PlanOptions,
  signal: AbortSignal,
): Promise<Step[]> {
  await checkDestroyArgs(session, steps, args);
  return withParts(session, steps, { args }, signal);
}

/** Destroys a map's machines, each before those that it requires. */
export async function planDestroyMap(
  session: Session,
  work: Work,
  { allowPartial, destroyArgs }: DestroyOptions,
  signal: AbortSignal,
): Promise<Plan> {
  const options = { allowPartial, destroyArgs };
  const questions = questionsAbout(session, work, { removing: true });
  const { providers: views, verdicts } = (await observe(session, questions, work, signal)).world;
  const steps = work.wanted.flatMap((one) => {
    const view = views.get(one.config.provider.id);
    const doubt = verdicts.get(one.name)?.refusal;
    return view
      ? destroyWanted(one, view, options, doubt).map((step) => ({
          ...step,
          name: one.name,
          profile: one.config.profile,
        }))
      : [];
  });

  const stepsByName = groupBy(steps, ({ name }) => name);
  const edges = work.wanted.flatMap(({ name, config }) =>
    config.requires.map((required) => ({ name, required })),
  );
  const dependants = groupBy(edges, ({ required }) => required);
  const keysAfter = (step: Step): string[] =>
    (dependants.get(step.name) ?? [])
      .flatMap(({ name }) => stepsByName.get(name) ?? [])
      .map(({ key }) => key);

  return {
    version: 1,
    kind: "destroy",
    configDir: session.config.directory,
    source: work.source,
    digest: work.digest,
    options,
    steps: await withVictims(
      session,
      steps.map((step) => ({ ...step, after: keysAfter(step) })),
      options,
      signal,
    ),
    gaps: [...views.values()].flatMap((view) =>
      view.gaps.map((gap) => ({ ...gap, tolerated: gapRefusal(view, options) === undefined })),
    ),
    warnings: work.warnings,
  };
}

function destroyWanted(
  { name, protect }: Wanted,
  view: ProviderView,
  options: PlanOptions,
  doubt: string | undefined,
): Step[] {
  const namesakes = meant(named(view, name));
  const spared = sparing(named(view, name));
  const base = { key: name, name, provider: view.id, driver: view.driver, after: [] };
  if (namesakes.length === 0) {
    const reason = gapRefusal(view, options);
    const discards = discardSteps(view, name);
    if (discards.length > 0) return discards;
    return [reason ? { ...base, action: "blocked", reason } : { ...base, ...absence([view], name) }];
  }
  if (!survivor(namesakes)) {
    const choices = namesakes.map(({ machine }) => `${view.id}:${machine.id}`);
    return [{ ...base, action: "blocked", reason: ambiguity(choices) }];
  }
  const steps = namesakes.map((seen) => {
    const step = destroyStep(view, seen, destroyRefusal(view, seen, protect, options) ?? doubt);
    return { ...step, reason: step.reason ?? spared, sharesName: spared !== undefined || undefined };
  });
  return steps.some(({ action }) => action === "blocked")
    ? steps
    : [...discardSteps(view, name, { leaving: true }), ...steps];
}

/** What a destroy says of a name whose only machines, if any, are in other places. */
function absence(views: readonly ProviderView[], name: string): Pick<Step, "action" | "reason"> {
  const strangers = views.flatMap((view) => named(view, name));
  // Salt's destroy would have taken it, so whoever ran this may believe that it is gone.
  const seen = strangers.find(({ standing }) => !standing.mark);
  if (!seen)
    return { action: "none", reason: ["does not exist", sparing(strangers)].filter(Boolean).join(", and ") };
  const remedy = `If it is yours, run \`spindrift destroy ${seen.provider}:${seen.machine.id}\``;
  return { action: "blocked", reason: `it has no mark, and is in ${seen.elsewhere}. ${remedy}` };
}

export async function planDestroyNames(
  session: Session,
  selectors: readonly string[],
  { allowPartial, destroyArgs, providers, profile }: DestroyOptions,
  signal: AbortSignal,
): Promise<Plan> {
  const options = { allowPartial, destroyArgs };
  const search = searchFor(session, selectors, providers);
  const questions = search.providers.map(({ id }) => ({ provider: id, names: search.names, removing: true }));
  const work =
    profile === undefined
      ? undefined
      : await prepareWork(session, { profile, names: [...new Set(search.names)] }, "destroy");
  const { world } = await observe(session, questions, work, signal);
  const { providers: views, verdicts } = world;
  const sightings = [...views.values()].flatMap(({ byName }) => meant([...byName.values()].flat()));
  const selected = search.among(
    sightings,
    [...views.values()].flatMap(({ gaps }) => gaps),
  );
  const profileProtects = work?.wanted.some(({ protect }) => protect) === true;
  const refusalOf = (seen: Sighting, name: string): string | undefined =>
    protectionOf(seen.standing, profileProtects || anyAliasProtects(world, seen)) ??
    verdicts.get(name)?.refusal;
  // A name and an id may select the same machine, perhaps through two aliases.
  const distinct = groupBy(selected, ({ selector, matches: [match, ...others] }) =>
    match && others.length === 0 ? match.identity : selector,
  );
  const steps = [...distinct.values()].flatMap(([one]) =>
    one ? destroySelected(one, views, options, refusalOf) : [],
  );
  const gaps = new Set(selected.flatMap((one) => one.gaps));
  return {
    version: 1,
    kind: "destroy",
    configDir: session.config.directory,
    options,
    steps: await withVictims(session, withoutRepeatedDiscards(steps), options, signal),
    // Each step that a gap puts in doubt is blocked, so the gaps themselves only inform.
    gaps: [...gaps].map((gap) => ({ ...gap, tolerated: true })),
    warnings: [],
  };
}

function destroySelected(
  selected: Selected<Sighting>,
  views: ReadonlyMap<string, ProviderView>,
  options: PlanOptions,
  refusalOf: (seen: Sighting, name: string) => string | undefined,
): Step[] {
  const { selector, name, matches, gaps, providers, doubt } = selected;
  const nowhere = { key: selector, name, provider: "", driver: "", after: [] };
  const [seen, ...others] = matches;
  if (!seen && gaps.length === 0) {
    const asked = providers.flatMap(({ id }) => views.get(id) ?? []);
    const discards = asked.flatMap((view) => discardSteps(view, name));
    if (discards.length > 0) return discards;
    if (!doubt) return [{ ...nowhere, ...absence(asked, name) }];
  }
  const view = seen && views.get(seen.provider);
  if (!view || !seen || others.length > 0)
    return [{ ...nowhere, action: "blocked", reason: whyNotOne(selected) }];
  const refusal = refusalOf(seen, name) ?? destroyRefusal(view, seen, undefined, options);
  const leaving = !refusal && named(view, seen.machine.name).length === 1;
  return [
    ...(leaving ? discardSteps(view, seen.machine.name, { leaving }) : []),
    destroyStep(view, seen, refusal),
  ];
}
