import type { Provider } from "@spindrift/config";
import {
  type Diagnostic,
  formatPosition,
  isConfigError,
  type JsonObject,
  type Machine,
} from "@spindrift/core";
import pLimit from "p-limit";
import { type Fleet, fleetOf, type Scope } from "../resources/api.ts";
import { nameKey, withoutStrangers } from "../resources/observe/namesakes.ts";
import { prepareWork, type Source, type Work } from "../resources/wanted/load.ts";
import { locationsOf } from "../resources/wanted/wanted.ts";
import { quietly } from "../runtime/gate.ts";
import { standingOf } from "../runtime/marks/ownership.ts";
import { connect } from "../runtime/providers/connect.ts";
import { profileLocations, providerNamed } from "../runtime/providers/providers.ts";
import { maskSecretFields } from "../runtime/secrets/secret-fields.ts";
import { type Session, signalFor } from "../runtime/session.ts";
import { softenUnused, stopOnErrors } from "../runtime/settings/diagnostics.ts";

export interface ProviderGap {
  readonly provider: string;
  readonly reason: string;
  /** The provider was never asked, because its settings are wrong. */
  readonly misconfigured?: true;
}

export interface ListedMachine extends Machine {
  readonly provider: string;
  /** As the provider spells it. */
  readonly driver: string;
  /** The fields of `salt-cloud -Q`. */
  readonly summary: JsonObject;
  /** Its create stopped part of the way, and no run is at work on it. Only `query` sets this, where it reads marks. */
  readonly unfinished?: true;
}

export interface QueryOptions {
  /** Default: all of them. */
  readonly providers?: readonly string[] | undefined;
  /** Only machines with these names or ids. */
  readonly names?: readonly string[] | undefined;
  /** The names are this map's or profile's: a namesake in another region, group or network is left out. */
  readonly source?: Source | undefined;
  /** Locations to list beside those of the providers and their profiles. */
  readonly locations?: readonly string[] | undefined;
  /** Default true. False skips what costs a request per machine: marks, and perhaps addresses. */
  readonly detail?: boolean | undefined;
  /** Also ask running machines that were listed with no address, through a guest agent for instance. */
  readonly addresses?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
}

export interface QueryResult {
  readonly machines: readonly ListedMachine[];
  readonly gaps: readonly ProviderGap[];
}

/** One provider's answer. There is no `fleet` when it could not be asked. */
export interface Survey {
  readonly provider: Provider;
  readonly fleet: Fleet | undefined;
  readonly scope: Scope;
  /** The listing's `scope`. */
  readonly account?: string | undefined;
  readonly machines: readonly Machine[];
  readonly gaps: readonly ProviderGap[];
}

/**
 * Lists one provider. Whatever goes wrong there becomes a gap, and never an empty list. Mistakes in its settings are
 * only warnings by default, since the command may do without that provider.
 */
export async function survey(
  session: Session,
  provider: Provider,
  asked: Scope,
  signal: AbortSignal,
  mistakes: Diagnostic["severity"] = "warning",
): Promise<Survey> {
  const locations = [...new Set([...profileLocations(session, provider), ...asked.locations])];
  const scope = { ...asked, locations };
  let fleet: Fleet | undefined;
  try {
    const connection = await connect(session, provider);
    if (!connection.driver.machines) return { provider, fleet, scope, machines: [], gaps: [] };
    fleet = fleetOf(session, connection, quietly(connection.log, signal));
    const { machines, gaps, scope: account } = await fleet.list(scope);
    const named = gaps.map(({ reason }) => ({ provider: provider.id, reason: session.masker.text(reason) }));
    return { provider, fleet, scope, account, machines, gaps: named };
  } catch (error) {
    signal.throwIfAborted();
    return { provider, fleet, scope, machines: [], gaps: [gapFor(session, provider.id, error, mistakes)] };
  }
}

/** As `survey`, without the machines that only share a name with the work's. */
export async function surveyFor(
  session: Session,
  provider: Provider,
  asked: Scope,
  work: Work | undefined,
  signal: AbortSignal,
  mistakes: Diagnostic["severity"] = "warning",
): Promise<Survey> {
  const wanted = work?.wanted.filter(({ config }) => config.provider.id === provider.id) ?? [];
  const locations = [...asked.locations, ...locationsOf(wanted)];
  const surveyed = await survey(session, provider, { ...asked, locations }, signal, mistakes);
  if (!surveyed.fleet || wanted.length === 0) return surveyed;
  try {
    return { ...surveyed, machines: await withoutStrangers(surveyed.fleet, surveyed.machines, wanted) };
  } catch (error) {
    signal.throwIfAborted();
    return {
      ...surveyed,
      machines: [],
      gaps: [...surveyed.gaps, gapFor(session, provider.id, error, mistakes)],
    };
  }
}

export function gapFor(
  session: Session,
  provider: string,
  error: unknown,
  mistakes: Diagnostic["severity"],
): ProviderGap {
  if (!isConfigError(error)) return { provider, reason: session.explain(error) };
  session.report(
    error.diagnostics.map((one) => (one.severity === "error" ? { ...one, severity: mistakes } : one)),
  );
  const errors = error.diagnostics.filter(({ severity }) => severity === "error");
  return { provider, reason: errors.map(({ message }) => message).join("; "), misconfigured: true };
}

/** Providers that the files name but that could not be loaded: their machines are unknown, not absent. */
export function brokenProviders({ config, masker }: Session): ProviderGap[] {
  const gaps = config.problems.flatMap(({ subject, severity, message, at }): ProviderGap[] => {
    if (subject?.kind !== "provider" || severity !== "error") return [];
    const reason = masker.text(at ? `${message} (${formatPosition(at)})` : message);
    return [{ provider: subject.name, reason, misconfigured: true }];
  });
  return [...new Map(gaps.map((gap) => [gap.provider, gap])).values()];
}

/** Stops on a mistake that spoils the whole configuration, and reports the rest. */
export function requireUsableConfig(session: Session): void {
  const diagnostics = softenUnused(session.config.problems);
  stopOnErrors(session.masker, diagnostics);
  session.report(diagnostics);
}

export async function query(session: Session, options: QueryOptions = {}): Promise<QueryResult> {
  requireUsableConfig(session);
  const signal = signalFor(session, options.signal);
  const providers = options.providers?.map((id) => providerNamed(session, id)) ?? [
    ...session.config.providers.values(),
  ];
  const scope = { locations: options.locations ?? [], names: options.names, detail: options.detail ?? true };
  const work = options.source && (await prepareWork(session, options.source, "destroy"));

  const answers = await Promise.all(
    providers.map(async (provider) => {
      const { fleet, machines, gaps } = await surveyFor(session, provider, scope, work, signal, "error");
      if (!fleet) return { machines: [], gaps };
      const keyOf = (name: string): string => nameKey(fleet.supports, name);
      const names = options.names && new Set(options.names.map(keyOf));
      const chosen = machines.filter(
        ({ name, id }) => !names || names.has(keyOf(name)) || names.has(keyOf(id)),
      );
      const found = options.addresses ? await withAddresses(session, fleet, chosen, signal) : chosen;
      const now = fleet.now();
      const entry = (machine: Machine): ListedMachine => ({
        ...listed(session, fleet, machine),
        ...(standingOf(machine, now).kind === "abandoned" && { unfinished: true }),
      });
      return { machines: found.map(entry), gaps };
    }),
  );
  return {
    machines: answers.flatMap(({ machines }) => machines),
    gaps: [...(options.providers ? [] : brokenProviders(session)), ...answers.flatMap(({ gaps }) => gaps)],
  };
}

export function withAddresses(
  session: Session,
  fleet: Fleet,
  machines: readonly Machine[],
  signal: AbortSignal,
): Promise<Machine[]> {
  return pLimit(fleet.connection.limits.concurrency).map(machines, async (machine) => {
    if (machine.state !== "running" || machine.privateIps.length + machine.publicIps.length > 0)
      return machine;
    try {
      const { privateIps, publicIps } = await fleet.addresses(machine);
      return { ...machine, privateIps, publicIps };
    } catch (error) {
      signal.throwIfAborted();
      fleet.connection.log.warn(`The addresses of ${machine.name} are unknown: ${session.explain(error)}`);
      return machine;
    }
  });
}

export function listed(
  { masker }: Session,
  { connection, supports }: Fleet,
  machine: Machine,
): ListedMachine {
  const { id, image, name, size, status, privateIps, publicIps } = machine;
  const standard = { id, image, name, size, state: status, private_ips: privateIps, public_ips: publicIps };
  return {
    ...machine,
    provider: connection.provider.id,
    driver: connection.provider.driver,
    details: maskSecretFields(masker, machine.details),
    summary: { ...standard, ...maskSecretFields(masker, supports.summary?.(machine) ?? {}) },
  };
}
