import type { Socket } from "node:net";
import { describeError } from "@spindrift/core";
import * as z from "zod";
import type { Streams } from "../output/terminal.ts";
import {
  type CommandRequest,
  HEARTBEAT_MS,
  LONGEST_REQUEST,
  PROTOCOL,
  receive,
  send,
} from "../runtime/proxy/protocol.ts";

const REQUEST_TIMEOUT_MS = 60_000;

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

/** Gives the exit code, or undefined to decline. */
export type Answer = (
  request: CommandRequest,
  streams: Streams,
  stop: AbortController,
) => Promise<number | undefined>;

/** One connection carries one command. A client that goes away stops it, as Ctrl-C would. */
export function handleConnection(socket: Socket, warn: (message: string) => void, answer: Answer): void {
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

  async function respond(command: CommandRequest): Promise<void> {
    const stream = (type: "stdout" | "stderr"): Streams["stdout"] => ({
      colour: command.colours[type],
      write: (text) => send(socket, { type, text }),
    });
    const streams = { cwd: command.cwd, stdout: stream("stdout"), stderr: stream("stderr") };
    const code = await answer(command, streams, stop);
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
      respond(data).catch((error) => socket.destroy(new Error(describeError(error))));
    }
  });
}
