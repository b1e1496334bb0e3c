import { DriverError, type Machine, suggest, usageError } from "@spindrift/core";
import { fleetOf } from "../resources/api.ts";
import { nameKey } from "../resources/observe/namesakes.ts";
import { type Match, type SelectOptions, select, whyNotOne } from "../resources/observe/selectors.ts";
import { readMachines } from "../resources/wanted/load.ts";
import { checkMachine, type Wanted, withoutCredentials } from "../resources/wanted/wanted.ts";
import type { Reachable } from "../runtime/deployer.ts";
import { quietly } from "../runtime/gate.ts";
import type { Connection } from "../runtime/providers/connect.ts";
import { type Session, signalFor } from "../runtime/session.ts";
import { stopOnErrors } from "../runtime/settings/diagnostics.ts";
import { type ListedMachine, listed, withAddresses } from "./query.ts";

export function reachable(
  session: Session,
  connection: Connection,
  machine: Machine,
  { values, spec }: Pick<Wanted, "values" | "spec">,
): Reachable {
  return {
    machine,
    settings: values,
    login: (spec !== undefined && connection.driver.machines?.login?.(spec)) || {},
    addresses: (signal) =>
      fleetOf(session, connection, quietly(connection.log, signal)).addresses(machine, spec),
  };
}

async function selectOne(session: Session, selector: string, options: SelectOptions): Promise<Match> {
  const { selected } = await select(session, [selector], options, signalFor(session, options.signal));
  const [one] = selected;
  if (!one) throw usageError("Name a machine");
  for (const { provider, reason } of one.gaps) session.logger(provider).warn(reason);
  const [match, ...others] = one.matches;
  if (match && others.length === 0) return match;
  throw new DriverError(match ? "conflict" : "not-found", `${selector}: ${whyNotOne(one)}`);
}

export async function show(
  session: Session,
  selector: string,
  options: SelectOptions = {},
): Promise<ListedMachine> {
  const { fleet, machine } = await selectOne(session, selector, options);
  const [found = machine] = await withAddresses(
    session,
    fleet,
    [machine],
    signalFor(session, options.signal),
  );
  return listed(session, fleet, found);
}

export interface ReachOptions extends SelectOptions {
  /** Where the machine's login settings are written. Default: its provider's only profile, if it has one. */
  readonly map?: string | undefined;
  readonly profile?: string | undefined;
}

/** An existing machine with the settings for logging in to it. They hold secrets. */
export async function reach(
  session: Session,
  selector: string,
  options: ReachOptions = {},
): Promise<Reachable> {
  const { fleet, machine } = await selectOne(session, selector, {
    ...options,
    source: options.map ? { map: options.map } : options.source,
  });
  const { connection } = fleet;
  const { config } = session;
  const profiles = [...config.profiles.values()].filter(({ provider }) => provider === connection.provider);
  const profile = options.profile ?? (profiles.length === 1 ? profiles[0]?.name : undefined);
  const source = options.map ? { map: options.map } : profile && { profile, names: [machine.name] };
  if (!source) {
    const own = withoutCredentials(
      connection.provider.settings,
      connection.provider.settings.values,
      connection,
    );
    return reachable(session, connection, machine, {
      values: { ...config.main.values, ...own },
      spec: undefined,
    });
  }

  const set = await readMachines(session, source);
  stopOnErrors(session.masker, set.problems);
  const written = set.machines.find(
    ({ name }) => nameKey(fleet.supports, name) === nameKey(fleet.supports, machine.name),
  );
  if (!written) {
    throw usageError(
      `"${machine.name}" is not in ${options.map}`,
      suggest(
        machine.name,
        set.machines.map(({ name }) => name),
      ),
    );
  }
  // Settings that would stop a create do not stand in the way of a login.
  return reachable(session, connection, machine, await checkMachine(session, written, connection, []));
}
