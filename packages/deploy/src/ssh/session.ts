// One command on an open connection.
import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { DriverError, hasErrorCode, isDriverError } from "@spindrift/core";
import type { Master } from "./master.ts";

export interface Session extends Pick<ChildProcessWithoutNullStreams, "stdin" | "stdout" | "stderr"> {
  /** The exit code, once all output has been read. Rejects if the connection is lost first, or on an abort. */
  readonly exit: Promise<number>;
}

export interface SessionOptions {
  /** The type of terminal to run on, if any. */
  readonly term?: string | undefined;
  /** Keeps the command, which must be one line, out of this host's list of processes. */
  readonly isPrivate?: boolean;
  readonly signal: AbortSignal;
}

/** ssh's exit code for its own failures, which a command may give too. */
const SSH_FAILED = 255;

/** The first thing that ssh says if the server would not open the session, so that the command never ran. */
export const REFUSED = /^mux_client_request_session: session request failed/;
const NO_SESSION = "no-session";
const PAUSES_MS = [20, 100, 500, 2000, 5000];

/** A server with a low MaxSessions may still count the last command's session, which has only just ended. */
export async function onceAdmitted<T>(attempt: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (const pause of PAUSES_MS) {
    try {
      return await attempt();
    } catch (error) {
      if (!isDriverError(error) || error.code !== NO_SESSION) throw error;
      await setTimeout(pause);
      signal.throwIfAborted();
    }
  }
  return attempt();
}

export async function exitOf(master: Master, child: ChildProcess, signal: AbortSignal): Promise<number> {
  try {
    await once(child, "close", { signal });
  } catch (error) {
    child.kill();
    for (const stream of child.stdio) stream?.destroy();
    throw signal.aborted ? signal.reason : error;
  }
  const code = child.exitCode ?? SSH_FAILED;
  if (code !== SSH_FAILED || (await master.isAlive())) return code;
  throw new DriverError("passing", "The SSH connection was lost");
}

/** Without a command, it is a login shell. */
export function startSession(
  master: Master,
  command: string | undefined,
  { term, isPrivate, signal }: SessionOptions,
): Session {
  const terminal = term ? "-tt" : "-T";
  const file = isPrivate ? join(master.folder, randomUUID()) : undefined;
  if (file) writeFileSync(file, `RemoteCommand ${command?.replaceAll("%", "%%")}\n`, { mode: 0o600 });
  const args = file
    ? master.session(terminal, "-F", file)
    : [...master.session(terminal), ...(command === undefined ? [] : [command])];
  const child = spawn("ssh", args, { env: { ...master.env, TERM: term }, detached: true });
  const { stdin, stdout, stderr } = child;
  // A command may end without reading its input. Its exit code says how it went.
  stdin.on(
    "error",
    (error) => hasErrorCode(error, "EPIPE", "ECONNRESET", "ENOTCONN") || child.emit("error", error),
  );
  let firstWords = "";
  stderr.once("data", (data: Buffer | string) => {
    firstWords = String(data);
  });
  async function ended(): Promise<number> {
    const code = await exitOf(master, child, signal);
    if (code !== SSH_FAILED || !REFUSED.test(firstWords) || !master.log().includes("open failed"))
      return code;
    const details = { code: NO_SESSION, hint: "Check MaxSessions in its sshd_config." };
    throw new DriverError("passing", "The SSH server refused to open a session", details);
  }
  const exit = ended().finally(() => file && rmSync(file, { force: true }));
  return { stdin, stdout, stderr, exit };
}

/** Runs a command with no terminal, and keeps the end of its output. */
export async function runQuietly(
  master: Master,
  command: string,
  signal: AbortSignal,
  input?: NodeJS.ReadableStream,
): Promise<{ code: number; output: string }> {
  const unreadable = new AbortController();
  const { stdin, stdout, stderr, exit } = startSession(master, command, {
    signal: AbortSignal.any([signal, unreadable.signal]),
  });
  let output = "";
  for (const stream of [stdout, stderr]) {
    stream.setEncoding("utf8").on("data", (text: string) => {
      output = (output + text).slice(-2000);
    });
  }
  if (input) input.on("error", (error) => unreadable.abort(error)).pipe(stdin);
  else stdin.end();
  return { code: await exit, output: output.trim() };
}
