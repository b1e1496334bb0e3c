// The driver's own refusals, and those of the daemon that a caller expects.
import { DriverError, type ErrorKind } from "@spindrift/core";
import { hasCode } from "./rpc/index.ts";

function ofKind(kind: ErrorKind): (message: string, hint?: string) => DriverError {
  return (message, hint) => new DriverError(kind, message, { hint });
}

export const fatal = ofKind("fatal");
export const unsupported = ofKind("unsupported");
export const notFound = ofKind("not-found");
export const conflict = ofKind("conflict");

/** Undefined if the daemon refuses with one of these numbers. */
export async function excusing<T>(codes: readonly number[], call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (hasCode(error, ...codes)) return undefined;
    throw error;
  }
}
