// States that do one thing to every domain whose name matches a pattern.
import {
  type Difference,
  describeError,
  isDriverError,
  type JsonObject,
  type Loss,
  type StateReport,
} from "@spindrift/core";
import { type Domain, mapLimited, readEach, type Session } from "../api/index.ts";
import type { Args, Shape } from "../functions/define.ts";
import { listDomains } from "../model/domain/read.ts";
import { type States, state, toReport } from "./define.ts";
import { globMatcher } from "./glob.ts";

const NO_CHANGES = "No changes had happened";

/** What is to be done to one domain. */
export interface Task {
  /** The record that test mode shows. */
  readonly expected: JsonObject;
  /** The domain, if this loses what it holds now. */
  readonly rollsBack?: Domain | undefined;
  /** Returns the record, where it may differ from the expected one. */
  run(session: Session): Promise<JsonObject | undefined> | Promise<void>;
}

/** With no task and no issue, the domain is already as it should be. */
interface Outcome {
  readonly domain: string;
  readonly task?: Task | undefined;
  readonly issue?: string;
}

interface Batch {
  readonly pattern: string;
  readonly outcomes: readonly Outcome[];
  /** In test mode, the matching domains that an earlier state would have defined or started. */
  readonly awaited: readonly string[];
}

const rolledBack = ({ outcomes }: Batch): Domain[] => outcomes.flatMap(({ task }) => task?.rollsBack ?? []);

/** One domain's refusal does not stop the others. */
async function attempt(domain: string, work: () => Promise<Task | undefined>): Promise<Outcome> {
  try {
    return { domain, task: await work() };
  } catch (error) {
    if (!isDriverError(error)) throw error;
    return { domain, issue: describeError(error) };
  }
}

async function carryOut(session: Session, outcome: Outcome): Promise<Outcome> {
  const { domain, task } = outcome;
  if (!task) return outcome;
  return attempt(domain, async () => ({ ...task, expected: (await task.run(session)) ?? task.expected }));
}

export function batchState<S extends Shape>(definition: {
  readonly doc: string;
  readonly args: S;
  plan(session: Session, domain: Domain, args: Args<S>): Promise<Task | undefined>;
  /** The comment, and the changes for the records of the domains that change. */
  describe(records: readonly JsonObject[], matched: number): StateReport;
  /** The comment when the pattern matches nothing. */
  unmatched?(pattern: string): string;
  /** What is lost by a domain that a task rolls back. */
  loss?(session: Session, domain: Domain): Promise<Loss>;
}): States[string] {
  const { doc, args, plan, describe, unmatched = () => NO_CHANGES, loss } = definition;
  function diff({ pattern, outcomes, awaited }: Batch): Difference {
    if (awaited.length > 0) {
      const known = diff({ pattern, outcomes, awaited: [] });
      const note = `${awaited.join(", ")} must be defined or started first`;
      if (outcomes.length > 0) return { ...known, pending: true, comment: `${known.comment}; ${note}` };
      return { pending: true, comment: note, changes: {} };
    }
    if (outcomes.length === 0)
      return { pending: false, failed: true, comment: unmatched(pattern), changes: {} };
    const records = outcomes.flatMap(({ domain, task }) => (task ? [{ domain, ...task.expected }] : []));
    const ignored = outcomes.flatMap(({ domain, issue }) => (issue ? [{ domain, issue }] : []));
    const pending = records.length > 0;
    const { comment, changes } = pending
      ? describe(records, outcomes.length)
      : { comment: NO_CHANGES, changes: {} };
    if (ignored.length === 0) return { pending, comment, changes };
    return { pending, comment, changes: { ...changes, ignored }, failed: true };
  }
  return state<S, Batch>({
    doc,
    args,
    async read(session, pattern, given, earlier) {
      const matches = globMatcher(pattern);
      const awaited = [...new Set(earlier.domains)].filter(matches);
      const domains = (await listDomains(session)).filter(({ name }) => matches(name));
      const outcomes = await mapLimited(domains, (domain) =>
        attempt(domain.name, () => plan(session, domain, given)),
      );
      // What can be done to such a domain as it is will be done, and what cannot may yet become possible.
      const known = outcomes.filter(({ domain, task }) => task || !awaited.includes(domain));
      return {
        pattern,
        outcomes: known,
        awaited: awaited.filter((name) => !known.some(({ domain }) => domain === name)),
      };
    },
    diff,
    destroys: loss && ((session, batch) => readEach(rolledBack(batch), (domain) => loss(session, domain))),
    async apply(session, batch) {
      const outcomes = await mapLimited(batch.outcomes, (outcome) => carryOut(session, outcome));
      return toReport(diff({ ...batch, outcomes }));
    },
  });
}
