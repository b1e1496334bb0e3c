// Runs the program of a `command` profile, and says what its failures mean.
import { createMasker, describeError, type Environment } from "@spindrift/core";
import { type Finished, runCommand } from "../functions/process.ts";
import { isCredentialName } from "../secrets.ts";
import { fail } from "./backend.ts";

/** A thousand devices must not start a thousand programs. */
const AT_ONCE = 8;
const QUOTED_CHARACTERS = 800;
const SEARCHED_CHARACTERS = 64 * 1024;

interface Options {
  readonly cwd: string;
  readonly env: Environment;
  /** What a failure's standard error holds if there is no such key. Empty text means that it says nothing. */
  readonly notFound: string | undefined;
  readonly seconds: number;
  readonly signal: AbortSignal | undefined;
}

/** The runner gives the program's output, or undefined if it says that there is no such key. */
export function createRunner(
  program: string,
  { cwd, env, notFound, seconds, signal }: Options,
): (args: readonly string[]) => Promise<string | undefined> {
  const lanes: Promise<unknown>[] = [];
  let started = 0;
  let hasHung = false;

  function failAsLate(): never {
    const hint = "If it waits for a passphrase, unlock its key first, or raise `timeout` in the profile.";
    return fail(`${program} did not end within ${seconds} s`, hint);
  }

  async function execute(args: readonly string[]): Promise<Finished> {
    // One wait is enough for a command.
    if (hasHung) failAsLate();
    const late = AbortSignal.timeout(Math.ceil(seconds * 1000));
    try {
      return await runCommand({
        argv: [program, ...args],
        cwd,
        env,
        seconds: Infinity,
        signals: [late, signal],
      });
    } catch (error) {
      if (!late.aborted) return fail(describeError(error));
      hasHung = true;
      return failAsLate();
    }
  }

  async function run(args: readonly string[]): Promise<string | undefined> {
    const finished = await execute(args);
    const { retcode, stdout, stderr } = finished;
    if (retcode === 0) {
      // What the bytes that are not UTF-8 were decoded as.
      if (stdout.includes("\uFFFD")) fail(`the output of ${program} is not UTF-8 text`);
      return stdout.replace(/^\uFEFF/, "");
    }
    const isAbsent = notFound === "" ? stderr.trim() === "" : notFound && stderr.includes(notFound);
    if (isAbsent && retcode > 0) return undefined;
    const how = retcode < 0 ? `was ended by signal ${-retcode}` : `exited with code ${retcode}`;
    return fail(`${program} ${how}${lastWords(finished, env)}`, `Run it by hand in ${cwd}.`);
  }

  return (args) => {
    const lane = started++ % AT_ONCE;
    const output = Promise.resolve(lanes[lane]).then(() => run(args));
    lanes[lane] = Promise.allSettled([output]);
    return output;
  };
}

/** Its standard error, less the credentials in its environment and whatever it also wrote as output. */
function lastWords({ stdout, stderr }: Finished, env: Environment): string {
  const masker = createMasker();
  const output = stdout.slice(0, SEARCHED_CHARACTERS);
  for (const piece of [...output.split("\n"), ...output.split(/[\s"',:]+/)]) masker.add(piece.trim());
  for (const [name, value] of Object.entries(env))
    if (value && name !== "PWD" && isCredentialName(name)) masker.add(value);
  const words = masker.text(stderr.slice(-SEARCHED_CHARACTERS)).replace(/\s+/g, " ").trim();
  return words && `: ${words.length > QUOTED_CHARACTERS ? "..." : ""}${words.slice(-QUOTED_CHARACTERS)}`;
}
