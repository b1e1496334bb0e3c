import { type DriverError, describeError, isDriverError, type Json } from "@spindrift/core";

// Types rather than interfaces, so that they count as JSON.

export type Failed = { readonly result: false; readonly comment: string; readonly traceback?: string };

/** What Salt returns for a plain NAPALM call. */
export type Envelope = { readonly out: Json } & (
  | { readonly result: true; readonly comment: string }
  | Failed
);

/** Salt's functions return the device's failures. Anything else, such as a missing NAPALM, is thrown. */
export function isDeviceFailure(error: unknown): error is DriverError {
  return isDriverError(error) && error.code !== "setup";
}

export function failed(error: unknown): Failed {
  if (!isDeviceFailure(error)) throw error;
  const traceback = typeof error.cause === "string" && error.cause;
  return { result: false, comment: describeError(error), ...(traceback && { traceback }) };
}

export async function envelope(out: Promise<Json>, comment = ""): Promise<Envelope> {
  try {
    return { out: await out, result: true, comment };
  } catch (error) {
    return { out: {}, ...failed(error) };
  }
}
