import { spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { ReadStream, WriteStream } from "node:tty";
import { describeError } from "@spindrift/core";
import type { DeployContext, Reachable } from "@spindrift/engine";
import { readSettings } from "./settings.ts";
import { connect } from "./ssh/connect.ts";
import type { Master } from "./ssh/master.ts";
import { checkVersion } from "./ssh/program.ts";
import { exitOf, runQuietly, type Session, startSession } from "./ssh/session.ts";
import { quote } from "./words.ts";

export interface ShellOptions {
  /** A line for the machine's shell. Default: a login shell. */
  readonly command?: string | undefined;
  readonly stdin: Readable & { isTTY?: boolean; isRaw?: boolean; setRawMode?(raw: boolean): unknown };
  readonly stdout: Writable & { columns?: number; rows?: number };
  readonly stderr: Writable;
  readonly signal: AbortSignal;
}

type Undo = (() => unknown)[];

/** ssh takes over this process's terminal, and follows its size by itself. */
function onOwnTerminal(master: Master, { command, stdin, stdout, signal }: ShellOptions): Promise<number> {
  const args = [...master.session("-tt"), ...(command === undefined ? [] : [command])];
  return exitOf(master, spawn("ssh", args, { env: master.env, stdio: [stdin, stdout, stdout] }), signal);
}

/** Streams that stand for a terminal have no size that ssh could read, so `stty` sets it on the machine. */
function onOtherTerminal(context: DeployContext, master: Master, options: ShellOptions, undo: Undo): Session {
  const { command, stdin, stdout, signal } = options;
  const setSize = (): string => `stty rows ${stdout.rows || 24} cols ${stdout.columns || 80}`;
  const start = `stty sane; ${setSize()}; tty; exec "$SHELL" ${command === undefined ? "-l" : `-c ${quote(command)}`}`;
  const session = startSession(master, `sh -c ${quote(start)}`, { term: master.env.TERM || "vt100", signal });
  let device: string | undefined;
  let seen = "";
  function findDevice(data: Buffer): void {
    seen += data.toString("latin1");
    const found = /(\/dev\/\S+)\r\n/.exec(seen);
    if (!found) return;
    device = found[1];
    stdout.write(seen.replace(found[0], ""), "latin1");
    session.stdout.off("data", findDevice).pipe(stdout, { end: false });
  }
  session.stdout.on("data", findDevice);

  function resize(): void {
    if (device === undefined) return;
    session.stdin.cork();
    void runQuietly(master, `${setSize()} < ${quote(device)}`, signal)
      .catch((error: unknown) => context.log.debug(`The terminal keeps its size: ${describeError(error)}`))
      .finally(() => session.stdin.uncork());
  }
  const wasRaw = stdin.isRaw ?? false;
  stdin.setRawMode?.(true);
  stdout.on("resize", resize);
  undo.push(
    () => stdin.setRawMode?.(wasRaw),
    () => stdout.off("resize", resize),
  );
  return session;
}

async function overStreams(context: DeployContext, master: Master, given: ShellOptions): Promise<number> {
  const { command, stdin, stdout, stderr } = given;
  // When the reader goes away, as `head` does, nothing would drain the session.
  const broken = new AbortController();
  const stop = (error: unknown): void => broken.abort(error);
  const signal = AbortSignal.any([given.signal, broken.signal]);
  stdout.on("error", stop);
  const undo: Undo = [() => stdout.off("error", stop)];
  try {
    const session = stdin.isTTY
      ? onOtherTerminal(context, master, { ...given, signal }, undo)
      : startSession(master, command, { signal });
    if (!stdin.isTTY) session.stdout.pipe(stdout, { end: false });
    session.stderr.pipe(stderr, { end: false });
    stdin.pipe(session.stdin);
    undo.push(() => stdin.unpipe(session.stdin).pause());
    return await session.exit;
  } finally {
    for (const step of undo) step();
  }
}

/** Logs in as a deploy would, without waiting for the machine, and returns the remote exit code. */
export async function openShell(
  context: DeployContext,
  target: Reachable,
  options: ShellOptions,
): Promise<number> {
  const { stdin, stdout, signal } = options;
  const settings = readSettings(context, target.settings);
  const progress = (message: string): void => context.log.debug(message);
  await checkVersion(context.config.env);
  const connection = await connect(context, { target, settings, patient: false, signal, progress });
  try {
    const isOwn = stdin instanceof ReadStream && stdout instanceof WriteStream;
    return await (isOwn ? onOwnTerminal(connection, options) : overStreams(context, connection, options));
  } finally {
    await connection.close();
  }
}
