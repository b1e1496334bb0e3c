import { describeError, isConfigError, type Logger } from "@spindrift/core";
import type { Ending, EngineEvent, Site, Trouble } from "@spindrift/engine";
import { Context } from "@temporalio/activity";
import { ApplicationFailure, CancelledFailure } from "@temporalio/common";
import { fitsIn } from "./codec.ts";
import { type OrderInput, RETRY_DELAYS_MS, type Route, type SiteActivities } from "./contract.ts";
import type { Engines } from "./engines.ts";
import type { IsStopped } from "./stops.ts";
import { createWrites, type Write } from "./writes.ts";

export const HEARTBEAT_MS = 2000;
/** The engine has already been patient with a passing error, so one more worker's try is enough. */
const ATTEMPTS_ON_ERROR = 2;
/** A part holds a hundred of these in a history of 50 MB. */
const LARGEST_ENDING_BYTES = 400_000;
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
  ): Promise<Answer | { trouble: Trouble }> {
    try {
      const answer = await engines.use(command, work);
      if (fitsIn(largest, answer)) return answer;
      const message = `It ran, but its result is more than Temporal is given (${largest / 1000} kB, packed). Run it at site "${name}" without --temporal`;
      return { trouble: { kind: "lost", message } };
    } catch (error) {
      signal.throwIfAborted();
      // Only an engine can mask an error, and only a `ConfigError` comes masked without one.
      if (!isConfigError(error)) log.warn(describeError(error));
      const cause = isConfigError(error) ? describeError(error) : "see its log";
      const message = `A worker of site "${name}" cannot read its configuration: ${cause}`;
      return { trouble: { kind: "refused", message } };
    }
  }

  async function take(
    { part, route, order }: OrderInput,
    signal: AbortSignal,
    events: EngineEvent[],
  ): Promise<Ending> {
    const { key, step } = order.turn;
    // An earlier attempt at a step may have done part of it.
    const untouched = !step || Context.current().info.attempt === 1;
    if (await isStopped(part.replace(/\/\d+$/, "")))
      return { key, ok: false, ...(untouched && { hold: { why: "stopped" } }) };
    const answer = await withSite(route, LARGEST_ENDING_BYTES, signal, (site) =>
      site.carryOut(order, signal, events),
    );
    return { key, ok: false, ...answer };
  }

  return {
    answer: ({ route, inquiry }) =>
      beating([], (signal) =>
        withSite(route, LARGEST_REPLY_BYTES, signal, (site) => site.answer(inquiry, signal)),
      ),
    async carryOut(input) {
      const events: EngineEvent[] = [];
      if (!input.order.turn.repeatable)
        return awaitWrite(writes.begin(input, (signal) => take(input, signal, [])));
      const ending = await beating(events, (signal) => take(input, signal, events));
      const { cancellationSignal, cancellationDetails, info } = Context.current();
      if (ending.ok || cancellationDetails?.cancelRequested) return ending;
      if (cancellationSignal.aborted) throw handOver();
      if (!ending.errorKind) return ending;
      throw ApplicationFailure.create({
        type: ending.errorKind,
        message: ending.step?.message ?? ending.target?.error?.message,
        details: [ending],
        nonRetryable: info.attempt >= ATTEMPTS_ON_ERROR,
        nextRetryDelay: RETRY_DELAYS_MS[ending.errorKind],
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

/** A write is not cut short just because the server lost sight of it: `recall` will come for its ending. */
function awaitWrite({ ending, stop }: Write): Promise<Ending> {
  const context = Context.current();
  return beating([], (signal) => {
    function onAbort(): void {
      const { cancelRequested, workerShutdown } = context.cancellationDetails ?? {};
      if (cancelRequested || workerShutdown) stop(signal.reason);
    }
    if (signal.aborted) onAbort();
    signal.addEventListener("abort", onAbort);
    return ending;
  });
}

/** This worker is going, and the run is not: another may take the turn at once. */
function handOver(): ApplicationFailure {
  return ApplicationFailure.retryable("it was shut down", "worker-stopped");
}
