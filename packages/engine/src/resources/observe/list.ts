import type { Provider } from "@spindrift/config";
import { type Diagnostic, isConfigError, type Resource } from "@spindrift/core";
import { quietly } from "../../runtime/gate.ts";
import { isMachine, type Named } from "../../runtime/names.ts";
import { connect } from "../../runtime/providers/connect.ts";
import type { ProviderConnection } from "../../runtime/providers/connection.ts";
import { type ProviderGap, profileLocations } from "../../runtime/providers/providers.ts";
import type { Session } from "../../runtime/session.ts";
import { type ListQuery, type ResourceApi, resourceApi } from "../api.ts";
import { locationsOf, type Wanted } from "../wanted/wanted.ts";
import { withOutliers } from "./outliers.ts";

/** One provider's resources of one kind. There is no `api` if it could not be asked, or lacks the kind. */
interface ProviderListing {
  readonly api: ResourceApi | undefined;
  readonly query: ListQuery;
  readonly scope?: string | undefined;
  readonly resources: readonly Resource[];
  readonly gaps: readonly ProviderGap[];
}

export interface ListOptions extends ListQuery, Pick<Named, "kind"> {
  /** What a mistake in the provider's settings is. Default: a warning, since the command may do without the provider. */
  readonly mistakes?: Diagnostic["severity"] | undefined;
}

/** Lists one provider. Whatever goes wrong there becomes a gap, and never an empty list. */
export async function listProvider(
  session: Session,
  provider: Provider,
  { kind, names, detail, creating, locations, mistakes }: ListOptions,
  wanted: readonly Wanted[],
  signal: AbortSignal,
): Promise<ProviderListing> {
  const query = { names, detail, creating, locations: locationsAt(session, provider, wanted, locations) };
  let api: ResourceApi | undefined;
  try {
    const connection = await connect(session, provider);
    if (!session.keysOf(connection.driver, kind).definition) return { api, query, resources: [], gaps: [] };
    api = resourceApi(session, connection, kind, quietly(connection.log, signal));
    const usual = await api.list({ ...query, declared: declareMachines(connection, wanted) });
    const isByName = names && kind === undefined && wanted.length === 0 && session.location === undefined;
    const { gaps, ...listing } = isByName ? await withOutliers(api, usual, names, detail) : usual;
    const named = gaps.map(({ reason }) => ({ provider: provider.id, reason: session.masker.text(reason) }));
    return { api, query, ...listing, gaps: named };
  } catch (error) {
    signal.throwIfAborted();
    return { api, query, resources: [], gaps: [gapFor(session, provider.id, error, mistakes)] };
  }
}

/** Gives the driver their settings, for as long as the connection lasts, and returns their names. */
export function declareMachines({ declared }: ProviderConnection, wanted: readonly Wanted[]): string[] {
  const machines = wanted.filter(isMachine);
  for (const { name, config, values } of machines)
    declared.set(name, { profile: config.profile, settings: values });
  return machines.map(({ name }) => name);
}

/** Everywhere that a provider's resources may be, apart from its own location. */
export function locationsAt(
  session: Session,
  provider: Provider,
  wanted: readonly Wanted[],
  more: readonly string[] = [],
): string[] {
  return [...new Set([...profileLocations(session, provider), ...more, ...locationsOf(wanted)])];
}

export function gapFor(
  session: Session,
  provider: string,
  error: unknown,
  mistakes: Diagnostic["severity"] = "warning",
): ProviderGap {
  if (!isConfigError(error)) return { provider, reason: session.explain(error) };
  session.report(
    error.diagnostics.map((one) => (one.severity === "error" ? { ...one, severity: mistakes } : one)),
  );
  const errors = error.diagnostics.filter(({ severity }) => severity === "error");
  return { provider, reason: errors.map(({ message }) => message).join("; "), misconfigured: true };
}
