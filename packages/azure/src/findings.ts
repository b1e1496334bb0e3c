// What the checks of a plan have in common.
import { describeError, type Finding } from "@spindrift/core";
import type { Client } from "./client.ts";
import { isUnanswerable } from "./errors.ts";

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
export async function ifAllowed(checking: Promise<Finding[]>, key?: string, what = key): Promise<Finding[]> {
  try {
    return await checking;
  } catch (cause) {
    if (!isUnanswerable(cause)) throw cause;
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
    if (!isUnanswerable(cause)) throw cause;
    client.context.log.warn(`Cannot read ${what}: ${describeError(cause)}`);
    return undefined;
  }
}
