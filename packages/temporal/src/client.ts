import { randomBytes } from "node:crypto";
import { hostname, userInfo } from "node:os";
import { DriverError, isDriverError, usageError, withDeadline } from "@spindrift/core";
import type { Dispatcher, Rollout, SiteReply } from "@spindrift/engine";
import { type Client, WorkflowExecutionAlreadyStartedError, type WorkflowOptions } from "@temporalio/client";
import { fitsIn, valueIn } from "./codec.ts";
import { type AskInput, NO_KEY, type RolloutInput, type Route } from "./contract.ts";
import { stringify } from "./exact-json.ts";
import { requireKey } from "./first-key.ts";
import { follow, type Listener, tellsOfEnd, untilAccepted } from "./follow.ts";
import { eventsOf, whileServed } from "./history.ts";
import { listRuns, type RunInfo } from "./runs.ts";
import { isRefusal, openServer, type Server } from "./server.ts";
import type { Settings } from "./settings.ts";

const LARGEST_INPUT_BYTES = 2_000_000;
/** Every part repeats it in the history of the run. */
const LARGEST_HEADER_BYTES = 32_000;
const ASK_TIMEOUT = "2 hours";
const ROLLOUT_TIMEOUT = "7 days";
/** The command has already failed, or been told to stop. */
const WITHDRAWAL_MS = 5000;

/** One command's connection to Temporal. */
export interface Temporal extends Dispatcher {
  /**
   * Gives the run's id once it has its stacks. A stack that another run has is a `conflict`. `onDoubt` gets the
   * id before anything is sent, and undefined if the start fails and the run is known not to be going.
   */
  start(
    rollout: Rollout,
    title: string,
    signal: AbortSignal,
    onDoubt?: (id: string | undefined) => void,
  ): Promise<string>;
  rolloutOf(id: string, signal: AbortSignal): Promise<Rollout>;
  /** Tells of a run from its beginning to its end. An abort ends only the following. */
  follow(id: string, listener: Listener, signal: AbortSignal): Promise<{ readonly stopped: boolean }>;
  /** Those that are running, and then the latest. */
  list(signal?: AbortSignal): Promise<RunInfo[]>;
  /** Has a run start nothing further and stop what is in flight. False if it had already ended. */
  cancel(id: string, signal?: AbortSignal): Promise<boolean>;
  close(): Promise<void>;
}

interface Beginning extends Pick<WorkflowOptions, "workflowId" | "memo" | "workflowExecutionTimeout"> {
  readonly type: string;
  readonly input: object;
  readonly onDoubt?: ((id: string | undefined) => void) | undefined;
}

const newId = (kind: string): string => `${kind}-${randomBytes(5).toString("hex")}`;

export async function connectTemporal(settings: Settings, signal?: AbortSignal): Promise<Temporal> {
  const server = await openServer(settings, signal);
  const { taskQueue, siteTimeoutMs } = settings;
  const route: Route = { queue: taskQueue, command: newId("command"), siteTimeoutMs };

  /** A workflow that nobody waits for must not spring to life when a worker tasks up. */
  async function begin<Result>(
    { type, input, onDoubt, ...options }: Beginning,
    signal: AbortSignal,
    wait: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    if (!fitsIn(LARGEST_INPUT_BYTES, input))
      throw usageError(
        "This is more than Temporal takes in one run (2 MB, packed)",
        "Split the map or the target.",
      );
    await requireKey(server, signal);
    signal.throwIfAborted();
    const id = options.workflowId;
    // The attempts that the server has not turned away.
    let sent = 0;
    async function send(client: Client): Promise<void> {
      sent++;
      try {
        // The id is ours alone, so the server can tell a repeat even after the first has ended.
        const once = { workflowIdReusePolicy: "REJECT_DUPLICATE" } as const;
        await client.workflow.start(type, { ...options, ...once, taskQueue, args: [input] });
      } catch (error) {
        if (error instanceof WorkflowExecutionAlreadyStartedError) return;
        if (isRefusal(error)) sent--;
        throw error;
      }
    }

    onDoubt?.(id);
    try {
      await server.patiently(send, signal);
      return await whileServed(server, signal, wait);
    } catch (error) {
      const isOver = sent === 0 || tellsOfEnd(error);
      const withdrawn =
        !isOver && (await withdraw(id, type === "inquire" && isDriverError(error) && error.code === NO_KEY));
      if (isOver || (withdrawn && isDriverError(error) && error.code === "no-worker")) onDoubt?.(undefined);
      throw error;
    }
  }

  /**
   * Whether it was cancelled. The error that led here is the one to tell. A workflow that no worker can
   * decrypt would never see a cancellation, so one that only reads is ended `outright`.
   */
  async function withdraw(id: string, outright: boolean): Promise<boolean> {
    const cancel = (client: Client): Promise<unknown> =>
      client.workflow.getHandle(id)[outright ? "terminate" : "cancel"]();
    const deadline = { timeoutMs: WITHDRAWAL_MS, expired: () => new Error("it did not answer") };
    const [{ status }] = await Promise.allSettled([
      withDeadline((signal) => server.patiently(cancel, signal), deadline),
    ]);
    return status === "fulfilled";
  }

  /** A run's input, still encrypted. */
  async function inputOf(id: string, signal: AbortSignal): Promise<Parameters<typeof valueIn>[1]> {
    try {
      for await (const { workflowExecutionStartedEventAttributes: first } of eventsOf(server, id, signal)) {
        if (first?.workflowType?.name === "rollOut") return first.input;
        break;
      }
    } catch (error) {
      if (!isDriverError(error, "not-found")) throw error;
    }
    throw usageError(`There is no run "${id}"`, "`spindrift runs` lists those that Temporal still keeps.");
  }

  return {
    async ask(site, request, signal) {
      const id = newId("read");
      const input: AskInput = { route, site, request };
      const beginning: Beginning = {
        type: "inquire",
        workflowId: id,
        input,
        workflowExecutionTimeout: ASK_TIMEOUT,
      };
      return begin(beginning, signal, (signal) => replyOf(server, id, signal));
    },
    async start(rollout, title, signal, onDoubt) {
      if (Buffer.byteLength(stringify(rollout.header)) > LARGEST_HEADER_BYTES) {
        throw usageError(
          `The arguments are more than a run on Temporal takes (${LARGEST_HEADER_BYTES / 1000} kB)`,
          "Put long text in a file on the workers, and many names in a map.",
        );
      }
      const id = newId(rollout.header.kind);
      const user = `${process.env.SUDO_USER ?? process.env.USER ?? `uid-${userInfo().uid}`}@${hostname()}`;
      const memo = { title, user, size: rollout.tasks.filter(({ idle }) => !idle).length };
      const input: RolloutInput = { route, rollout };
      let mayBeGoing = false;
      const beginning: Beginning = {
        type: "rollOut",
        workflowId: id,
        input,
        memo,
        workflowExecutionTimeout: ROLLOUT_TIMEOUT,
      };
      function tell(doubted: string | undefined): void {
        mayBeGoing = doubted !== undefined;
        onDoubt?.(doubted);
      }
      try {
        await begin({ ...beginning, onDoubt: tell }, signal, (signal) => untilAccepted(server, id, signal));
        return id;
      } catch (cause) {
        if (!mayBeGoing || !isDriverError(cause) || signal.aborted) throw cause;
        const message = `The outcome of starting the run ${id} is unknown. ${cause.message}`;
        throw new DriverError("outcome-unknown", message, { code: cause.code, hint: cause.hint, cause });
      }
    },
    rolloutOf: async (id, signal) => valueIn<RolloutInput>(server.keyring, await inputOf(id, signal)).rollout,
    follow: async (id, listener, signal) => ({
      stopped: await whileServed(server, signal, (signal) => follow(server, id, listener, signal)),
    }),
    list: (signal) => listRuns(server, signal),
    async cancel(id, signal = new AbortController().signal) {
      await inputOf(id, signal);
      // Asked apart, or a repeat would take the end that we caused for an earlier one.
      const { status } = await server.patiently((client) => client.workflow.getHandle(id).describe(), signal);
      if (status.name !== "RUNNING") return false;
      try {
        await server.patiently((client) => client.workflow.getHandle(id).cancel(), signal);
      } catch (error) {
        // It has ended meanwhile.
        if (!isDriverError(error, "not-found")) throw error;
      }
      return true;
    },
    close: server.close,
  };
}

async function replyOf(server: Server, id: string, signal: AbortSignal): Promise<SiteReply> {
  for await (const { workflowExecutionCompletedEventAttributes: completed } of eventsOf(server, id, signal))
    if (completed) return valueIn<SiteReply>(server.keyring, completed.result);
  throw new DriverError("fatal", `The workflow ${id} was ended before its site had answered`, {
    hint: "Its history in Temporal says why.",
  });
}
