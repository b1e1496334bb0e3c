import type { JsonObject, Position } from "@spindrift/core";
import {
  asMeant,
  given,
  itemsOf,
  kindOf,
  type Mapping,
  type Node,
  textOf,
  toObject,
  without,
} from "../tree.ts";
import type { Declaration } from "./declarations.ts";
import type { High } from "./high.ts";
import { refusal } from "./roots.ts";

/** One state for one name: what Salt calls a low chunk. */
export interface Chunk {
  readonly id: string;
  /** Null for a state that came from no file. */
  readonly sls: string | null;
  readonly env: string;
  readonly module: string;
  readonly fun: string;
  readonly name: string;
  /** With requisites and other keywords, but without `name`, `names` and `order`. */
  readonly args: JsonObject;
  /** Where an argument, or else the state, was written. */
  place(key?: string): Position | undefined;
}

/** Orders sort by group, then by number. Negative numbers count back from `last`. */
type Rank = readonly [group: number, order: number, position: number];

/** Expands `names`, and sorts by `order`. Requisites are left to whoever runs the states. */
export function lower(high: High): Chunk[] {
  const ranked = [...high.values()].flat().flatMap((declaration) =>
    instances(declaration).map((args, position) => {
      const { id, sls, env, module, fun = "", at } = declaration;
      const written = given(args, "name");
      const name = written ? textOf(written) : id;
      if (name === undefined)
        throw refusal(
          `the name of "${id}" is ${kindOf(written ?? args)}`,
          "For several, use names.",
          written?.at,
        );
      const chunk: Chunk = {
        id,
        sls,
        env,
        module,
        fun,
        name,
        args: toObject(without(args, "name", "names", "order"), asMeant),
        place: (key) => (key === undefined ? undefined : args.entries.get(key)?.at) ?? at,
      };
      return { chunk, rank: rankOf(given(args, "order"), position), tie: module + name + fun };
    }),
  );
  return ranked
    .sort(
      ({ rank: a, tie: first }, { rank: b, tie: second }) =>
        a[0] - b[0] || a[1] - b[1] || a[2] - b[2] || Number(first > second) - Number(first < second),
    )
    .map(({ chunk }) => chunk);
}

/** The arguments for each of `names`, whose items are `name` or `name: [{argument: value}]`. */
function instances({ id, args: own, borrowed = new Map(), at }: Declaration): Mapping[] {
  const args = new Map<string, Node>([...own, ...borrowed]);
  const shared: Mapping = { kind: "mapping", at, entries: args };
  const names = itemsOf(args.get("names"));
  if (names.length === 0) return [shared];
  const byName = new Map<string, Mapping>();
  for (const item of names) {
    const [first, second] = item.kind === "mapping" ? item.entries : [];
    const name = first ? (first[1].keyText ?? first[0]) : textOf(item);
    const more = itemsOf(first?.[1]);
    if (name === undefined || second || more.some(({ kind }) => kind !== "mapping")) {
      const hint = "Write `- NAME`, or `- NAME:` with a list of arguments under it.";
      throw refusal(`an item of names in "${id}" is malformed`, hint, item.at);
    }
    if (byName.has(name) && !first) continue;
    const entries = new Map([
      ...args,
      ...more.flatMap((each) => (each.kind === "mapping" ? [...each.entries] : [])),
    ]);
    byName.set(name, {
      ...shared,
      entries: entries.set("name", { kind: "scalar", at: item.at, value: name }),
    });
  }
  return [...byName.values()];
}

function rankOf(order: Node | undefined, position: number): Rank {
  if (!order) return [1, 0, position];
  const value = order.kind === "scalar" ? order.value : undefined;
  if (value === "first") return [0, 0, position];
  if (value === "last") return [2, 0, position];
  if (typeof value === "number") return [value < 0 ? 2 : 0, value, position];
  throw refusal(`order is a number without quotes, "first" or "last"`, undefined, order.at);
}
