// XDR (RFC 4506), as far as libvirt uses it.

/** Bytes that are not the value they should be. */
export class XdrError extends Error {
  override readonly name = "XdrError";
}

interface Reader {
  readonly left: number;
  take(length: number): Buffer;
}

export interface Codec<Value> {
  write(value: Value, out: Buffer[]): void;
  read(from: Reader): Value;
}

export type ValueOf<C> = C extends Codec<infer Value> ? Value : never;
export type Shape = Readonly<Record<string, Codec<unknown>>>;

/** A field that may be undefined may also be left out. */
export type Fields<S extends Shape> = {
  readonly [Key in keyof S as undefined extends ValueOf<S[Key]> ? never : Key]: ValueOf<S[Key]>;
} & {
  readonly [Key in keyof S as undefined extends ValueOf<S[Key]> ? Key : never]?: ValueOf<S[Key]>;
};

export function encode<Value>(codec: Codec<Value>, value: Value): Buffer {
  const out: Buffer[] = [];
  codec.write(value, out);
  return Buffer.concat(out);
}

export function decode<Value>(codec: Codec<Value>, data: Buffer): Value {
  let offset = 0;
  const value = codec.read({
    get left() {
      return data.length - offset;
    },
    take(length) {
      if (length > this.left) throw new XdrError(`${length} bytes are called for and ${this.left} are left`);
      offset += length;
      return data.subarray(offset - length, offset);
    },
  });
  if (offset < data.length) throw new XdrError(`${data.length - offset} bytes are left over`);
  return value;
}

function fixed<Value>(
  size: number,
  put: (buffer: Buffer, value: Value) => void,
  get: (buffer: Buffer) => Value,
): Codec<Value> {
  return {
    write(value, out) {
      const buffer = Buffer.alloc(size);
      put(buffer, value);
      out.push(buffer);
    },
    read: (from) => get(from.take(size)),
  };
}

/** Node would write a fraction or NaN as some other number. */
function whole(value: number): number {
  if (!Number.isInteger(value)) throw new XdrError(`${value} is not a whole number`);
  return value;
}

export const int: Codec<number> = fixed<number>(
  4,
  (buffer, value) => buffer.writeInt32BE(whole(value)),
  (buffer) => buffer.readInt32BE(),
);

export const uint: Codec<number> = fixed<number>(
  4,
  (buffer, value) => buffer.writeUInt32BE(whole(value)),
  (buffer) => buffer.readUInt32BE(),
);

/** Exact up to 2^53, which covers every size. Larger counters are rounded. */
export const hyper: Codec<number> = fixed<number>(
  8,
  (buffer, value) => buffer.writeBigInt64BE(BigInt(whole(value))),
  (buffer) => Number(buffer.readBigInt64BE()),
);

export const uhyper: Codec<number> = fixed<number>(
  8,
  (buffer, value) => buffer.writeBigUInt64BE(BigInt(whole(value))),
  (buffer) => Number(buffer.readBigUInt64BE()),
);

export const double: Codec<number> = fixed<number>(
  8,
  (buffer, value) => buffer.writeDoubleBE(value),
  (buffer) => buffer.readDoubleBE(),
);

/** Sixteen bare bytes, as the usual dashed text. */
export const uuid: Codec<string> = fixed<string>(
  16,
  (buffer, value) => {
    const digits = value.replaceAll("-", "");
    if (!/^[0-9a-f]{32}$/i.test(digits)) throw new XdrError(`"${value}" is not a UUID`);
    buffer.write(digits, "hex");
  },
  (buffer) => buffer.toString("hex").replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-"),
);

export const nothing: Codec<undefined> = { write: () => undefined, read: () => undefined };

export function convert<Wire, Value>(
  codec: Codec<Wire>,
  toValue: (wire: Wire) => Value,
  toWire: (value: Value) => Wire,
): Codec<Value> {
  return {
    write: (value, out) => codec.write(toWire(value), out),
    read: (from) => toValue(codec.read(from)),
  };
}

export const boolean: Codec<boolean> = convert(int, (word) => word !== 0, Number);

const MAX_STRING_BYTES = 4 * 2 ** 20;
const padding = (length: number): number => (4 - (length % 4)) % 4;

function checkLength(length: number): number {
  if (length > MAX_STRING_BYTES) throw new XdrError(`a string of ${length} bytes is over the limit of 4 MiB`);
  return length;
}

export const bytes: Codec<Buffer> = {
  write(value, out) {
    uint.write(checkLength(value.length), out);
    out.push(value, Buffer.alloc(padding(value.length)));
  },
  read(from) {
    const length = checkLength(uint.read(from));
    return from.take(length + padding(length)).subarray(0, length);
  },
};

export const string: Codec<string> = convert(
  bytes,
  (data) => data.toString(),
  (text) => {
    // The daemon would stop reading there, and act on another name than the one given.
    if (text.includes("\0")) throw new XdrError("text cannot hold a NUL character");
    return Buffer.from(text);
  },
);

export function optional<Value>(codec: Codec<Value>): Codec<Value | undefined> {
  return {
    write(value, out) {
      boolean.write(value !== undefined, out);
      if (value !== undefined) codec.write(value, out);
    },
    read: (from) => (boolean.read(from) ? codec.read(from) : undefined),
  };
}

export function fixedArray<Item>(item: Codec<Item>, count: number): Codec<readonly Item[]> {
  return {
    write(items, out) {
      for (const value of items) item.write(value, out);
    },
    read(from) {
      // Every item takes a word at least, so a false count is caught before anything is allocated.
      if (count * 4 > from.left) throw new XdrError(`${count} items cannot fit in ${from.left} bytes`);
      return Array.from({ length: count }, () => item.read(from));
    },
  };
}

export function array<Item>(item: Codec<Item>): Codec<readonly Item[]> {
  return {
    write(items, out) {
      uint.write(items.length, out);
      fixedArray(item, items.length).write(items, out);
    },
    read: (from) => fixedArray(item, uint.read(from)).read(from),
  };
}

/** The fields go on the wire in the order in which `shape` lists them. */
export function struct<S extends Shape>(shape: S): Codec<Fields<S>> {
  const fields = Object.entries(shape);
  return {
    write(value, out) {
      for (const [key, codec] of fields) codec.write((value as Record<string, unknown>)[key], out);
    },
    read: (from) => Object.fromEntries(fields.map(([key, codec]) => [key, codec.read(from)])) as Fields<S>,
  };
}
