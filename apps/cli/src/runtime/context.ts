import { constants } from "node:os";
import { describeError, isConfigError, isDriverError } from "@spindrift/core";
import { createDeployer } from "@spindrift/deploy";
import { createEngine, type Engine, type EngineEvent, type EngineOptions } from "@spindrift/engine";
import { createTerminal, type Terminal } from "../output/terminal.ts";
import { relayToSalt, type SaltRelay } from "./engine.ts";
import { EXIT } from "./exit.ts";
import type { GlobalOptions } from "./options.ts";

export interface Context {
  readonly engine: Engine;
  readonly terminal: Terminal;
  /** Aborts on Ctrl-C and its like, with the name of the signal as the cause of its reason. */
  readonly signal: AbortSignal;
  /** Passes the engine's events to `listener` until the returned function is called. */
  listen(listener: (event: EngineEvent) => void): () => void;
}

/** An engine with the deployer, whose machines' stages go on the Salt master's bus. */
export async function openEngine(
  options: EngineOptions,
  onEvent: (event: EngineEvent) => void,
): Promise<Engine> {
  let relay: SaltRelay | undefined;
  const engine = await createEngine({
    programDir: import.meta.dirname,
    deployer: createDeployer(),
    ...options,
    onEvent(event) {
      onEvent(event);
      relay?.send(event);
    },
  });
  relay = relayToSalt(engine);
  return { ...engine, close: async () => void (await Promise.all([relay.close(), engine.close()])) };
}

/** Opens the engine, runs one command, and turns whatever it throws into a message and an exit code. */
export function run(
  options: GlobalOptions,
  command: (context: Context) => Promise<number>,
  engineOptions: EngineOptions = {},
): Promise<number> {
  return runOn(createTerminal(options), command, { directory: options.configDir, ...engineOptions });
}

/** As `run`, for a command that prints in its own way. */
export async function runOn(
  terminal: Terminal,
  command: (context: Context) => Promise<number>,
  engineOptions: EngineOptions,
): Promise<number> {
  const listeners = new Set([terminal.report]);
  const stop = new AbortController();
  let stopCode: number = EXIT.interrupted;
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(name, () => {
      stopCode = 128 + constants.signals[name];
      if (stop.signal.aborted) process.exit(stopCode);
      stop.abort(new Error("Stopped", { cause: name }));
    });
  }

  let engine: Engine | undefined;
  try {
    engine = await openEngine(engineOptions, (event) => {
      for (const listener of listeners) listener(event);
    });
    const listen: Context["listen"] = (listener) => {
      listeners.add(listener);
      return () => listeners.delete(listener);
    };
    const code = await command({ engine, terminal, signal: stop.signal, listen });
    return stop.signal.aborted ? stopCode : code;
  } catch (error) {
    if (stop.signal.aborted) {
      terminal.note("Stopped.");
      return stopCode;
    }
    return explain(terminal, error, engine?.deployContext().mask);
  } finally {
    await engine?.close();
  }
}

export function explain(terminal: Terminal, error: unknown, mask = (text: string): string => text): number {
  if (isConfigError(error)) {
    for (const diagnostic of error.diagnostics) terminal.diagnose(diagnostic);
    return EXIT.usage;
  }
  const hint = isDriverError(error)
    ? undefined
    : "This was not expected. Run again with `-l debug` to see where it arose.";
  // A stale plan's message holds only what a plan shows, and is of no use without its sizes from sdb.
  const isSafe = isDriverError(error) && error.code === "stale-plan";
  const message = describeError(error);
  terminal.diagnose({ severity: "error", message: isSafe ? message : mask(message), hint });
  if (error instanceof Error && error.stack) {
    terminal.report({ type: "log", level: "debug", target: undefined, message: mask(error.stack) });
  }
  return EXIT.failed;
}
