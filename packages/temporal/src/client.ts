import { randomBytes } from "node:crypto";
import { hostname, userInfo } from "node:os";
import { DriverError, isDriverError, usageError } from "@spindrift/core";
import type { Dispatcher, Reply, Rollout } from "@spindrift/engine";
import type { WorkflowExecutionInfo } from "@temporalio/client";
import * as z from "zod";
import { fitsIn, valueIn } from "./codec.ts";
import type { InquiryInput, RolloutInput, Route } from "./contract.ts";
import { follow, type Listener, untilAccepted } from "./follow.ts";
import { eventsOf, whileServed } from "./history.ts";
import { openServer, type Server } from "./server.ts";
import type { Settings } from "./settings.ts";

const LARGEST_INPUT_BYTES = 2_000_000;
/** Every part repeats it in the history of the run. */
const LARGEST_BRIEF_BYTES = 32_000;
const INQUIRY_TIMEOUT = "2 hours";
const ROLLOUT_TIMEOUT = "7 days";
const MOST_RUNS_LISTED = 100;

export interface RunInfo {
  readonly id: string;
  readonly status: "running" | "succeeded" | "failed" | "stopped";
  /** Such as `apply web.map`. */
  readonly title: string;
  /** How many steps or targets have work. */
  readonly size: number;
  readonly user: string;
  readonly startedAt: string;
  readonly endedAt?: string | undefined;
}

/** One command's connection to Temporal. */
export interface Temporal extends Dispatcher {
  /** Gives the run's id once it has its stacks. A stack that another run has is a `conflict`. */
  start(rollout: Rollout, title: string, signal: AbortSignal): Promise<string>;
  rolloutOf(id: string, signal: AbortSignal): Promise<Rollout>;
  /** Tells of a run from its beginning to its end. An abort ends only the following. */
  follow(id: string, listener: Listener, signal: AbortSignal): Promise<{ readonly stopped: boolean }>;
  /** Those that are running, and then the latest. */
  list(): Promise<RunInfo[]>;
  /** Has a run start nothing further and stop what is in flight. False if it had already ended. */
  cancel(id: string): Promise<boolean>;
  close(): Promise<void>;
}

const newId = (kind: string): string => `${kind}-${randomBytes(5).toString("hex")}`;

export async function connectTemporal(settings: Settings): Promise<Temporal> {
  const server = await openServer(settings);
  const { taskQueue, siteTimeoutMs } = settings;
  const route: Route = { queue: taskQueue, command: newId("command"), siteTimeoutMs };

  async function begin(type: string, workflowId: string, input: object, more: object): Promise<void> {
    if (!fitsIn(LARGEST_INPUT_BYTES, input))
      throw usageError(
        "This is more than Temporal takes in one run (2 MB, packed)",
        "Split the map or the target.",
      );
    await server.once((client) =>
      client.workflow.start(type, { workflowId, taskQueue, args: [input], ...more }),
    );
  }

  /** A workflow that nobody waits for must not spring to life when a worker turns up. */
  async function orWithdraw<Result>(
    id: string,
    signal: AbortSignal,
    wait: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    try {
      return await whileServed(server, signal, wait);
    } catch (error) {
      // It may have ended by itself, and the first error is the one to tell.
      await Promise.allSettled([server.once((client) => client.workflow.getHandle(id).cancel())]);
      throw error;
    }
  }

  async function rolloutOf(id: string, signal: AbortSignal): Promise<Rollout> {
    try {
      for await (const { workflowExecutionStartedEventAttributes: first } of eventsOf(server, id, signal)) {
        if (first?.workflowType?.name === "rollOut") return valueIn<RolloutInput>(first.input).rollout;
        break;
      }
    } catch (error) {
      if (!isDriverError(error, "not-found")) throw error;
    }
    throw usageError(`There is no run "${id}"`, "`spindrift runs` lists those that Temporal still keeps.");
  }

  return {
    async ask(site, inquiry, signal) {
      const id = newId("inquiry");
      const input: InquiryInput = { route, site, inquiry };
      await begin("inquire", id, input, { workflowExecutionTimeout: INQUIRY_TIMEOUT });
      return orWithdraw(id, signal, (signal) => replyOf(server, id, signal));
    },
    async start(rollout, title, signal) {
      if (Buffer.byteLength(JSON.stringify(rollout.brief)) > LARGEST_BRIEF_BYTES) {
        throw usageError(
          `The arguments are more than a run on Temporal takes (${LARGEST_BRIEF_BYTES / 1000} kB)`,
          "Put long text in a file on the workers, and many names in a map.",
        );
      }
      const id = newId(rollout.brief.kind);
      const user = `${process.env.SUDO_USER ?? process.env.USER ?? `uid-${userInfo().uid}`}@${hostname()}`;
      const memo = { title, user, size: rollout.turns.filter(({ idle }) => !idle).length };
      const input: RolloutInput = { route, rollout };
      await begin("rollOut", id, input, { memo, workflowExecutionTimeout: ROLLOUT_TIMEOUT });
      await orWithdraw(id, signal, (signal) => untilAccepted(server, id, signal));
      return id;
    },
    rolloutOf,
    follow: async (id, listener, signal) => ({
      stopped: await whileServed(server, signal, (signal) => follow(server, id, listener, signal)),
    }),
    list: () =>
      server.once(async (client) => {
        const runs: RunInfo[] = [];
        const query = `WorkflowType = "rollOut" AND TaskQueue = ${JSON.stringify(taskQueue)}`;
        for await (const run of client.workflow.list({ query, pageSize: MOST_RUNS_LISTED }))
          if (runs.push(infoOf(run)) === MOST_RUNS_LISTED) break;
        return runs;
      }),
    async cancel(id) {
      await rolloutOf(id, new AbortController().signal);
      return server.once(async (client) => {
        const handle = client.workflow.getHandle(id);
        const running = (await handle.describe()).status.name === "RUNNING";
        if (running) await handle.cancel();
        return running;
      });
    },
    close: server.close,
  };
}

async function replyOf(server: Server, id: string, signal: AbortSignal): Promise<Reply> {
  for await (const { workflowExecutionCompletedEventAttributes: completed } of eventsOf(server, id, signal))
    if (completed) return valueIn<Reply>(completed.result);
  throw new DriverError("fatal", `The workflow ${id} was ended before its site had answered`, {
    hint: "Its history in Temporal says why.",
  });
}

const memoSchema = z.object({
  title: z.string().catch(""),
  user: z.string().catch(""),
  size: z.number().catch(0),
});
const STATUSES: ReadonlyMap<string, RunInfo["status"]> = new Map([
  ["RUNNING", "running"],
  ["COMPLETED", "succeeded"],
  ["FAILED", "failed"],
]);

function infoOf({ workflowId, status, memo, startTime, closeTime }: WorkflowExecutionInfo): RunInfo {
  return {
    id: workflowId,
    status: STATUSES.get(status.name) ?? "stopped",
    ...memoSchema.parse(memo ?? {}),
    startedAt: startTime.toISOString(),
    endedAt: closeTime?.toISOString(),
  };
}
