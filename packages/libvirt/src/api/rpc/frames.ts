export const FrameType = { call: 0, reply: 1, event: 2, stream: 3 } as const;
export const FrameStatus = { ok: 0, error: 1, more: 2 } as const;

export interface Frame {
  readonly program: number;
  readonly procedure: number;
  readonly type: number;
  readonly serial: number;
  readonly status: number;
  readonly body: Buffer;
}

/** The bytes are not libvirt's protocol, so nothing that follows can be trusted either. */
export class FrameError extends Error {
  override readonly name = "FrameError";
}

const VERSION = 1;
const HEADER_BYTES = 28;
/** libvirt's own limit, which does not count the length word. */
const MAX_FRAME_BYTES = 32 * 2 ** 20 + 4;

export function encodeFrame({ program, procedure, type, serial, status, body }: Frame): Buffer {
  const header = Buffer.alloc(HEADER_BYTES);
  const words = [HEADER_BYTES + body.length, program, VERSION, procedure, type, serial, status];
  for (const [index, word] of words.entries()) header.writeUInt32BE(word, index * 4);
  return Buffer.concat([header, body]);
}

function frameLength(start: Buffer): number {
  const length = start.readUInt32BE();
  if (length >= HEADER_BYTES && length <= MAX_FRAME_BYTES) return length;
  // Usually a login script's greeting, or another service on that port.
  const text = /^[ -~]{4,60}/.exec(start.toString("latin1", 0, 60));
  if (text) throw new FrameError(`the text ${JSON.stringify(text[0])} where a frame should begin`);
  const fault = length < HEADER_BYTES ? "shorter than its header" : "over the limit of 32 MiB";
  throw new FrameError(`a frame of ${length} bytes, which is ${fault}`);
}

function decodeFrame(data: Buffer): Frame {
  const word = (index: number): number => data.readUInt32BE(index * 4);
  if (word(2) !== VERSION) throw new FrameError(`a frame of protocol version ${word(2)}`);
  if (word(6) > FrameStatus.more) throw new FrameError(`a frame with the unknown status ${word(6)}`);
  const body = data.subarray(HEADER_BYTES);
  return { program: word(1), procedure: word(3), type: word(4), serial: word(5), status: word(6), body };
}

/** Returns a function that takes bytes as they arrive and hands on each frame that they complete. */
export function frameReader(onFrame: (frame: Frame) => void): (chunk: Buffer) => void {
  let chunks: Buffer[] = [];
  let held = 0;
  let needed = 4;
  return (chunk) => {
    chunks.push(chunk);
    held += chunk.length;
    if (held < needed) return;
    let data = Buffer.concat(chunks);
    for (;;) {
      needed = data.length < 4 ? 4 : frameLength(data);
      if (data.length < needed) break;
      onFrame(decodeFrame(data.subarray(0, needed)));
      data = data.subarray(needed);
    }
    chunks = [data];
    held = data.length;
  };
}
