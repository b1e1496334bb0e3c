// Runs the program of a `command` profile.
import { isUtf8 } from "node:buffer";
import { spawn } from "node:child_process";
import { createMasker, DriverError, describeError, type Environment, hasErrorCode } from "@spindrift/core";
import { LIMITS } from "../limits.ts";
import type { Globals } from "../paths.ts";
import { fail } from "./backend.ts";

/** A thousand devices must not start a thousand programs. */
const AT_ONCE = 8;
const STDERR_BYTES = 64 * 1024;

interface Options {
  readonly globals: Globals;
  /** Laid over the environment. */
  readonly env: Environment;
  /** What a failure's standard error holds if there is no such key. Empty text means that it says nothing. */
  readonly notFound: string | undefined;
  readonly timeoutMs: number;
}

interface Ended {
  readonly stdout: Buffer;
  readonly stderr: string;
  readonly code: number | null;
  readonly signal: string | null;
  /** Why we stopped it, if we did. */
  readonly stopped: "time" | "size" | undefined;
}

/** The runner gives the program's output, or undefined if it says that there is no such key. */
export function createRunner(
  program: string,
  options: Options,
): (args: readonly string[]) => Promise<string | undefined> {
  const lanes: Promise<unknown>[] = [];
  let started = 0;
  let hasHung = false;

  async function run(args: readonly string[]): Promise<string | undefined> {
    const late = `${program} did not end within ${options.timeoutMs / 1000} s`;
    const ifLate = "If it waits for a passphrase, unlock its key first, or raise `timeout` in the profile.";
    // One wait is enough for a command.
    if (hasHung) fail(`${late} for another key`, ifLate);
    const ended = await execute(program, args, options);
    const { stdout, stderr, code, signal, stopped } = ended;
    if (stopped === "size") fail(`${program} wrote more than the limit of ${LIMITS.fileBytes / 2 ** 20} MiB`);
    if (stopped === "time") {
      hasHung = true;
      fail(late + lastWords(ended, options), ifLate);
    }
    if (code === 0)
      return isUtf8(stdout)
        ? stdout.toString().replace(/^\uFEFF/, "")
        : fail(`the output of ${program} is not UTF-8 text`);
    const { notFound } = options;
    const isAbsent = notFound === "" ? stderr.trim() === "" : notFound && stderr.includes(notFound);
    if (isAbsent && code !== null) return undefined;
    const how = code === null ? `was ended by ${signal}` : `exited with code ${code}`;
    return fail(
      `${program} ${how}${lastWords(ended, options)}`,
      `Run it by hand in ${options.globals.directory}.`,
    );
  }

  return (args) => {
    const lane = started++ % AT_ONCE;
    const output = Promise.resolve(lanes[lane]).then(() => run(args));
    lanes[lane] = Promise.allSettled([output]);
    return output;
  };
}

function execute(
  program: string,
  args: readonly string[],
  { globals, env, timeoutMs }: Options,
): Promise<Ended> {
  return new Promise((resolve, reject) => {
    // In a group of its own, so that what a script has started ends with it.
    const child = spawn(program, args, {
      cwd: globals.directory,
      env: { ...globals.env, ...env },
      stdio: ["ignore", "pipe", "pipe"],
      detached: true,
    });
    const chunks: Buffer[] = [];
    let size = 0;
    let stderr = "";
    let stopped: Ended["stopped"];

    function stop(why: Ended["stopped"]): void {
      stopped ??= why;
      child.stdout.destroy();
      child.stderr.destroy();
      try {
        if (child.pid) process.kill(-child.pid, "SIGKILL");
      } catch (error) {
        // One that runs under sudo is not ours to end.
        if (!hasErrorCode(error, "ESRCH")) finish(null, null);
      }
    }

    function finish(code: number | null, signal: string | null): void {
      clearTimeout(timer);
      process.off("exit", giveUp);
      resolve({ stdout: Buffer.concat(chunks), stderr, code, signal, stopped });
    }

    const giveUp = (): void => stop("time");
    const timer = setTimeout(giveUp, timeoutMs);
    process.on("exit", giveUp);
    child.stdout.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > LIMITS.fileBytes) stop("size");
      else chunks.push(chunk);
    });
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      if (stderr.length < STDERR_BYTES) stderr += text;
    });
    child.on("close", finish).on("error", (error) => {
      const why = hasErrorCode(error, "ENOENT")
        ? "was not found"
        : `cannot be started: ${describeError(error)}`;
      const hint = "Install it, or give `command` the path of a file that may be run.";
      reject(new DriverError("fatal", `the program ${program} ${why}`, { hint }));
    });
  });
}

/** Its standard error, less whatever it also wrote as output or was given as a variable. */
function lastWords({ stdout, stderr }: Ended, { env }: Options): string {
  const masker = createMasker();
  const output = stdout.subarray(0, STDERR_BYTES).toString();
  const pieces = [...output.split("\n"), ...output.split(/[\s"',:]+/)];
  for (const secret of [...pieces, ...Object.values(env)]) masker.add(secret?.trim() ?? "");
  const words = masker.text(stderr).replace(/\s+/g, " ").trim();
  return words && `: ${words.length > 400 ? `${words.slice(0, 200)} ... ${words.slice(-200)}` : words}`;
}
