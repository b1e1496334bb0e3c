import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { Duplex, Readable } from "node:stream";
import {
  type DriverContext,
  DriverError,
  describeError,
  type Json,
  type JsonObject,
  objectOf,
  overlay,
  parseMembers,
  readText,
  stringifyMembers,
  type Typed,
  withDeadline,
} from "@spindrift/core";
import pLimit, { type LimitFunction } from "p-limit";
import { notSetUp, WorkerLost } from "./errors.ts";
import { workerScript } from "./python.ts";
import { type Pending, type Question, type WorkerMessage, workerMessage } from "./wire.ts";

/** Parsing a large reply takes many times its size in memory, so few are allowed at once. */
const CALLS_IN_FLIGHT = 24;
const START_TIMEOUT_MS = 120_000;
/** How long other devices get to finish a change on a worker that is to be replaced. */
const DRAIN_MS = 30_000;
/** A little more than the worker allows itself for logging out. */
const STOP_TIMEOUT_MS = 7000;

/** A device, as far as its worker is concerned. */
export interface Attached {
  /** Its share of a worker, of which there is 1. */
  readonly share: number;
  pending: Pending;
}

export interface Request {
  readonly message: JsonObject;
  readonly timeoutMs: number;
  answer?(question: Question): Promise<Typed>;
}

export interface Worker {
  readonly pid: number | undefined;
  /** Resolves, once it can take requests, with why NAPALM cannot be imported, if so. */
  readonly ready: Promise<string | null>;
  readonly ended: Promise<void>;
  readonly devices: Map<number, Attached>;
  /** The generations of users' modules that it has been sent. */
  readonly snapshots: Set<number>;
  readonly calls: LimitFunction;
  /** Apart from `calls`, since a module waits for calls of its own. */
  readonly modules: LimitFunction;
  /** A draining worker has a thread that is stuck, and is killed once the rest have finished. */
  state(): "serving" | "draining" | "ended";
  tell(message: JsonObject): void;
  request(request: Request): Promise<Json>;
  killIfDrained(): void;
  stop(): Promise<void>;
}

export function startWorker(python: string, { env, log }: DriverContext): Worker {
  const child = spawn(python, ["-B", "-u", workerScript()], {
    // glibc would otherwise keep an arena of freed memory for each thread.
    env: { MALLOC_ARENA_MAX: "2", ...env },
    stdio: ["ignore", "pipe", "pipe", "pipe"],
  });
  const channel = child.stdio[3] as Duplex;
  const inFlight = new Map<number, Request & Deferred<Json>>();
  const devices = new Map<number, Attached>();
  const ready = deferred<string | null>();
  const ended = deferred<void>();
  let state: ReturnType<Worker["state"]> = "serving";
  let lastId = 0;
  let lastOutput = "";
  let death: string | undefined;

  function kill(why: string): void {
    death ??= why;
    child.kill("SIGKILL");
  }

  function killAfter(ms: number, why: string): NodeJS.Timeout {
    return setTimeout(() => kill(why), ms).unref();
  }

  function killIfDrained(): void {
    if (state !== "draining" || inFlight.size > 0) return;
    if (![...devices.values()].some(({ pending }) => pending.candidate))
      kill("was replaced after a call hung");
  }

  function end(why: string): void {
    if (state === "ended") return;
    state = "ended";
    death ??= why;
    clearTimeout(starting);
    const message = `The NAPALM worker (${python}) ${death} before it was ready${lastOutput && `: ${lastOutput}`}`;
    ready.reject(notSetUp(message, child.signalCode ?? undefined));
    for (const each of inFlight.values()) each.reject(new WorkerLost(`its worker ${death}`, false));
    for (const stream of child.stdio) stream?.destroy();
    ended.resolve();
  }

  function tell(message: JsonObject): void {
    if (channel.writable) channel.write(`${stringifyMembers(message)}\n`);
  }

  async function reply(id: number, number: number, question: Question): Promise<void> {
    try {
      const answer =
        question.about === "file" ? () => ({ value: readText(question.path) }) : inFlight.get(id)?.answer;
      if (!answer) throw new Error("The job has ended");
      tell(overlay({ op: "answer", number }, objectOf([{ ...(await answer(question)), key: "value" }])));
    } catch (error) {
      tell({ op: "answer", number, error: describeError(error) });
    }
  }

  function receive(message: WorkerMessage): void {
    if (message.type === "ready") {
      clearTimeout(starting);
      ready.resolve(message.napalmError);
    } else if (message.type === "pending") {
      const device = devices.get(message.device);
      if (device) device.pending = message.pending;
    } else if (message.type === "question") {
      void reply(message.id, message.number, message.question);
    } else if (message.type === "result") {
      inFlight.get(message.id)?.resolve(message.value);
    } else {
      const { id, kind, traceback } = message;
      inFlight.get(id)?.reject(new DriverError(kind, message.message, { cause: traceback }));
    }
  }

  async function request(request: Request): Promise<Json> {
    if (state === "ended") throw new WorkerLost(`its worker ${death}`, false);
    const { message, timeoutMs } = request;
    const id = ++lastId;
    const result = deferred<Json>();
    const expired = (): Error => {
      // Python cannot stop a thread, so the whole process has to go.
      if (state === "serving") killAfter(DRAIN_MS, "was replaced after a call hung");
      state = "draining";
      return new WorkerLost(`there was no answer within ${timeoutMs / 1000} s`, true);
    };
    inFlight.set(id, { ...request, ...result });
    try {
      tell({ ...message, id });
      return await withDeadline(() => result.promise, { timeoutMs, expired });
    } finally {
      inFlight.delete(id);
      killIfDrained();
    }
  }

  const starting = killAfter(START_TIMEOUT_MS, `took more than ${START_TIMEOUT_MS / 1000} s`);
  const broken = (error: Error): void => log.debug(`NAPALM worker ${child.pid}: ${describeError(error)}`);
  const lines = (input: Readable, each: (line: string) => void): void => {
    createInterface({ input }).on("line", each).on("error", broken);
  };
  channel.on("error", broken);
  lines(channel, (line) => {
    try {
      receive(workerMessage.parse(parseMembers(line)));
    } catch (error) {
      // A worker that is killed while it writes leaves half a line.
      log.debug(`NAPALM worker ${child.pid} sent something unreadable: ${describeError(error)}`);
      kill("broke off in the middle of a message");
    }
  });
  for (const output of [child.stdout, child.stderr]) {
    lines(output as Readable, (line) => {
      lastOutput = line.slice(0, 500);
      log.debug(`NAPALM worker ${child.pid}: ${line}`);
    });
  }
  const exit = (): void =>
    end(child.signalCode ? `was killed by ${child.signalCode}` : `exited with code ${child.exitCode}`);
  child.on("error", (error) => end(`could not be run (${error.message})`));
  child.on("close", exit);
  // "close" lets the last replies through, but never comes while a grandchild holds the pipes.
  child.on("exit", () => setTimeout(exit, 1000).unref());
  log.debug(`NAPALM worker ${child.pid} started with ${python}`);

  return {
    pid: child.pid,
    ready: ready.promise,
    ended: ended.promise,
    devices,
    snapshots: new Set(),
    calls: pLimit(CALLS_IN_FLIGHT),
    modules: pLimit(CALLS_IN_FLIGHT),
    state: () => state,
    tell,
    request,
    killIfDrained,
    async stop() {
      channel.end();
      const timer = killAfter(STOP_TIMEOUT_MS, "was stopped");
      await ended.promise;
      clearTimeout(timer);
    },
  };
}

type Deferred<T> = { promise: Promise<T>; resolve(value: T): void; reject(error: Error): void };

function deferred<T>(): Deferred<T> {
  let resolve!: (value: T) => void;
  let reject!: (error: Error) => void;
  const promise = new Promise<T>((...settlers) => {
    [resolve, reject] = settlers;
  });
  // Whoever awaits it sees the error; there may be nobody.
  promise.catch(() => undefined);
  return { promise, resolve, reject };
}
