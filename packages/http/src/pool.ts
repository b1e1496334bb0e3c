import { once } from "node:events";
import { connect as connectTcp, isIP, type Socket } from "node:net";
import { unescape as decode } from "node:querystring";
import { connect as connectTls, type SecureContext } from "node:tls";
import { DriverError, withDeadline } from "@spindrift/core";
import type { Dispatcher } from "undici";
import { hostOf, portOf, proxyFor } from "./proxy.ts";
import { distrust, loadTrust } from "./trust.ts";
import type { HttpContext, HttpOptions } from "./types.ts";

/** Opens the client's pool. A socket reaches undici only once its peer is trusted, proxy or not. */
export async function openPool(
  context: HttpContext,
  options: HttpOptions,
  closed: AbortSignal,
): Promise<Dispatcher> {
  const target = new URL(options.baseUrl);
  const proxy = options.proxy === false ? undefined : proxyFor(target, context.env);
  const encrypted = target.protocol === "https:" || proxy?.protocol === "https:";
  const [{ Pool }, trust] = await Promise.all([
    import("undici"),
    encrypted ? loadTrust(context, options) : undefined,
  ]);

  async function dial(signal: AbortSignal, authorities?: SecureContext): Promise<Socket> {
    const first = proxy ?? target;
    let socket = connectTcp({ host: hostOf(first), port: Number(portOf(first)), noDelay: true });
    try {
      await once(socket, "connect", { signal });
      if (proxy) {
        if (proxy.protocol === "https:") {
          socket = await secure(socket, proxy, authorities, { baseUrl: proxy.origin }, signal);
        }
        socket = await tunnel(socket, proxy, target, context, signal);
      }
      return target.protocol === "https:"
        ? await secure(socket, target, authorities, options, signal)
        : socket;
    } catch (error) {
      socket.destroy();
      throw error;
    }
  }

  return new Pool(target.origin, {
    // Each request has a deadline of its own.
    headersTimeout: 0,
    bodyTimeout: 0,
    connect(_, done) {
      withDeadline((signal) => trust?.((authorities) => dial(signal, authorities)) ?? dial(signal), {
        timeoutMs: context.timeoutMs,
        signal: closed,
        expired: () => new Error(`no connection within ${context.timeoutMs / 1000} s`),
      }).then(
        (socket) => done(null, socket),
        (error: Error) => done(error, null),
      );
    },
  });
}

async function secure(
  socket: Socket,
  peer: URL,
  authorities: SecureContext | undefined,
  options: HttpOptions,
  signal: AbortSignal,
): Promise<Socket> {
  const host = hostOf(peer);
  const tls = connectTls({
    socket,
    host,
    ...(!isIP(host) && { servername: host }),
    ...(authorities && { secureContext: authorities }),
    ALPNProtocols: ["http/1.1"],
    // `distrust` decides, so that a refusal can show the certificate's fingerprint.
    rejectUnauthorized: false,
  });
  try {
    await once(tls, "secureConnect", { signal });
    const refusal = distrust(tls, peer.origin, options);
    if (refusal) throw refusal;
    return tls;
  } catch (error) {
    tls.destroy();
    throw error;
  }
}

async function tunnel(
  socket: Socket,
  proxy: URL,
  target: URL,
  context: HttpContext,
  signal: AbortSignal,
): Promise<Socket> {
  const { request } = await import("node:http");
  const authority = `${target.hostname}:${portOf(target)}`;
  const headers: Record<string, string> = { host: authority, connection: "keep-alive" };
  if (proxy.username) {
    const login = Buffer.from(`${decode(proxy.username)}:${decode(proxy.password)}`).toString("base64");
    context.conceal(decode(proxy.password));
    context.conceal(login);
    headers["proxy-authorization"] = `Basic ${login}`;
  }
  const asking = request({ method: "CONNECT", path: authority, headers, createConnection: () => socket });
  const [{ statusCode, statusMessage }] = await once(asking.end(), "connect", { signal });
  if (statusCode === 200) return socket;
  throw new DriverError(
    statusCode >= 500 ? "passing" : "fatal",
    `The proxy ${proxy.origin} refused a tunnel to ${authority}: ${statusCode} ${statusMessage}`,
    { code: "unreachable", hint: `Check the proxy variables, or add ${target.hostname} to NO_PROXY.` },
  );
}
