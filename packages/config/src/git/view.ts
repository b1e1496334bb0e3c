import type { Globals } from "../paths.ts";
import { createMemo, type Memo } from "../sdb/stores.ts";

interface View extends Globals {
  readonly fetched?: Memo;
}

/** The same configuration, for a call or a reload that is to fetch each remote anew, and once. */
export function fetchingAfresh<Given extends Globals>(globals: Given): Given {
  return { ...globals, fetched: createMemo() };
}

/** Otherwise a fetch lasts as long as the answer of a secret store: for one command. */
export function fetchesOf({ fetched, stores }: View): Memo {
  return fetched ?? stores?.answers() ?? createMemo();
}
