import { qualifiedName, suggest } from "@spindrift/core";
import { protectionOf } from "../../runtime/guards.ts";
import { MACHINE } from "../../runtime/names.ts";
import { providerNamed } from "../../runtime/providers/providers.ts";
import type { ObservedResource } from "../api.ts";
import { meant } from "../observe/namesakes.ts";
import { gapsIn, namesakesAt, type ObservedProvider, resourcesAt } from "../observe/observation.ts";
import { observe } from "../observe/observe.ts";
import { distinct, type Selected, searchFor, whyNotOne } from "../observe/selectors.ts";
import type { ResourceSession } from "../session.ts";
import { loadWanted } from "../wanted/load.ts";
import type { Plan, PlanOptions, Step } from "./plan.ts";
import { absence, type DestroyOptions, destroyPlan } from "./plan-destroy.ts";
import {
  anyAliasProtects,
  destroyRefusal,
  destroyStep,
  discardSteps,
  withoutRepeatedDiscards,
} from "./removals.ts";

export async function planDestroyNames(
  session: ResourceSession,
  selectors: readonly string[],
  { allowPartial, destroyArgs, providers: only, profile }: DestroyOptions,
  signal: AbortSignal,
): Promise<Plan> {
  const options = { allowPartial, destroyArgs };
  const search = searchFor(session, selectors, only);
  const source = profile === undefined ? undefined : { profile, names: [...new Set(search.names)] };
  const wantedSet = source && (await loadWanted(session, source, "destroy"));
  // A profile of another kind says what its names are the names of.
  const kind = wantedSet?.wanted[0]?.kind;
  const ofKind = kind === undefined ? search : searchFor(session, selectors, only, kind);
  const request = { names: ofKind.names, removing: true };
  const observation = await observe(session, ofKind.providers, request, wantedSet, signal);
  const { providers, comparisons } = observation;
  const resources = [...providers.values()].flatMap((provider) => meant(resourcesAt(provider)));
  const selected = ofKind.among(resources, gapsIn(observation));
  const profileProtects = wantedSet?.wanted.some(({ protect }) => protect) === true;
  const refusalOf = (observed: ObservedResource, name: string): string | undefined =>
    protectionOf(observed.ownership, profileProtects || anyAliasProtects(observation, observed)) ??
    comparisons.get(name)?.refusal;
  const checked = await withKindDoubts(session, distinct(selected), providers, signal);
  const steps = checked.flatMap((one) => destroySelected(one, providers, options, refusalOf));
  // Each step that a gap puts in doubt is blocked, so the gaps themselves only inform.
  const gaps = [...new Set(selected.flatMap((one) => one.gaps))].map((gap) => ({ ...gap, tolerated: true }));
  return destroyPlan(session, { options, steps: withoutRepeatedDiscards(steps), gaps, warnings: [] }, signal);
}

/** A name that only another kind has, or a mistyped kind, must not pass for something that is gone already. */
async function withKindDoubts(
  session: ResourceSession,
  selected: readonly Selected[],
  providers: ReadonlyMap<string, ObservedProvider>,
  signal: AbortSignal,
): Promise<readonly Selected[]> {
  const having = [...providers.values()].filter(({ kinds }) => kinds.length > 0);
  const kinds = [...new Set(having.flatMap(({ kinds }) => kinds))];
  const missing = selected.filter(({ matches }) => matches.length === 0);
  const names = missing.flatMap(({ name }) => kinds.map((kind) => qualifiedName({ kind, name })));
  if (names.length === 0) return selected;
  const asked = having.map(({ id }) => providerNamed(session, id));
  const others = await observe(session, asked, { names, removing: false }, undefined, signal);
  return selected.map((one) => {
    const found = one.providers.flatMap(({ id }) => {
      const provider = others.providers.get(id);
      return provider ? kinds.flatMap((kind) => namesakesAt(provider, { kind, name: one.name })) : [];
    });
    const [, prefix] = /^(\w+)\//.exec(one.name) ?? [];
    const slip =
      prefix && prefix !== MACHINE && !kinds.includes(prefix) && suggest(prefix, [MACHINE, ...kinds]);
    const choices = [...new Set(found.map(({ resource }) => qualifiedName(resource)))].join(" or ");
    const doubt = choices
      ? `no such machine. For another kind, write ${choices}`
      : slip && `no such kind. ${slip}`;
    return { ...one, doubt: one.doubt ?? (doubt || undefined) };
  });
}

function destroySelected(
  selected: Selected,
  providers: ReadonlyMap<string, ObservedProvider>,
  options: PlanOptions,
  refusalOf: (observed: ObservedResource, name: string) => string | undefined,
): Step[] {
  const { selector, name, matches, gaps, doubt } = selected;
  const nowhere = { key: selector, name, provider: "", driver: "", after: [] };
  const [observed, ...others] = matches;
  if (!observed && gaps.length === 0) {
    const asked = selected.providers.flatMap(({ id }) => providers.get(id) ?? []);
    const [, kind = "", rest = name] = /^(\w+)\/(.+)$/.exec(name) ?? [];
    const named = asked.some(({ kinds }) => kinds.includes(kind))
      ? { kind, name: rest }
      : { name: kind === MACHINE ? rest : name };
    const discards = asked.flatMap((provider) => discardSteps(provider, named));
    if (discards.length > 0) return discards;
    if (!doubt) return [{ ...nowhere, ...absence(asked, named) }];
  }
  const provider = observed && providers.get(observed.provider);
  if (!provider || !observed || others.length > 0)
    return [{ ...nowhere, action: "blocked", reason: whyNotOne(selected) }];
  const refusal = refusalOf(observed, name) ?? destroyRefusal(provider, observed, undefined, options);
  const leaving = !refusal && namesakesAt(provider, observed.resource).length === 1;
  return [
    ...(leaving ? discardSteps(provider, observed.resource, { leaving }) : []),
    destroyStep(provider, observed, refusal),
  ];
}
