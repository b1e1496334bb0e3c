// This host's files, as functions name them.
import { lstatSync, type Stats, statSync } from "node:fs";
import { hasErrorCode, readBytes, readText, unreadable, usageError } from "@spindrift/core";
import { resolveUserPath } from "../paths.ts";
import type { Caller } from "./caller.ts";

/** A relative path starts at the config directory, as everywhere else. */
export function localPath({ globals }: Caller, path: string): string {
  return path === "" ? "" : resolveUserPath(globals.directory, path, globals.env);
}

/** Undefined if there is nothing. Where this user may not look, Python would say the same, which may be false. */
export function statOf(path: string, followLinks = true): Stats | undefined {
  try {
    return (followLinks ? statSync : lstatSync)(path);
  } catch (error) {
    if (hasErrorCode(error, "ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG", "ERR_INVALID_ARG_VALUE"))
      return undefined;
    throw unreadable(path, error);
  }
}

/** A pipe or a terminal would be waited for without end. */
function plainFile(path: string): string {
  const found = statOf(path);
  if (found && !found.isFile() && !found.isDirectory()) throw usageError(`${path} is not a regular file`);
  return path;
}

export const textIn = (path: string): string => readText(plainFile(path));
export const bytesIn = (path: string): Buffer => readBytes(plainFile(path));

/** As `textIn`, for text that the caller is given. */
export function dataIn(caller: Caller, path: string): string {
  const text = textIn(path);
  caller.sawFile?.(path, text);
  return text;
}
