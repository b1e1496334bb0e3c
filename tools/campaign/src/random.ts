import { createHash } from "node:crypto";

/** Numbers from 0 up to 1 that depend on nothing but the seed. */
export function seeded(seed: string): () => number {
  let count = 0;
  return () => createHash("sha256").update(`${seed}:${count++}`).digest().readUInt32BE() / 2 ** 32;
}

export function pick<Item>(items: readonly Item[], index: number): Item {
  const item = items[Math.floor(index) % items.length];
  if (item === undefined) throw new Error("There is nothing to choose from");
  return item;
}
