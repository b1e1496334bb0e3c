import { protectionOf } from "../../runtime/guards.ts";
import { markName } from "../../runtime/marks/mark.ts";
import type { Seen } from "../../runtime/marks/ownership.ts";
import { nameKey } from "../observe/namesakes.ts";
import { meant, named, type ProviderView, type Sighting, type World } from "../observe/observation.ts";
import { type PlanOptions, type Step, withoutDetails } from "./plan.ts";

/** Why nothing may be created or destroyed on a provider, if its listing has gaps. */
export function gapRefusal(view: ProviderView, options: PlanOptions): string | undefined {
  if (view.gaps.length === 0 || view.allowPartial || options.allowPartial) return undefined;
  return `provider "${view.id}" could not be read in full. Mend that, or go ahead with --allow-partial`;
}

/** Whichever alias is first to show a machine, the `protect` of any that shows it holds. */
export function anyAliasProtects({ providers }: World, { machine, identity }: Sighting): boolean {
  return [...providers.values()].some(
    (view) => view.protect && named(view, machine.name).some((other) => other.identity === identity),
  );
}

/** Why a machine may not be destroyed. */
export function destroyRefusal(
  view: ProviderView,
  { standing }: Seen,
  declaredProtect: boolean | undefined,
  options: PlanOptions,
): string | undefined {
  const protection = protectionOf(standing, view.protect, declaredProtect);
  if (protection) return protection;
  if (standing.kind === "leased") return "another run is still creating it. Wait for that run, or stop it";
  return gapRefusal(view, options);
}

export function destroyStep(view: ProviderView, { machine }: Seen, refusal: string | undefined): Step {
  return {
    key: `${view.id}:${machine.name}#${machine.id}`,
    name: machine.name,
    provider: view.id,
    driver: view.driver,
    action: refusal ? "blocked" : "destroy",
    after: [],
    reason: refusal,
    machine: withoutDetails(machine),
    sharesName: named(view, machine.name).length > 1 || undefined,
  };
}

/** What failed creates of `name` left behind, unless a machine of that name may yet want it. One that is `leaving` does not. */
export function discardSteps(view: ProviderView, name: string, { leaving = false } = {}): Step[] {
  const leftovers = view.leftovers.get(nameKey(view, markName(name)));
  const wanted = meant(named(view, name)).some(({ standing }) => standing.kind !== "abandoned");
  if (!leftovers || (wanted && !leaving)) return [];
  const key = `${view.id}:${name}#leftovers`;
  const reason = "left behind by a run that did not finish";
  return [
    { key, name, provider: view.id, driver: view.driver, action: "discard", after: [], reason, leftovers },
  ];
}

/** Aliases of one account list the same leftovers. */
export function withoutRepeatedDiscards(steps: readonly Step[]): Step[] {
  const seen = new Set<string>();
  return steps.filter(({ leftovers }) => {
    const key = leftovers && JSON.stringify(leftovers);
    return key === undefined || (!seen.has(key) && seen.add(key));
  });
}
