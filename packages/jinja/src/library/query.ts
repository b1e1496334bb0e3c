import { fail } from "../errors.ts";
import type { TemplateInput } from "../host.ts";
import { callHost, fromHost, toJson } from "../python/convert.ts";
import { asString, type Task, type Value, wait } from "../python/values.ts";
import type { Watchdog } from "./watchdog.ts";

const MAX_QUERY = 10_000;

/** Salt's `json_query`, whose language is JMESPath. */
export function* jsonQuery(value: Value, query: Value, bounded: Watchdog): Task<Value> {
  const text = asString(query);
  if (text.length > MAX_QUERY) fail("the query has too many characters (the limit is 10,000)");
  const { search } = yield* wait(import("@jmespath-community/jmespath"));
  const data = toJson(value) as Parameters<typeof search>[0];
  // Python's jmespath takes `word`, in backticks, for the text "word".
  const found = bounded("make the query simpler", () =>
    callHost(`cannot run '${text}'`, () => search(data, text, { enable_legacy_literals: true })),
  );
  return fromHost(found as TemplateInput, "json_query");
}
