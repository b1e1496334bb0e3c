import { parseArguments } from "@spindrift/config";
import { usageError } from "@spindrift/core";
import type { Arguments, CallOutcome, CallResult, TargetList } from "@spindrift/engine";
import { callText, documentOf, errorReporter } from "../output/call.ts";
import { openJobLog } from "../output/job-log.ts";
import { nested } from "../output/salt/nested.ts";
import type { Terminal } from "../output/terminal.ts";
import type { CallFlags } from "../runtime/call-options.ts";
import type { Context, Detached, Handler } from "../runtime/context.ts";
import { warnOfUnhandledRejections } from "../runtime/errors.ts";
import { EXIT } from "../runtime/exit.ts";
import { printDetached, wavesOf, withRunner } from "../runtime/runner.ts";

export const run: Handler<CallFlags> = withRunner(async (context, [target = "", name, ...words], flags) => {
  const { engine, runner, terminal, signal, onEvent } = context;
  const { matcher, delimiter, timeout, failhard, skipUnsupported } = flags;
  // The proxy has done so already.
  if (process.listenerCount("unhandledRejection") === 0) warnOfUnhandledRejections(engine, terminal);
  const targeting = { target, matcher, delimiter };
  const limits = { signal, onEvent, timeoutMs: timeout ? timeout * 1000 : undefined };
  if (flags.preview) return preview(terminal, await runner.targets(targeting, limits));
  if (name === undefined)
    throw usageError(
      "Name a function after the target",
      `\`spindrift call '${target}' sys.list_functions\` lists those there are.`,
    );
  const args = parseArguments(words);
  const maskedCopy = flags.jobLog !== undefined;
  const options = { ...limits, ...wavesOf(flags), failhard, skipUnsupported, maskedCopy };
  return reportCall(context, { name, args }, flags, (onResult) =>
    runner.call(targeting, name, args, { ...options, onResult }),
  );
});

/** Prints a call's results as they arrive, and gives its exit code. */
export async function reportCall(
  { engine, terminal }: Context,
  { name, args }: { readonly name: string; readonly args: Arguments },
  flags: CallFlags,
  start: (onResult: (result: CallResult) => void) => Promise<CallOutcome | Detached>,
): Promise<number> {
  const opts = { ...engine.config.master.values, ...engine.config.main.values };
  const style = {
    mode: flags.stateOutput ?? String(opts.state_output ?? "full").toLowerCase(),
    verbose: flags.stateVerbose ?? opts.state_verbose !== false,
  };
  const report = errorReporter(terminal);
  const log =
    flags.jobLog === undefined
      ? undefined
      : openJobLog(flags.jobLog, name, args, engine.deployContext().mask);
  const calling = start((result) => {
    log?.record(result);
    // For people an error stands under its target, unless it has more to say than a line or has company.
    const inPlace = terminal.format === "table" && result.error?.code !== "refused" && !result.states;
    if (!inPlace) report(result);
    if (terminal.format === "json") return;
    terminal.result(documentOf([result]), (paint) => callText(paint, result, style));
  });
  await Promise.allSettled([calling]);
  const logFault = log?.close();
  if (logFault) terminal.error(logFault);
  const outcome = await calling;
  if ("run" in outcome) return printDetached(terminal, outcome);
  const { ok, results } = outcome;
  if (terminal.format === "json") terminal.result(documentOf(results));

  if (ok) return logFault ? EXIT.failed : EXIT.done;
  const ran = results.some(({ error }) => error?.code !== "refused" && error?.code !== "not-started");
  return ran ? EXIT.failed : EXIT.usage;
}

function preview(terminal: Terminal, { targets, failures }: TargetList): number {
  const ids = targets.map(({ id }) => id);
  terminal.result(ids, (paint) => nested(paint, ids));
  failures.forEach(errorReporter(terminal));
  return failures.length > 0 ? EXIT.failed : EXIT.done;
}
