import type { Readable, Writable } from "node:stream";
import type { DeployContext, Reachable } from "@spindrift/engine";
import { readSettings } from "./settings.ts";
import { startChannel } from "./ssh/channel.ts";
import { connect } from "./ssh/connect.ts";

export interface ShellOptions {
  /** A line for the machine's shell. Default: a login shell. */
  readonly command?: string | undefined;
  readonly stdin: Readable & { isTTY?: boolean; isRaw?: boolean; setRawMode?(raw: boolean): unknown };
  readonly stdout: Writable & { columns?: number; rows?: number };
  readonly stderr: Writable;
  readonly signal: AbortSignal;
}

/** Logs in as a deploy would, without waiting for the machine, and returns the remote exit code. */
export async function openShell(
  context: DeployContext,
  target: Reachable,
  { command, stdin, stdout, stderr, signal }: ShellOptions,
): Promise<number> {
  const settings = readSettings(context, target.settings);
  const progress = (message: string): void => context.log.debug(message);
  const { client, close } = await connect(context, { target, settings, patient: false, signal, progress });
  const undo: (() => unknown)[] = [close, () => signal.removeEventListener("abort", close)];
  signal.addEventListener("abort", close);
  try {
    signal.throwIfAborted();
    const size = (): { rows: number; cols: number } => ({
      rows: stdout.rows || 24,
      cols: stdout.columns || 80,
    });
    const pty = stdin.isTTY ? { term: context.config.env.TERM || "vt100", ...size() } : false;
    const { channel, exit } = await startChannel((callback) =>
      command === undefined ? client.shell(pty, callback) : client.exec(command, { pty }, callback),
    );
    if (pty) {
      const wasRaw = stdin.isRaw ?? false;
      const resize = (): void => channel.setWindow(size().rows, size().cols, 0, 0);
      stdin.setRawMode?.(true);
      stdout.on("resize", resize);
      undo.push(
        () => stdin.setRawMode?.(wasRaw),
        () => stdout.off("resize", resize),
      );
    }
    // When the reader goes away, as `head` does, nothing would drain the channel.
    const broken = new Promise<never>((_, reject) => {
      stdout.on("error", reject);
      undo.push(() => stdout.off("error", reject));
    });
    stdin.pipe(channel);
    undo.push(() => stdin.unpipe(channel).pause());
    channel.pipe(stdout, { end: false });
    channel.stderr.pipe(stderr, { end: false });
    return await Promise.race([exit, broken]);
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    for (const step of undo) step();
  }
}
