import { once } from "node:events";
import { isDeepStrictEqual } from "node:util";
import { type Config, loadConfig } from "@spindrift/config";
import type { Engine } from "@spindrift/engine";
import type { ProxyStatus } from "../output/proxy.ts";
import { plural, printable } from "../output/style.ts";
import type { Terminal } from "../output/terminal.ts";
import { type Address, addressOf } from "../runtime/proxy/address.ts";

/** How long calls in flight get to end, once the proxy is asked to stop. */
const GRACE_MS = 60_000;

/** The running proxy's engine and its calls, apart from how clients reach them. */
export interface Service {
  readonly engine: Engine;
  readonly address: Address;
  /** Aborting it stops the proxy. */
  readonly stopping: AbortController;
  /** Resolves once the last connection to a device is closed. */
  readonly stopped: Promise<void>;
  /** Counts a call as in flight until it ends. */
  track<Result>(call: Promise<Result>, stop: AbortController): Promise<Result>;
  abortCalls(): void;
  status(): Promise<ProxyStatus>;
  /** Logs an event with what is loaded, and returns the text. */
  announce(event: string): Promise<string>;
  reload(): Promise<string>;
  /** Whether a command that read the files now would find other settings than the proxy did at its start. */
  isOutdated(): Promise<boolean>;
}

export function createService(engine: Engine, log: Terminal, directory: string | undefined): Service {
  const address = addressOf(directory);
  const startedAt = new Date().toISOString();
  const calls = new Map<AbortController, Promise<unknown>>();
  let ended = 0;
  const stopping = new AbortController();

  function abortCalls(): void {
    for (const call of calls.keys()) call.abort(new Error("The proxy was stopped"));
  }

  async function drain(): Promise<void> {
    log.note(`Stopping, with ${plural(calls.size, "call")} in flight.`);
    const deadline = setTimeout(abortCalls, GRACE_MS);
    await Promise.allSettled(calls.values());
    clearTimeout(deadline);
    await engine.close();
  }

  async function announce(event: string): Promise<string> {
    const { devices, modules, problems } = await engine.status();
    const summary = `${event}: ${plural(devices, "device")}, ${plural(modules, "module")}.`;
    const text = printable([summary, ...problems].join("\n  "));
    log.note(text);
    return text;
  }

  return {
    engine,
    address,
    stopping,
    stopped: once(stopping.signal, "abort").then(drain),
    track(call, stop) {
      calls.set(stop, call);
      return call.finally(() => {
        calls.delete(stop);
        ended++;
      });
    },
    abortCalls,
    async status() {
      const { rss, heapUsed } = process.memoryUsage();
      const about = { pid: process.pid, configDir: address.directory, socket: address.socket, startedAt };
      const loaded = await engine.status();
      return { ...about, ...loaded, calls: { running: calls.size, ended }, memory: { rss, heapUsed } };
    },
    announce,
    reload: () => engine.reload().then(() => announce("Reloaded")),
    async isOutdated() {
      const [now] = await Promise.allSettled([loadConfig({ directory, stores: engine.config.stores })]);
      // A command that works alone meets the same error, and reports it.
      return (
        now.status === "rejected" || !isDeepStrictEqual(settingsOf(now.value), settingsOf(engine.config))
      );
    },
  };
}

function settingsOf({ main, master, providers, problems }: Config): unknown[] {
  return [
    main.values,
    master.values,
    Array.from(providers, ([id, { settings }]) => [id, settings.values]),
    problems.filter(({ severity, subject }) => severity === "error" && subject?.kind !== "profile").length,
  ];
}
