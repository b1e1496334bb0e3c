import { describeError, isConfigError, type Logger } from "@spindrift/core";
import type { EngineEvent, Site, SiteError, TaskResult } from "@spindrift/engine";
import { Context } from "@temporalio/activity";
import { ApplicationFailure, CancelledFailure } from "@temporalio/common";
import { fitsIn } from "./codec.ts";
import { RETRY_DELAYS_MS, type Route, type SiteActivities, type TaskInput } from "./contract.ts";
import type { Engines } from "./engines.ts";
import type { IsStopped } from "./stops.ts";
import { createWrites, type Write } from "./writes.ts";

export const HEARTBEAT_MS = 2000;
/** The engine has already been patient with a passing error, so one more worker's try is enough. */
const ATTEMPTS_ON_ERROR = 2;
/** A part holds a hundred of these in a history of 50 MB. */
const LARGEST_RESULT_BYTES = 400_000;
const LARGEST_REPLY_BYTES = 2_000_000;

export function siteActivities(
  name: string,
  engines: Engines,
  isStopped: IsStopped,
  log: Logger,
): SiteActivities {
  const writes = createWrites();

  /** Rejects only on an abort. */
  async function withSite<Answer extends object>(
    { command }: Route,
    largest: number,
    signal: AbortSignal,
    work: (site: Site) => Promise<Answer>,
  ): Promise<Answer | { error: SiteError }> {
    try {
      const answer = await engines.use(command, work);
      if (fitsIn(largest, answer)) return answer;
      const message = `It ran, but its result is more than Temporal is given (${largest / 1000} kB, packed). Run it at site "${name}" without --temporal`;
      return { error: { kind: "lost", message } };
    } catch (error) {
      signal.throwIfAborted();
      // Only an engine can mask an error, and only a `ConfigError` comes masked without one.
      if (!isConfigError(error)) log.warn(describeError(error));
      const cause = isConfigError(error) ? describeError(error) : "see its log";
      const message = `A worker of site "${name}" cannot read its configuration: ${cause}`;
      return { error: { kind: "refused", message } };
    }
  }

  async function take(
    { part, route, request }: TaskInput,
    signal: AbortSignal,
    events: EngineEvent[],
  ): Promise<TaskResult> {
    const { key, step } = request.task;
    // An earlier attempt at a step may have done part of it.
    const untouched = !step || Context.current().info.attempt === 1;
    if (await isStopped(part.replace(/\/\d+$/, "")))
      return { key, ok: false, ...(untouched && { skip: { why: "stopped" } }) };
    const answer = await withSite(route, LARGEST_RESULT_BYTES, signal, (site) =>
      site.carryOut(request, signal, events),
    );
    return { key, ok: false, ...answer };
  }

  return {
    answer: ({ route, request }) =>
      beating([], (signal) =>
        withSite(route, LARGEST_REPLY_BYTES, signal, (site) => site.answer(request, signal)),
      ),
    async carryOut(input) {
      const events: EngineEvent[] = [];
      if (!input.request.task.repeatable)
        return awaitWrite(
          writes.begin(input, (signal) => take(input, signal, events)),
          events,
        );
      const result = await beating(events, (signal) => take(input, signal, events));
      const { cancellationSignal, cancellationDetails, info } = Context.current();
      if (result.ok || cancellationDetails?.cancelRequested) return result;
      if (cancellationSignal.aborted) throw handOver();
      if (!result.errorKind) return result;
      throw ApplicationFailure.create({
        type: result.errorKind,
        message: result.step?.message ?? result.target?.error?.message,
        details: [result],
        nonRetryable: info.attempt >= ATTEMPTS_ON_ERROR,
        nextRetryDelay: RETRY_DELAYS_MS[result.errorKind],
      });
    },
    async recall(input) {
      const write = writes.find(input);
      if (write) return awaitWrite(write);
      throw ApplicationFailure.create({
        type: "not-here",
        message: "another worker had it",
        category: "BENIGN",
      });
    },
  };
}

/** Runs `work` under the activity's heartbeat and its cancellation. */
async function beating<Result>(
  events: readonly EngineEvent[],
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const context = Context.current();
  const heartbeat = setInterval(() => context.heartbeat(events), HEARTBEAT_MS);
  try {
    return await work(context.cancellationSignal);
  } catch (error) {
    if (context.cancellationDetails?.cancelRequested) throw new CancelledFailure("The run was stopped");
    throw context.cancellationSignal.aborted ? handOver() : error;
  } finally {
    clearInterval(heartbeat);
  }
}

/** A write is not cut short just because the server lost sight of it: `recall` will come for its result. */
function awaitWrite({ result, stop }: Write, events: readonly EngineEvent[] = []): Promise<TaskResult> {
  const context = Context.current();
  return beating(events, (signal) => {
    function onAbort(): void {
      const { cancelRequested, workerShutdown } = context.cancellationDetails ?? {};
      if (cancelRequested || workerShutdown) stop(signal.reason);
    }
    if (signal.aborted) onAbort();
    signal.addEventListener("abort", onAbort);
    return result;
  });
}

/** This worker is going, and the run is not: another may take the task at once. */
function handOver(): ApplicationFailure {
  return ApplicationFailure.retryable("it was shut down", "worker-stopped");
}
