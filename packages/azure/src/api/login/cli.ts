import { execFile } from "node:child_process";
import { DriverError, hasErrorCode } from "@spindrift/core";
import { tryJson } from "@spindrift/http";
import * as z from "zod";
import { fatal } from "../errors.ts";
import type { Login, LoginContext } from "./token.ts";

const output = z.object({
  accessToken: z.string().min(1),
  expires_on: z.coerce.number().optional(),
  /** Local time, and all that versions before 2.54 give. */
  expiresOn: z.string().optional(),
});

function runAz(
  args: readonly string[],
  { env, signal, timeoutMs }: LoginContext["context"],
): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = {
      env,
      signal,
      timeout: Math.min(timeoutMs, 2 ** 31 - 1),
      killSignal: "SIGKILL",
    } as const;
    // The error is not kept as a cause: it may carry the output, and so the token.
    execFile("az", args, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      if (signal.aborted) return reject(signal.reason);
      if (hasErrorCode(error, "ENOENT")) {
        const hint = "Install the Azure CLI, or choose another `auth`.";
        return reject(fatal("The program az is not on PATH", hint));
      }
      if (error.killed)
        return reject(new DriverError("passing", `az gave no token within ${timeoutMs / 1000} s`));
      const reason = stderr.trim().slice(0, 1000) || `it ended with ${error.code}`;
      reject(new DriverError("denied", `az gave no token: ${reason}`, { hint: "Run `az login`." }));
    }).stdin?.end();
  });
}

export function cliLogin({ settings, context }: LoginContext): Login {
  // az takes one or the other.
  const account = settings.tenant
    ? `--tenant=${settings.tenant}`
    : `--subscription=${settings.subscription_id}`;
  return async ({ audience }) => {
    const args = ["account", "get-access-token", "--output", "json", "--resource", audience, account];
    const token = tryJson(await runAz(args, context), output);
    if (!token) throw fatal("Cannot read the output of `az account get-access-token`");
    const end = token.expires_on === undefined ? Date.parse(token.expiresOn ?? "") : token.expires_on * 1000;
    return { value: token.accessToken, lifetimeMs: Number.isNaN(end) ? 60_000 : end - context.clock.now() };
  };
}
