import { setMaxListeners } from "node:events";
import { DriverError, isDriverError, retry, untilAborted } from "@spindrift/core";
import type { Dispatcher } from "undici";
import { startDeadline } from "./deadline.ts";
import { exchange } from "./exchange.ts";
import type { Gate } from "./gate.ts";
import { parseRetryAfter } from "./replies.ts";
import type { HeaderMap, HttpContext, HttpRequest, Reply } from "./types.ts";
import { maskedQuery, onOrigin, resolveUrl } from "./urls.ts";

const MAX_REDIRECTS = 5;
const REDIRECTS: readonly number[] = [301, 302, 303, 307, 308];
/** Enough to ride out a restart of about a second, without holding up a run for a dead server. */
const UNREACHABLE_ATTEMPTS = 4;
/** Well within the margin with which a lease is renewed. */
const FRESH_REPLY_MS = 30_000;

export interface Transport {
  readonly context: HttpContext;
  readonly base: URL;
  readonly closed: AbortSignal;
  readonly gate: Gate;
  readonly maxBodyBytes: number;
  readonly timeoutHint: string | undefined;
  pool(): Promise<Dispatcher>;
}

/** One request, from its first attempt to its last. */
export async function perform<T>(transport: Transport, request: HttpRequest<T>): Promise<T> {
  const { context, base, gate, maxBodyBytes } = transport;
  const { clock, log } = context;
  const { method = "GET", body, timeoutMs = context.timeoutMs, maxAttempts = Infinity } = request;
  const reading = method === "GET" || method === "HEAD";
  const repeatable = request.repeatable ?? reading;
  const firstUrl = resolveUrl(base, request);
  const label = `${method} ${base.origin}${firstUrl.pathname}`;
  const parents = [request.signal, context.signal, transport.closed];
  for (const parent of parents) parent.throwIfAborted();
  setMaxListeners(0, request.signal);

  const pool = await transport.pool();
  const deadline = startDeadline(timeoutMs, gate, clock, parents);
  const { signal } = deadline;
  let unanswered = false;
  let refreshed = false;
  let unreachable = 0;
  let lastError: DriverError | undefined;

  async function send(url: URL): Promise<{ reply: Reply; sent: HeaderMap }> {
    const headers = { "user-agent": "spindrift", ...lowerCase(request.headers) };
    const attempt = { method, url, headers, body, signal };
    // Outside the gate, because a login needs a place of its own.
    const sent = { ...headers, ...lowerCase(await untilAborted(request.prepare?.(attempt), signal)) };
    const leave = await deadline.enter();
    const startedAt = clock.now();
    let outcome = "no answer";
    try {
      const onSend = (): void => {
        unanswered = true;
      };
      const raw = await exchange(pool, {
        ...attempt,
        headers: sent,
        label,
        repeatable,
        maxBodyBytes,
        onSend,
      });
      unanswered = false;
      outcome = String(raw.status);
      const date = Date.parse(raw.headers.date ?? "");
      // A reply that waited for a suspended process would turn the provider's clock back.
      if (!Number.isNaN(date) && clock.now() - startedAt <= FRESH_REPLY_MS) context.reportTime?.(date);
      const retryAfterMs = parseRetryAfter(raw.headers["retry-after"], clock.now());
      return { reply: { ...raw, request: label, repeatable, retryAfterMs }, sent };
    } finally {
      // Next turn, so that whoever follows sees what this reply means for pacing and deadlines.
      setImmediate(leave);
      const took = `${Math.round(clock.now() - startedAt)} ms`;
      log.debug(`${method} ${url.origin}${url.pathname}${maskedQuery(url)}: ${outcome} in ${took}`);
    }
  }

  async function attempt(url = firstUrl, redirects = 0): Promise<T> {
    const { reply, sent } = await send(url);
    const { location } = reply.headers;
    if (request.followRedirects && reading && location && REDIRECTS.includes(reply.status)) {
      if (redirects < MAX_REDIRECTS) return attempt(onOrigin(url, location), redirects + 1);
      throw new DriverError("fatal", `${label} was redirected more than ${MAX_REDIRECTS} times`);
    }
    try {
      const value = request.classify(reply);
      gate.answered();
      return value;
    } catch (thrown) {
      if (!isDriverError(thrown)) throw thrown;
      const error = withRetryAfter(thrown, reply);
      if (error.kind === "throttled") gate.throttled(Math.min(error.retryAfterMs ?? 0, timeoutMs));
      else if (error.kind !== "passing") gate.answered();
      if (error.kind !== "denied" || refreshed) throw error;
      refreshed = await untilAborted(request.refresh?.(reply, sent) ?? false, signal);
      if (!refreshed) throw error;
      return attempt();
    }
  }

  function shouldRetry(error: DriverError): boolean {
    if (signal.aborted || (error.kind !== "passing" && error.kind !== "throttled")) return false;
    lastError = error;
    if (error.code === "unreachable" && ++unreachable >= UNREACHABLE_ATTEMPTS) return false;
    return (error.retryAfterMs ?? 0) < deadline.leftMs();
  }

  try {
    return await retry(attempt, {
      clock,
      signal,
      timeoutMs: Infinity,
      maxAttempts,
      shouldRetry,
      onRetry: (error, delayMs) => log.debug(`${error.message}; trying again in ${delayMs} ms`),
    });
  } catch (error) {
    if (!deadline.expired()) throw error;
    const inDoubt = unanswered && !repeatable;
    if (lastError && !inDoubt) throw lastError;
    const message = `No answer to ${label} within ${timeoutMs / 1000} s`;
    throw new DriverError(inDoubt ? "outcome-unknown" : "passing", message, {
      code: "timeout",
      hint: transport.timeoutHint ?? "Check the server, or raise the provider's `timeout`.",
    });
  } finally {
    deadline.dispose();
  }
}

export function lowerCase(headers: HeaderMap = {}): HeaderMap {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
}

/** Honours `Retry-After` even when the driver's classifier did not pass it on. */
function withRetryAfter(error: DriverError, { retryAfterMs }: Reply): DriverError {
  if (retryAfterMs === undefined || error.retryAfterMs !== undefined) return error;
  const { kind, message, hint, code, cause } = error;
  return new DriverError(kind, message, { hint, code, cause, retryAfterMs });
}
