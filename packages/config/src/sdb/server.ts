// What Vault and Consul share: an HTTP client that trusts what Python's `verify` names, and follows no redirect.
import { X509Certificate } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { describeError, flag, hasErrorCode, readText, systemClock, unreadable } from "@spindrift/core";
import {
  createHttpClient,
  type HttpClient,
  type HttpRequest,
  type Reply,
  statusError,
} from "@spindrift/http";
import { LIMITS } from "../limits.ts";
import { type Globals, resolveUserPath } from "../paths.ts";
import { fail, type Lookup } from "./backend.ts";

export const DEFAULT_TIMEOUT_S = 15;
const ATTEMPTS = 3;

export interface ServerSettings {
  /** True or false, the path of authorities, or their PEM text. */
  readonly verify: string | undefined;
  readonly timeoutMs: number;
}

export type Request = Pick<HttpRequest<Reply>, "method" | "path" | "query" | "headers" | "body">;

export interface Servers {
  /** Gives any reply but one that may pass, which is tried again unless `isFinal`. */
  send(url: string, request: Request, isFinal?: (reply: Reply) => boolean): Promise<Reply>;
  close(): Promise<void>;
}

export function openServers(globals: Globals, { verify, timeoutMs }: ServerSettings): Servers {
  const clients = new Map<string, HttpClient>();
  const { signal } = new AbortController();
  const unheard = (): void => undefined;
  const context = {
    signal,
    timeoutMs,
    env: globals.env,
    clock: systemClock,
    // Stores are read before there is a log, and their failures come back as messages.
    log: { debug: unheard, info: unheard, warn: unheard },
    conceal: unheard,
    resolvePath: (path: string) => resolveUserPath(globals.directory, path, globals.env),
  };

  function open(baseUrl: string): HttpClient {
    const chosen = flag.safeParse(verify || true).data;
    const source = chosen === undefined ? verify : chosen && globals.env.REQUESTS_CA_BUNDLE;
    return createHttpClient(context, {
      baseUrl,
      verify: chosen,
      ca: source && /^https:/i.test(baseUrl) ? readAuthorities(source, context.resolvePath) : undefined,
      maxBodyBytes: LIMITS.fileBytes,
      trustHint: "Set `verify` to the file of the authority that signed it.",
      timeoutHint: "Check the server, or raise `timeout` in the sdb profile.",
    });
  }

  return {
    async send(url, request, isFinal) {
      const client = clients.get(url) ?? open(url);
      clients.set(url, client);
      return client.request({
        ...request,
        signal,
        maxAttempts: ATTEMPTS,
        classify(reply) {
          // Vault answers 412 while a standby catches up.
          const mayPass = [412, 429, 502, 503, 504].includes(reply.status) && !isFinal?.(reply);
          if (mayPass) throw statusError(reply, reply.status === 412 ? { kind: "passing" } : {});
          return reply;
        },
      });
    },
    async close() {
      const closing = Array.from(clients.values(), (client) => client.close());
      clients.clear();
      await Promise.all(closing);
    },
  };
}

function readAuthorities(source: string, resolvePath: (path: string) => string): string {
  const path = source.startsWith("-----BEGIN") ? undefined : resolvePath(source);
  const pem = path === undefined ? source : filesAt(path).map(readText).join("\n");
  try {
    // Node's TLS would silently ignore text with no certificate in it.
    new X509Certificate(pem);
    return pem;
  } catch (error) {
    const message = `${path ?? "verify"} holds no certificate (${describeError(error)})`;
    return fail(message, "Give `verify` a file in PEM format.");
  }
}

function filesAt(path: string): string[] {
  try {
    if (!statSync(path).isDirectory()) return [path];
    return readdirSync(path).flatMap((name) => (/\.(pem|crt|\d)$/.test(name) ? join(path, name) : []));
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** Escapes each step of a path. As in Salt, an escape that is there already stays. */
export function escapePath(path: string): string {
  const steps = path.split("/");
  if (steps.some((step) => /^(\.|%2e){1,2}$/i.test(step))) fail("its path has a step that is . or ..");
  return steps.map((step) => encodeURIComponent(step).replace(/%25(?=[\da-f]{2})/gi, "%")).join("/");
}

/** Once a store has not answered, the rest of a command does not wait for it again. */
export async function unlessSilent<Value>(
  { answers }: Lookup,
  store: unknown,
  ask: () => Promise<Value>,
): Promise<Value> {
  const silence = answers(["silence", store], (): { error?: unknown } => ({}));
  if (silence.error) throw silence.error;
  try {
    return await ask();
  } catch (error) {
    if (hasErrorCode(error, "timeout", "unreachable", "connect")) silence.error = error;
    throw error;
  }
}
