import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { Readable } from "node:stream";
import { DriverError, isDriverError, withDeadline } from "@spindrift/core";
import type { DeploySettings } from "../settings.ts";
import { quote } from "../words.ts";
import type { Connection } from "./login.ts";
import { onceAdmitted, REFUSED, runQuietly, startSession } from "./session.ts";
import { type Reader, throughLoginShell, wrap, wrapAsSalt } from "./shells.ts";

const KEPT_LINES = 400;
const SHOWN_LINES = 20;
const LONGEST_LINE = 64 * 1024;
/** An older ssh says this after each command on a terminal. */
const FAREWELL = /^Shared connection to \S+ closed\.$/;
const WRONG_PASSWORD = "sudo-password";

export interface RunOptions {
  readonly signal: AbortSignal;
  /** Run as the login user, without sudo or a terminal. */
  readonly asUser?: boolean;
  /** Default `sh`. */
  readonly reader?: Reader;
  /** Gets each line of output, and returns it fit to be shown. */
  readonly onLine?: (line: string) => string;
}

export type Upload = ({ readonly data: Buffer } | { readonly file: string }) & { readonly mode: number };

/** Commands and uploads over one connection. */
export interface Remote {
  readonly username: string;
  readonly usesSudo: boolean;
  /** Whether sudo refuses us a shell. It may still allow the commands that Salt runs, which `run` then keeps to. */
  isRestricted(signal: AbortSignal): Promise<boolean>;
  /** Runs a line and returns the last of its output. An exit code other than 0 is an error. */
  run(line: string, options: RunOptions): Promise<string>;
  upload(path: string, content: Upload, signal: AbortSignal): Promise<void>;
}

/** The code of the error for a command that ran and did not succeed. */
export const EXIT_CODE = "exit-code";

function exitError(code: number, lines: readonly string[]): DriverError {
  const tail = lines.slice(-SHOWN_LINES).map((line) => `\n  | ${line.slice(0, 500)}`);
  return new DriverError("fatal", `exit code ${code}${tail.join("")}`, { code: EXIT_CODE });
}

/** As in Salt, a login by password gives sudo the same one. */
function sudoPassword(settings: DeploySettings): { setting: string; password: string } | undefined {
  const hasKey = settings.key_filename || settings.ssh_keyfile || settings.private_key;
  const names = hasKey
    ? (["sudo_password"] as const)
    : (["sudo_password", "ssh_password", "password"] as const);
  return names
    .map((setting) => ({ setting, password: settings[setting] ?? "" }))
    .find(({ password }) => password);
}

export function createRemote(connection: Connection, settings: DeploySettings): Remote {
  const { username } = connection;
  const answer = sudoPassword(settings);
  const prompt = `[sudo:${randomUUID()}]`;
  const sudo = answer ? `sudo -S -p ${quote(prompt)}` : "sudo -n";
  const usesSudo = settings.sudo ?? username !== "root";
  let restricted = usesSudo ? undefined : false;

  function limited<T>(work: (signal: AbortSignal) => Promise<T>, signal: AbortSignal): Promise<T> {
    const message = `it did not finish within ${settings.deploy_timeout} s (deploy_timeout)`;
    const expired = (): Error => new DriverError("fatal", message, { code: "timeout" });
    return withDeadline((limit) => onceAdmitted(() => work(limit), limit), {
      signal,
      timeoutMs: settings.deploy_timeout * 1000,
      expired,
    });
  }

  async function execute(command: string, { signal, asUser, onLine }: RunOptions): Promise<string> {
    const stopper = new AbortController();
    const term = settings.tty && !asUser ? "dumb" : undefined;
    const session = startSession(connection, throughLoginShell(command), {
      term,
      isPrivate: true,
      signal: AbortSignal.any([signal, stopper.signal]),
    });
    const lines: string[] = [];
    let prompts = 0;
    let isRefused = false;

    function keep(text: string): void {
      isRefused ||= lines.length === 0 && REFUSED.test(text);
      if (isRefused || text.trim() === "" || FAREWELL.test(text)) return;
      try {
        lines.push(onLine ? onLine(text) : text);
      } catch (error) {
        stopper.abort(error);
      }
      if (lines.length > KEPT_LINES) lines.shift();
    }

    function answerSudo(): void {
      if (++prompts === 1) return void session.stdin.write(`${answer?.password}\n`);
      const message = `sudo refused the ${answer?.setting} of ${username}`;
      stopper.abort(
        new DriverError("denied", message, { code: WRONG_PASSWORD, hint: "Check sudo_password." }),
      );
    }

    for (const stream of [session.stdout, session.stderr]) {
      let partial = "";
      stream.setEncoding("utf8");
      stream.on("data", (data: string) => {
        partial += data;
        if (partial.includes(prompt)) {
          partial = partial.replace(prompt, "");
          answerSudo();
        }
        const complete = partial.split(/[\r\n]/);
        partial = (complete.at(-1) ?? "").length > LONGEST_LINE ? "" : (complete.pop() ?? "");
        complete.forEach(keep);
      });
      stream.on("end", () => keep(partial));
    }

    const code = await session.exit;
    if (code === 0) return lines.join("\n");
    if (!answer && lines.at(-1) === "sudo: a password is required") {
      throw new DriverError("denied", `sudo wants a password from ${username}`, {
        hint: "Set sudo_password.",
      });
    }
    // Output that nobody was to see may be a key.
    throw exitError(code, lines.some((text) => text.includes("PRIVATE KEY")) ? [] : lines);
  }

  async function isRestricted(signal: AbortSignal): Promise<boolean> {
    try {
      if (restricted === undefined)
        await limited((limit) => execute(wrap(":", "sh", sudo), { signal: limit }), signal);
      restricted ??= false;
    } catch (error) {
      const isRefusal =
        isDriverError(error) &&
        (error.code === EXIT_CODE || (error.kind === "denied" && error.code !== WRONG_PASSWORD));
      if (!isRefusal) throw error;
      // If sudo allows nothing at all, the command that follows says so.
      restricted = true;
    }
    return restricted;
  }

  async function commandFor(line: string, { signal, asUser, reader = "sh" }: RunOptions): Promise<string> {
    if (asUser || !usesSudo) return wrap(line, reader, "");
    // In Salt a line follows the word sudo, so it may begin with sudo's options.
    const isForSudo = reader !== "sh" && line.trimStart().startsWith("-");
    if (isForSudo || (await isRestricted(signal)))
      return wrapAsSalt(line, reader, sudo, answer !== undefined);
    return wrap(line, reader, sudo);
  }

  async function upload(path: string, content: Upload, signal: AbortSignal): Promise<void> {
    const line = `umask 077 && cat > ${quote(path)} && chmod ${content.mode.toString(8)} ${quote(path)}`;
    const source = "data" in content ? Readable.from([content.data]) : createReadStream(content.file);
    const command = throughLoginShell(`sh -c ${quote(line)}`);
    const { code, output } = await runQuietly(connection, command, signal, source).finally(() =>
      source.destroy(),
    );
    if (code !== 0) throw exitError(code, output.split("\n"));
  }

  return {
    username,
    usesSudo,
    isRestricted,
    async run(line, options) {
      const command = await commandFor(line, options);
      return limited((signal) => execute(command, { ...options, signal }), options.signal);
    },
    upload: (path, content, signal) => limited((limit) => upload(path, content, limit), signal),
  };
}
