// Binds a step to the local files that it will send.
import { relative } from "node:path";
import { DriverError } from "@spindrift/core";
import type { CheckedProvider } from "../../runtime/providers/providers.ts";
import { pathsIn } from "../../runtime/secrets/sent-files.ts";
import { deployContext, type Session } from "../../runtime/session.ts";
import { usable } from "../../runtime/settings/unusable.ts";
import type { Wanted } from "../wanted/wanted.ts";

export interface StepFiles {
  /** Relative to the config directory, for those within it. */
  readonly names: readonly string[];
  readonly digest: string;
}

/** User data is not among them, since the plan's `inputs` cover it. */
export async function filesOf(
  session: Session,
  { fileKeys }: CheckedProvider,
  { name, values, deploy }: Wanted,
  { finishing, signal }: { readonly finishing: boolean; readonly signal: AbortSignal },
): Promise<StepFiles | undefined> {
  const own = finishing ? [] : [...fileKeys].flatMap((key) => pathsIn(session, values[key]));
  const request = { name, settings: usable(values) };
  const deployed = deploy ? await session.deployer?.files?.(deployContext(session, name), request) : [];
  const paths = [...new Set([...own, ...(deployed ?? [])])];
  if (paths.length === 0) return undefined;
  const names = paths.map((path) => {
    const within = relative(session.config.directory, path);
    return within.startsWith("../") ? path : within;
  });
  return { names, digest: await session.sentFiles.digest(paths, signal) };
}

/** A plan may wait long at a prompt, or for a worker. */
export function requireSameFiles(name: string, planned: StepFiles, now: StepFiles | undefined): void {
  if (planned.digest === now?.digest) return;
  throw new DriverError("conflict", `A file for ${name} changed after the plan (${listFiles(planned)})`, {
    hint: "Plan again.",
  });
}

export function listFiles({ names }: Pick<StepFiles, "names">): string {
  const shown = 5;
  return [...names.slice(0, shown), ...(names.length > shown ? [`${names.length - shown} more`] : [])].join(
    ", ",
  );
}
