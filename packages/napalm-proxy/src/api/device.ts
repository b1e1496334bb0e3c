import {
  type ConnectContext,
  describeError,
  isDriverError,
  isSecretKey,
  type Json,
  type JsonObject,
} from "@spindrift/core";
import pLimit, { type LimitFunction } from "p-limit";
import { labelOf, type Settings } from "../settings.ts";
import { notSetUp, WorkerLost } from "./errors.ts";
import { poolOf } from "./pool.ts";
import { findPython } from "./python.ts";
import { NOTHING_PENDING } from "./wire.ts";
import type { Attached, Request, Worker } from "./worker.ts";

/** An SSH session costs threads and descriptors all the time; eAPI and NX-API cost nothing between calls. */
const DEVICES_PER_WORKER = { ssh: 128, http: 512 };
const START_ATTEMPTS = 3;

export interface Device extends Attached {
  readonly key: number;
  readonly settings: Settings;
  readonly context: ConnectContext;
  /** One job at a time. */
  readonly queue: LimitFunction;
  /** One load-compare-commit at a time, even within a job. */
  readonly configuring: LimitFunction;
  worker: Worker | undefined;
  /** How many of the user's modules are running for it, one inside another. */
  modules: number;
  /** The candidate is left from a change of ours that failed, and is anyone's to discard. */
  abandoned: boolean;
  grains: JsonObject | undefined;
}

/** Runs a task once there is room for it. */
export type Slots = <T>(task: () => Promise<T>) => Promise<T>;

export function createDevice(settings: Settings, context: ConnectContext): Device {
  const { driver, password, optionalArgs } = settings;
  context.conceal(password);
  for (const [key, value] of Object.entries(optionalArgs)) {
    if (isSecretKey(key) && typeof value === "string") context.conceal(value);
  }
  const overHttp = ["eos", "nxos"].includes(driver) && optionalArgs.transport !== "ssh";
  return {
    key: poolOf(context).nextKey(),
    settings,
    context,
    share: 1 / DEVICES_PER_WORKER[overHttp ? "http" : "ssh"],
    pending: NOTHING_PENDING,
    queue: pLimit(1),
    configuring: pLimit(1),
    worker: undefined,
    modules: 0,
    abandoned: false,
    grains: undefined,
  };
}

/** The device's worker, ready. A device leaves one that is draining unless it has work under way there. */
async function workerOf(device: Device): Promise<Worker> {
  const { settings, context, key } = device;
  const python = findPython(context, settings.python);
  if (!python) throw notSetUp("NAPALM has not been set up");
  for (let attempt = 1; ; attempt++) {
    if (!device.worker || !canStay(device, device.worker)) {
      device.worker?.devices.delete(key);
      device.worker = poolOf(context).pick(python, device.share);
      device.worker.devices.set(key, device);
      device.worker.tell({ op: "attach", device: key, login: loginOf(settings), pending: device.pending });
    }
    const { worker } = device;
    try {
      const napalmError = await worker.ready;
      if (napalmError === null) return worker;
      throw notSetUp(`${python} cannot import NAPALM: ${napalmError}`);
    } catch (error) {
      // One that was killed as it started says nothing about the next.
      if (!isDriverError(error) || error.code === "setup" || attempt === START_ATTEMPTS) throw error;
    }
  }
}

function canStay(device: Device, worker: Worker): boolean {
  const state = worker.state();
  return state === "serving" || (state === "draining" && (device.pending.candidate || device.modules > 0));
}

function loginOf(settings: Settings): JsonObject {
  const { driver, host, username, password, timeout, optionalArgs, provider = null } = settings;
  return { driver, host, username, password, timeout, optionalArgs, provider, label: labelOf(settings) };
}

/** Sends a request to the device's worker once `slots` has room. It is never sent twice. */
export async function send(
  device: Device,
  signal: AbortSignal,
  request: (worker: Worker) => Request,
  slots = (worker: Worker): Slots => worker.calls,
): Promise<Json> {
  for (;;) {
    const worker = await workerOf(device);
    try {
      const sent = await slots(worker)(async () => {
        signal.throwIfAborted();
        // The worker may have been lost during the wait, which need not fail this request.
        return canStay(device, worker) ? { value: await worker.request(request(worker)) } : undefined;
      });
      if (sent) return sent.value;
    } catch (error) {
      if (error instanceof WorkerLost && error.hung) {
        // The stuck thread could still write, so the job lasts until its process is gone.
        worker.devices.delete(device.key);
        worker.killIfDrained();
        await worker.ended;
      }
      throw error;
    }
  }
}

/** Discards our candidate, logs out, and frees the device's place in its worker. */
export async function detach(device: Device): Promise<void> {
  const { worker, key, settings, context } = device;
  device.worker = undefined;
  if (!worker || worker.state() === "ended") return;
  try {
    await worker.ready;
    await worker.request({ message: { op: "detach", device: key }, timeoutMs: 2000 * settings.timeout });
  } catch (error) {
    const { log, target } = context;
    if (device.pending.candidate)
      log.warn(`${target}: a candidate may be left on it: ${describeError(error)}`);
    else log.debug(`${target}: logging out failed: ${describeError(error)}`);
  } finally {
    worker.devices.delete(key);
  }
}
