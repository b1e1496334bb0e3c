import type { Provider } from "@spindrift/config";
import type { Diagnostic } from "@spindrift/core";
import { groupBy } from "../../runtime/group.ts";
import type { Session } from "../../runtime/session.ts";
import { askProvider, type ResourceSession } from "../session.ts";
import type { WantedSet } from "../wanted/load.ts";
import { keyAt, type Observation, type ObservedProvider } from "./observation.ts";
import { type ObserveRequest, observeProvider } from "./provider.ts";

/** The providers that a map names; or every provider. */
export function providersFor({ config }: Session, { wanted }: WantedSet, everywhere = false): Provider[] {
  const named = new Set(wanted.map(({ config }) => config.provider.id));
  return [...config.providers.values()].filter(({ id }) => everywhere || named.has(id));
}

/** Asks all the providers at once for what the planner will need to know. */
export async function observe(
  session: ResourceSession,
  providers: readonly Provider[],
  request: ObserveRequest,
  wantedSet: WantedSet | undefined,
  signal: AbortSignal,
): Promise<Observation & { readonly warnings: Diagnostic[] }> {
  const answers = await Promise.all(
    providers.map(async (provider) => {
      const answer = await askProvider(session, observeProvider, provider, request, wantedSet, signal);
      const { resources, leftovers, comparisons, warnings, ...facts } = answer;
      const observed: ObservedProvider = {
        ...facts,
        id: provider.id,
        driver: provider.driver,
        byName: groupBy(resources, ({ resource }) => keyAt(facts, resource)),
        leftovers: new Map(leftovers),
      };
      return { observed, comparisons, warnings };
    }),
  );
  return {
    providers: new Map(answers.map(({ observed }) => [observed.id, observed])),
    comparisons: new Map(answers.flatMap(({ comparisons }) => comparisons)),
    warnings: answers.flatMap(({ warnings }) => warnings),
  };
}
