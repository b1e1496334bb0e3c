import { describeError, isConfigError, isDriverError } from "@spindrift/core";
import type { Engine, ProviderGap } from "@spindrift/engine";
import type { Terminal } from "../output/terminal.ts";
import { EXIT } from "./exit.ts";

/** Gives the exit code. */
export function reportError(
  terminal: Terminal,
  error: unknown,
  mask = (text: string): string => text,
): number {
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
  terminal.error(isSafe ? message : mask(message), hint);
  if (error instanceof Error && error.stack) {
    terminal.report({ type: "log", level: "debug", target: undefined, message: mask(error.stack) });
  }
  return EXIT.failed;
}

/** A promise that one of the user's modules forgot must not end the work on every other target. */
export function warnOfUnhandledRejections(engine: Engine, terminal: Terminal): void {
  process.on("unhandledRejection", (error) => {
    terminal.warn(engine.deployContext().mask(`an error was not handled: ${describeError(error)}`));
  });
}

/** Gives the exit code. */
export function reportListingGaps(terminal: Terminal, gaps: readonly ProviderGap[]): number {
  for (const { provider, reason, misconfigured } of gaps)
    terminal.error(`${provider}: ${misconfigured ? "not listed, because of its settings" : reason}`);
  if (gaps.some(({ misconfigured }) => misconfigured)) return EXIT.usage;
  return gaps.length > 0 ? EXIT.failed : EXIT.done;
}
