import {
  type ConnectContext,
  describeError,
  type Json,
  type JsonObject,
  type Operation,
  untilAborted,
  withDeadline,
} from "@spindrift/core";
import { labelOf, type Settings } from "../settings.ts";
import { createDevice, type Device, detach, send } from "./device.ts";
import { lostCall, WorkerLost } from "./errors.ts";
import type { Pending } from "./wire.ts";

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
  /** Set while the job has the device to itself. */
  readonly job?: Job;
}

type Abortable = Pick<Operation, "signal">;

interface Job {
  /** Work begun within the job. It may outlast a caller that gave up, and the next job waits until it ends. */
  readonly running: Set<Promise<unknown>>;
  /** What was open on the device when the job began. */
  readonly before: Pending;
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

export function runJob<Result>(
  client: Client,
  request: Operation &
    Pick<Client, "test" | "persistent"> & { state?: boolean; hasFailed?(result: Result): boolean },
  work: (client: Client) => Promise<Result>,
): Promise<Result> {
  const { test, persistent, state = false, hasFailed, signal } = request;
  const within = { ...client, persistent, test: client.test || test, state: client.state || state };
  return untilAborted(inJob(within, request, work, hasFailed), signal);
}

/** Runs `work` with the device to itself: at once if `client` is within a job, or else as a job of its own. */
export async function inJob<Result>(
  client: Client,
  { signal }: Abortable,
  work: (client: Client) => Promise<Result>,
  hasFailed?: (result: Result) => boolean,
): Promise<Result> {
  const { device, job: current } = client;
  if (current && !current.over) {
    const running = work(client);
    current.running.add(running);
    return running.finally(() => current.running.delete(running));
  }
  return device.queue(async () => {
    signal.throwIfAborted();
    const job: Job = { running: new Set(), before: device.pending, failed: true, over: false };
    try {
      const result = await work({ ...client, job });
      job.failed = hasFailed?.(result) ?? false;
      return result;
    } finally {
      while (job.running.size > 0) await Promise.allSettled(job.running);
      job.failed ||= signal.aborted;
      await endJob({ ...client, job }, job);
      job.over = true;
    }
  });
}

/** For cleaning up, which must happen even when the job was aborted. */
const unabortable = (): Abortable => ({ signal: new AbortController().signal });

/** Whether the pending candidate is one that an earlier job left on purpose. */
export function inheritsCandidate({ device, job }: Client): boolean {
  return (
    device.pending.candidate && !device.abandoned && device.pending.candidates === job?.before.candidates
  );
}

/** The comment, with a note if this job has had to leave a change out of the startup configuration. */
export function notingUnsaved({ device, job }: Client, comment = ""): string {
  const unsaved = job && device.pending.unsaved > job.before.unsaved;
  return [comment, unsaved && UNSAVED].filter(Boolean).join("\n");
}

/** Why what the job staged must not outlast it, if it must not. */
function reasonToDiscard(client: Client, { before, failed }: Job): string | undefined {
  const { pending, abandoned } = client.device;
  if (abandoned || pending.loads === before.loads) return undefined;
  const inherited = inheritsCandidate(client);
  if (failed && (pending.candidate || pending.lost)) {
    // A device cannot take back one load of several.
    return `the job that staged it failed${inherited ? ". What earlier jobs staged goes too: load it again" : ""}`;
  }
  const left = pending.candidate && !inherited && (client.test || !client.persistent);
  return left ? "it was never committed" : undefined;
}

async function endJob(client: Client, job: Job): Promise<void> {
  const { device } = client;
  const { context, settings } = device;
  if (device.pending.unsaved > job.before.unsaved) context.log.warn(`${context.target}: ${UNSAVED}`);
  try {
    const reason = reasonToDiscard(client, job);
    if (reason) {
      if (!client.test) context.log.warn(`${context.target}: discarding a candidate, because ${reason}`);
      await discardOurs(client);
    }
    const keepOpen = settings.alwaysAlive || device.pending.candidate || device.pending.timer;
    if (!keepOpen && device.worker?.state() === "serving") await invoke(client, unabortable(), "close");
  } catch (error) {
    context.log.warn(`${context.target}: ${describeError(error)}`);
  }
}

/** Leaves alone a candidate that we did not load. If it fails, the next change tries again first. */
export async function discardOurs(client: Client): Promise<void> {
  const { device } = client;
  device.abandoned = true;
  if (device.pending.candidate || device.pending.lost)
    await deliver(client, unabortable(), "discard_config", { op: "discard" });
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
  operation: Abortable,
  method: string,
  { args = [], kwargs = {}, tag }: Invocation = {},
): Promise<Json> {
  const message = { op: "call", method, args, kwargs: kwargs as JsonObject, tag: tag ?? null };
  return deliver(client, operation, method, message);
}

/** Runs one of the worker's helpers that use a vendor's library. The worker decides what test mode allows. */
export function useLibrary(
  client: Client,
  operation: Abortable,
  method: string,
  kwargs: JsonObject,
): Promise<Json> {
  return deliver(client, operation, method, { op: "helper", method, kwargs });
}

/** Runs one of the worker's helpers that only work on their arguments. */
export function compute(
  client: Client,
  operation: Abortable,
  method: string,
  kwargs: JsonObject,
): Promise<Json> {
  return useLibrary({ ...client, test: true }, operation, method, kwargs);
}

function deliver(client: Client, operation: Abortable, method: string, message: JsonObject): Promise<Json> {
  const { device, test } = client;
  const request = {
    message: { ...message, device: device.key, test },
    timeoutMs: device.settings.timeout * 1000 * REPLIES_PER_CALL,
  };
  const reads =
    /^(get_.*|probe|check_text|is_alive|has_pending_commit|compliance_report|ping|traceroute)$/.test(method);
  const harmless = test || reads || /^(load_.*|compare_config|discard_.*|open|close)$/.test(method);
  return inJob(client, operation, async (client) => {
    if (device.abandoned && /^(load_.*|commit_config)$/.test(method)) await discardOurs(client);
    for (let mayRepeat = reads; ; mayRepeat = false) {
      try {
        return await send(device, operation.signal, () => request);
      } catch (error) {
        if (!(error instanceof WorkerLost)) throw error;
        if (mayRepeat && !error.hung) continue;
        throw lostCall(`Cannot execute "${method}" on ${labelOf(device.settings)}. Reason:`, error, harmless);
      }
    }
  });
}
