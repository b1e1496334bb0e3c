import { type Config, describeConfig } from "@spindrift/config";
import { describeError, formatDiagnostic, isConfigError, isDriverError } from "@spindrift/core";
import type { Terminal } from "../output/terminal.ts";
import type { Context } from "../runtime/context.ts";
import { EXIT } from "../runtime/exit.ts";
import { chooseMode } from "./choose.ts";
import { CLOUD_EXIT, Refusal } from "./exit.ts";
import type { Answer, Mode } from "./mode.ts";
import { type CloudOptions, settle } from "./options.ts";
import type { Parsed } from "./parse.ts";
import { createConsole } from "./terminal.ts";

export async function execute(parsed: Parsed): Promise<number> {
  try {
    const { options, config } = await settle(parsed);
    const terminal = createConsole(options);
    if (process.env.DUMP_SALT_CLOUD_CONFIG !== undefined) {
      return conclude(terminal, { result: describeConfig(config, undefined), ok: true });
    }
    const mode = chooseMode(options, parsed.positionals);
    if ("offline" in mode) return conclude(terminal, mode.offline(config, terminal));
    return await runOnEngine(mode, options, config, terminal);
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
      const known = context.signal.aborted ? undefined : asRefusal(error);
      if (!known) throw error;
      refusal = new Refusal(context.engine.deployContext().mask(known.message), known.code);
      return known.code;
    }
  }

  const code = await runOn(terminal, command, { config, location: options.location });
  if (refusal) throw refusal;
  return code === EXIT.usage ? CLOUD_EXIT.usage : code;
}

function conclude(terminal: Terminal, { result, ok }: Answer): number {
  if (result) terminal.result(result);
  return ok ? CLOUD_EXIT.done : CLOUD_EXIT.failed;
}

/** Undefined for an error that nobody expected. */
function asRefusal(error: unknown): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (isDriverError(error)) return new Refusal(describeError(error), CLOUD_EXIT.failed);
  if (!isConfigError(error)) return undefined;
  // Salt exits with 1 for a file that does not parse or render: a fault with a line, but in no one setting.
  const unreadable = error.diagnostics.some(
    ({ severity, key, at }) => severity === "error" && !key && at?.line,
  );
  const lines = error.diagnostics.map((one) => formatDiagnostic(one).replace(/(^|: )error: /, "$1"));
  return new Refusal(lines.join("\n"), unreadable ? CLOUD_EXIT.failed : CLOUD_EXIT.usage);
}
