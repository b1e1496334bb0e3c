import { gunzipSync, gzipSync } from "node:zlib";
import type { DataConverter, Payload, PayloadCodec } from "@temporalio/common";

/** Anything smaller stays readable in Temporal's own tools. */
const PLAIN_BYTES = 16 * 1024;
const LARGEST_UNPACKED_BYTES = 512 * 2 ** 20;
const JSON_PLAIN = "json/plain";
const JSON_GZIP = "json/gzip";

const encodingOf = ({ metadata }: Payload): string => Buffer.from(metadata?.encoding ?? []).toString();
const as = (encoding: string, data: Uint8Array): Payload => ({
  metadata: { encoding: Buffer.from(encoding) },
  data,
});

/** Temporal takes 2 MB in one payload, which a plan of 10,000 machines fits only when packed. */
const codec: PayloadCodec = {
  encode: async (payloads) =>
    payloads.map((payload) =>
      encodingOf(payload) === JSON_PLAIN && payload.data && payload.data.length > PLAIN_BYTES
        ? as(JSON_GZIP, gzipSync(payload.data))
        : payload,
    ),
  decode: async (payloads) => payloads.map(unpack),
};

function unpack(payload: Payload): Payload {
  if (encodingOf(payload) !== JSON_GZIP || !payload.data) return payload;
  return as(JSON_PLAIN, gunzipSync(payload.data, { maxOutputLength: LARGEST_UNPACKED_BYTES }));
}

export const dataConverter: DataConverter = { payloadCodecs: [codec] };

/** The first value among the payloads of an event, which one of our own workflows or workers wrote. */
export function valueIn<Value>(holder: { readonly payloads?: Payload[] | null } | null | undefined): Value {
  const [payload] = holder?.payloads ?? [];
  if (!payload?.data) throw new Error("An event of the run's history has no payload");
  return JSON.parse(Buffer.from(unpack(payload).data ?? []).toString());
}

export function fitsIn(bytes: number, value: object): boolean {
  const text = JSON.stringify(value);
  return Buffer.byteLength(text) <= bytes || gzipSync(text).length <= bytes;
}
