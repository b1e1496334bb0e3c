import { describeError, type Json } from "@spindrift/core";
import { isDeviceFailure } from "../api/errors.ts";

// Types rather than interfaces, so that they count as JSON.

type Failed = { readonly result: false; readonly comment: string; readonly traceback?: string };

/** What Salt returns for a plain NAPALM call. */
type Envelope = { readonly out: Json } & ({ readonly result: true; readonly comment: string } | Failed);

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
