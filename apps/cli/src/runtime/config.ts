import { type Config, type LoadOptions, loadConfig } from "@spindrift/config";

/** For a command that may end before it opens an engine, and must not leave a login to a secret store behind. */
export async function withConfig<T>(options: LoadOptions, use: (config: Config) => Promise<T>): Promise<T> {
  const config = await loadConfig(options);
  try {
    return await use(config);
  } finally {
    for (const warning of (await config.stores?.close()) ?? []) process.stderr.write(`warning: ${warning}\n`);
  }
}
