import { DriverError, type Machine, suggest, usageError } from "@spindrift/core";
import type { ObservedResource } from "../resources/api.ts";
import { type SelectOptions, select, whyNotOne } from "../resources/observe/selectors.ts";
import type { ResourceSession } from "../resources/session.ts";
import { withKinds } from "../resources/wanted/entries.ts";
import { readEntries } from "../resources/wanted/load.ts";
import { checkEntry, withoutCredentials } from "../resources/wanted/wanted.ts";
import type { Reachable } from "../runtime/deployer.ts";
import { isMachine, type Named, nameKey } from "../runtime/names.ts";
import { connect } from "../runtime/providers/connect.ts";
import { providerNamed } from "../runtime/providers/providers.ts";
import type { ListedMachine } from "../runtime/results.ts";
import { stopOnErrors } from "../runtime/settings/diagnostics.ts";
import { reachable } from "./addresses.ts";

async function selectOne(
  session: ResourceSession,
  selector: string,
  options: SelectOptions,
  toShow = false,
): Promise<ObservedResource<Machine>> {
  const [one] = await select(session, [selector], options, toShow);
  if (!one) throw usageError("Name a machine");
  const [match, ...others] = one.matches;
  if (match && others.length === 0) return match;
  throw new DriverError(match ? "conflict" : "not-found", `${selector}: ${whyNotOne(one)}`);
}

export async function show(
  session: ResourceSession,
  selector: string,
  options: SelectOptions = {},
): Promise<ListedMachine> {
  return (await selectOne(session, selector, options, true)).resource as ListedMachine;
}

export interface ReachOptions extends SelectOptions {
  /** Where the machine's login settings are written. Default: its provider's only profile, if it has one. */
  readonly map?: string | undefined;
  readonly profile?: string | undefined;
}

/** An existing machine with the settings for logging in to it. They hold secrets. */
export async function reach(
  session: ResourceSession,
  selector: string,
  options: ReachOptions = {},
): Promise<Reachable> {
  const { resource: machine, provider } = await selectOne(session, selector, {
    ...options,
    source: options.map ? { map: options.map } : options.source,
  });
  const connection = await connect(session, providerNamed(session, provider));
  const { config } = session;
  const profiles = (await withKinds(session, config.profiles.values())).filter(
    (one) => isMachine(one) && one.entry.provider === connection.provider,
  );
  const profile = options.profile ?? (profiles.length === 1 ? profiles[0]?.name : undefined);
  const source = options.map ? { map: options.map } : profile && { profile, names: [machine.name] };
  if (!source) {
    const { settings } = connection.provider;
    const own = withoutCredentials(settings, settings.values, connection.keys);
    const values = { ...config.main.values, ...own };
    return reachable(session, connection, machine, { values, spec: undefined });
  }

  const set = await readEntries(session, source);
  stopOnErrors(session.masker, set.problems);
  const keyOf = ({ name }: Named): string => nameKey(connection.keys.definition ?? {}, name);
  const written = (await withKinds(session, set.machines)).find(
    (one) => isMachine(one) && keyOf(one) === keyOf(machine),
  )?.entry;
  if (!written) {
    const names = set.machines.map(({ name }) => name);
    throw usageError(`"${machine.name}" is not in ${options.map}`, suggest(machine.name, names));
  }
  // Settings that would stop a create do not stand in the way of a login.
  return reachable(session, connection, machine, await checkEntry(session, written, connection, []));
}
