// A template may be rendered several times over. What it calls must happen once, and answer the same each time.
import type { Typed } from "@spindrift/core";

/** By file and function, the calls in the order that they were made. */
export type Journal = Map<string, { readonly args: string; readonly answer: Promise<Typed> }[]>;

export type Once = (
  journal: Journal,
  key: string,
  args: unknown,
  run: () => Promise<Typed>,
) => Promise<Typed>;

/** For one pass over a template. A `trial` pass has made-up values, so it gets the earlier answers and starts nothing. */
export function openPass(isTrial: () => boolean): Once {
  const counts = new Map<string, number>();
  return (journal, key, given, run) => {
    const index = counts.get(key) ?? 0;
    counts.set(key, index + 1);
    const calls = journal.get(key) ?? [];
    const [earlier, args] = [calls[index], JSON.stringify(given)];
    if (earlier && (earlier.args === args || isTrial())) return earlier.answer;
    if (isTrial()) return Promise.reject(new Error("a trial render starts nothing"));
    const answer = run();
    calls[index] = { args, answer };
    journal.set(key, calls);
    return answer;
  };
}
