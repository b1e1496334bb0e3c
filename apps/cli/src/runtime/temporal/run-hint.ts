import { isDriverError } from "@spindrift/core";
import type { Terminal } from "../../output/terminal.ts";

/**
 * Runs `work`, which says through `doubt` which run may be going. If `work` fails, or the process ends first,
 * as it does at a second Ctrl-C, the user is told how to find that run.
 */
export async function tellingOfRun<Result>(
  terminal: Terminal,
  address: string,
  work: (doubt: (run: string | undefined) => void) => Promise<Result>,
): Promise<Result> {
  let run: string | undefined;
  function tell(): void {
    if (!run) return;
    terminal.note(`The run ${run} may still be going.`);
    terminal.note(`  To watch it:  spindrift runs watch ${run} --temporal ${address}`);
    terminal.note(`  To cancel it: spindrift runs cancel ${run} --temporal ${address}`);
  }

  process.once("exit", tell);
  try {
    return await work((id) => {
      run = id;
    });
  } catch (error) {
    const hasEnded = isDriverError(error) && ["broke-off", "stack-busy"].includes(error.code ?? "");
    if (!hasEnded) tell();
    throw error;
  } finally {
    process.off("exit", tell);
  }
}
