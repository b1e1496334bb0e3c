// The driver's own refusals, and those of the daemon that a caller expects.
import { DriverError, type ErrorKind } from "@spindrift/core";
import { hasCode } from "./rpc/errors.ts";

function ofKind(kind: ErrorKind): (message: string, hint?: string) => DriverError {
  return (message, hint) => new DriverError(kind, message, { hint });
}

export const fatal = ofKind("fatal");
export const unsupported = ofKind("unsupported");
export const notFound = ofKind("not-found");
export const conflict = ofKind("conflict");

/** Undefined if `work` fails with an error that `isExpected`. */
export async function orUndefined<T>(
  work: Promise<T>,
  isExpected: (error: unknown) => boolean,
): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (isExpected(error)) return undefined;
    throw error;
  }
}

/** Undefined if the daemon refuses with one of these numbers. */
export function excusing<T>(codes: readonly number[], call: Promise<T>): Promise<T | undefined> {
  return orUndefined(call, (error) => hasCode(error, ...codes));
}
