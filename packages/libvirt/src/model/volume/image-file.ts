// Cloud images on this machine, uploaded to a pool once and found again there by their contents.
import { createHash, randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { open } from "node:fs/promises";
import { basename } from "node:path";
import { DriverError, describeError } from "@spindrift/core";
import { type Session, unsupported, type Volume } from "../../api/index.ts";
import { createVolume, fitTo, type SourceVolume, type TargetPool } from "./create.ts";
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
  const refuse = (why: string, hint: string): DriverError => unsupported(`The image ${path} ${why}`, hint);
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
  for await (const chunk of readLazily(path)) {
    signal.throwIfAborted();
    hash.update(chunk);
  }
  return hash.digest("hex").slice(0, 32);
}

export function imageDigest(session: Session, image: ImageFile): Promise<string> {
  return session.once(`digest ${image.version} ${image.path}`, ({ signal }) => digestOf(image.path, signal));
}

/** libvirt cannot rename a volume, so a second, empty one says that the upload of the first is complete. */
const receiptFor = (name: string): string => `${name}.complete`;

async function upload(
  session: Session,
  target: TargetPool,
  image: ImageFile,
  stem: string,
  mark: string,
): Promise<Volume> {
  const { path, format, capacity } = image;
  const uuid = randomUUID();
  // A name of its own, so that two runs never write to one volume.
  const name = `${stem}${uuid.slice(0, 8)}.${format}`;
  const volumes = [receiptFor(name), name].map((each) => ({ pool: target.pool.name, name: each }));
  return withEntry(session, { uuid, mark, volumes }, async () => {
    session.progress(`uploading ${basename(path)}`);
    const volume = await createVolume(session, target.pool, fitTo(target, { name, format, capacity }));
    await session.host.upload(volume, readLazily(path), session);
    await createVolume(session, target.pool, { name: receiptFor(name), format: "raw", capacity: 1 });
    return volume;
  });
}

/** Opens the file only once the upload is ready for it, so that a refusal leaves nothing open. */
async function* readLazily(path: string): AsyncIterable<Buffer> {
  yield* createReadStream(path, { highWaterMark: 2 ** 20 });
}

export async function ensureUploaded(
  session: Session,
  target: TargetPool,
  image: ImageFile,
  mark: string,
): Promise<SourceVolume> {
  const stem = `${IMAGE_PREFIX}${await imageDigest(session, image)}-`;
  const volume = await session.exclusive(`upload ${stem} ${target.pool.uuid}`, async () => {
    const volumes = await session.call("listAllVolumes", { pool: target.pool });
    const names = new Set(volumes.map(({ name }) => name));
    const complete = volumes.find(({ name }) => name.startsWith(stem) && names.has(receiptFor(name)));
    return complete ?? upload(session, target, image, stem, mark);
  });
  const path = await session.call("volumeGetPath", { volume });
  return { volume, path, format: image.format, capacity: image.capacity };
}
