// Every call through a proxy loads this folder's client, so these files import nothing but Node's own.
import type { Socket } from "node:net";

/** Raise it with any change to the messages. Only the greeting's shape must never change. */
export const PROTOCOL = 1;
/** Far above the longest command line. */
export const LONGEST_REQUEST = 16 * 2 ** 20;
export const HEARTBEAT_MS = 10_000;

/** The proxy speaks first, so a client that gives up waiting knows that it has started nothing. */
export interface Greeting {
  readonly protocol: number;
  readonly pid: number;
}

export interface CommandRequest {
  readonly type: "call" | "status" | "reload" | "stop";
  /** The client's whole command line. */
  readonly argv: readonly string[];
  readonly cwd: string;
  /** What chooses the configuration's files, which must be the same for both. */
  readonly identity: string;
  /** Whether the client's standard output and standard error take colour. */
  readonly colours: { readonly stdout: boolean; readonly stderr: boolean };
}

/** One JSON object a line. */
type Request = CommandRequest | { readonly type: "interrupt" };

export type Reply =
  | { readonly type: "stdout" | "stderr"; readonly text: string }
  | { readonly type: "exit"; readonly code: number }
  /** Nothing was started, and the client should do the work itself. */
  | { readonly type: "decline" }
  | { readonly type: "heartbeat" };

export function send(socket: Socket, message: Greeting | Request | Reply): void {
  if (socket.writable) socket.write(`${JSON.stringify(message)}\n`);
}

/** A line that is too long or is not JSON ends the connection with an error. */
export function receive(socket: Socket, longest: number, onMessage: (message: unknown) => void): void {
  let partial = "";
  socket.setEncoding("utf8").on("data", (chunk: string) => {
    const lines = chunk.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    for (const line of lines) {
      let message: unknown;
      try {
        message = JSON.parse(line);
      } catch {
        // The parser's own message would quote the line, which may hold a secret.
        socket.destroy(new Error("a message is not JSON"));
      }
      if (socket.destroyed) return;
      onMessage(message);
    }
    if (partial.length > longest) socket.destroy(new Error(`a message is longer than ${longest} characters`));
  });
}
