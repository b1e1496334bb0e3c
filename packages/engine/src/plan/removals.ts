import { markName } from "../marks.ts";
import { type Seen, type Standing, UNREADABLE_MARK } from "../standing.ts";
import { type PlanOptions, type Step, withoutDetails } from "./plan.ts";
import type { ProviderView } from "./world.ts";

/** Why nothing may be created or destroyed on a provider, if its listing has gaps. */
export function gapRefusal(view: ProviderView, options: PlanOptions): string | undefined {
  if (view.gaps.length === 0 || view.allowPartial || options.allowPartial) return undefined;
  return `provider "${view.id}" could not be read in full. Mend that, or go ahead with --allow-partial`;
}

export const PROTECTED = `it is protected. Set "protect: False" and apply that first`;

/** A provider's `protect` covers every machine whose mark does not record that its own settings lifted it. */
export function providerProtects(view: ProviderView, { mark }: Standing): boolean {
  return view.protect && mark?.protect !== false;
}

/** Why a machine may not be destroyed. */
export function destroyRefusal(
  view: ProviderView,
  { standing }: Seen,
  declaredProtect: boolean | undefined,
  options: PlanOptions,
): string | undefined {
  if (standing.kind === "unreadable") return UNREADABLE_MARK;
  if (standing.protect || (declaredProtect ?? providerProtects(view, standing))) return PROTECTED;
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
  };
}

/** What failed creates of `name` left behind, unless a machine of that name may yet want it. One that is `leaving` does not. */
export function discardSteps(view: ProviderView, name: string, { leaving = false } = {}): Step[] {
  const leftovers = view.leftovers.get(markName(name));
  const wanted = view.byName.get(name)?.some(({ standing }) => standing.kind !== "abandoned");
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
