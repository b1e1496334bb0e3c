import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { type DriverContext, DriverError, describeError, type Operation } from "@spindrift/core";

const NAPALM = "napalm>=5.2,<6";
const STEP_TIMEOUT_MS = 15 * 60_000;
/** Written last, so that an interrupted setup is not taken for a finished one. */
const READY_FILE = "spindrift.json";

/** Found through package.json, since this file and the built bundle lie at different depths. */
export const workerScript = (): string => createRequire(import.meta.url).resolve("#worker");

function privateEnvironment({ env }: DriverContext): string {
  return join(env.XDG_DATA_HOME || join(env.HOME || homedir(), ".local/share"), "spindrift/napalm");
}

/** The interpreter that has NAPALM, if one was named or set up. */
export function findPython(context: DriverContext, ofDevice?: string): string | undefined {
  const configured = ofDevice || context.option("napalm_python");
  if (configured && typeof configured === "string") {
    return configured.includes("/") ? context.resolvePath(configured) : configured;
  }
  if (context.env.SPINDRIFT_PYTHON) return context.env.SPINDRIFT_PYTHON;
  const home = privateEnvironment(context);
  return existsSync(join(home, READY_FILE)) ? join(home, "bin/python") : undefined;
}

export async function setup(request: Operation & { readonly context: DriverContext }): Promise<string> {
  const { context, signal, progress } = request;
  const home = privateEnvironment(context);
  const python = join(home, "bin/python");
  const step = async (doing: string, hint: string, program: string, args: string[]): Promise<string> => {
    progress(doing);
    try {
      const options = { env: context.env, signal, timeout: STEP_TIMEOUT_MS, maxBuffer: 2 ** 24 };
      // Isolated (-I), so that nothing is imported from the working directory.
      return (await promisify(execFile)(program, ["-I", ...args], options)).stdout.trim();
    } catch (cause) {
      signal.throwIfAborted();
      const message = `Failed while ${doing}: ${describeError(cause).trim()}`;
      throw new DriverError("fatal", message, { hint, cause });
    }
  };

  const needs = "Install Python 3.10 or later as python3, with its venv module (python3-venv on Debian).";
  const recent = "import sys; sys.exit(sys.version_info < (3, 10) and 'this is Python ' + sys.version)";
  await step("looking for Python", needs, "python3", ["-c", recent]);
  await mkdir(dirname(home), { recursive: true });
  if (!existsSync(python)) await rm(home, { recursive: true, force: true });
  await step(`making ${home}`, needs, "python3", ["-m", "venv", home]);
  const index = "Check that pip can reach a package index, then run this again.";
  await step("installing NAPALM", index, python, ["-m", "pip", "install", "--quiet", "--upgrade", NAPALM]);
  const again = `Remove ${home} and run this again.`;
  const report = "import napalm; print(napalm.__version__)";
  const version = await step("importing NAPALM", again, python, ["-c", report]);
  await writeFile(join(home, READY_FILE), `${JSON.stringify({ version: 1, napalm: version })}\n`);
  return `Installed NAPALM ${version} in ${home}`;
}
