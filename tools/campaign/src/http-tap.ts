import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { JsonObject } from "@spindrift/core";
import type { Certificate } from "@spindrift/lab/certificates";
import type { LeapingClock } from "./clock.ts";
import type { Call, Tap, Verdict } from "./site.ts";

export interface Reply {
  readonly status: number;
  readonly statusText?: string | undefined;
  readonly headers?: http.OutgoingHttpHeaders;
  readonly body: string;
}

export interface HttpTapOptions {
  readonly upstream: string;
  /** The upstream's authority, and the certificate that the tap serves. */
  readonly tls?: { readonly ca: string; readonly certificate: Certificate };
  readonly clock: LeapingClock;
  readonly throttled: Reply;
  provider(url: string): JsonObject;
  describe(method: string, path: string, body: string): Call;
  /** Ends every session. Returns the refusal, unless the upstream will give it. */
  expire(): Reply | undefined;
}

function swap(text: string, from: string, to: string): string {
  return text.replaceAll(from, to).replaceAll(encodeURIComponent(from), encodeURIComponent(to));
}

/** A reverse proxy on loopback. Each side sees only its own address in links and audiences. */
export async function startHttpTap(options: HttpTapOptions): Promise<Tap> {
  const { upstream, tls, clock } = options;
  const agent = tls ? new https.Agent({ keepAlive: true, ca: tls.ca }) : new http.Agent({ keepAlive: true });
  const server = tls ? https.createServer(tls.certificate) : http.createServer();
  // Closing an idle socket under a request would be a fault that no seed asked for.
  server.keepAliveTimeout = 600_000;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `${tls ? "https" : "http"}://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const serving = new Set<Promise<unknown>>();
  let decide = (_: Call): Verdict => "pass";

  async function forward({ method, url: path, headers }: http.IncomingMessage, sent: string): Promise<Reply> {
    const { host: _host, "content-length": _length, ...passed } = headers;
    const request = (tls ? https : http).request(upstream + path, { method, agent, headers: passed });
    const response = await new Promise<http.IncomingMessage>((resolve, reject) =>
      request
        .on("response", resolve)
        .on("error", reject)
        .end(swap(sent, url, upstream)),
    );
    const kept = Object.entries(response.headers)
      .filter(([name]) => !/^(content-length|transfer-encoding|connection|keep-alive)$/.test(name))
      .map(([name, value]) => [name, swap(String(value), upstream, url)]);
    return {
      status: response.statusCode ?? 0,
      statusText: response.statusMessage,
      headers: Object.fromEntries(kept),
      body: swap(await text(response), upstream, url),
    };
  }

  async function serve(request: http.IncomingMessage, response: http.ServerResponse): Promise<unknown> {
    const sent = await text(request);
    const call = options.describe(request.method ?? "", request.url ?? "", sent);
    const verdict = decide(call);
    if (verdict === "cut") return response.destroy();
    const refusal = verdict === "throttle" ? options.throttled : verdict === "expire" && options.expire();
    const { status, statusText, headers, body } = refusal || (await forward(request, sent));
    if (verdict === "cut-after") return response.destroy();
    // The provider lives in the trial's time.
    response.writeHead(status, statusText, { ...headers, date: new Date(clock.now()).toUTCString() });
    return response.end(verdict === "truncate" ? body.slice(0, body.length / 2) : body);
  }

  server.on("request", (request, response) => {
    // Either end may hang up, which the other then sees.
    const served = clock.during(serve(request, response)).catch(() => response.destroy());
    serving.add(served);
    void served.then(() => serving.delete(served));
  });

  return {
    provider: options.provider(url),
    intercept(next) {
      decide = next;
    },
    async drained() {
      server.closeAllConnections();
      await Promise.all(serving);
    },
    async close() {
      agent.destroy();
      server.close().closeAllConnections();
    },
  };
}
