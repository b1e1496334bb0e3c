// Runs one of a driver's states.
import type { DriverState, Operation, StateReport, StateRequest } from "@spindrift/core";
import { gate } from "../../runtime/gate.ts";
import { callDriver, inDriverJob, type JobNature, requestOf } from "../job/calls.ts";
import type { Link } from "../job/endpoint.ts";
import { inTestMode, type Job, type StateResult } from "../job/job.ts";

/** A state in three parts. It holds `apply` only outside test mode, so a test has nothing to call. */
interface Phases {
  readonly read: DriverState<unknown>["read"];
  readonly diff: DriverState<unknown>["diff"];
  readonly destroys: DriverState<unknown>["destroys"];
  readonly apply?: DriverState<unknown>["apply"];
}

interface Subject {
  /** Such as `virt.running`. */
  readonly doing: string;
  readonly name: string;
  readonly args: unknown;
}

export function runDriverState(
  job: Job,
  state: DriverState<unknown>,
  subject: Subject,
): Promise<StateResult> {
  const phases: Phases = {
    read: state.read.bind(state),
    diff: state.diff.bind(state),
    destroys: state.destroys?.bind(state),
    ...(!inTestMode(job) && { apply: state.apply.bind(state) }),
  };
  const about: JobNature<StateResult> = { state: true, hasFailed: ({ result }) => result === false };
  return inDriverJob(job, (inJob, link) => converge(inJob, link, subject, phases), about);
}

/** Read, compare, and write only if there is a difference and the step has a way to. */
async function converge(
  job: Job,
  link: Link,
  { doing, name, args }: Subject,
  { read, diff, destroys, apply }: Phases,
): Promise<StateResult> {
  const reported = ({ comment, changes, failed }: StateReport, result: true | null): StateResult => ({
    changes,
    result: failed ? false : result,
    comment,
  });
  const request = (operation: Operation, reading: boolean): StateRequest<unknown> => ({
    ...requestOf(job, operation, reading),
    name,
    args,
    predicted: apply ? undefined : job.predicted,
  });
  const current = await callDriver(job, link, {
    doing,
    readOnly: true,
    run: (operation) => read(link.client, request(operation, true)),
  });
  const difference = diff({ name, args, current });
  if (!difference.pending || difference.failed) return reported(difference, true);
  if (!apply) job.predicted?.push(current);
  return gate(job.session, job, {
    doing,
    effect: apply ? "writes" : "rehearses",
    target: link,
    test: job.test,
    destroys: async (op) => destroys?.(link.client, { ...request(op, true), current }),
    run: async (op) =>
      apply
        ? reported(await apply(link.client, { ...request(op, false), current }), true)
        : reported(difference, null),
  });
}
