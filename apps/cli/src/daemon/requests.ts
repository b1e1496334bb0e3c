import { resolve } from "node:path";
import type { Engine, EngineStatus } from "@spindrift/engine";
import { Command, CommanderError } from "commander";
import { call } from "../commands/call.ts";
import { printable } from "../output/style.ts";
import { createTerminal, type Screen, type Terminal } from "../output/terminal.ts";
import { addCallOptions, CALL_USAGE, type CallFlags } from "../runtime/call-options.ts";
import { explain } from "../runtime/context.ts";
import { EXIT } from "../runtime/exit.ts";
import { addGlobalOptions, type GlobalOptions } from "../runtime/options.ts";
import { addressOf } from "../runtime/proxy/address.ts";
import type { CommandRequest } from "../runtime/proxy/protocol.ts";

export interface ProxyStatus extends EngineStatus {
  readonly pid: number;
  readonly configDir: string;
  readonly socket: string;
  readonly startedAt: string;
  readonly calls: { readonly running: number; readonly ended: number };
  /** Of the proxy's own process, without its drivers' workers. */
  readonly memory: { readonly rss: number; readonly heapUsed: number };
}

/** What a request may ask of the running proxy. */
export interface Service {
  readonly engine: Engine;
  readonly directory: string;
  status(): Promise<ProxyStatus>;
  reload(): Promise<string>;
  /** Resolves once the last connection to a device is closed. */
  stop(): Promise<void>;
  /** Whether files that only a restart reads have changed. */
  isOutdated(): Promise<boolean>;
}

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

/** Runs a client's command as its own process would have. Undefined declines it. */
export async function serve(
  service: Service,
  request: CommandRequest,
  screen: Screen,
  signal: AbortSignal,
): Promise<number | undefined> {
  const parsed = parse(request);
  if (!parsed || parsed.options.temporal !== undefined) return undefined;
  const { args, options } = parsed;
  if (
    options.configDir !== undefined &&
    addressOf(options.configDir, request.cwd).directory !== service.directory
  )
    return undefined;

  const { engine } = service;
  const terminal = createTerminal(options, screen);
  if (request.type !== "stop" && (await service.isOutdated())) {
    terminal.diagnose({
      severity: "warning",
      message: "the main, master or provider settings have changed since the proxy started",
      hint: "Restart the proxy. Until then each call works without it.",
    });
    if (request.type === "call") return undefined;
  }
  try {
    if (request.type === "call") {
      const flags = { ...options, jobLog: options.jobLog && resolve(request.cwd, options.jobLog) };
      return await call({ engine, terminal, signal, onEvent: terminal.report }, args, flags);
    }
    if (request.type === "status") showStatus(terminal, await service.status());
    else if (request.type === "reload") terminal.note(await service.reload());
    else await service.stop();
    return EXIT.done;
  } catch (error) {
    if (!signal.aborted) return explain(terminal, error, engine.deployContext().mask);
    terminal.note("Stopped.");
    return EXIT.failed;
  }
}

function showStatus(terminal: Terminal, status: ProxyStatus): void {
  const { pid, configDir, socket, startedAt, devices, connections, modules, generation, calls, memory } =
    status;
  const lines = [
    `Proxy for ${configDir}, pid ${pid}, up since ${startedAt}`,
    `Socket:   ${socket}`,
    `Devices:  ${devices}, of which ${connections} in use`,
    `Modules:  ${modules}, generation ${generation}`,
    `Calls:    ${calls.running} running, ${calls.ended} ended`,
    `Memory:   ${Math.round(memory.rss / 1e6)} MB, without workers`,
    ...status.problems.map((problem) => `Problem:  ${problem}`),
  ];
  terminal.result(status, () => printable(lines.join("\n")));
}
