import { qualifiedName } from "@spindrift/core";
import { firstOfEach } from "../../runtime/group.ts";
import { protectionOf } from "../../runtime/guards.ts";
import { markName } from "../../runtime/marks/mark.ts";
import type { Named } from "../../runtime/names.ts";
import type { ObservedResource } from "../api.ts";
import { meant } from "../observe/namesakes.ts";
import { keyAt, namesakesAt, type Observation, type ObservedProvider } from "../observe/observation.ts";
import { asExisting, type PlanOptions, type Step } from "./plan.ts";

/** Why nothing may be created or destroyed on a provider, if its listing has gaps. */
export function gapRefusal(provider: ObservedProvider, options: PlanOptions): string | undefined {
  if (provider.gaps.length === 0 || provider.allowPartial || options.allowPartial) return undefined;
  return `provider "${provider.id}" could not be read in full. Mend that, or go ahead with --allow-partial`;
}

/** Whichever alias is first to show a resource, the `protect` of any that shows it holds. */
export function anyAliasProtects(
  { providers }: Observation,
  { resource, identity }: ObservedResource,
): boolean {
  return [...providers.values()].some(
    (provider) =>
      provider.protect && namesakesAt(provider, resource).some((other) => other.identity === identity),
  );
}

/** Why a resource may not be destroyed. */
export function destroyRefusal(
  provider: ObservedProvider,
  { ownership }: ObservedResource,
  declaredProtect: boolean | undefined,
  options: PlanOptions,
): string | undefined {
  const protection = protectionOf(ownership, provider.protect, declaredProtect);
  if (protection) return protection;
  if (ownership.state === "leased") return "another run is still creating it. Wait for that run, or stop it";
  return gapRefusal(provider, options);
}

export function destroyStep(
  provider: ObservedProvider,
  { resource }: ObservedResource,
  refusal: string | undefined,
): Step {
  return {
    key: `${provider.id}:${qualifiedName(resource)}#${resource.id}`,
    name: resource.name,
    kind: resource.kind,
    provider: provider.id,
    driver: provider.driver,
    action: refusal ? "blocked" : "destroy",
    after: [],
    reason: refusal,
    ...asExisting(resource),
    sharesName: namesakesAt(provider, resource).length > 1 || undefined,
  };
}

/** What failed creates left behind, unless a resource of that name may yet want it. One that is `leaving` does not. */
export function discardSteps(
  provider: ObservedProvider,
  { name, kind }: Named,
  { leaving = false } = {},
): Step[] {
  const named = { name, kind };
  const { id, driver } = provider;
  const leftovers = provider.leftovers.get(keyAt(provider, named, markName(named)));
  const wanted = meant(namesakesAt(provider, named)).some(({ ownership }) => ownership.state !== "abandoned");
  if (!leftovers || (wanted && !leaving)) return [];
  const key = `${id}:${qualifiedName(named)}#leftovers`;
  const reason = "left behind by a run that did not finish";
  return [{ key, ...named, provider: id, driver, action: "discard", after: [], reason, leftovers }];
}

/** Aliases of one account list the same leftovers. */
export function withoutRepeatedDiscards(steps: readonly Step[]): Step[] {
  return firstOfEach(steps, ({ leftovers }, index) => JSON.stringify(leftovers ?? index));
}

/** Says which namesakes a step leaves alone. */
export function sparing(namesakes: readonly ObservedResource[]): string | undefined {
  const spared = namesakes.flatMap(({ elsewhere, resource }) =>
    elsewhere ? `another ${resource.name} is left alone, since it is in ${elsewhere}` : [],
  );
  return spared.join("\n") || undefined;
}
