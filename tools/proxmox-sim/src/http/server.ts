import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { type AddressInfo, createServer, type Socket } from "node:net";
import type { Certificate } from "@spindrift/lab/certificates";
import { type Reply, send } from "./wire.ts";

export interface Listener {
  readonly port: number;
  peakConcurrency: number;
  resetIdleConnections(): void;
  useCertificate(certificate: Certificate): void;
  close(): Promise<void>;
}

export async function listen(
  port: number,
  { cert, key }: Certificate,
  answer: (request: IncomingMessage) => Promise<Reply | "reset">,
): Promise<Listener> {
  // Only a plain TCP socket can send a reset, so those are kept, by the client's port.
  const sockets = new Map<number | undefined, Socket>();
  const busy = new Set<IncomingMessage>();

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const socket = sockets.get(request.socket.remotePort);
    busy.add(request);
    listener.peakConcurrency = Math.max(listener.peakConcurrency, busy.size);
    const reply = await answer(request);
    busy.delete(request);
    if (reply !== "reset") send(response, reply);
    else if (socket && !socket.destroyed) socket.resetAndDestroy();
  }

  function resetIdleConnections(): void {
    const active = new Set([...busy].map((request) => request.socket.remotePort));
    for (const [from, socket] of sockets)
      if (!active.has(from) && !socket.destroyed) socket.resetAndDestroy();
  }

  const https = createHttpsServer({ cert, key, keepAliveTimeout: 5000, maxHeaderSize: 8192 }, serve);
  const tcp = createServer({ noDelay: true }, (socket) => {
    const from = socket.remotePort;
    sockets.set(from, socket);
    socket.on("close", () => sockets.get(from) === socket && sockets.delete(from));
    https.emit("connection", socket);
  });
  await once(tcp.listen(port, "127.0.0.1"), "listening");

  const listener: Listener = {
    port: (tcp.address() as AddressInfo).port,
    peakConcurrency: 0,
    resetIdleConnections,
    useCertificate(next) {
      https.setSecureContext({ cert: next.cert, key: next.key });
      resetIdleConnections();
    },
    async close() {
      if (!tcp.listening) return;
      const closed = once(tcp.close(), "close");
      for (const socket of sockets.values()) socket.destroy();
      await closed;
    },
  };
  return listener;
}
