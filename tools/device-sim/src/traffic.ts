import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Undo } from "./clock.ts";

export interface Counts {
  /** Candidates made the running config, timed or not. Confirmations and rollbacks are not counted. */
  commits: number;
  /** Candidates sent to the device, accepted or not. */
  loads: number;
  /** Accepted logins. eAPI logs in with every request. */
  logins: number;
  refusedLogins: number;
  connections: number;
  openConnections: number;
}

/** A pattern is matched against the entries of `Device.commands`. */
export interface Faults {
  /** Cuts every connection that is open now. */
  dropConnections(): void;
  /** Resets every new connection. */
  refuse(): Undo;
  /** Holds matching commands, or all of them, unanswered. When undone they run, even if the client has left. */
  hang(pattern?: RegExp): Undo;
  /** Delays every exchange, in real time. */
  latency(ms: number): Undo;
  /** Answers matching commands with the vendor's error. */
  reject(pattern: RegExp): Undo;
  /** Cuts the connection in place of running the next matching command. */
  dropOn(pattern: RegExp): void;
  /** Runs the next matching command, then cuts the connection in place of answering. */
  loseReply(pattern: RegExp): void;
  /** `loseReply` for the next exchange that commits. */
  loseCommitReply(): void;
}

/** Everything that reaches one device: its socket, the record of what came, and the faults in the way. */
export interface Traffic {
  readonly counts: Counts;
  readonly commands: string[];
  readonly faults: Faults;
  rejects(command: string): boolean;
  /** Runs one request under the faults. Without a reply, the caller cuts the connection. */
  exchange<Reply>(commands: readonly string[], run: () => Reply): Promise<Reply | undefined>;
  listen(accept: (socket: Socket) => void): Promise<number>;
  close(): Promise<void>;
}

function hold<T>(set: Set<T>, item: T): Undo {
  set.add(item);
  return () => void set.delete(item);
}

export function createTraffic(history: number): Traffic {
  const counts = { commits: 0, loads: 0, logins: 0, refusedLogins: 0, connections: 0, openConnections: 0 };
  const commands: string[] = [];
  const sockets = new Set<Socket>();
  const refusals = new Set<object>();
  const delays = new Set<{ ms: number }>();
  const hangs = new Set<{ pattern: RegExp; waiting: (() => void)[] }>();
  const rejections = new Set<{ pattern: RegExp }>();
  const drops = new Set<RegExp>();
  const losses = new Set<RegExp>();
  let commitRepliesToLose = 0;
  const server = createServer({ noDelay: true });

  const faults: Faults = {
    dropConnections() {
      for (const socket of sockets) socket.destroy();
    },
    refuse: () => hold(refusals, {}),
    hang(pattern = /^/) {
      const waiting: (() => void)[] = [];
      const lift = hold(hangs, { pattern, waiting });
      return () => {
        lift();
        for (const resume of waiting) resume();
      };
    },
    latency: (ms) => hold(delays, { ms }),
    reject: (pattern) => hold(rejections, { pattern }),
    dropOn: (pattern) => void drops.add(pattern),
    loseReply: (pattern) => void losses.add(pattern),
    loseCommitReply: () => void commitRepliesToLose++,
  };

  return {
    counts,
    commands,
    faults,
    rejects: (command) => [...rejections].some(({ pattern }) => command.search(pattern) >= 0),

    async exchange(batch, run) {
      const matches = (pattern: RegExp): boolean => batch.some((command) => command.search(pattern) >= 0);
      const spend = (patterns: Set<RegExp>): boolean =>
        [...patterns].some((pattern) => matches(pattern) && patterns.delete(pattern));

      for (const command of batch) commands.push(command);
      commands.splice(0, commands.length - history);
      for (const { ms } of delays) await sleep(ms);
      for (const { pattern, waiting } of hangs) {
        if (matches(pattern)) await new Promise<void>((resume) => waiting.push(resume));
      }
      if (spend(drops)) return undefined;

      const commitsBefore = counts.commits;
      const reply = run();
      if (counts.commits > commitsBefore && commitRepliesToLose > 0) {
        commitRepliesToLose--;
        return undefined;
      }
      return spend(losses) ? undefined : reply;
    },

    async listen(accept) {
      server.on("connection", (socket) => {
        counts.connections++;
        counts.openConnections = sockets.add(socket).size;
        socket.on("error", () => socket.destroy());
        socket.on("close", () => {
          sockets.delete(socket);
          counts.openConnections = sockets.size;
        });
        if (refusals.size > 0) socket.resetAndDestroy();
        else accept(socket);
      });
      await once(server.listen(0, "127.0.0.1"), "listening");
      return (server.address() as AddressInfo).port;
    },

    async close() {
      if (!server.listening) return;
      const closed = once(server.close(), "close");
      faults.dropConnections();
      await closed;
    },
  };
}
