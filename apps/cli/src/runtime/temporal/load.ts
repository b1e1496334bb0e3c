import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { hasErrorCode, usageError } from "@spindrift/core";
import type { Engine } from "@spindrift/engine";
import type * as Package from "@spindrift/temporal";
import type { Context } from "../context.ts";

const NAME = "@spindrift/temporal";

/** The package is optional, and is looked for where drivers are. */
export async function loadTemporal({ config }: Engine): Promise<typeof Package> {
  for (const folder of [config.directory, import.meta.dirname]) {
    try {
      return await import(pathToFileURL(createRequire(`${folder}/`).resolve(NAME)).href);
    } catch (error) {
      if (!hasErrorCode(error, "MODULE_NOT_FOUND") || !String(error).includes(`'${NAME}'`)) throw error;
    }
  }
  throw usageError(
    `--temporal needs the package ${NAME}`,
    `Install it beside spindrift or in ${config.directory}.`,
  );
}

export async function withTemporal<Result>(
  { engine, signal }: Pick<Context, "engine" | "signal">,
  address: string,
  work: (temporal: Package.Temporal) => Promise<Result>,
): Promise<Result> {
  const { connectTemporal, readSettings } = await loadTemporal(engine);
  const temporal = await connectTemporal(readSettings(engine, address), signal);
  try {
    return await work(temporal);
  } finally {
    await temporal.close();
  }
}
