import { DriverError, describeError, isDriverError, retry, systemClock, withDeadline } from "@spindrift/core";
import { Client, Connection, isGrpcServiceError } from "@temporalio/client";
import { dataConverter } from "./codec.ts";
import type { Settings } from "./settings.ts";

/** Longer than a long poll. */
const REQUEST_TIMEOUT_MS = 70_000;
/** How long the server may be away, as for a restart. */
const OUTAGE_MS = 120_000;

/** gRPC's status codes. */
const KINDS: ReadonlyMap<number, DriverError["kind"]> = new Map([
  [1, "passing"],
  [4, "passing"],
  [5, "not-found"],
  [7, "denied"],
  [8, "throttled"],
  [14, "passing"],
  [16, "denied"],
]);
const HINTS: Partial<Record<DriverError["kind"], string>> = {
  passing: "Check the address, the server's health and the TLS settings under `temporal` in the main file.",
  denied: "Check api_key and namespace under `temporal` in the main file.",
};

/** A connection to Temporal whose every request has a deadline, and whose every error is one of ours. */
export interface Server {
  readonly settings: Settings;
  once<Result>(request: (client: Client) => Promise<Result>, signal?: AbortSignal): Promise<Result>;
  /** For a request that may be repeated: it outlasts a restart of the server. */
  patiently<Result>(request: (client: Client) => Promise<Result>, signal: AbortSignal): Promise<Result>;
  close(): Promise<void>;
}

export async function openServer(settings: Settings): Promise<Server> {
  const { address, namespace, tls, apiKey } = settings;
  // A lost connection is tried again soon, however long the server was away.
  const channelArgs = { "grpc.max_reconnect_backoff_ms": 2000 };
  // Without interceptors the client repeats nothing by itself, and a wrong address is told at once.
  const connection = Connection.lazy({ address, tls, apiKey, channelArgs, interceptors: [] });
  const client = new Client({ connection, namespace, dataConverter });

  const once: Server["once"] = async (request, signal = new AbortController().signal) => {
    try {
      // The client never stops listening to a signal, so each request has one of its own.
      return await withDeadline(
        (own) =>
          connection.withDeadline(Date.now() + REQUEST_TIMEOUT_MS, () =>
            connection.withAbortSignal(own, () => request(client)),
          ),
        { signal, timeoutMs: 2 * REQUEST_TIMEOUT_MS, expired: () => new Error("it did not answer") },
      );
    } catch (error) {
      signal.throwIfAborted();
      throw classified(address, error);
    }
  };

  try {
    await once(({ workflowService }) => workflowService.describeNamespace({ namespace }));
  } catch (error) {
    await connection.close();
    if (!isDriverError(error, "not-found")) throw error;
    throw new DriverError("not-found", `Temporal at ${address} has no namespace "${namespace}"`, {
      hint: "Create it, or set namespace under `temporal` in the main file.",
    });
  }
  return {
    settings,
    once,
    patiently: (request, signal) =>
      retry(() => once(request, signal), {
        clock: systemClock,
        signal,
        timeoutMs: OUTAGE_MS + REQUEST_TIMEOUT_MS,
      }),
    close: () => connection.close(),
  };
}

function classified(address: string, error: unknown): DriverError {
  let cause = error;
  while (cause instanceof Error && !isGrpcServiceError(cause) && cause.cause) cause = cause.cause;
  const grpc = isGrpcServiceError(cause) ? cause : undefined;
  const missing = error instanceof Error && error.name === "WorkflowNotFoundError";
  const kind = missing ? "not-found" : (KINDS.get(grpc?.code ?? -1) ?? "fatal");
  const reason = grpc?.details.replace(/\s*Resolution note:\s*$/, "") || describeError(error);
  return new DriverError(kind, `Temporal at ${address}: ${reason}`, { hint: HINTS[kind], cause: error });
}
