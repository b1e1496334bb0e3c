import { DriverError, describeError } from "@spindrift/core";
import type { Client, ClientCallback, ClientChannel } from "ssh2";

export interface Running {
  readonly channel: ClientChannel;
  /** The exit code, once all output has been read. Rejects if the connection is lost first. */
  readonly exit: Promise<number>;
}

const SIGNALS: Readonly<Record<string, number>> = {
  HUP: 1,
  INT: 2,
  QUIT: 3,
  ABRT: 6,
  KILL: 9,
  SEGV: 11,
  PIPE: 13,
  TERM: 15,
};

function lost(cause?: unknown): DriverError {
  const reason = cause === undefined ? "" : `: ${describeError(cause)}`;
  return new DriverError("passing", `The SSH connection was lost${reason}`, { cause });
}

/** Listens inside ssh2's callback, as a quick command's exit can arrive in the same packet. */
export function startChannel(open: (callback: ClientCallback) => Client): Promise<Running> {
  return new Promise<Running>((started, failed) => {
    open((error, channel) => {
      if (error) return failed(error);
      let code: number | undefined;
      channel.on("exit", (status: number | null, signal?: string) => {
        code = status ?? 128 + (SIGNALS[signal?.replace(/^SIG/, "") ?? ""] ?? 127);
      });
      const exit = new Promise<number>((resolve, reject) => {
        const errorsRead = new Promise((done) => channel.stderr.once("end", done));
        channel.on("error", (cause: unknown) => reject(lost(cause)));
        channel.on(
          "close",
          () => void errorsRead.then(() => (code === undefined ? reject(lost()) : resolve(code))),
        );
      });
      started({ channel, exit });
    });
  }).catch((error: unknown) => {
    throw lost(error);
  });
}
