// Binds a step to the local files that it will send.
import { relative } from "node:path";
import { DriverError } from "@spindrift/core";
import { pathsIn } from "../../runtime/secrets/sent-files.ts";
import type { ResourceApi } from "../api.ts";
import type { Lifecycle } from "../lifecycle.ts";
import { listSome } from "../records.ts";
import type { Wanted } from "../wanted/wanted.ts";

export interface StepFiles {
  /** Relative to the config directory, for those within it. */
  readonly names: readonly string[];
  readonly digest: string;
}

/** User data is not among them, since the plan's `inputs` cover it. */
export async function filesOf(
  { session, keys, operation }: ResourceApi,
  lifecycle: Lifecycle,
  wanted: Wanted,
  finishing: boolean,
): Promise<StepFiles | undefined> {
  const own = finishing ? [] : [...keys.fileKeys].flatMap((key) => pathsIn(session, wanted.values[key]));
  const paths = [...new Set([...own, ...((await lifecycle.files?.(session, wanted)) ?? [])])];
  if (paths.length === 0) return undefined;
  const names = paths.map((path) => {
    const within = relative(session.config.directory, path);
    return within.startsWith("../") ? path : within;
  });
  return { names, digest: await session.sentFiles.digest(paths, operation.signal) };
}

/** A plan may wait long at a prompt, or for a worker. */
export function requireSameFiles(name: string, planned: StepFiles, now: StepFiles | undefined): void {
  if (planned.digest === now?.digest) return;
  const message = `A file for ${name} changed after the plan (${listSome(planned.names)})`;
  throw new DriverError("conflict", message, { hint: "Plan again." });
}
