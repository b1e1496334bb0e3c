import { resolve } from "node:path";
import { Command, CommanderError } from "commander";
import { statusText } from "../output/proxy.ts";
import { createTerminal, type Streams } from "../output/terminal.ts";
import { addCallOptions, CALL_USAGE, type CallFlags } from "../runtime/call-options.ts";
import type { Handler } from "../runtime/context.ts";
import { reportError } from "../runtime/errors.ts";
import { EXIT } from "../runtime/exit.ts";
import { addGlobalOptions, type GlobalOptions } from "../runtime/options.ts";
import { addressOf } from "../runtime/proxy/address.ts";
import type { CommandRequest } from "../runtime/proxy/protocol.ts";
import type { Answer } from "./connection.ts";
import type { Service } from "./service.ts";

interface Parsed {
  readonly args: readonly string[];
  readonly options: GlobalOptions & CallFlags;
}

/** Undefined for help, a mistake or another command, all of which the client can deal with by itself. */
function parse({ type, argv }: CommandRequest): Parsed | undefined {
  const silence = (): void => undefined;
  const program = addGlobalOptions(new Command())
    .exitOverride()
    .configureOutput({ writeOut: silence, writeErr: silence });
  const command =
    type === "call" ? addCallOptions(program.command(CALL_USAGE)) : program.command("proxy [action]");
  let parsed: Parsed | undefined;
  command.action(() => {
    parsed = { args: command.args, options: command.optsWithGlobals() };
  });
  try {
    program.parse(argv, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
  }
  return parsed;
}

/** Runs clients' commands as their own processes would have. */
export function answerer(service: Service, call: Handler<CallFlags>): Answer {
  async function serve(
    request: CommandRequest,
    streams: Streams,
    signal: AbortSignal,
  ): Promise<number | undefined> {
    const parsed = parse(request);
    if (!parsed || parsed.options.temporal !== undefined) return undefined;
    const { args, options } = parsed;
    const { engine, address } = service;
    const { configDir } = options;
    if (configDir !== undefined && addressOf(configDir, request.cwd).directory !== address.directory)
      return undefined;

    const terminal = createTerminal(options, streams);
    if (request.type !== "stop" && (await service.isOutdated())) {
      terminal.warn(
        "the main, master or provider settings have changed since the proxy started",
        "Restart the proxy. Until then each call works without it.",
      );
      if (request.type === "call") return undefined;
    }
    try {
      if (request.type === "call") {
        const flags = { ...options, jobLog: options.jobLog && resolve(request.cwd, options.jobLog) };
        return await call({ engine, terminal, signal, onEvent: terminal.report }, args, flags);
      }
      if (request.type === "status") {
        const status = await service.status();
        terminal.result(status, () => statusText(status));
      } else if (request.type === "reload") terminal.note(await service.reload());
      else {
        service.stopping.abort();
        await service.stopped;
      }
      return EXIT.done;
    } catch (error) {
      if (!signal.aborted) return reportError(terminal, error, engine.deployContext().mask);
      terminal.note("Stopped.");
      return EXIT.failed;
    }
  }

  return async (request, streams, stop) => {
    const isCall = request.type === "call";
    if (service.stopping.signal.aborted && request.type !== "stop") return undefined;
    if (isCall && request.identity !== service.address.identity) return undefined;
    const running = serve(request, streams, stop.signal);
    return isCall ? service.track(running, stop) : running;
  };
}
