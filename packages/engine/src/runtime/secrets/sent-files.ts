// Digests of the local files whose content goes to machines.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { DriverError, describeError, hasErrorCode, type Json } from "@spindrift/core";
import { slowDigest } from "./canonical.ts";

/** A larger file is a disk image, which a plan that sends nothing should not have to read. */
const SMALL_FILE_BYTES = 2 ** 20;

export interface SentFiles {
  /** Of the files' whole content, which may be a secret. */
  digest(paths: readonly string[], signal: AbortSignal): Promise<string>;
  /** Of a small file's content and a large one's size. Undefined if one is missing. */
  glance(paths: readonly string[]): Promise<string | undefined>;
}

export function pathsIn(
  { resolvePath }: { resolvePath(path: string): string },
  value: Json | undefined,
): string[] {
  return [value].flat().flatMap((path) => (typeof path === "string" && path !== "" ? resolvePath(path) : []));
}

export function createSentFiles(): SentFiles {
  // Many machines are sent the same file.
  const known = new Map<string, Promise<string>>();
  const slowed = new Map<string, string>();

  async function digestFile(path: string, signal?: AbortSignal): Promise<string> {
    const { ino, size, ctimeMs } = await stat(path);
    const version = JSON.stringify([path, ino, size, ctimeMs]);
    const hash = createHash("sha256");
    const reading =
      known.get(version) ?? pipeline(createReadStream(path), hash, { signal }).then(() => hash.digest("hex"));
    known.set(version, reading);
    return reading.catch((error: unknown) => {
      known.delete(version);
      throw error;
    });
  }

  return {
    async digest(paths, signal) {
      const digests: string[] = [];
      for (const path of paths) {
        try {
          digests.push(await digestFile(path, signal));
        } catch (cause) {
          signal.throwIfAborted();
          throw new DriverError("fatal", `${path} cannot be read: ${describeError(cause)}`, { cause });
        }
      }
      const all = digests.join();
      const slow = slowed.get(all) ?? slowDigest(all, "files");
      slowed.set(all, slow);
      return slow;
    },
    async glance(paths) {
      try {
        const glances = paths.map(async (path) => {
          const { size } = await stat(path);
          return size > SMALL_FILE_BYTES ? size : digestFile(path);
        });
        return (await Promise.all(glances)).join();
      } catch (error) {
        if (hasErrorCode(error, "ENOENT", "ENOTDIR")) return undefined;
        throw error;
      }
    },
  };
}
