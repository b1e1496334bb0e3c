// A private folder for one connection's socket and files.
import { accessSync, constants, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DriverError, describeError } from "@spindrift/core";
import type { Environment } from "./program.ts";

/** A socket's path has at most 103 bytes, of which ssh takes 17. Its options read spaces, `%` and `$`. */
const SHORT_AND_PLAIN = /^\/[\w./-]{0,55}$/;

/** `forPrograms` passes over file systems that are mounted noexec. */
export function makeFolder(env: Environment, forPrograms = false): string {
  const places = [env.TMPDIR, "/tmp", env.XDG_RUNTIME_DIR, "/var/tmp", env.HOME];
  const reasons: string[] = [];
  for (const place of places) {
    if (!place || !SHORT_AND_PLAIN.test(place)) continue;
    let folder: string | undefined;
    try {
      folder = mkdtempSync(join(place, "spindrift-ssh-"));
      if (forPrograms) {
        writeFileSync(join(folder, "trial"), "", { mode: 0o700 });
        accessSync(join(folder, "trial"), constants.X_OK);
      }
      return folder;
    } catch (error) {
      if (folder) removeFolder(folder);
      reasons.push(describeError(error));
    }
  }
  throw new DriverError("fatal", `There is no folder for ssh's files: ${reasons.join("; ")}`, {
    hint: "Set TMPDIR to a short path where files can be written and run.",
  });
}

export function removeFolder(folder: string): void {
  rmSync(folder, { recursive: true, force: true });
}

export async function withFolder<T>(env: Environment, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = makeFolder(env);
  try {
    return await work(folder);
  } finally {
    removeFolder(folder);
  }
}
