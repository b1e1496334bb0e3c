import { once } from "node:events";
import { existsSync } from "node:fs";
import { createConnection } from "node:net";
import { dirname, join } from "node:path";
import { finished } from "node:stream/promises";
import { setTimeout } from "node:timers/promises";
import type { JsonObject } from "@spindrift/core";

const SEND_TIMEOUT_MS = 5000;

/** Later releases of Salt 3006 and 3008 want a length before each message. Each kind drops the other's. */
type Framing = "plain" | "prefixed";

/** How long to wait for each try's echo. A plain message goes first: no master logs an error for it. */
const TRIES = [
  { framing: "plain", microseconds: "000", patienceMs: 300 },
  { framing: "prefixed", microseconds: "001", patienceMs: 2000 },
] as const;

export interface SaltEvent {
  readonly tag: string;
  readonly fields: JsonObject;
  readonly time: Date;
}

async function encodeBody({ tag, fields, time }: SaltEvent, microseconds = "000"): Promise<Buffer> {
  const { encode } = await import("@msgpack/msgpack");
  const _stamp = time.toISOString().replace("Z", microseconds);
  return Buffer.concat([Buffer.from(`${tag}\n\n`), encode({ ...fields, _stamp })]);
}

async function push(path: string, body: Buffer, framing: Framing): Promise<void> {
  const { encode } = await import("@msgpack/msgpack");
  const message = encode({ head: {}, body });
  const prefix = Buffer.alloc(framing === "prefixed" ? 4 : 0);
  if (framing === "prefixed") prefix.writeUInt32BE(message.length);
  const socket = createConnection({ path, signal: AbortSignal.timeout(SEND_TIMEOUT_MS) });
  // The master closes its side once it has read ours, which keeps events in order.
  await finished(socket.resume().end(Buffer.concat([prefix, message])));
}

/**
 * Sends the event in each framing until the master publishes it. The copies differ by a microsecond,
 * so even a late echo tells which one was understood.
 */
async function discover(path: string, publisher: string, event: SaltEvent): Promise<Framing | undefined> {
  const tries = await Promise.all(
    TRIES.map(async (one) => ({ ...one, body: await encodeBody(event, one.microseconds) })),
  );
  const listener = createConnection({ path: publisher });
  const heard = new Promise<Framing>((resolve, reject) => {
    let recent = Buffer.alloc(0);
    listener.on("error", reject).on("data", (data: Buffer) => {
      recent = Buffer.concat([recent.subarray(-(tries[0]?.body.length ?? 0)), data]);
      const echoed = tries.find(({ body }) => recent.includes(body));
      if (echoed) resolve(echoed.framing);
    });
  });
  try {
    await Promise.race([heard, once(listener, "connect")]);
    for (const { framing, body, patienceMs } of tries) {
      await push(path, body, framing);
      const found = await Promise.race([heard, setTimeout(patienceMs, undefined, { ref: false })]);
      if (found) return found;
    }
    return undefined;
  } finally {
    listener.destroy();
  }
}

/** Sends one event at a time to the master whose `master_event_pull.ipc` is at `path`. */
export function createSender(path: string): (event: SaltEvent) => Promise<void> {
  const publisher = join(dirname(path), "master_event_pub.ipc");
  let framing: Framing | undefined;
  return async (event) => {
    if (framing === undefined && existsSync(publisher)) framing = await discover(path, publisher, event);
    else await push(path, await encodeBody(event), framing ?? "plain");
  };
}
