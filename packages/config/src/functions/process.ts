// Runs a user's command, with a deadline, a limit on its output and no terminal.
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { type Environment, hasErrorCode } from "@spindrift/core";
import { LIMITS } from "../limits.ts";

export interface Command {
  readonly argv: readonly string[];
  readonly cwd: string;
  readonly env: Environment;
  readonly stdin?: string | undefined;
  readonly umask?: string | undefined;
  readonly mergeErrors?: boolean | undefined;
  readonly seconds: number;
  /** Any of these ends it. */
  readonly signals?: readonly (AbortSignal | undefined)[];
}

export interface Finished {
  readonly pid: number;
  /** Negative for a signal, as in Python. */
  readonly retcode: number;
  readonly stdout: string;
  readonly stderr: string;
}

export const USUAL_SECONDS = 120;
const USUAL_PATH = ["/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin"];

/** The search path with the system's folders added, as Salt does. */
export function searchPath(env: Environment): string {
  return [...new Set([...(env.PATH?.split(delimiter) ?? []), ...USUAL_PATH])].filter(Boolean).join(delimiter);
}

export function mayAccess(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch (error) {
    if (hasErrorCode(error, "ENOENT", "ENOTDIR", "EACCES", "EPERM", "EROFS", "ELOOP", "ENAMETOOLONG"))
      return false;
    throw error;
  }
}

export function findProgram(name: string, env: Environment, cwd = "."): string | undefined {
  const folders = name.includes("/") ? [cwd] : searchPath(env).split(delimiter);
  return folders
    .map((folder) => resolve(cwd, folder, name))
    .find((path) => mayAccess(path, constants.X_OK) && statSync(path).isFile());
}

const WORD = /(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+|(\S)/gs;
const QUOTED = /\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/gs;

/** Python's `shlex.split`. */
export function splitWords(line: string): string[] {
  return Array.from(line.matchAll(WORD), ([word, stray]) => {
    if (stray !== undefined)
      throw new Error("the command has a quote that is not closed, or ends in a backslash");
    return word.replace(
      QUOTED,
      (_, escaped?: string, single?: string, double?: string) =>
        escaped ?? single ?? double?.replace(/\\(["\\])/g, "$1") ?? "",
    );
  });
}

/** Rejects if the program is missing, or runs past a limit. Whatever it started is then ended with it. */
export async function runCommand(command: Command): Promise<Finished> {
  const { argv, cwd, env, umask, mergeErrors, seconds, signals = [] } = command;
  const signal = AbortSignal.any(signals.filter((each) => each !== undefined));
  const [name = "", ...args] = argv;
  const program = findProgram(name, env, cwd);
  if (!program) throw new Error(`the program "${name}" was not found. Install it, or give its full path`);
  const [{ spawn }, os] = await Promise.all([import("node:child_process"), import("node:os")]);
  signal.throwIfAborted();
  // Only one pipe keeps both outputs in their order, and Node cannot share one.
  const wrapper = `${umask ? `umask ${umask}; ` : ""}exec "$@"${mergeErrors ? " 2>&1" : ""}`;
  const child = spawn("/bin/sh", ["-c", wrapper, "sh", program, ...args], { cwd, env, detached: true });

  return new Promise((settle, reject) => {
    const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
    let size = 0;
    const abort = (): void => stop(signal.reason);
    const timer = setTimeout(
      () => stop(new Error(`the command did not finish within ${seconds} s. Give it a longer timeout`)),
      Math.min(seconds * 1000, 2 ** 31 - 1),
    );

    function kill(): void {
      try {
        if (child.pid !== undefined) process.kill(-child.pid, "SIGKILL");
      } catch (error) {
        if (!hasErrorCode(error, "ESRCH", "EPERM")) throw error;
      }
    }

    function release(): void {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
      if (process.listeners("exit").includes(kill))
        process.off("exit", kill).setMaxListeners(process.getMaxListeners() - 1);
    }

    function stop(reason: unknown): void {
      release();
      kill();
      for (const stream of child.stdio) stream?.destroy();
      reject(reason);
    }

    const gather = (chunks: Buffer[]) => (chunk: Buffer) => {
      size += chunk.length;
      if (size <= LIMITS.fileBytes) chunks.push(chunk);
      else stop(new Error(`the command wrote more than the limit of ${LIMITS.fileBytes / 2 ** 20} MiB`));
    };
    signal.addEventListener("abort", abort);
    // In a process group of its own, it would outlive us.
    process.setMaxListeners(process.getMaxListeners() + 1).on("exit", kill);
    child.stdout.on("data", gather(stdout));
    child.stderr.on("data", gather(stderr));
    // A command need not read its input.
    child.stdin.on("error", (error) => hasErrorCode(error, "EPIPE") || stop(error)).end(command.stdin);
    child.on("error", stop).on("close", (code, killedBy) => {
      release();
      settle({
        pid: child.pid ?? 0,
        retcode: killedBy ? -os.constants.signals[killedBy] : (code ?? 0),
        stdout: Buffer.concat(stdout).toString(),
        stderr: Buffer.concat(stderr).toString(),
      });
    });
  });
}
