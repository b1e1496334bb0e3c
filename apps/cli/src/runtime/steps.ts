import type { Outcome, ProviderGap } from "@spindrift/engine";
import { printOutcome } from "../output/outcome.ts";
import { withProgress } from "../output/progress.ts";
import type { Terminal } from "../output/terminal.ts";
import type { Detached } from "./context.ts";
import { EXIT } from "./exit.ts";
import { printDetached } from "./runner.ts";

/** Shows the progress of `total` steps, prints a result for each machine, and gives the exit code. */
export async function reportSteps(
  terminal: Terminal,
  total: number,
  work: () => Promise<Outcome | Detached>,
  gaps: readonly ProviderGap[] = [],
): Promise<number> {
  const outcome = await withProgress(terminal, total, work);
  if ("run" in outcome) return printDetached(terminal, outcome);
  printOutcome(terminal, outcome, gaps);
  return outcome.ok ? EXIT.done : EXIT.failed;
}
