import { usageError } from "@spindrift/core";
import type { WaveOptions } from "@spindrift/engine";
import type { Terminal } from "../output/terminal.ts";
import type { Context, Detached, Handler, Runner } from "./context.ts";
import { EXIT } from "./exit.ts";
import type { RunnerFlags } from "./options.ts";

export interface RunnerContext extends Context {
  readonly runner: Runner;
}

/** Gives a command the runner that its flags choose: the engine itself, or Temporal's workers. */
export function withRunner<Flags extends RunnerFlags>(
  handler: Handler<Flags, RunnerContext>,
): Handler<Flags> {
  return async (context, args, flags) => {
    const { temporal: address, detach = false } = flags;
    const work = (runner: Runner): Promise<number> => handler({ ...context, runner }, args, flags);
    if (address === undefined) {
      if (detach)
        throw usageError("--detach needs --temporal ADDRESS", "A run in this process ends with it.");
      return work(context.engine);
    }
    const { withTemporal, remoteRunner } = await import("./temporal.ts");
    return withTemporal(context, address, (temporal) =>
      work(remoteRunner(context, temporal, address, detach)),
    );
  };
}

export function wavesOf({ canary, batch, batchWait = 0, maxFailures }: RunnerFlags): WaveOptions {
  return { canary, batch, batchWaitMs: batchWait * 1000, maxFailures };
}

export function printDetached(terminal: Terminal, detached: Detached): number {
  terminal.result(detached, () => detached.run);
  return EXIT.done;
}
