import { isDeepStrictEqual } from "node:util";
import { type Config, loadConfig } from "@spindrift/config";

/** Whether a command that read the files now would find other settings than the proxy did at its start. */
export async function isOutdated(started: Config, directory: string | undefined): Promise<boolean> {
  const [now] = await Promise.allSettled([loadConfig({ directory })]);
  // A command that works alone meets the same error, and reports it.
  return now.status === "rejected" || !isDeepStrictEqual(settingsOf(now.value), settingsOf(started));
}

function settingsOf({ main, master, providers, problems }: Config): unknown[] {
  return [
    main.values,
    master.values,
    Array.from(providers, ([id, { settings }]) => [id, settings.values]),
    problems.filter(({ severity, subject }) => severity === "error" && subject?.kind !== "profile").length,
  ];
}
