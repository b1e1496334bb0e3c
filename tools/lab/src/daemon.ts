import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { setTimeout } from "node:timers/promises";

/** A loopback port that was free a moment ago. */
export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Whether something listens on this loopback port. */
export function accepts(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

export interface Daemon {
  /** All that it has printed. */
  output(): string;
  /** Polls until `ready`, and fails with the output if the process ends or two minutes pass. */
  until(ready: () => boolean | Promise<boolean>): Promise<void>;
  /** Ends the process and its group. */
  stop(): Promise<void>;
}

export function startDaemon(command: string, args: readonly string[], env = process.env): Daemon {
  const child = spawn(command, args, { env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  let running = true;
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (data: Buffer) => {
      output += data;
    });
  }
  const ended = once(child, "exit").finally(() => {
    running = false;
  });
  return {
    output: () => output,
    async until(ready) {
      for (const deadline = Date.now() + 120_000; !(await ready()); await setTimeout(20)) {
        if (!running || Date.now() > deadline) throw new Error(`${command} never got ready:\n${output}`);
      }
    },
    async stop() {
      if (running && child.pid) process.kill(-child.pid, "SIGKILL");
      await ended;
    },
  };
}
