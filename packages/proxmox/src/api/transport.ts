import { type ConnectContext, DriverError } from "@spindrift/core";
import {
  createHttpClient,
  type HeaderMap,
  type HttpRequest,
  type Method,
  parseData,
  parseJson,
  type Reply,
} from "@spindrift/http";
import * as z from "zod";
import { cached } from "../cache.ts";
import type { Settings } from "../settings.ts";
import { replyError } from "./errors.ts";
import * as wire from "./wire.ts";

/** pveproxy has three workers, and a slow request holds one of them. */
const REQUESTS_IN_FLIGHT = 4;
/** Reading a configuration file holds a worker only briefly, and a listing waits mostly for the network. */
const BULK_READS_IN_FLIGHT = 16;
/** Half of a ticket's life. */
const TICKET_MS = 3_600_000;
const FORM = { "content-type": "application/x-www-form-urlencoded" };

export type Parameters = Readonly<Record<string, string | number | boolean | undefined>>;

export interface ReadOptions {
  readonly query?: Parameters;
  /** Do not spend the whole timeout on a node that may be down. */
  readonly impatient?: boolean;
  /** A cheap read that a listing makes for every guest. These have a wider queue of their own. */
  readonly bulk?: boolean;
}

export interface Api {
  readonly origin: string;
  get<T>(path: string, schema: z.ZodType<T>, signal: AbortSignal, options?: ReadOptions): Promise<T>;
  /** Resolves with a task's id, if the write started one. */
  write(
    method: Method,
    path: string,
    parameters: Parameters,
    signal: AbortSignal,
  ): Promise<string | undefined>;
  close(): Promise<void>;
}

const envelope = z.object({ data: z.unknown().optional() });

export function createApi(settings: Settings, context: ConnectContext): Api {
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

  function withTicket(username: string, password: string): Pick<HttpRequest<unknown>, "prepare" | "refresh"> {
    context.conceal(password);
    let cookie: string | undefined;
    const session = cached(context, TICKET_MS, async (signal): Promise<HeaderMap> => {
      const { ticket, CSRFPreventionToken, NeedTFA } = await http.request({
        method: "POST",
        path: "/access/ticket",
        headers: FORM,
        body: encode({ username, password }),
        repeatable: true,
        // The request that needs the ticket does the retrying.
        maxAttempts: 1,
        signal,
        classify: unwrap(wire.ticket),
      });
      if (NeedTFA) {
        throw new DriverError("denied", `${username} needs a second factor to log in`, {
          hint: "Use an API `token`.",
        });
      }
      context.conceal(ticket);
      context.conceal(CSRFPreventionToken);
      cookie = `PVEAuthCookie=${encodeURIComponent(ticket)}`;
      return { cookie, CSRFPreventionToken };
    });
    return {
      prepare: ({ signal }) => session.get(signal),
      refresh({ status }, sent) {
        if (status === 401 && sent.cookie === cookie) {
          cookie = undefined;
          session.forget();
        }
        return status === 401;
      },
    };
  }

  function withToken(token: string): Pick<HttpRequest<unknown>, "prepare"> {
    context.conceal(token.slice(token.lastIndexOf("=") + 1));
    return { prepare: () => ({ authorization: `PVEAPIToken=${token}` }) };
  }

  const { login } = settings;
  const authentication = "token" in login ? withToken(login.token) : withTicket(login.user, login.password);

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
    write: (method, path, parameters, signal) =>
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

function unwrap<T>(schema: z.ZodType<T>): (reply: Reply) => T {
  return (reply) => {
    if (reply.status !== 200) throw replyError(reply);
    return parseData(reply, schema, parseJson(reply, envelope).data ?? null);
  };
}

function encode(parameters: Parameters): string {
  return Object.entries(parameters)
    .flatMap(([name, value]) => {
      if (value === undefined) return [];
      return `${encodeURIComponent(name)}=${encodeURIComponent(typeof value === "boolean" ? Number(value) : value)}`;
    })
    .join("&");
}

function withQuery(path: string, query: Parameters): string {
  return [path, encode(query)].filter(Boolean).join("?");
}

/** A path under a node. Each part is escaped, since users name nodes, storages and snapshots. */
export function nodePath(node: string, ...parts: readonly (string | number)[]): string {
  return `/nodes/${[node, ...parts].map(encodeURIComponent).join("/")}`;
}
