import { type Context, createContext, Script } from "node:vm";
import { fail } from "../errors.ts";

const TIMEOUT_SECONDS = 2;

/** Runs work whose cost cannot be told beforehand, and gives `advice` if it takes too long. */
export type Watchdog = <T>(advice: string, work: () => T) => T;

// A script's timeout is the only way to interrupt a match that backtracks without end. The script is
// this fixed call: nothing from a template is ever run as JavaScript.
export function createWatchdog(): Watchdog {
  let runner: { script: Script; context: Context } | undefined;
  return (advice, work) => {
    runner ??= { script: new Script("work()"), context: createContext() };
    runner.context.work = work;
    try {
      return runner.script.runInContext(runner.context, { timeout: TIMEOUT_SECONDS * 1000 });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      return fail(`it took over ${TIMEOUT_SECONDS} seconds; ${advice}`);
    }
  };
}
