import { DriverError, isDriverError, type Operation, retry, waitFor } from "@spindrift/core";
import type { Method } from "@spindrift/http";
import { type Client, forgetRecent } from "./client.ts";
import { hasCode, taskError } from "./errors.ts";
import { nodePath, type Parameters } from "./transport.ts";
import * as wire from "./wire.ts";

const CLASHES = ["locked", "busy", "stale", "not-running"] as const;

export interface Write {
  /** Such as "starting web1". */
  readonly what: string;
  /** Default POST. */
  readonly method?: Method;
  readonly path: string;
  readonly parameters?: Parameters;
}

/** Sends a write and, if it starts a task, waits for that to succeed. */
export async function perform(client: Client, operation: Operation, write: Write): Promise<void> {
  const { api, context, settings } = client;
  const { signal } = operation;
  const { what, method = "POST", path, parameters = {} } = write;
  operation.progress(what);
  const upid = await api.write(method, path, parameters, signal).finally(() => forgetRecent(client));
  if (upid === undefined) return;

  const statusPath = nodePath(upid.split(":")[1] ?? "", "tasks", upid, "status");
  const outcome = await waitFor(
    async () => {
      const { status, exitstatus = "unexpected status" } = await api.get(statusPath, wire.taskStatus, signal);
      return status === "stopped" ? exitstatus : undefined;
    },
    {
      what: `Proxmox to finish ${what}`,
      hint: `Task ${upid} may still be running. Look at it on the node, or raise \`task_timeout\`.`,
      clock: context.clock,
      signal,
      timeoutMs: settings.task_timeout * 1000,
    },
  );
  if (outcome.startsWith("WARNINGS"))
    context.log.warn(`Proxmox finished ${what} with ${outcome} (task ${upid})`);
  else if (outcome !== "OK") throw taskError(what, upid, outcome);
}

export function lockedError(what: string, lock: string): DriverError {
  return new DriverError("conflict", `${what} is locked (${lock})`, { code: "locked" });
}

/**
 * Repeats `step` while the guest is locked, or changes or moves under it. A step that looks before it
 * writes is also repeated after a write whose outcome is unknown; `once` is for those that cannot tell.
 */
export async function persist<T>(
  { context, settings }: Client,
  { signal, progress }: Operation,
  step: () => Promise<T>,
  { once = false } = {},
): Promise<T> {
  try {
    return await retry(step, {
      clock: context.clock,
      signal,
      timeoutMs: settings.lock_timeout * 1000,
      shouldRetry: (error) =>
        hasCode(error, ...CLASHES, "absent") || (!once && error.kind === "outcome-unknown"),
      onRetry: (error) => progress(`waiting: ${error.message.replace(/^.*answered \d+: /, "")}`),
    });
  } catch (error) {
    if (!isDriverError(error) || !hasCode(error, ...CLASHES)) throw error;
    throw new DriverError("passing", `${error.message}, still after ${settings.lock_timeout} s`, {
      code: error.code,
      hint: "Wait for the task that is using the guest. If there is none, run `qm unlock` or `pct unlock` on its node.",
      cause: error,
    });
  }
}
