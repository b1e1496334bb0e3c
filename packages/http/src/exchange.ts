import { StringDecoder } from "node:string_decoder";
import { setImmediate } from "node:timers/promises";
import { DriverError, describeError, hasErrorCode, isDriverError } from "@spindrift/core";
import type { Dispatcher } from "undici";
import type { Attempt, Reply } from "./types.ts";

export type RawReply = Pick<Reply, "status" | "statusText" | "headers" | "text">;

export interface Exchange extends Attempt {
  readonly label: string;
  readonly repeatable: boolean;
  readonly maxBodyBytes: number;
  /** Called just before the first byte leaves. */
  onSend(): void;
}

/** Sends one request and reads its whole reply. Rejects with the signal's reason or a `DriverError`. */
export async function exchange(pool: Dispatcher, request: Exchange): Promise<RawReply> {
  const reply = await dispatch(pool, request);
  // undici frees a connection one turn after its reply. A request sent sooner would open another.
  await setImmediate();
  return reply;
}

function dispatch(pool: Dispatcher, request: Exchange): Promise<RawReply> {
  const { method, url, headers, body = null, signal, maxBodyBytes } = request;
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    let sending: Dispatcher.DispatchController | undefined;
    let head: Omit<RawReply, "text"> = { status: 0, statusText: "", headers: {} };
    // Decoded as it comes: buffers are freed late, and a large listing would hold each reply three times over.
    const decoder = new StringDecoder();
    const pieces: string[] = [];
    let size = 0;

    const abort = (): void => {
      reject(signal.reason);
      sending?.abort(signal.reason);
    };
    signal.addEventListener("abort", abort, { once: true });

    pool.dispatch(
      // undici would otherwise resend some requests by itself.
      { method, path: url.pathname + url.search, headers, body, idempotent: false },
      {
        onRequestStart(controller) {
          if (signal.aborted) return controller.abort(signal.reason);
          sending = controller;
          request.onSend();
        },
        onResponseStart(_, status, received, statusText = "") {
          const flat = Object.entries(received).map(([name, value]) => [name, [value].flat().join(", ")]);
          head = { status, statusText, headers: Object.fromEntries(flat) };
        },
        onResponseData(controller, chunk) {
          size += chunk.length;
          if (size > maxBodyBytes) controller.abort(tooLarge(request));
          else pieces.push(decoder.write(chunk));
        },
        onResponseEnd() {
          signal.removeEventListener("abort", abort);
          // Emptied, because this handler may outlive the reply. JSON.parse refuses a byte-order mark.
          resolve({ ...head, text: [...pieces.splice(0), decoder.end()].join("").replace(/^\uFEFF/, "") });
        },
        onResponseError(_, error) {
          signal.removeEventListener("abort", abort);
          if (isDriverError(error)) reject(error);
          else reject(sending ? broken(request, error) : neverSent(request, error));
        },
      },
    );
  });
}

function tooLarge({ label, repeatable, maxBodyBytes }: Exchange): DriverError {
  const message = `The reply to ${label} is larger than the limit of ${maxBodyBytes} bytes`;
  return new DriverError(repeatable ? "fatal" : "outcome-unknown", message, { code: "reply-too-large" });
}

function broken({ label, repeatable }: Exchange, cause: Error): DriverError {
  const message = `The connection broke before ${label} was answered in full: ${describeError(cause)}`;
  return new DriverError(repeatable ? "passing" : "outcome-unknown", message, { code: "broken", cause });
}

function neverSent({ label, url }: Exchange, cause: Error): DriverError {
  if (hasErrorCode(cause, "UND_ERR_INVALID_ARG")) {
    return new DriverError("fatal", `Cannot send ${label}: ${cause.message}`, {
      hint: "Look for a line break or another stray character in the credentials.",
      cause,
    });
  }
  const code = "code" in cause ? String(cause.code) : "";
  if (code.startsWith("ERR_SSL_") || code === "EPROTO") {
    return new DriverError("fatal", `Cannot agree on TLS with ${url.origin} (${code})`, {
      code: "tls-handshake",
      hint: "Check that this port serves HTTPS.",
      cause,
    });
  }
  // Failing on each of several addresses gives an error with no message.
  return new DriverError("passing", `Cannot connect to ${url.origin}: ${cause.message || code}`, {
    code: /^(ECONNREFUSED|ENOTFOUND|E(HOST|NET)UNREACH|EAI_AGAIN)$/.test(code) ? "unreachable" : "connect",
    hint: "Check the address, and that the server is up.",
    cause,
  });
}
