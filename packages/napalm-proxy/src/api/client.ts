import {
  type ConnectContext,
  DriverError,
  describeError,
  type Json,
  type JsonObject,
  type Operation,
  untilAborted,
  withDeadline,
} from "@spindrift/core";
import { labelOf, type Settings } from "../settings.ts";
import { createDevice, type Device, detach, send } from "./device.ts";
import type { Held } from "./wire.ts";
import { WorkerLost } from "./worker.ts";

/** `timeout` is for one reply, and a call may log in, ask several things, reconnect and ask again. */
const REPLIES_PER_CALL = 5;
const CLOSE_TIMEOUT_MS = 15_000;

const UNSAVED =
  "The change is live but not saved, since saving would also keep changes that someone else has not saved. Compare the running and startup configurations, then save on the device.";

/** A device, as one job sees it. */
export interface Client {
  readonly device: Device;
  /** Nothing may be committed. */
  readonly test: boolean;
  /** The connection will outlive the command. */
  readonly persistent: boolean;
  /** The job is a state, which takes more care than a function that was asked for by name. */
  readonly state: boolean;
  /** Set while the job holds the device's queue. */
  readonly turn?: Turn;
}

interface Turn {
  /** Work begun within the turn. It may outlast a caller that gave up, and the queue is held until it ends. */
  readonly running: Set<Promise<unknown>>;
  /** What was open on the device when the turn began. */
  readonly before: Held;
  /** The job threw, or returned a failure. */
  failed: boolean;
  over: boolean;
}

export function connect(settings: Settings, context: ConnectContext): Client {
  return { device: createDevice(settings, context), test: false, persistent: false, state: false };
}

export async function close({ device }: Client): Promise<void> {
  const { log, target } = device.context;
  const expired = (): Error => new Error("gave up waiting for its last job to end");
  await withDeadline(() => device.queue(() => detach(device)), {
    timeoutMs: CLOSE_TIMEOUT_MS,
    expired,
  }).catch((error) => log.warn(`${target}: ${describeError(error)}`));
}

export function job<Result>(
  client: Client,
  request: Operation & {
    readonly test: boolean;
    readonly persistent: boolean;
    readonly state?: boolean;
    hasFailed?(result: Result): boolean;
  },
  work: (client: Client) => Promise<Result>,
): Promise<Result> {
  const within = {
    ...client,
    test: client.test || request.test,
    persistent: request.persistent,
    state: client.state || request.state === true,
  };
  return untilAborted(inTurn(within, request, work, request.hasFailed), request.signal);
}

/** Runs `work` with the device to itself: at once if `client` already has it, or else when its turn comes. */
export async function inTurn<Result>(
  client: Client,
  { signal }: Operation,
  work: (client: Client) => Promise<Result>,
  hasFailed?: (result: Result) => boolean,
): Promise<Result> {
  const { device, turn: current } = client;
  if (current && !current.over) {
    const running = work(client);
    current.running.add(running);
    return running.finally(() => current.running.delete(running));
  }
  return device.queue(async () => {
    signal.throwIfAborted();
    const turn: Turn = { running: new Set(), before: device.held, failed: true, over: false };
    try {
      const result = await work({ ...client, turn });
      turn.failed = hasFailed?.(result) ?? false;
      return result;
    } finally {
      while (turn.running.size > 0) await Promise.allSettled(turn.running);
      turn.failed ||= signal.aborted;
      await tidy({ ...client, turn }, turn);
      turn.over = true;
    }
  });
}

/** For cleaning up, which must happen even when the job was aborted. */
function regardless(): Operation {
  return { signal: new AbortController().signal, progress: () => undefined };
}

/** Whether the pending candidate is one that an earlier job left on purpose. */
export function inheritsCandidate({ device, turn }: Client): boolean {
  return device.held.candidate && !device.abandoned && device.held.candidates === turn?.before.candidates;
}

/** The comment, with a note if this job has had to leave a change out of the startup configuration. */
export function notingUnsaved({ device, turn }: Client, comment = ""): string {
  const unsaved = turn && device.held.unsaved > turn.before.unsaved;
  return [comment, unsaved && UNSAVED].filter(Boolean).join("\n");
}

/** Why what the job staged must not outlast it, if it must not. */
function reasonToDiscard(client: Client, { before, failed }: Turn): string | undefined {
  const { held, abandoned } = client.device;
  if (abandoned || held.loads === before.loads) return undefined;
  const inherited = inheritsCandidate(client);
  if (failed && (held.candidate || held.lost)) {
    // A device cannot take back one load of several.
    return `the job that staged it failed${inherited ? ". What earlier jobs staged goes too: load it again" : ""}`;
  }
  const left = held.candidate && !inherited && (client.test || !client.persistent);
  return left ? "it was never committed" : undefined;
}

async function tidy(client: Client, turn: Turn): Promise<void> {
  const { device } = client;
  const { context, settings } = device;
  if (device.held.unsaved > turn.before.unsaved) context.log.warn(`${context.target}: ${UNSAVED}`);
  try {
    const reason = reasonToDiscard(client, turn);
    if (reason) {
      if (!client.test) context.log.warn(`${context.target}: discarding a candidate, because ${reason}`);
      await discardOurs(client);
    }
    if (!settings.alwaysAlive && !device.held.candidate && !device.held.timer) await hangUp(client);
  } catch (error) {
    context.log.warn(`${context.target}: ${describeError(error)}`);
  }
}

async function hangUp(client: Client): Promise<void> {
  if (client.device.worker?.state() === "serving") await invoke(client, regardless(), "close");
}

/** Leaves alone a candidate that we did not load. If it fails, the next change tries again first. */
export async function discardOurs(client: Client): Promise<void> {
  const { device } = client;
  device.abandoned = true;
  if (device.held.candidate || device.held.lost)
    await deliver(client, regardless(), "discard_config", { op: "discard" });
  device.abandoned = false;
}

export interface Invocation {
  readonly args?: readonly Json[];
  /** Undefined and null leave the driver's default. */
  readonly kwargs?: Readonly<Record<string, Json | undefined>>;
  /** Names the timed commit to make, confirm or roll back. The last two then return whether it was found. */
  readonly tag?: string | undefined;
}

/** Runs one of NAPALM's methods. The worker decides what test mode allows, and reconnects. */
export function invoke(
  client: Client,
  operation: Operation,
  method: string,
  { args = [], kwargs = {}, tag }: Invocation = {},
): Promise<Json> {
  const message = { op: "call", method, args, kwargs: kwargs as JsonObject, tag: tag ?? null };
  return deliver(client, operation, method, message);
}

function deliver(client: Client, operation: Operation, method: string, message: JsonObject): Promise<Json> {
  const { device, test } = client;
  const request = {
    message: { ...message, device: device.key, test },
    timeoutMs: device.settings.timeout * 1000 * REPLIES_PER_CALL,
  };
  const reads =
    /^(get_.*|probe|check_text|is_alive|has_pending_commit|compliance_report|ping|traceroute)$/.test(method);
  const harmless = test || reads || /^(load_.*|compare_config|discard_.*|open|close)$/.test(method);
  return inTurn(client, operation, async (client) => {
    if (device.abandoned && /^(load_.*|commit_config)$/.test(method)) await discardOurs(client);
    for (let mayRepeat = reads; ; mayRepeat = false) {
      try {
        return await send(
          device,
          operation.signal,
          (worker) => worker.calls,
          () => request,
        );
      } catch (error) {
        if (!(error instanceof WorkerLost)) throw error;
        if (mayRepeat && !error.hung) continue;
        throw lostCall(`Cannot execute "${method}" on ${labelOf(device.settings)}. Reason:`, error, harmless);
      }
    }
  });
}

export function lostCall(opening: string, lost: WorkerLost, harmless: boolean): DriverError {
  const outcome = harmless
    ? "Nothing was committed."
    : "The outcome is unknown: look at the device before trying again.";
  return new DriverError(harmless ? "passing" : "outcome-unknown", `${opening} ${lost.message}. ${outcome}`);
}
