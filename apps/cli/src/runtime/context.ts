import { constants } from "node:os";
import type { CallOutcome, Engine, EngineEvent, EngineOptions, Outcome, Planner } from "@spindrift/engine";
import { createTerminal, type Terminal } from "../output/terminal.ts";
import { readData } from "./data.ts";
import { openEngine } from "./engine.ts";
import { reportError } from "./errors.ts";
import type { GlobalOptions } from "./options.ts";

export interface Context {
  readonly engine: Engine;
  readonly terminal: Terminal;
  /** Aborts on Ctrl-C and its like, with the name of the signal as the cause of its reason. */
  readonly signal: AbortSignal;
  /** Set where one engine serves many commands, as in the proxy: it takes this command's events alone. */
  readonly onEvent?: (event: EngineEvent) => void;
}

/** A run that was started on Temporal and not waited for. */
export interface Detached {
  readonly run: string;
}

/** Where a command's work is done: in this process, or by Temporal's workers. */
export interface Runner extends Planner {
  apply(...given: Parameters<Engine["apply"]>): Promise<Outcome | Detached>;
  power(...given: Parameters<Engine["power"]>): Promise<Outcome | Detached>;
  call(...given: Parameters<Engine["call"]>): Promise<CallOutcome | Detached>;
}

/** What a command's file exports as `run`. It gives its exit code. */
export type Handler<Flags = object, Given = Context> = (
  context: Given,
  args: readonly string[],
  flags: Flags,
) => Promise<number>;

/** Opens the engine, runs one command, and turns whatever it throws into a message and an exit code. */
export async function runCommand(
  options: GlobalOptions,
  command: (context: Context) => Promise<number>,
): Promise<number> {
  const terminal = createTerminal(options);
  try {
    const data = options.data === undefined ? undefined : await readData(options.data);
    return await runOn(terminal, command, { directory: options.configDir, data });
  } catch (error) {
    return reportError(terminal, error);
  }
}

/** As `runCommand`, for a command that prints in its own way. */
export async function runOn(
  terminal: Terminal,
  command: (context: Context) => Promise<number>,
  engineOptions: EngineOptions,
): Promise<number> {
  const stop = new AbortController();
  let stopCode: number | undefined;
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(name, () => {
      stopCode = 128 + constants.signals[name];
      if (stop.signal.aborted) process.exit(stopCode);
      stop.abort(new Error("Stopped", { cause: name }));
    });
  }

  let engine: Engine | undefined;
  try {
    engine = await openEngine({ ...engineOptions, signal: stop.signal }, terminal.report);
    const code = await command({ engine, terminal, signal: stop.signal });
    return stopCode ?? code;
  } catch (error) {
    if (!stopCode) return reportError(terminal, error, engine?.deployContext().mask);
    terminal.note("Stopped.");
    return stopCode;
  } finally {
    await engine?.close();
  }
}
