// EC2 has no tasks to follow: a write shows, after a while, in the records of what it changed.
import { type DriverError, type JsonObject, retry, waitFor } from "@spindrift/core";
import type { RegionClient } from "./client.ts";
import type { Params } from "./params.ts";

/** How long EC2 may take to show what it has just made. */
export const VISIBILITY_MS = 300_000;

/** The limit for an instance or volume to change state. Bare metal takes ten minutes and more. */
const STATE_CHANGE_MS = 1_200_000;

export function waitUntilVisible<Found>(
  { client, signal }: RegionClient,
  what: string,
  look: () => Promise<Found | undefined>,
): Promise<Found> {
  return waitFor(look, { what, clock: client.context.clock, signal, timeoutMs: VISIBILITY_MS });
}

/** `look` is told whether it has looked before. It passes that to a search, whose batches set the pace. */
export function waitForState<Found>(
  { client, signal }: RegionClient,
  what: string,
  look: (poll: boolean) => Promise<Found | undefined>,
): Promise<Found> {
  const { clock } = client.context;
  let looks = 0;
  return waitFor(() => look(looks++ > 0), { what, clock, signal, timeoutMs: STATE_CHANGE_MS, intervalMs: 0 });
}

/** Repeats a request for as long as its failure may only mean that AWS lags. */
export function retryWhile<Result>(
  { client, signal }: RegionClient,
  shouldRetry: (error: DriverError) => boolean,
  attempt: () => Promise<Result>,
): Promise<Result> {
  return retry(attempt, { clock: client.context.clock, signal, timeoutMs: VISIBILITY_MS, shouldRetry });
}

/** A request about something that is known to exist, though not every part of EC2 may have heard yet. */
export function callOnNew(aws: RegionClient, action: string, params: Params): Promise<JsonObject> {
  const isNotFound = (error: DriverError): boolean => error.kind === "not-found";
  return retryWhile(aws, isNotFound, () => aws.ec2(action, params));
}
