// What the checks of a plan have in common.
import { describeError, type Finding } from "@spindrift/core";
import type { Client } from "../../../api/client.ts";
import { isUnanswerable, isUnserved } from "../../../api/errors.ts";

export const error = (key: string, message: string, hint?: string): Finding => ({
  severity: "error",
  key,
  message,
  hint,
});

export const warning = (key: string, message: string, hint?: string): Finding => ({
  severity: "warning",
  key,
  message,
  hint,
});

/** A login may be allowed to use what it is not allowed to read. */
export const ifAllowed = (checking: Promise<Finding[]>, key?: string, what = key): Promise<Finding[]> =>
  warnIf(isUnanswerable, checking, key, what);

/** For a check by a call that a private cloud or a gateway may lack. */
export const ifServed = (checking: Promise<Finding[]>, key?: string, what = key): Promise<Finding[]> =>
  warnIf(isUnserved, checking, key, what);

async function warnIf(
  isExcused: (cause: unknown) => boolean,
  checking: Promise<Finding[]>,
  key: string | undefined,
  what: string | undefined,
): Promise<Finding[]> {
  try {
    return await checking;
  } catch (cause) {
    if (!isExcused(cause)) throw cause;
    const message = `${what ?? "Part of the profile"} could not be checked: ${describeError(cause)}`;
    return [{ severity: "warning", key, message }];
  }
}

/** For a read that a destroy can do without. `what` completes "Cannot read …". */
export async function ifAnswered<Value>(
  client: Client,
  what: string,
  reading: Promise<Value>,
): Promise<Value | undefined> {
  try {
    return await reading;
  } catch (cause) {
    if (!isUnserved(cause)) throw cause;
    client.context.log.warn(`Cannot read ${what}: ${describeError(cause)}`);
    return undefined;
  }
}
