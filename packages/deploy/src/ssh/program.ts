// Running OpenSSH's own programs.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Config } from "@spindrift/config";
import { hasErrorCode } from "@spindrift/core";
import { settingError } from "../settings.ts";

export type Environment = Config["env"];

/** The first to have `StrictHostKeyChecking accept-new` and `RemoteCommand`. */
const OLDEST = { major: 7, minor: 6 };
const LOCAL_TIMEOUT_MS = 30_000;
const INSTALL = `Install the client of OpenSSH ${OLDEST.major}.${OLDEST.minor} or later (openssh-client), or set "deploy: False".`;

export interface Finished {
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

/** ssh starts proxies with `$SHELL`, which for a service's account runs nothing. */
export function withShell(env: Environment): Environment & { readonly SHELL: string } {
  return { ...env, SHELL: env.SHELL && !/\/(nologin|false)$/.test(env.SHELL) ? env.SHELL : "/bin/sh" };
}

/** For work that needs no server. In a session of its own, the program has no terminal to ask on. */
export async function runLocally(
  env: Environment,
  program: "ssh" | "ssh-keygen",
  args: readonly string[],
): Promise<Finished> {
  const child = spawn(program, args, {
    env: withShell(env),
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text: string) => {
      output[name] += text;
    });
  }
  const signal = AbortSignal.timeout(LOCAL_TIMEOUT_MS);
  try {
    await once(child, "close", { signal });
    return { code: child.exitCode, ...output };
  } catch (error) {
    if (hasErrorCode(error, "ENOENT", "EACCES"))
      throw settingError("deploy", `There is no ${program} on PATH to log in with`, INSTALL);
    if (!signal.aborted || child.pid === undefined) throw error;
    process.kill(-child.pid, "SIGKILL");
    const message = `${program} ${args[0]} did not finish within ${LOCAL_TIMEOUT_MS / 1000} s`;
    throw settingError("deploy", message, "Look for a Match exec that waits in ssh's configuration.");
  }
}

export async function checkVersion(env: Environment): Promise<void> {
  const { stdout, stderr } = await runLocally(env, "ssh", ["-V"]);
  const said = (stderr + stdout).trim().split("\n")[0] ?? "";
  const [, major, minor] = /OpenSSH_(\d+)\.(\d+)/.exec(stderr + stdout) ?? [];
  if (major === undefined)
    throw settingError("deploy", `The ssh on PATH is not OpenSSH: it says "${said}"`, INSTALL);
  if ((Number(major) - OLDEST.major || Number(minor) - OLDEST.minor) < 0)
    throw settingError("deploy", `The ssh on PATH is too old: it is OpenSSH ${major}.${minor}`, INSTALL);
}

/** `-o NAME=VALUE` for each that has a value. Of two with one name, ssh takes the first. */
export function options(values: Readonly<Record<string, string | number | undefined>>): string[] {
  return Object.entries(values).flatMap(([name, value]) =>
    value === undefined ? [] : ["-o", `${name}=${value}`],
  );
}
