import { ifPresent } from "@spindrift/core";
import pLimit from "p-limit";

/** Enough calls in flight to hide a slow link, and few enough that none times out in the queue. */
const READS_AT_ONCE = 16;

/** `Promise.all` over `items`, for reads that take a few calls each. */
export function mapLimited<Item, Result>(
  items: readonly Item[],
  read: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  return pLimit(READS_AT_ONCE).map(items, (item) => read(item));
}

/** Reads each of `items`, leaving out those that vanish meanwhile. */
export async function readEach<Item, Result>(
  items: readonly Item[],
  read: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  return (await mapLimited(items, (item) => ifPresent(read(item)))).filter((result) => result !== undefined);
}
