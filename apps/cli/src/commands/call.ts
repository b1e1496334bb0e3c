import { parseArguments } from "@spindrift/config";
import {
  describeError,
  formatDiagnostic,
  type Json,
  type JsonObject,
  objectOf,
  usageError,
} from "@spindrift/core";
import type { Arguments, CallOutcome, CallResult, TargetList, TargetOptions } from "@spindrift/engine";
import { openJobLog } from "../output/job-log.ts";
import { highstate, type StateStyle } from "../output/salt/highstate.ts";
import { nested } from "../output/salt/nested.ts";
import { hang, type Paint, printable } from "../output/style.ts";
import type { Terminal } from "../output/terminal.ts";
import type { CallFlags } from "../runtime/call-options.ts";
import type { Context } from "../runtime/context.ts";
import { EXIT } from "../runtime/exit.ts";
import { type Detached, printDetached, wavesOf, withRunner } from "../runtime/runner.ts";

/** A proxy has one engine for many calls, and so gives each call a listener of its own. */
type CallContext = Omit<Context, "listen"> & Pick<TargetOptions, "onEvent">;

export function call(
  context: CallContext,
  [target = "", name, ...words]: readonly string[],
  flags: CallFlags,
): Promise<number> {
  const { signal, onEvent } = context;
  const { matcher, delimiter, timeout, failhard, skipUnsupported } = flags;
  // As in the proxy, a promise that one of the user's modules forgot must not end the other targets' jobs.
  if (process.listenerCount("unhandledRejection") === 0) {
    process.on("unhandledRejection", (error) => {
      const message = context.engine
        .deployContext()
        .mask(`an error was not handled: ${describeError(error)}`);
      context.terminal.diagnose({ severity: "warning", message });
    });
  }
  const targeting = { target, matcher, delimiter };
  const limits = { signal, onEvent, timeoutMs: timeout ? timeout * 1000 : undefined };
  return withRunner(context, flags, async (runner) => {
    if (flags.preview) return preview(context.terminal, await runner.targets(targeting, limits));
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
}

/** Prints a call's results as they arrive, and gives its exit code. */
export async function reportCall(
  { engine, terminal }: CallContext,
  { name, args }: { readonly name: string; readonly args: Arguments },
  flags: CallFlags,
  run: (onResult: (result: CallResult) => void) => Promise<CallOutcome | Detached>,
): Promise<number> {
  const opts = { ...engine.config.master.values, ...engine.config.main.values };
  const style = {
    mode: flags.stateOutput ?? String(opts.state_output ?? "full").toLowerCase(),
    verbose: flags.stateVerbose ?? opts.state_verbose !== false,
  };
  const complain = complainer(terminal);
  const log =
    flags.jobLog === undefined
      ? undefined
      : openJobLog(flags.jobLog, name, args, engine.deployContext().mask);
  const calling = run((result) => {
    log?.record(result);
    // For people an error stands under its target, unless it has more to say than a line or has company.
    const inPlace = terminal.format === "table" && result.error?.code !== "refused" && !result.states;
    if (!inPlace) complain(result);
    if (terminal.format === "json") return;
    terminal.result(documentOf([result]), (paint) => forPeople(paint, result, style));
  });
  await Promise.allSettled([calling]);
  const logFault = log?.close();
  if (logFault) terminal.diagnose({ severity: "error", message: logFault });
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
  failures.forEach(complainer(terminal));
  return failures.length > 0 ? EXIT.failed : EXIT.done;
}

/** As in Salt, an error stands in for the result: as text, or for a refusal as a list of texts. */
function documentOf(results: readonly CallResult[]): JsonObject {
  const answerOf = ({ result, error }: CallResult): Json => {
    if (result !== undefined || !error) return result ?? null;
    return error.diagnostics?.map(formatDiagnostic) ?? `ERROR: ${error.message}`;
  };
  return objectOf(results.map((each) => ({ key: each.target, value: answerOf(each), float: each.float })));
}

function forPeople(paint: Paint, answer: CallResult, style: StateStyle): string {
  const { target, result, states, error } = answer;
  if (states) return highstate(paint, target, result ?? {}, style);
  if (!error) return nested(paint, documentOf([answer]));
  const message = error.code === "refused" ? "Refused, so nothing was run" : error.message;
  return paint("red", printable(`${target}:\n    ERROR: ${hang(message, 4)}`));
}

/** Writes errors to standard error. A mistake in a file that many targets share is told once. */
function complainer(terminal: Terminal): (result: CallResult) => void {
  const told = new Set<string>();
  return ({ target, error }) => {
    if (!error) return;
    for (const diagnostic of error.diagnostics ?? [
      { severity: "error", message: `${target}: ${error.message}` },
    ]) {
      const text = formatDiagnostic(diagnostic);
      if (!told.has(text)) terminal.diagnose(diagnostic);
      told.add(text);
    }
  };
}
