import { createServer } from "node:net";
import { setTimeout } from "node:timers/promises";
import { describeError } from "@spindrift/core";
import { createEngine, type Engine } from "@spindrift/engine";
import { createTerminal, type Terminal } from "../output/terminal.ts";
import type { CallFlags } from "../runtime/call-options.ts";
import type { Handler } from "../runtime/context.ts";
import { reportError, warnOfUnhandledRejections } from "../runtime/errors.ts";
import { EXIT } from "../runtime/exit.ts";
import type { GlobalOptions } from "../runtime/options.ts";
import { type Answer, handleConnection } from "./connection.ts";
import { answerer } from "./requests.ts";
import { createService, type Service } from "./service.ts";
import { listenExclusively } from "./socket.ts";

/** How long the last replies get to reach their clients. */
const FLUSH_MS = 2000;

/** Runs the proxy until it is told to stop. `call` is the command that it runs for its clients. */
export async function runProxy(options: GlobalOptions, call: Handler<CallFlags>): Promise<number> {
  const terminal = createTerminal(options);
  let engine: Engine | undefined;
  try {
    const places = { directory: options.configDir, programDir: import.meta.dirname };
    engine = await createEngine({ ...places, onEvent: terminal.report, persistent: true });
    const service = createService(engine, terminal, options.configDir);
    await listenUntilStopped(service, answerer(service, call), terminal);
    return EXIT.done;
  } catch (error) {
    return reportError(terminal, error, engine?.deployContext().mask);
  } finally {
    await engine?.close();
  }
}

async function listenUntilStopped(service: Service, answer: Answer, terminal: Terminal): Promise<void> {
  const { engine, address, stopping } = service;
  const { mask } = engine.deployContext();
  const warn = (message: string): void => terminal.warn(mask(message));
  const server = createServer((socket) => handleConnection(socket, warn, answer));
  const closed = new Promise((resolve) => server.once("close", resolve));
  // Only then, so that no second proxy opens the devices while this one is connected to them.
  const stopped = service.stopped.then(() => server.close());

  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.on(signal, () => (stopping.signal.aborted ? service.abortCalls() : stopping.abort()));
  }
  process.on("SIGHUP", () => void service.reload().catch((error) => reportError(terminal, error, mask)));
  warnOfUnhandledRejections(engine, terminal);

  await listenExclusively(server, address);
  server.on("error", (error) => warn(`a client could not be accepted: ${describeError(error)}`));
  try {
    await service.announce(`Listening on ${address.socket}`);
  } catch (error) {
    server.close();
    throw error;
  }
  await stopped;
  await Promise.race([closed, setTimeout(FLUSH_MS)]);
}
