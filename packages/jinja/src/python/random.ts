// Python's `random`, so that a seed gives the values that it gives in Salt.
import { createHash, randomBytes } from "node:crypto";

/** Gives 32 random bits at each call. */
export type Source = () => number;

const SIZE = 624;

export const systemSource: Source = () => randomBytes(4).readUInt32BE();

/** The words of a seed, lowest first. Text counts as its bytes followed by their SHA-512. */
function wordsOf(seed: string | bigint): number[] {
  const digits =
    typeof seed === "string"
      ? Buffer.from(seed).toString("hex") + createHash("sha512").update(seed).digest("hex")
      : seed.toString(16).replace("-", "");
  const significant = digits.replace(/^0+(?!$)/, "");
  const padded = significant.padStart(Math.ceil(significant.length / 8) * 8, "0");
  return (padded.match(/.{8}/g) ?? []).map((word) => Number.parseInt(word, 16)).reverse();
}

/** The Mersenne Twister, MT19937, after `random.seed(seed)`. */
export function seededSource(seed: string | bigint): Source {
  const key = wordsOf(seed);
  const state = new Uint32Array(SIZE).fill(19650218, 0, 1);
  const at = (index: number): number => state[index % SIZE] ?? 0;
  const spread = (index: number, factor: number): number =>
    Math.imul(at(index - 1) ^ (at(index - 1) >>> 30), factor);
  for (let index = 1; index < SIZE; index++) state[index] = spread(index, 1812433253) + index;

  let place = 1;
  function stir(factor: number, addend: number): void {
    state[place] = (at(place) ^ spread(place, factor)) + addend;
    if (++place === SIZE) [state[0], place] = [at(SIZE - 1), 1];
  }
  for (let step = 0; step < Math.max(SIZE, key.length); step++)
    stir(1664525, (key[step % key.length] ?? 0) + (step % key.length));
  for (let step = 1; step < SIZE; step++) stir(1566083941, -place);
  state[0] = 0x80000000;

  let next = 0;
  return () => {
    const joined = (at(next) & 0x80000000) | (at(next + 1) & 0x7fffffff);
    let word = at(next + 397) ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0);
    state[next] = word;
    next = (next + 1) % SIZE;
    word ^= word >>> 11;
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    return (word ^ (word >>> 18)) >>> 0;
  };
}

/** Python's `randrange(bound)`. */
export function below(source: Source, bound: bigint): bigint {
  if (bound <= 0n) throw new RangeError("there is no number to choose from");
  const bits = bound.toString(2).length;
  for (;;) {
    let drawn = 0n;
    for (let done = 0; done < bits; done += 32)
      drawn |= BigInt(source() >>> Math.max(32 - (bits - done), 0)) << BigInt(done);
    if (drawn < bound) return drawn;
  }
}

/** `random.seed(seed)`, then `random.randrange(bound)`. */
export function seededBelow(seed: string | bigint, bound: bigint): bigint {
  return below(seededSource(seed), bound);
}

/** Python's `sample`, which draws in one of two ways by the sizes concerned. */
export function sample<T>(source: Source, items: readonly T[], count: number): T[] {
  const draw = (bound: number): number => Number(below(source, BigInt(bound)));
  if (items.length > 21 + (count > 5 ? 4 ** Math.ceil(Math.log(count * 3) / Math.log(4)) : 0)) {
    const places = new Set<number>();
    while (places.size < count) places.add(draw(items.length));
    return [...places].map((place) => items[place] as T);
  }
  const pool = [...items];
  return Array.from({ length: count }, () => {
    const place = draw(pool.length);
    const chosen = pool[place] as T;
    pool[place] = pool.at(-1) as T;
    pool.pop();
    return chosen;
  });
}
