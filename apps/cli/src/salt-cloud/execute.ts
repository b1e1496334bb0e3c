import { type Config, describeConfig } from "@spindrift/config";
import { describeError, formatDiagnostic, isConfigError, isDriverError } from "@spindrift/core";
import type { Terminal } from "../output/terminal.ts";
import { withConfig } from "../runtime/config.ts";
import type { Context } from "../runtime/context.ts";
import { EXIT } from "../runtime/exit.ts";
import { chooseMode } from "./choose.ts";
import { CLOUD_EXIT, Failure, Refusal } from "./exit.ts";
import type { Mode, ModeResult } from "./mode.ts";
import { type CloudOptions, readFlags } from "./options.ts";
import type { Parsed } from "./parse.ts";
import { createSaltTerminal } from "./terminal.ts";

export async function execute(parsed: Parsed): Promise<number> {
  try {
    const { loading, optionsWith } = readFlags(parsed);
    return await withConfig(loading, async (config) => {
      const options = optionsWith(config);
      const terminal = createSaltTerminal(options);
      if (process.env.DUMP_SALT_CLOUD_CONFIG !== undefined) {
        return conclude(terminal, { result: describeConfig(config, undefined), ok: true });
      }
      const mode = chooseMode(options, parsed.positionals);
      if ("offline" in mode) return conclude(terminal, mode.offline(config, terminal));
      return runOnEngine(mode, options, config, terminal);
    });
  } catch (error) {
    throw asRefusal(error) ?? error;
  }
}

async function runOnEngine(
  mode: Mode,
  options: CloudOptions,
  config: Config,
  terminal: Terminal,
): Promise<number> {
  const { runOn } = await import("../runtime/context.ts");
  let refusal: Refusal | undefined;

  async function command(context: Context): Promise<number> {
    try {
      return conclude(terminal, await mode({ ...context, options }));
    } catch (error) {
      refusal = context.signal.aborted ? undefined : asRefusal(error);
      if (!refusal) throw error;
      refusal.message = context.engine.deployContext().mask(refusal.message);
      return refusal.code;
    }
  }

  const code = await runOn(terminal, command, { config, location: options.location });
  if (refusal) throw refusal;
  return code === EXIT.usage ? CLOUD_EXIT.usage : code;
}

function conclude(terminal: Terminal, { result, ok }: ModeResult): number {
  if (result) terminal.result(result);
  return ok ? CLOUD_EXIT.done : CLOUD_EXIT.failed;
}

/** Undefined for an error that nobody expected. */
function asRefusal(error: unknown): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (isDriverError(error)) return new Failure(describeError(error));
  if (!isConfigError(error)) return undefined;
  // Salt exits with 1 for a file that does not parse or render: a fault with a line, but in no one setting.
  const unreadable = error.diagnostics.some(
    ({ severity, key, at }) => severity === "error" && !key && at?.line,
  );
  const lines = error.diagnostics.map((one) => formatDiagnostic(one).replace(/(^|: )error: /, "$1"));
  return new (unreadable ? Failure : Refusal)(lines.join("\n"));
}
