import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { systemClock } from "@spindrift/core";
import { onTestFinished } from "vitest";
import { createHttpClient, statusError } from "../src/index.ts";

export async function serve(handler, tls?) {
  const seen = [];
  const listener = (request, response) => {
    seen.push(request);
    handler(request, response, seen.length);
  };
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { server, seen, baseUrl: `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}` };
}

export function contextOf(overrides = {}, note = (_line) => undefined) {
  return {
    target: "test",
    log: { debug: note, info: note, warn: note },
    clock: systemClock,
    signal: new AbortController().signal,
    env: {},
    concurrency: 8,
    timeoutMs: 30_000,
    resolvePath: (path) => path,
    conceal: () => undefined,
    ...overrides,
  };
}

export function open(options, overrides = {}) {
  const lines = [];
  const { signal } = new AbortController();
  const context = contextOf({ signal, ...overrides }, (line) => lines.push(line));
  const client = createHttpClient(context, options);
  onTestFinished(() => client.close());
  const classify = (reply) => {
    if (reply.status !== 200) throw statusError(reply);
    return reply.text;
  };
  return {
    client,
    lines,
    send: (request = {}) => client.request({ path: "/", signal, classify, ...request }),
  };
}

/** Time that passes only in sleeps, which take none. */
export function instantClock() {
  let now = 0;
  return {
    now: () => now,
    async sleep(ms) {
      now += ms;
    },
  };
}
