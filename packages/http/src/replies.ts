import { DriverError, type DriverErrorOptions, type ErrorKind } from "@spindrift/core";
import type { ZodType } from "zod";
import type { Reply } from "./types.ts";

type Source = Pick<Reply, "request" | "repeatable">;

export interface StatusErrorOptions extends DriverErrorOptions {
  /** The provider's own message. */
  readonly detail?: string | undefined;
  /** Where the provider's code says more than its status. */
  readonly kind?: ErrorKind | undefined;
}

/** The error that a status usually means, for the replies that a driver has no rule of its own for. */
export function statusError(
  reply: Reply,
  { detail, kind = kindOf(reply), ...options }: StatusErrorOptions = {},
): DriverError {
  const status = `${reply.status} ${reply.statusText}`.trim();
  const redirected = reply.status >= 300 && reply.status < 400;
  return new DriverError(kind, `${reply.request} answered ${status}${detail ? `: ${detail}` : ""}`, {
    ...options,
    code: options.code ?? String(reply.status),
    hint: options.hint ?? (redirected ? "Set the provider's address to that of the API itself." : undefined),
    retryAfterMs: options.retryAfterMs ?? reply.retryAfterMs,
  });
}

function kindOf({ status, repeatable }: Reply): ErrorKind {
  if (status === 401 || status === 403) return "denied";
  if (status === 404 || status === 410) return "not-found";
  if (status === 409 || status === 412) return "conflict";
  if (status === 429) return "throttled";
  if (status === 408) return "passing";
  // A gateway may give any of these after it has passed the request on.
  if ([500, 502, 503, 504].includes(status)) return repeatable ? "passing" : "outcome-unknown";
  return "fatal";
}

/** The reply's JSON body, checked against `schema`. */
export function parseJson<T>(reply: Reply, schema: ZodType<T>): T {
  let data: unknown;
  try {
    data = JSON.parse(reply.text);
  } catch {
    // The parser's own message quotes the body, which may hold a secret.
    const type = reply.headers["content-type"] ?? "no content type";
    throw unreadable(reply, `it is not JSON (${type}, ${reply.text.length} characters)`);
  }
  return parseData(reply, schema, data);
}

/** For a body that may be anything, as an error's may. Undefined unless it is JSON that fits `schema`. */
export function tryJson<T>(text: string, schema: ZodType<T>): T | undefined {
  try {
    return schema.safeParse(JSON.parse(text)).data;
  } catch {
    return undefined;
  }
}

/** Checks data that was already decoded from a reply, such as XML. */
export function parseData<T>(reply: Source, schema: ZodType<T>, data: unknown): T {
  const result = schema.safeParse(data);
  if (result.success) return result.data;
  const faults = result.error.issues
    .slice(0, 3)
    .map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ${message}` : message));
  throw unreadable(reply, faults.join("; "));
}

function unreadable({ request, repeatable }: Source, why: string): DriverError {
  const message = `Cannot read the reply to ${request}: ${why}`;
  return new DriverError(repeatable ? "fatal" : "outcome-unknown", message, {
    code: "bad-reply",
    hint: "Check that the provider's address is that of its API.",
  });
}

/** `Retry-After` is a number of seconds or a date. */
export function parseRetryAfter(header: string | undefined, now: number): number | undefined {
  if (header === undefined) return undefined;
  const ms = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}
