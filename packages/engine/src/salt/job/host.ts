// Whether a job may use this host's files and programs.
import { checkProvider } from "../../runtime/providers/providers.ts";
import type { Job } from "./job.ts";

export const SEALED =
  "a call through Temporal cannot use a worker's files and programs, unless it only names states or has no arguments. To allow it, set `worker_commands: True` in the worker's main file";

/** Undefined if Salt would have run the function on this host, and the caller has a right to it. */
export async function whyNotThisHost({ session, endpoint, table }: Job): Promise<string | undefined> {
  if (endpoint.sealed) return SEALED;
  if (!endpoint.provider || !table.driver.otherHost) return undefined;
  const { settings, diagnostics } = await checkProvider(session, endpoint.provider);
  if (diagnostics.some(({ severity }) => severity === "error"))
    return `the settings of ${endpoint.id} have mistakes, so its host is not known. \`spindrift check\` lists them`;
  const host = table.driver.otherHost(settings);
  return (
    host &&
    `in Salt it would run on ${host}, where spindrift has no minion. Run spindrift on that host, or leave this to Salt there`
  );
}
