import type { WorkerOptions } from "./worker.ts";

export { connectTemporal, type RunInfo, type Temporal } from "./client.ts";
export { readSettings, type Settings } from "./settings.ts";
export type { WorkerOptions };

/** Serves one site until the signal aborts. Temporal's native runtime is loaded only here. */
export async function runWorker(options: WorkerOptions): Promise<void> {
  await (await import("./worker.ts")).runWorker(options);
}
