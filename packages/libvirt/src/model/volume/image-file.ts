// Cloud images on this machine, uploaded to a pool once and found again there by their contents.

import { createHash, randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { open } from "node:fs/promises";
import { basename } from "node:path";
import { type CreateRequest, DriverError, describeError, untilAborted } from "@spindrift/core";
import pLimit from "p-limit";
import type { Client } from "../../api/client.ts";
import type { Volume } from "../../api/rpc/index.ts";
import type { Spec } from "../../kinds/machine/spec.ts";
import { type Source, type Storage, volumeXml } from "./create.ts";
import { withEntry } from "./journal.ts";

export interface ImageFile {
  readonly path: string;
  readonly format: "qcow2" | "raw";
  /** The size that a guest sees. */
  readonly capacity: number;
  /** The length of the file. */
  readonly size: number;
  /** Changes when the file does. */
  readonly version: string;
}

export const IMAGE_PREFIX = "spindrift-image-";

/** Taken for raw, any of these would make a machine that does not boot. By their first bytes, in hex. */
const OTHER_FORMATS = {
  gzip: "1f8b08",
  xz: "fd377a585a",
  zstd: "28b52ffd",
  zip: "504b0304",
  vmdk: "4b444d56",
  vhdx: "7668647866696c65",
};
const QCOW = "514649fb";

async function readHeader(path: string): Promise<{ header: Buffer; size: number; mtimeMs: number }> {
  try {
    const file = await open(path);
    try {
      const { size, mtimeMs } = await file.stat();
      return { header: (await file.read(Buffer.alloc(32), 0, 32, 0)).buffer, size, mtimeMs };
    } finally {
      await file.close();
    }
  } catch (cause) {
    throw new DriverError("fatal", `Cannot read image_file ${path}: ${describeError(cause)}`, { cause });
  }
}

export async function inspectImageFile(path: string): Promise<ImageFile> {
  const { header, size, mtimeMs } = await readHeader(path);
  const refuse = (why: string, hint: string): DriverError =>
    new DriverError("unsupported", `The image ${path} ${why}`, { hint });
  const magic = header.toString("hex");
  const other = Object.entries(OTHER_FORMATS).find(([, start]) => magic.startsWith(start));
  if (other) throw refuse(`is a ${other[0]} file`, "Unpack it, or convert it to qcow2 with qemu-img.");
  if (size === 0) throw refuse("is empty", "Download it again.");
  const version = `${size} ${mtimeMs}`;
  if (!magic.startsWith(QCOW)) return { path, format: "raw", capacity: size, size, version };
  if (header.readBigUInt64BE(8) !== 0n)
    throw refuse("depends on a backing file", "Flatten it with qemu-img convert.");
  return { path, format: "qcow2", capacity: Number(header.readBigUInt64BE(24)), size, version };
}

async function digestOf(path: string, signal: AbortSignal): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { highWaterMark: 2 ** 20 })) {
    signal.throwIfAborted();
    hash.update(chunk);
  }
  return hash.digest("hex").slice(0, 32);
}

export function imageDigest(client: Client, image: ImageFile, signal: AbortSignal): Promise<string> {
  return client.once(`digest ${image.version} ${image.path}`, signal, () => digestOf(image.path, signal));
}

/** libvirt cannot rename a volume, so a second, empty one says that the upload of the first is complete. */
const receiptFor = (name: string): string => `${name}.complete`;

async function upload(
  client: Client,
  storage: Storage,
  image: ImageFile,
  stem: string,
  request: CreateRequest<Spec>,
): Promise<Volume> {
  const host = client.host();
  const { pool } = storage;
  const uuid = randomUUID();
  // A name of its own, so that two runs never write to one volume.
  const name = `${stem}${uuid.slice(0, 8)}.${image.format}`;
  const volumes = [receiptFor(name), name].map((each) => ({ pool: pool.name, name: each }));
  return withEntry(client, { uuid, mark: request.mark, volumes }, request, async () => {
    request.progress(`uploading ${basename(image.path)}`);
    const volume = await host.call(
      "volumeCreateXml",
      { pool, xml: volumeXml(storage, { ...image, name }) },
      request,
    );
    await host.upload(volume, readLazily(image.path), request);
    const xml = volumeXml(storage, { name: receiptFor(name), format: "raw", capacity: 1 });
    await host.call("volumeCreateXml", { pool, xml }, request);
    return volume;
  });
}

/** Opens the file only once the upload is ready for it, so that a refusal leaves nothing open. */
async function* readLazily(path: string): AsyncIterable<Buffer> {
  yield* createReadStream(path, { highWaterMark: 2 ** 20 });
}

export async function ensureUploaded(
  client: Client,
  storage: Storage,
  image: ImageFile,
  request: CreateRequest<Spec>,
): Promise<Source> {
  const host = client.host();
  const { signal } = request;
  const stem = `${IMAGE_PREFIX}${await imageDigest(client, image, signal)}-`;
  const inTurn = await client.once(`upload ${stem} ${storage.pool.uuid}`, signal, async () => pLimit(1));
  const findOrUpload = async (): Promise<Volume> => {
    const volumes = await host.call("listAllVolumes", { pool: storage.pool }, request);
    const names = new Set(volumes.map(({ name }) => name));
    const complete = volumes.find(({ name }) => name.startsWith(stem) && names.has(receiptFor(name)));
    return complete ?? upload(client, storage, image, stem, request);
  };
  const volume = await untilAborted(inTurn(findOrUpload), signal);
  const path = await host.call("volumeGetPath", { volume }, request);
  return { volume, path, format: image.format, capacity: image.capacity };
}
