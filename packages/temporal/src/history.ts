import { setMaxListeners } from "node:events";
import { DriverError, systemClock } from "@spindrift/core";
import type { WorkflowService } from "@temporalio/client";
import type { Server } from "./server.ts";

type Page = Awaited<ReturnType<WorkflowService["getWorkflowExecutionHistory"]>>;
export type HistoryEvent = NonNullable<NonNullable<Page["history"]>["events"]>[number];

const WATCH_INTERVAL_MS = 2000;
/** An idle worker polls once a minute, so a shorter silence means nothing. */
const LONGEST_POLL_MS = 90_000;
const WORKFLOW_QUEUE = 1;

/** A workflow's events from its first, as they happen, until it has closed. It takes no worker to read them. */
export async function* eventsOf(
  server: Server,
  workflowId: string,
  signal: AbortSignal,
): AsyncGenerator<HistoryEvent> {
  const { namespace } = server.settings;
  let nextPageToken: Uint8Array | undefined;
  do {
    const request = { namespace, execution: { workflowId }, waitNewEvent: true, nextPageToken };
    const page = await server.patiently(
      (client) => client.workflowService.getWorkflowExecutionHistory(request),
      signal,
    );
    yield* page.history?.events ?? [];
    nextPageToken = page.nextPageToken;
  } while (nextPageToken.length > 0);
}

/** Runs `work`, which waits on a workflow, unless the workers are all gone: then no workflow can even say so. */
export async function whileServed<Result>(
  server: Server,
  outer: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  outer.throwIfAborted();
  const ended = new AbortController();
  const signal = AbortSignal.any([outer, ended.signal]);
  setMaxListeners(0, signal);
  try {
    return await Promise.race([work(signal), untilDeserted(server, signal)]);
  } finally {
    ended.abort(new Error("The wait has ended"));
  }
}

async function untilDeserted(server: Server, signal: AbortSignal): Promise<never> {
  const { address, namespace, taskQueue, siteTimeoutMs } = server.settings;
  const request = { namespace, taskQueue: { name: taskQueue }, taskQueueType: WORKFLOW_QUEUE };
  // Silence is counted in looks, which leaves out the server's own outages and needs no agreement of clocks.
  for (let silentMs = 0, latest = 0; ; ) {
    await systemClock.sleep(WATCH_INTERVAL_MS, signal);
    const { pollers } = await server.patiently(
      (client) => client.workflowService.describeTaskQueue(request),
      signal,
    );
    const newest = Math.max(0, ...pollers.map(({ lastAccessTime }) => Number(lastAccessTime?.seconds)));
    silentMs = newest > latest ? 0 : silentMs + WATCH_INTERVAL_MS;
    latest = Math.max(latest, newest);
    if (silentMs < (pollers.length > 0 ? Math.max(siteTimeoutMs, LONGEST_POLL_MS) : siteTimeoutMs)) continue;
    throw new DriverError("fatal", `No site has had a worker for ${silentMs / 1000} s`, {
      code: "no-worker",
      hint: `Start one with \`spindrift worker --temporal ${address}\`.`,
    });
  }
}
