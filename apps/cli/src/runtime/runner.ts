import { usageError } from "@spindrift/core";
import type { CallOutcome, Engine, Outcome, Planner, WaveOptions } from "@spindrift/engine";
import type { Terminal } from "../output/terminal.ts";
import type { Context } from "./context.ts";
import { EXIT } from "./exit.ts";
import type { RunnerFlags } from "./options.ts";

/** A run that was started on Temporal and not waited for. */
export interface Detached {
  readonly run: string;
}

/** Where a command's work is done: in this process, or by Temporal's workers. */
export interface Runner extends Planner {
  apply(...given: Parameters<Engine["apply"]>): Promise<Outcome | Detached>;
  call(...given: Parameters<Engine["call"]>): Promise<CallOutcome | Detached>;
}

export async function withRunner(
  context: Omit<Context, "listen">,
  { temporal: address, detach }: RunnerFlags,
  work: (runner: Runner) => Promise<number>,
): Promise<number> {
  if (address !== undefined)
    return (await import("./temporal/runner.ts")).withRemoteRunner(context, address, detach === true, work);
  if (detach) throw usageError("--detach needs --temporal ADDRESS", "A run in this process ends with it.");
  return work(context.engine);
}

export function wavesOf({ canary, batch, batchWait = 0, maxFailures }: RunnerFlags): WaveOptions {
  return { canary, batch, batchWaitMs: batchWait * 1000, maxFailures };
}

export function printDetached(terminal: Terminal, detached: Detached): number {
  terminal.result(detached, () => detached.run);
  return EXIT.done;
}
