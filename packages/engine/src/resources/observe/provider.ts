import type { Provider } from "@spindrift/config";
import { type Diagnostic, isDriverError, type Leftover } from "@spindrift/core";
import pLimit from "p-limit";
import * as z from "zod";
import { unforgotten } from "../../machines/minion-keys.ts";
import { type ProviderGap, type Survey, survey } from "../../machines/query.ts";
import { groupBy } from "../../runtime/group.ts";
import { decodeMark, markName } from "../../runtime/marks/mark.ts";
import { isLive } from "../../runtime/marks/owner.ts";
import { isPending, see, survivor } from "../../runtime/marks/ownership.ts";
import type { Session } from "../../runtime/session.ts";
import type { Fleet } from "../api.ts";
import type { PlanOptions } from "../plan/plan.ts";
import { locationsOf, type Wanted } from "../wanted/wanted.ts";
import { proveCreate } from "./check-create.ts";
import { differences, withFixedChanges } from "./compare.ts";
import { filesOf, type StepFiles } from "./files.ts";
import { nameKey, rivalProfile } from "./namesakes.ts";
import { meant, type Sighting, type Verdict } from "./observation.ts";
import { identityOf } from "./selectors.ts";

/** What a plan asks of one provider. */
export interface Question {
  readonly provider: string;
  /** The names or ids that matter. Without them, every machine does. */
  readonly names?: readonly string[] | undefined;
  /** Leftovers matter even where a name has a finished machine. */
  readonly removing: boolean;
  /** Set when each wanted machine is to be checked, or compared with the one that exists. */
  readonly examine?: PlanOptions | undefined;
}

/** One provider's answer, as plain data with no secrets. */
export interface Observation {
  /** The account, cluster or host that answered, if that is known. */
  readonly scope?: string | undefined;
  readonly allowPartial: boolean;
  readonly protect: boolean;
  readonly ignoresCase?: boolean | undefined;
  readonly gaps: readonly ProviderGap[];
  readonly sightings: readonly Sighting[];
  /** Those whose run is over, by the `nameKey` of their `markName`. */
  readonly leftovers: readonly (readonly [string, readonly Leftover[]])[];
  /** By machine name. */
  readonly verdicts: readonly (readonly [string, Verdict])[];
  readonly warnings: readonly Diagnostic[];
}

/** The answer of a provider that could not be asked. */
export function unobserved(gap: ProviderGap, wanted: readonly string[]): Observation {
  const refusal = `provider "${gap.provider}" cannot be used: ${gap.reason}`;
  const verdicts = wanted.map((name) => [name, { changes: [], refusal }] as const);
  return {
    allowPartial: false,
    protect: false,
    gaps: [gap],
    sightings: [],
    leftovers: [],
    verdicts,
    warnings: [],
  };
}

/** Lists a provider, reads its marks, and examines the machines that are wanted there. Reads only. */
export async function look(
  session: Session,
  provider: Provider,
  { names, removing, examine: options }: Question,
  wanted: readonly Wanted[],
  signal: AbortSignal,
): Promise<Observation> {
  const surveyed = await survey(
    session,
    provider,
    { locations: locationsOf(wanted), names, detail: true },
    signal,
  );
  const { fleet, machines, gaps } = surveyed;
  if (!fleet) {
    const [gap = { provider: provider.id, reason: "its driver cannot manage machines" }] = gaps;
    return {
      ...unobserved(
        gap,
        wanted.map(({ name }) => name),
      ),
      gaps,
    };
  }

  const { ignoresCase } = fleet.supports;
  const keyOf = (name: string): string => nameKey(fleet.supports, name);
  const now = fleet.now();
  const byName = groupBy(
    machines.map(
      (machine): Sighting => ({
        ...see(machine, now),
        provider: provider.id,
        identity: identityOf(fleet, machine),
        ignoresCase,
      }),
    ),
    ({ machine }) => keyOf(machine.name),
  );

  const { allowPartial, concurrency } = fleet.connection.limits;
  const mayCreate = gaps.length === 0 || allowPartial || options?.allowPartial === true;
  const warnings: Diagnostic[] = [];
  const verdicts = await pLimit(concurrency).map(wanted, async (one): Promise<[string, Verdict]> => {
    try {
      const namesakes = await Promise.all(
        (byName.get(keyOf(one.name)) ?? []).map(async (seen) => {
          const place = await fleet.elsewhere(seen.machine, one.values);
          return { ...seen, elsewhere: place && session.masker.text(place) };
        }),
      );
      byName.set(keyOf(one.name), namesakes);
      if (!options) return [one.name, { changes: [] }];
      return [
        one.name,
        await examine(session, fleet, one, { ...options, namesakes, mayCreate, warnings, signal }),
      ];
    } catch (error) {
      signal.throwIfAborted();
      return [one.name, { changes: [], refusal: session.explain(error) }];
    }
  });

  const settled = names?.every((name) =>
    meant(byName.get(keyOf(name)) ?? []).some((seen) => !isPending(seen)),
  );
  // A machine that a gap hides may be using what looks left over.
  const leftovers =
    gaps.length > 0 || (settled && !removing)
      ? []
      : await abandoned(session, fleet, surveyed, wanted, signal);
  return {
    scope: surveyed.account,
    allowPartial,
    protect: session.guards.protect.includes(provider.id),
    ignoresCase,
    gaps,
    // The planner has no use for a provider's whole records, which are large and may hold secrets.
    sightings: [...byName.values()]
      .flat()
      .map((seen) => ({ ...seen, machine: { ...seen.machine, details: {} } })),
    leftovers,
    verdicts,
    warnings,
  };
}

/** Whether a leftover was made for a namesake in another place. */
function isStrangers({ connection }: Fleet, { place = {} }: Leftover, { values }: Wanted): boolean {
  const defaults = z.looseObject({}).safeParse(connection.settings).data;
  // "West Europe" is "westeurope".
  const plain = (value: unknown): string => String(value).toLowerCase().replaceAll(" ", "");
  return Object.entries(place).some(([key, at]) => plain(values[key] ?? defaults?.[key] ?? at) !== plain(at));
}

async function abandoned(
  session: Session,
  fleet: Fleet,
  { scope }: Survey,
  wanted: readonly Wanted[],
  signal: AbortSignal,
): Promise<Observation["leftovers"]> {
  const byName = new Map(wanted.map((one) => [nameKey(fleet.supports, markName(one.name)), one]));
  try {
    const found = await Promise.all([fleet.leftovers(scope), unforgotten(session, fleet, scope.names)]);
    const byOwner = groupBy(found.flat(), (leftover) => {
      const mark = decodeMark(leftover.mark);
      if (typeof mark !== "object" || isLive(mark.lease, fleet.now())) return "";
      const key = nameKey(fleet.supports, mark.name);
      const namesake = byName.get(key);
      return namesake && isStrangers(fleet, leftover, namesake) ? "" : key;
    });
    byOwner.delete("");
    return [...byOwner];
  } catch (error) {
    signal.throwIfAborted();
    session
      .logger(fleet.connection.provider.id)
      .warn(`Leftovers of earlier runs could not be listed: ${session.explain(error)}`);
    return [];
  }
}

interface Examination extends PlanOptions {
  readonly namesakes: readonly Sighting[];
  readonly mayCreate: boolean;
  /** Added to. */
  readonly warnings: Diagnostic[];
  readonly signal: AbortSignal;
}

async function examine(
  session: Session,
  fleet: Fleet,
  wanted: Wanted,
  { namesakes, mayCreate, warnings, replace, createOnly, withoutDeployLogin, signal }: Examination,
): Promise<Verdict> {
  const replacing = replace?.includes(wanted.name) === true;
  const own = meant(namesakes, replacing);
  const seen = survivor(own);
  const creating = mayCreate && (own.length === 0 || replacing);
  const rival = seen?.elsewhere ? await rivalProfile(session, fleet, seen.machine, wanted) : undefined;
  let files: StepFiles | undefined;
  if (creating || (seen && isPending(seen))) {
    const proof = await proveCreate(session, fleet, wanted, {
      predecessor: seen?.machine,
      finishing: !creating,
      withoutDeployLogin,
    });
    warnings.push(...proof.warnings);
    if (proof.refusal) return { changes: [], refusal: proof.refusal, rivalProfile: rival };
    files = await filesOf(session, fleet.connection, wanted, { finishing: !creating, signal });
  }

  if (seen?.elsewhere) return { changes: [], rivalProfile: rival, files };
  if (!seen || isPending(seen) || createOnly) return { changes: [], files };
  const found = await differences(fleet, seen.machine, wanted).catch((error: unknown) => {
    // A driver may refuse a change in place, which is no reason to refuse the way round it.
    if (!replacing || !isDriverError(error, "fatal", "unsupported")) throw error;
    fleet.connection.log.info(`What differs on ${wanted.name} is not shown: ${session.explain(error)}`);
    return [];
  });
  const compared = await withFixedChanges(session, fleet, wanted, seen.machine, found);
  warnings.push(...compared.warnings);
  return { changes: compared.changes, files };
}
