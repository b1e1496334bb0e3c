import { isUtf8 } from "node:buffer";
import { closeSync, openSync, readdirSync, readSync } from "node:fs";
import { dirname, join } from "node:path";
import { ConfigError, describeError, hasErrorCode } from "@spindrift/core";
import { LIMITS } from "./limits.ts";

/** A file or folder that is there, but that this user may not read. */
export class ForbiddenError extends ConfigError {}

function explain(error: unknown, file: string): ConfigError {
  const problem = { severity: "error", at: { file } } as const;
  if (hasErrorCode(error, "EACCES", "EPERM")) {
    const hint = "Run as a user who may read it, or change its permissions.";
    return new ForbiddenError([{ ...problem, message: "cannot be read: permission denied", hint }]);
  }
  const message = hasErrorCode(error, "EISDIR")
    ? "this is a directory, where a file was expected"
    : `cannot be read: ${describeError(error)}`;
  return new ConfigError([{ ...problem, message }]);
}

/** A file's text, with `\n` line ends and no byte-order mark. Undefined if there is no such file. */
export function readText(file: string): string | undefined {
  let bytes: Buffer;
  try {
    bytes = readAtMost(file, LIMITS.fileBytes + 1);
  } catch (error) {
    if (hasErrorCode(error, "ENOENT", "ENOTDIR")) return undefined;
    throw explain(error, file);
  }
  if (bytes.length > LIMITS.fileBytes) {
    const message = `the file is larger than the limit of ${LIMITS.fileBytes / 2 ** 20} MiB`;
    throw new ConfigError([{ severity: "error", message, hint: "Split it with include.", at: { file } }]);
  }
  return normalizeText(decode(bytes, file));
}

export function normalizeText(text: string): string {
  return text.replace(/^\uFEFF+/, "").replace(/\r\n?/g, "\n");
}

/** Counts as it reads, because a pipe or a device has no size to ask for. */
function readAtMost(file: string, limit: number): Buffer {
  const descriptor = openSync(file, "r");
  try {
    const chunks: Buffer[] = [];
    for (let total = 0; total < limit; ) {
      const chunk = Buffer.allocUnsafe(64 * 1024);
      const length = readSync(descriptor, chunk);
      if (length === 0) break;
      chunks.push(chunk.subarray(0, length));
      total += length;
    }
    return Buffer.concat(chunks);
  } finally {
    closeSync(descriptor);
  }
}

function decode(bytes: Buffer, file: string): string {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return new TextDecoder("utf-16le").decode(bytes);
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return new TextDecoder("utf-16be").decode(bytes);
  const text = bytes.toString();
  if (isUtf8(bytes) && !text.includes("\0")) return text;
  const line = text.split("\n").findIndex((each) => each.includes("\uFFFD") || each.includes("\0")) + 1;
  throw new ConfigError([
    {
      severity: "error",
      message: "the file is not UTF-8 text",
      hint: "Save it as UTF-8.",
      at: { file, line },
    },
  ]);
}

/** The files under `folder` that a relative glob names, sorted as strings. */
export async function matchFiles(folder: string, pattern: string): Promise<string[]> {
  const parent = dirname(pattern);
  // Most of the default `.d` folders do not exist, and are not worth importing a library for.
  if (!hasEntries(join(folder, parent)) && !/[*?[\\]/.test(parent)) return [];
  const { glob } = await import("tinyglobby");
  // Python's glob has no braces or groups, and a pattern never reaches into deeper folders by itself.
  const plain = pattern.replace(/[(){}]/g, "\\$&").replace(/\*{2,}/g, "*");
  return (await glob(plain, { cwd: folder, absolute: true, expandDirectories: false })).sort();
}

/** Throws for a folder that may not be read, which a glob would pass over as if it were empty. */
function hasEntries(folder: string): boolean {
  try {
    return readdirSync(folder).length > 0;
  } catch (error) {
    if (!hasErrorCode(error, "ENOENT", "ENOTDIR")) throw explain(error, folder);
    return false;
  }
}
