/** `Map.groupBy`, which Node 20 lacks. An item that has several keys is in the group of each. */
export function groupBy<Item>(
  items: Iterable<Item>,
  keysOf: (item: Item) => string | readonly string[],
): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const keys = keysOf(item);
    for (const key of typeof keys === "string" ? [keys] : keys) {
      const group = groups.get(key);
      if (group) group.push(item);
      else groups.set(key, [item]);
    }
  }
  return groups;
}

/** Of the items that share a key, only the first. */
export function firstOfEach<Item>(
  items: readonly Item[],
  keyOf: (item: Item, index: number) => string,
): Item[] {
  const seen = new Set<string>();
  return items.filter((item, index) => {
    const key = keyOf(item, index);
    return !seen.has(key) && seen.add(key);
  });
}
