import type { ConnectContext } from "@spindrift/core";
import { createHttpClient, type Method, parseData, parseJson, type Reply } from "@spindrift/http";
import type { ZodType } from "zod";
import type { Settings } from "../settings.ts";
import { replyError } from "./errors.ts";
import { authenticate } from "./login.ts";
import * as wire from "./wire.ts";

/** pveproxy has three workers, and a slow request holds one of them. */
const REQUESTS_IN_FLIGHT = 4;
/** Reading a configuration file holds a worker only briefly, and a listing waits mostly for the network. */
const BULK_READS_IN_FLIGHT = 16;
const FORM = { "content-type": "application/x-www-form-urlencoded" };

interface ReadOptions {
  readonly query?: wire.Parameters;
  /** Do not spend the whole timeout on a node that may be down. */
  readonly impatient?: boolean;
  /** A cheap read that a listing makes for every guest. These have a wider queue of their own. */
  readonly bulk?: boolean;
}

export type Get<Missing = never> = <T>(
  path: string,
  schema: ZodType<T>,
  signal: AbortSignal,
  options?: ReadOptions,
) => Promise<T | Missing>;

export interface Write {
  /** Default POST. */
  readonly method?: Method;
  readonly path: string;
  readonly parameters?: wire.Parameters;
}

export interface Transport {
  readonly origin: string;
  readonly get: Get;
  /** Resolves with a task's id, if the write started one. */
  write(write: Write, signal: AbortSignal): Promise<string | undefined>;
  close(): Promise<void>;
}

export function createTransport(settings: Settings, context: ConnectContext): Transport {
  const server = {
    baseUrl: settings.baseUrl,
    caFile: settings.ca_file,
    fingerprint: settings.fingerprint,
    verify: settings.verify_ssl,
    trustHint:
      "Set `ca_file` to a copy of /etc/pve/pve-root-ca.pem, or `fingerprint` to the one that the node shows.",
  };
  const http = createHttpClient(context, { ...server, maxInFlight: REQUESTS_IN_FLIGHT });
  const bulkHttp = createHttpClient(context, { ...server, maxInFlight: BULK_READS_IN_FLIGHT });

  const authentication = authenticate(settings.login, context, (credentials, signal) =>
    http.request({
      method: "POST",
      path: "/access/ticket",
      headers: FORM,
      body: encode(credentials),
      repeatable: true,
      // The request that needs the ticket does the retrying.
      maxAttempts: 1,
      signal,
      classify: unwrap(wire.ticket),
    }),
  );

  return {
    origin: http.origin,
    get: (path, schema, signal, { query = {}, impatient, bulk } = {}) =>
      (bulk ? bulkHttp : http).request({
        ...authentication,
        path: withQuery(path, query),
        maxAttempts: impatient ? 3 : undefined,
        signal,
        classify: unwrap(schema),
      }),
    write: ({ method = "POST", path, parameters = {} }, signal) =>
      http.request({
        ...authentication,
        method,
        ...(method === "DELETE"
          ? { path: withQuery(path, parameters) }
          : { path, headers: FORM, body: encode(parameters) }),
        signal,
        classify: unwrap(wire.started),
      }),
    async close() {
      await Promise.all([http.close(), bulkHttp.close()]);
    },
  };
}

function unwrap<T>(schema: ZodType<T>): (reply: Reply) => T {
  return (reply) => {
    if (reply.status !== 200) throw replyError(reply);
    return parseData(reply, schema, parseJson(reply, wire.envelope).data ?? null);
  };
}

function encode(parameters: wire.Parameters): string {
  return Object.entries(parameters)
    .flatMap(([name, value]) => {
      if (value === undefined) return [];
      return `${encodeURIComponent(name)}=${encodeURIComponent(typeof value === "boolean" ? Number(value) : value)}`;
    })
    .join("&");
}

function withQuery(path: string, query: wire.Parameters): string {
  return [path, encode(query)].filter(Boolean).join("?");
}
