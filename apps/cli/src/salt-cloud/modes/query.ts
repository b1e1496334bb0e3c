import { type Diagnostic, hasErrors, isJsonArray, type JsonObject } from "@spindrift/core";
import type { ListedMachine } from "@spindrift/engine";
import { reportGaps } from "../../output/plan.ts";
import { Refusal } from "../exit.ts";
import { type CloudContext, type Leaf, type Mode, nest, placeOf } from "../mode.ts";

export type Fields = "query" | "full_query" | "select_query";

type Keyed = readonly [key: string, machine: ListedMachine];

interface Found {
  readonly machines: readonly ListedMachine[];
  /** Those of them that are on the provider which the map gives for their name. */
  readonly declared: readonly ListedMachine[];
  /** The map's machines that certainly do not exist. */
  readonly absent: readonly { readonly name: string; readonly provider: string }[];
  /** One for each of the map's profiles that cannot be used. */
  readonly errors: readonly Diagnostic[];
  /** The ids of the providers with gaps. */
  readonly unread: ReadonlySet<string>;
  readonly ok: boolean;
}

export function fullRecord({ summary, details }: ListedMachine): JsonObject {
  return { ...summary, ...details };
}

export function query(fields: Fields): Mode {
  return async (context) => {
    const record = recordFor(context, fields);
    const { machines, absent, errors, unread, ok } = await findMachines(context, context.options.map);
    const keyed = withKeys(machines);
    await announce(context, keyed, unread);
    const listed = keyed.map(
      ([key, machine]): Leaf => [[...placeOf(context, machine.provider), key], record(machine)],
    );
    const result = nest([
      ...listed,
      ...absent.map(({ provider, name }): Leaf => [[...placeOf(context, provider), name], "Absent"]),
      ...errors.map(({ key = "", message }): Leaf => [["Errors", key], message]),
    ]);
    return { result, ok };
  };
}

/** Names may repeat, and one machine must not hide another. */
function withKeys(machines: readonly ListedMachine[]): Keyed[] {
  const taken = new Set<string>();
  return machines.map((machine) => {
    const { provider, name, id } = machine;
    let key = name;
    while (taken.has(`${provider}\n${key}`)) key += ` (${id})`;
    taken.add(`${provider}\n${key}`);
    return [key, machine];
  });
}

/** Sends the `cache_node_*` events, if the main file asks for them and this listing is of everything. */
async function announce(
  { engine, options }: CloudContext,
  keyed: readonly Keyed[],
  unread: ReadonlySet<string>,
): Promise<void> {
  const { update_cachedir, diff_cache_events, cache_event_strip_fields: strip, map, location } = options;
  if (!update_cachedir || !diff_cache_events || map || location || engine.guards.test) return;
  const listings = Array.from(engine.config.providers.values(), (provider) => {
    const own = keyed.filter(([, machine]) => machine.provider === provider.id);
    // Reactors read the name from the record.
    const nodes = new Map(own.map(([key, machine]) => [key, { name: machine.name, ...fullRecord(machine) }]));
    return { provider, nodes, isComplete: !unread.has(provider.id) };
  });
  const { announceChanges } = await import("@spindrift/deploy");
  await announceChanges(engine.deployContext(), listings, strip);
}

function recordFor({ engine }: CloudContext, fields: Fields): (machine: ListedMachine) => JsonObject {
  if (fields === "query") return ({ summary }) => summary;
  if (fields === "full_query") return fullRecord;
  const selection = engine.config.main.values["query.selection"];
  if (!selection)
    throw new Refusal(
      `--select-query needs a list of fields under query.selection in ${engine.config.mainFile}`,
    );
  const wanted = isJsonArray(selection) ? selection : [selection];
  return (machine) =>
    Object.fromEntries(Object.entries(fullRecord(machine)).filter(([key]) => wanted.includes(key)));
}

/** The machines on every provider, or only those that a map names. */
export async function findMachines(
  context: CloudContext,
  map: string | undefined,
  names?: readonly string[],
): Promise<Found> {
  const { engine, terminal, signal } = context;
  const source = map === undefined ? undefined : { map, names, skipUnknownProfiles: true };
  const wanted = source && (await engine.wanted(source));
  const { machines, gaps } = await engine.query({
    names: wanted?.machines.map(({ name }) => name),
    locations: wanted?.locations,
    source,
    signal,
  });
  reportGaps(terminal, gaps);
  const written = new Set(wanted?.machines.map(({ name }) => name));
  const byLowerCase = new Map([...written].map((name) => [name.toLowerCase(), name]));
  // Only a provider that ignores letter case answers with a name that was not asked for.
  const spelt = ({ name }: ListedMachine): string =>
    written.has(name) ? name : (byLowerCase.get(name.toLowerCase()) ?? name);
  const present = new Set(machines.map(spelt));
  const unread = new Set(gaps.map(({ provider }) => provider));
  const errors = wanted?.warnings.filter(({ severity }) => severity === "error") ?? [];
  const providerOf = new Map(wanted?.machines.map(({ name, provider }) => [name, provider]));
  return {
    machines,
    declared: machines.filter((machine) => providerOf.get(spelt(machine)) === machine.provider),
    absent:
      wanted?.machines.filter(({ name, provider }) => !present.has(name) && !unread.has(provider)) ?? [],
    errors,
    unread,
    ok: gaps.length === 0 && !hasErrors(errors),
  };
}
