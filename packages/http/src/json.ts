import type { DriverError, ErrorKind, Operation } from "@spindrift/core";
import type { ZodType } from "zod";
import { createHttpClient } from "./client.ts";
import { parseData, parseJson, statusError, tryJson } from "./replies.ts";
import { lowerCase } from "./request.ts";
import type { HeaderMap, HttpContext, HttpOptions, HttpRequest, Reply } from "./types.ts";

/** What an API's error body says. Whatever is left out follows from the status. */
export interface ApiError {
  readonly message?: string | undefined;
  readonly code?: string | undefined;
  readonly kind?: ErrorKind | undefined;
  readonly hint?: string | undefined;
}

export interface JsonOptions
  extends HttpOptions,
    Pick<HttpRequest<unknown>, "prepare" | "refresh" | "maxAttempts"> {
  /** Sent with every request, such as `authorization`. */
  readonly headers?: HeaderMap | undefined;
  /** Reads the body of a reply that is not a success. One that does not fit is judged by its status alone. */
  readonly error?: ZodType<ApiError> | ((reply: Reply) => DriverError) | undefined;
  /** By the body's `code`, for the errors whose status would mislead. */
  readonly kinds?: Readonly<Record<string, ErrorKind>> | undefined;
}

export interface JsonRequest
  extends Pick<HttpRequest<unknown>, "method" | "path" | "query" | "headers" | "repeatable"> {
  readonly json?: object | undefined;
  /** A status of failure whose reply the caller will read for itself. */
  readonly accept?: number | undefined;
}

export interface JsonClient {
  /** The reply's body, checked against `schema`. An empty body reads as `undefined`. */
  send<T>(operation: Pick<Operation, "signal">, request: JsonRequest, schema: ZodType<T>): Promise<T>;
  /** The whole reply, for a caller that needs its status or headers. */
  exchange(operation: Pick<Operation, "signal">, request: JsonRequest): Promise<Reply>;
  close(): Promise<void>;
}

/** A client for an API that takes and gives JSON. */
export function createJsonClient(context: HttpContext, options: JsonOptions): JsonClient {
  const http = createHttpClient(context, options);
  const { prepare, refresh, maxAttempts, error } = options;
  const kinds = new Map<string | undefined, ErrorKind>(Object.entries(options.kinds ?? {}));

  function failure(reply: Reply): DriverError {
    if (typeof error === "function") return error(reply);
    const { message, code, kind = kinds.get(code), hint } = (error && tryJson(reply.text, error)) ?? {};
    return statusError(reply, { detail: message, code, kind, hint });
  }

  function request<T>(signal: AbortSignal, given: JsonRequest, read: (reply: Reply) => T): Promise<T> {
    const { json, accept, headers, ...rest } = given;
    const types = { accept: "application/json", ...(json && { "content-type": "application/json" }) };
    return http.request({
      ...rest,
      ...(prepare && { prepare }),
      ...(refresh && { refresh }),
      maxAttempts,
      signal,
      headers: { ...types, ...lowerCase(options.headers), ...lowerCase(headers) },
      body: json && JSON.stringify(json),
      classify(reply) {
        if (reply.status >= 300 && reply.status !== accept) throw failure(reply);
        return read(reply);
      },
    });
  }

  return {
    send: ({ signal }, given, schema) =>
      request(signal, given, (reply) =>
        reply.text === "" ? parseData(reply, schema, undefined) : parseJson(reply, schema),
      ),
    exchange: ({ signal }, given) => request(signal, given, (reply) => reply),
    close: http.close,
  };
}
