import { type Config, type LoadOptions, loadConfig } from "@spindrift/config";

/** For a command that may end before it opens an engine, and must not leave a login to a secret store behind. */
export async function withConfig<T>(options: LoadOptions, use: (config: Config) => Promise<T>): Promise<T> {
  const stop = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.once(name, () => {
      stop.abort(new Error("Stopped", { cause: name }));
      // Until an engine is open, the signal ends the command as usual.
      if (process.listenerCount(name) === 0) process.kill(process.pid, name);
    });
  }
  const config = await loadConfig({ ...options, signal: stop.signal });
  try {
    return await use(config);
  } finally {
    for (const warning of (await config.stores?.close()) ?? []) process.stderr.write(`warning: ${warning}\n`);
  }
}
