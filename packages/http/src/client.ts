import { setMaxListeners } from "node:events";
import { DriverError } from "@spindrift/core";
import type { Dispatcher } from "undici";
import { createGate } from "./gate.ts";
import { openPool } from "./pool.ts";
import { perform, type Transport } from "./request.ts";
import type { HttpClient, HttpContext, HttpOptions } from "./types.ts";
import { parseBaseUrl } from "./urls.ts";

/** A client for one origin. Nothing is loaded, read or opened until its first request. */
export function createHttpClient(context: HttpContext, options: HttpOptions): HttpClient {
  const base = parseBaseUrl(options.baseUrl);
  const closing = new AbortController();
  setMaxListeners(0, closing.signal, context.signal);
  let pool: Promise<Dispatcher> | undefined;

  const transport: Transport = {
    context,
    base,
    closed: closing.signal,
    gate: createGate(options.maxInFlight ?? 16, context.clock),
    maxBodyBytes: options.maxBodyBytes ?? 128 * 2 ** 20,
    timeoutHint: options.timeoutHint,
    pool() {
      pool ??= openPool(context, options, closing.signal).catch((error: unknown) => {
        // A long-lived process should see a `ca_file` that has since been put right.
        pool = undefined;
        throw error;
      });
      return pool;
    },
  };

  return {
    origin: base.origin,
    request: (request) => perform(transport, request),
    async close() {
      closing.abort(
        new DriverError("fatal", `The connection to ${base.origin} is closed`, { code: "closed" }),
      );
      // A pool that failed to open has told its requests so, and holds nothing.
      const [opened] = await Promise.allSettled([pool]);
      if (opened.status === "fulfilled") await opened.value?.destroy();
    },
  };
}
