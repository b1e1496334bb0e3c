import { createServer, type Socket } from "node:net";
import { setTimeout } from "node:timers/promises";
import { describeError } from "@spindrift/core";
import { createEngine, type Engine } from "@spindrift/engine";
import * as z from "zod";
import { plural, printable } from "../output/style.ts";
import type { Screen, Terminal } from "../output/terminal.ts";
import { explain } from "../runtime/context.ts";
import { EXIT } from "../runtime/exit.ts";
import type { Address } from "../runtime/proxy/address.ts";
import {
  type CommandRequest,
  HEARTBEAT_MS,
  LONGEST_REQUEST,
  PROTOCOL,
  receive,
  send,
} from "../runtime/proxy/protocol.ts";
import { type Service, serve } from "./requests.ts";
import { isOutdated } from "./service.ts";
import { claim } from "./socket.ts";

/** How long calls in flight get to end, once the proxy is asked to stop. */
const GRACE_MS = 60_000;
const REQUEST_TIMEOUT_MS = 60_000;
/** How long the last replies get to reach their clients. */
const FAREWELL_MS = 2000;

const request = z.union([
  z.object({
    type: z.enum(["call", "status", "reload", "stop"]),
    argv: z.array(z.string()),
    cwd: z.string(),
    identity: z.string(),
    colours: z.object({ stdout: z.boolean(), stderr: z.boolean() }),
  }),
  z.object({ type: z.literal("interrupt") }),
]);

/** Runs the proxy until it is told to stop. Its log goes to `terminal`. */
export async function runProxy(
  address: Address,
  configDir: string | undefined,
  terminal: Terminal,
): Promise<number> {
  let engine: Engine | undefined;
  try {
    const options = { directory: configDir, programDir: import.meta.dirname, onEvent: terminal.report };
    engine = await createEngine({ ...options, persistent: true });
    await listenUntilStopped(engine, address, terminal, configDir);
    return EXIT.done;
  } catch (error) {
    return explain(terminal, error, engine?.deployContext().mask);
  } finally {
    await engine?.close();
  }
}

async function listenUntilStopped(
  engine: Engine,
  address: Address,
  terminal: Terminal,
  configDir: string | undefined,
): Promise<void> {
  const { mask } = engine.deployContext();
  const startedAt = new Date().toISOString();
  const calls = new Map<AbortController, Promise<unknown>>();
  let ended = 0;
  const stopping = new AbortController();
  const warn = (message: string): void => terminal.diagnose({ severity: "warning", message: mask(message) });
  const abortCalls = (): void => {
    for (const call of calls.keys()) call.abort(new Error("The proxy was stopped"));
  };

  const server = createServer((socket) => converse(socket, warn, answer));
  const closed = new Promise((resolve) => server.once("close", resolve));
  const stopped = new Promise((resolve) => stopping.signal.addEventListener("abort", resolve)).then(
    async () => {
      terminal.note(`Stopping, with ${plural(calls.size, "call")} in flight.`);
      const impatience = globalThis.setTimeout(abortCalls, GRACE_MS);
      await Promise.allSettled(calls.values());
      clearTimeout(impatience);
      await engine.close();
      // Only now, so that no second proxy opens the devices while this one holds them.
      server.close();
    },
  );

  const service: Service = {
    engine,
    directory: address.directory,
    isOutdated: () => isOutdated(engine.config, configDir),
    async status() {
      const { rss, heapUsed } = process.memoryUsage();
      const about = { pid: process.pid, configDir: address.directory, socket: address.socket, startedAt };
      return {
        ...about,
        ...(await engine.status()),
        calls: { running: calls.size, ended },
        memory: { rss, heapUsed },
      };
    },
    async reload() {
      await engine.reload();
      return announce("Reloaded");
    },
    stop() {
      stopping.abort();
      return stopped;
    },
  };

  async function announce(event: string): Promise<string> {
    const { devices, modules, problems } = await engine.status();
    const summary = `${event}: ${plural(devices, "device")}, ${plural(modules, "module")}.`;
    const text = printable([summary, ...problems.map((problem) => `  ${problem}`)].join("\n"));
    terminal.note(text);
    return text;
  }

  async function answer(
    asked: CommandRequest,
    screen: Screen,
    stop: AbortController,
  ): Promise<number | undefined> {
    if (stopping.signal.aborted && asked.type !== "stop") return undefined;
    if (asked.type !== "call") return serve(service, asked, screen, stop.signal);
    if (asked.identity !== address.identity) return undefined;
    const running = serve(service, asked, screen, stop.signal);
    calls.set(stop, running);
    return running.finally(() => {
      calls.delete(stop);
      ended++;
    });
  }

  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.on(signal, () => (stopping.signal.aborted ? abortCalls() : stopping.abort()));
  }
  process.on("SIGHUP", () => void service.reload().catch((error) => explain(terminal, error, mask)));
  // A promise that one of the user's modules forgot must not cost every device its connection.
  process.on("unhandledRejection", (error) => warn(`an error was not handled: ${describeError(error)}`));

  await claim(server, address);
  server.on("error", (error) => warn(`a client could not be accepted: ${describeError(error)}`));
  try {
    await announce(`Listening on ${address.socket}`);
  } catch (error) {
    server.close();
    throw error;
  }
  await stopped;
  await Promise.race([closed, setTimeout(FAREWELL_MS)]);
}

type Answerer = (
  request: CommandRequest,
  screen: Screen,
  stop: AbortController,
) => Promise<number | undefined>;

/** One connection carries one command. A client that goes away stops it, as Ctrl-C would. */
function converse(socket: Socket, warn: (message: string) => void, answer: Answerer): void {
  const stop = new AbortController();
  let begun = false;
  const heartbeat = setInterval(() => begun && send(socket, { type: "heartbeat" }), HEARTBEAT_MS);
  socket.setTimeout(REQUEST_TIMEOUT_MS, () => begun || socket.destroy());
  socket.on("close", () => {
    clearInterval(heartbeat);
    stop.abort(new Error("Stopped"));
  });
  socket.on("error", (error) => {
    // A system error here only says that the client has gone.
    if (!("code" in error)) warn(`a client was cut off: ${error.message}`);
  });

  async function carryOut(command: CommandRequest): Promise<void> {
    const outlet = (type: "stdout" | "stderr"): Screen["stdout"] => ({
      colour: command.colours[type],
      write: (text) => send(socket, { type, text }),
    });
    const code = await answer(
      command,
      { cwd: command.cwd, stdout: outlet("stdout"), stderr: outlet("stderr") },
      stop,
    );
    send(socket, code === undefined ? { type: "decline" } : { type: "exit", code });
    socket.end();
  }

  send(socket, { protocol: PROTOCOL, pid: process.pid });
  receive(socket, LONGEST_REQUEST, (message) => {
    const { data } = request.safeParse(message);
    if (data?.type === "interrupt") stop.abort(new Error("Stopped"));
    else if (!data || begun) socket.destroy(new Error(`its message is not one of protocol ${PROTOCOL}`));
    else {
      begun = true;
      carryOut(data).catch((error) => socket.destroy(new Error(describeError(error))));
    }
  });
}
