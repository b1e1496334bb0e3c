import { describeError, isDriverError } from "@spindrift/core";
import type { ZodType } from "zod";
import type { Client } from "./client.ts";
import type { ReadOptions } from "./transport.ts";

/**
 * For a read that only informs, and that a login, an older version or a proxy may deny. The caller says
 * what it means not to know.
 */
export async function ifAnswered<T>(
  client: Client,
  signal: AbortSignal,
  read: Promise<T>,
): Promise<T | undefined> {
  try {
    return await read;
  } catch (error) {
    if (!isDriverError(error) || signal.aborted) throw error;
    client.context.log.debug(`Going on without an answer: ${describeError(error)}`);
    return undefined;
  }
}

/** A fresh read of that kind. */
export function inquire<T>(
  client: Client,
  path: string,
  schema: ZodType<T>,
  signal: AbortSignal,
  options?: ReadOptions,
): Promise<T | undefined> {
  return ifAnswered(client, signal, client.api.get(path, schema, signal, { impatient: true, ...options }));
}
