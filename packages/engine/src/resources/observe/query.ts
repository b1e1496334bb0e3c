import type { Provider } from "@spindrift/config";
import { type Resource, suggest, usageError } from "@spindrift/core";
import pLimit from "p-limit";
import { isMachine, MACHINE, nameKey, parseKind } from "../../runtime/names.ts";
import {
  brokenProviders,
  type ProviderGap,
  providersNamed,
  requireUsableConfig,
} from "../../runtime/providers/providers.ts";
import type { ListedMachine, ListedResource } from "../../runtime/results.ts";
import { type Session, signalFor } from "../../runtime/session.ts";
import type { ObservedResource } from "../api.ts";
import { listedMachine, listedResource } from "../records.ts";
import { askProvider, lifecycleOf, type ProviderRead, type ResourceSession } from "../session.ts";
import { loadWanted, type Source, type WantedSet } from "../wanted/load.ts";
import { gapFor, type ListOptions, listProvider } from "./list.ts";
import { strangersAmong } from "./namesakes.ts";

export interface QueryOptions {
  /** Default: all of them. */
  readonly providers?: readonly string[] | undefined;
  /** Only those with these names or ids. */
  readonly names?: readonly string[] | undefined;
  /** The names are this map's or profile's: a namesake in another region, group or network is left out. */
  readonly source?: Source | undefined;
  /** Locations to list beside those of the providers and their profiles. */
  readonly locations?: readonly string[] | undefined;
  /** Default true. False skips what costs a request per machine: marks, and perhaps addresses. */
  readonly detail?: boolean | undefined;
  /** Also ask running machines that were listed with no address, through a guest agent for instance. */
  readonly addresses?: boolean | undefined;
  /** Leaves `details` and `summary` empty, which saves time, and room in what a worker sends. */
  readonly withoutDetails?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
}

export interface QueryResult {
  readonly machines: readonly ListedMachine[];
  readonly gaps: readonly ProviderGap[];
}

export interface ResourceList<Found = ListedResource> {
  readonly resources: readonly Found[];
  readonly gaps: readonly ProviderGap[];
}

interface QueryRequest extends ListOptions, Pick<QueryOptions, "addresses" | "withoutDetails"> {
  /** Gives each as callers get it. Otherwise it is the driver's own record, whose details never leave a worker. */
  readonly listed?: boolean;
  /** Keeps those that only share a name with a wanted one, with `elsewhere` set. */
  readonly withStrangers?: boolean;
}

/** One provider's resources of one kind. */
export const queryProvider: ProviderRead<QueryRequest, ResourceList<ObservedResource>> = {
  name: "query",
  unanswered: (gap) => ({ resources: [], gaps: [gap] }),
  async run(session, provider, request, wanted, signal) {
    const { api, resources, gaps } = await listProvider(session, provider, request, wanted, signal);
    if (!api) return { resources: [], gaps };
    let strangers: Map<Resource, string>;
    try {
      strangers = await strangersAmong(api, wanted.length > 0 ? resources : [], wanted);
    } catch (error) {
      signal.throwIfAborted();
      return { resources: [], gaps: [...gaps, gapFor(session, provider.id, error, request.mistakes)] };
    }
    signal.throwIfAborted();

    const keyOf = (name: string): string => nameKey(api.supports, name);
    const names = request.names && new Set(request.names.map(keyOf));
    const chosen = resources
      .filter((one) => request.withStrangers || !strangers.has(one))
      .filter(({ name, id }) => !names || names.has(keyOf(name)) || names.has(keyOf(id)));
    const withAddresses = request.addresses && lifecycleOf(session, api.kind).withAddresses;
    const found = withAddresses
      ? await pLimit(api.connection.limits.concurrency).map(chosen, (one) => withAddresses(api, one))
      : chosen;
    const asAsked = (one: Resource): Resource => {
      if (!request.listed) return session.site === undefined ? one : { ...one, details: {} };
      if (request.withoutDetails)
        return listedResource(api, { ...one, details: {}, ...(isMachine(one) && { summary: {} }) });
      return isMachine(one) ? listedMachine(api, one) : listedResource(api, one);
    };
    const observed = found.map((one) => ({
      ...api.observe(one),
      resource: asAsked(one),
      elsewhere: strangers.get(one),
    }));
    return { resources: observed, gaps };
  },
};

/** Asks all of these at once, and joins their answers. */
export async function queryProviders(
  session: ResourceSession,
  providers: readonly Provider[],
  request: QueryRequest,
  wantedSet: WantedSet | undefined,
  signal: AbortSignal,
): Promise<ResourceList<ObservedResource>> {
  const answers = await Promise.all(
    providers.map((provider) => askProvider(session, queryProvider, provider, request, wantedSet, signal)),
  );
  return {
    resources: answers.flatMap(({ resources }) => resources),
    gaps: answers.flatMap(({ gaps }) => gaps),
  };
}

/** Lists one kind of resource on every provider that has it. */
export async function query(
  session: ResourceSession,
  written: string,
  options: QueryOptions = {},
): Promise<ResourceList> {
  requireUsableConfig(session);
  const { names, locations = [], detail = true, addresses, withoutDetails, source } = options;
  const signal = signalFor(session, options.signal);
  const providers = providersNamed(session, options.providers);
  const kind = parseKind(written);
  if (kind !== undefined) await requireKind(session, providers, kind);
  const chosen = { kind, names, locations, detail, addresses, withoutDetails };
  const request = { ...chosen, listed: true, mistakes: "error" } as const;
  const wantedSet = source && (await loadWanted(session, source, "destroy"));
  const { resources, gaps } = await queryProviders(session, providers, request, wantedSet, signal);
  return {
    resources: resources.map(({ resource, ownership }) => ({
      ...(resource as ListedResource),
      ...(ownership.state === "abandoned" && { unfinished: true }),
    })),
    gaps: [...(options.providers ? [] : brokenProviders(session)), ...gaps],
  };
}

/** A mistyped kind must not pass for one of which there are none. A driver that does not load is its providers' gap. */
async function requireKind({ loader }: Session, providers: readonly Provider[], kind: string): Promise<void> {
  const drivers = await Promise.allSettled(providers.map(({ driver }) => loader.load(driver)));
  const kinds = drivers.flatMap((one) =>
    one.status === "fulfilled" ? Object.keys(one.value.kinds ?? {}) : kind,
  );
  if (kinds.includes(kind)) return;
  const known = [...new Set([MACHINE, ...kinds])];
  const hint = suggest(kind, known) ?? `There is ${known.join(", ")}.`;
  throw usageError(`No driver in use has the kind "${kind}"`, hint);
}
