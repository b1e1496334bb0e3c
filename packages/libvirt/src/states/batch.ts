// States that do one thing to every domain whose name matches a pattern.
import {
  type Difference,
  describeError,
  isDriverError,
  type JsonObject,
  type StateReport,
} from "@spindrift/core";
import { mapLimited } from "../api/limit.ts";
import type { Domain } from "../api/rpc/index.ts";
import type { Hypervisor } from "../functions/define.ts";
import { matchDomains } from "../model/domain/read.ts";

/** What is to be done to one domain. */
export interface Task {
  /** The record that test mode shows. */
  readonly expected: JsonObject;
  /** The domain, if this loses what it holds now. */
  readonly rollsBack?: Domain | undefined;
  /** Returns the record, where it may differ from the expected one. */
  run(hypervisor: Hypervisor): Promise<JsonObject | undefined> | Promise<void>;
}

/** With no task and no issue, the domain is already as it should be. */
interface Outcome {
  readonly domain: string;
  readonly task?: Task | undefined;
  readonly issue?: string;
}

export interface Sweep {
  readonly outcomes: readonly Outcome[];
  /** The comment when the pattern matches nothing. */
  readonly unmatched: string;
  /** The comment, and the changes for the records of the domains that change. */
  describe(records: readonly JsonObject[], matched: number): StateReport;
}

export const NO_CHANGES = "No changes had happened";

/** One domain's refusal does not stop the others. */
async function attempt(domain: string, work: () => Promise<Task | undefined>): Promise<Outcome> {
  try {
    return { domain, task: await work() };
  } catch (error) {
    if (!isDriverError(error)) throw error;
    return { domain, issue: describeError(error) };
  }
}

export async function planSweep(
  hypervisor: Hypervisor,
  pattern: string,
  plan: (domain: Domain) => Promise<Task | undefined>,
): Promise<Outcome[]> {
  return mapLimited(await matchDomains(hypervisor, pattern), (domain) =>
    attempt(domain.name, () => plan(domain)),
  );
}

export function describeSweep({ outcomes, unmatched, describe }: Sweep): Difference {
  if (outcomes.length === 0) return { pending: false, failed: true, comment: unmatched, changes: {} };
  const records = outcomes.flatMap(({ domain, task }) => (task ? [{ domain, ...task.expected }] : []));
  const ignored = outcomes.flatMap(({ domain, issue }) => (issue ? [{ domain, issue }] : []));
  const pending = records.length > 0;
  const { comment, changes } = pending
    ? describe(records, outcomes.length)
    : { comment: NO_CHANGES, changes: {} };
  return {
    pending,
    comment,
    ...(ignored.length > 0 ? { changes: { ...changes, ignored }, failed: true } : { changes }),
  };
}

export async function applySweep(hypervisor: Hypervisor, sweep: Sweep): Promise<StateReport> {
  const outcomes = await mapLimited(sweep.outcomes, async (outcome) => {
    const { domain, task } = outcome;
    return task
      ? attempt(domain, async () => ({ ...task, expected: (await task.run(hypervisor)) ?? task.expected }))
      : outcome;
  });
  const { pending: _, ...report } = describeSweep({ ...sweep, outcomes });
  return report;
}
