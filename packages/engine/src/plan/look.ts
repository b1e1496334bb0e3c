import type { Provider } from "@spindrift/config";
import { type Diagnostic, type Finding, flag, formatPosition, type Leftover } from "@spindrift/core";
import pLimit from "p-limit";
import type { Fleet } from "../fleet.ts";
import { groupBy } from "../group.ts";
import { decodeMark } from "../marks.ts";
import { isLive } from "../owner.ts";
import { maskDiagnostic } from "../problems.ts";
import { type ProviderGap, type Survey, survey } from "../query.ts";
import { identityOf } from "../select.ts";
import { deployContext, type Session } from "../session.ts";
import { isPending, see, survivor } from "../standing.ts";
import { locationsOf, safeToShow, type Wanted } from "../wanted.ts";
import { unforgotten } from "./departures.ts";
import type { PlanOptions } from "./plan.ts";
import type { Sighting, Verdict } from "./world.ts";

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
  readonly allowPartial: boolean;
  readonly protect: boolean;
  readonly gaps: readonly ProviderGap[];
  readonly sightings: readonly Sighting[];
  /** Those whose run is over, by `markName`. */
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

  const now = session.clock.now();
  const sightings = machines.map((machine) => ({
    ...see(machine, now),
    provider: provider.id,
    identity: identityOf(fleet, machine),
  }));
  const byName = groupBy(sightings, ({ machine }) => machine.name);
  const settled = names?.every((name) => byName.get(name)?.some((seen) => !isPending(seen)));
  // A machine that a gap hides may be using what looks left over.
  const leftovers =
    gaps.length > 0 || (settled && !removing) ? [] : await abandoned(session, fleet, surveyed, signal);

  const { allowPartial, concurrency } = fleet.connection.limits;
  const mayCreate = gaps.length === 0 || allowPartial || options?.allowPartial === true;
  const warnings: Diagnostic[] = [];
  const verdicts = await pLimit(concurrency).map(wanted, async (one) => {
    const namesakes = byName.get(one.name) ?? [];
    try {
      if (!options) return [one.name, await stranger(fleet, one, namesakes)] as const;
      return [
        one.name,
        await examine(session, fleet, one, { ...options, namesakes, mayCreate, warnings }),
      ] as const;
    } catch (error) {
      signal.throwIfAborted();
      return [one.name, { changes: [], refusal: session.explain(error) }] as const;
    }
  });

  const protect = provider.settings.values.protect ?? session.config.main.values.protect;
  return {
    allowPartial,
    protect: flag.safeParse(protect).data ?? false,
    gaps,
    // The planner has no use for a provider's whole records, which are large and may hold secrets.
    sightings: sightings.map((seen) => ({ ...seen, machine: { ...seen.machine, details: {} } })),
    leftovers,
    verdicts,
    warnings,
  };
}

/** Why a map's destroy must spare a machine that may only share a name with the map's. */
async function stranger(fleet: Fleet, { values }: Wanted, namesakes: readonly Sighting[]): Promise<Verdict> {
  for (const { machine, standing, provider } of namesakes) {
    const place = standing.mark ? undefined : await fleet.elsewhere(machine, values);
    const remedy = `If it is yours, run \`spindrift destroy ${provider}:${machine.id}\``;
    if (place)
      return {
        changes: [],
        refusal: `it has no mark, and is in ${place}, not where the map puts it. ${remedy}`,
      };
  }
  return { changes: [] };
}

async function abandoned(
  session: Session,
  fleet: Fleet,
  { scope }: Survey,
  signal: AbortSignal,
): Promise<Observation["leftovers"]> {
  const now = session.clock.now();
  try {
    const found = await Promise.all([fleet.leftovers(scope), unforgotten(session, fleet, scope.names)]);
    const byOwner = groupBy(found.flat(), (leftover) => {
      const mark = decodeMark(leftover.mark);
      return typeof mark === "object" && !isLive(mark.lease, now) ? mark.name : "";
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
}

async function examine(
  session: Session,
  fleet: Fleet,
  wanted: Wanted,
  { namesakes, mayCreate, warnings, replace, createOnly }: Examination,
): Promise<Verdict> {
  const { name, spec, config } = wanted;
  const seen = survivor(namesakes);
  const creating = mayCreate && (namesakes.length === 0 || replace?.includes(name));
  const findings: Finding[] = [];
  if (creating) findings.push(...(await fleet.check({ name, spec, replacing: namesakes.length > 0 })));
  if (wanted.deploy && session.deployer && (creating || (seen && isPending(seen)))) {
    const request = { name, settings: wanted.values };
    findings.push(...(await session.deployer.check(deployContext(session, name), request)));
  }
  const placed = findings.map((finding) =>
    maskDiagnostic(session.masker, {
      ...finding,
      at: (finding.key && config.settings.origin(finding.key.split("."))) || config.at,
    }),
  );
  warnings.push(...placed.filter(({ severity }) => severity === "warning"));
  const refusals = placed
    .filter(({ severity }) => severity === "error")
    .map(
      ({ message, hint, at = config.at }) =>
        `${message.replace(/\.$/, "")} (${formatPosition(at)})${hint ? `. ${hint}` : ""}`,
    );
  if (refusals.length > 0) return { changes: [], refusal: refusals.join("\n") };

  if (!seen || isPending(seen) || createOnly) return { changes: [] };
  const changes = await fleet.diff(seen.machine, spec);
  return {
    changes: changes.map((change) => ({
      ...change,
      from: safeToShow(session, fleet.connection, change.field, change.from),
      to: safeToShow(session, fleet.connection, change.field, change.to),
    })),
  };
}
