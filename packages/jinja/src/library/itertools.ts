import { fail } from "../errors.ts";
import { checkItems, MAX_ITEMS } from "../limits.ts";
import { type Builtin, builtin, table } from "../python/signature.ts";
import { asIndex, iterate, length, truthy, tuple, type Value } from "../python/values.ts";

/** The range of places in its pool that the next member may come from, given those chosen so far. */
type Choices = (chosen: readonly number[], poolSize: number) => readonly [from: number, to: number];

/** Every tuple with one member from each pool, in the order of the pools' places. */
function arrange(pools: readonly (readonly Value[])[], choices: Choices, isDistinct = false): Value[] {
  const rows: Value[] = [];
  const chosen: number[] = [];
  (function extend(): void {
    const pool = pools[chosen.length];
    if (!pool) {
      checkItems(
        rows.push(tuple(chosen.map((place, index) => pools[index]?.[place] ?? null))) * pools.length,
      );
      return;
    }
    for (let [place, end] = choices(chosen, pool.length); place < end; place++) {
      if (isDistinct && chosen.includes(place)) continue;
      chosen.push(place);
      extend();
      chosen.pop();
    }
  })();
  return rows;
}

const anywhere: Choices = (_, poolSize) => [0, poolSize];

function copies<T>(item: T, count: Value): T[] {
  return asIndex(count) < 0
    ? fail("the count cannot be negative")
    : Array(checkItems(asIndex(count))).fill(item);
}

function keywordOnly(name: string, fallback: Value, keywords: ReadonlyMap<string, Value>): Value {
  return builtin<null>(`${name}?`, (_, value = fallback) => value)(null, [], keywords);
}

function zipping(pick: typeof Math.min, option: string): Builtin {
  return (value, args, keywords) => {
    const given = keywordOnly(option, null, keywords);
    const lists = [value, ...args].map(iterate);
    const rows = lists.reduce((best, list) => pick(best, list.length), length(value));
    checkItems(rows * lists.length);
    if (option === "strict" && truthy(given) && lists.some((list) => list.length !== rows))
      fail("the lists differ in length");
    return Array.from({ length: rows }, (_, index) =>
      tuple(lists.map((list) => (index < list.length ? (list[index] ?? null) : given))),
    );
  };
}

export const ITERTOOLS_FILTERS = table({
  combinations: builtin("r", (value, count) =>
    arrange(copies(iterate(value), count), (chosen, size) => [
      (chosen.at(-1) ?? -1) + 1,
      size - (asIndex(count) - chosen.length - 1),
    ]),
  ),
  combinations_with_replacement: builtin("r", (value, count) =>
    arrange(copies(iterate(value), count), (chosen, size) => [chosen.at(-1) ?? 0, size]),
  ),
  compress: builtin("selectors", (value, selectors) => {
    const wanted = iterate(selectors);
    return iterate(value).filter((_, index) => truthy(wanted[index] ?? null));
  }),
  permutations: builtin("r?", (value, count = null) => {
    const pools = copies(iterate(value), count ?? BigInt(length(value)));
    if (pools.length > length(value)) return [];
    // Ten members have more orders than a collection may hold.
    if (pools.length >= 10) checkItems(MAX_ITEMS + 1);
    return arrange(pools, anywhere, true);
  }),
  product: (value, args, keywords) => {
    const rounds = copies([value, ...args].map(iterate), keywordOnly("repeat", 1n, keywords));
    checkItems(rounds.length * (args.length + 1));
    const pools = rounds.flat();
    return pools.some((pool) => pool.length === 0) ? [] : arrange(pools, anywhere);
  },
  zip: zipping(Math.min, "strict"),
  zip_longest: zipping(Math.max, "fillvalue"),
});
