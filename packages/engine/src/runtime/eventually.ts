import type { Operation } from "@spindrift/core";
import type { Session } from "./session.ts";

/** How long a provider's reads may lag behind a write that has taken effect. */
const LAG_MS = 15_000;
const LONGEST_PAUSE_MS = 3000;

export const LOOK_AT_PROVIDER = "Look for a failed or pending task at the provider, then run this again.";

/** The first look that is settled, or the last one once the provider has had time to catch up. */
export async function eventually<Look>(
  { session: { clock }, operation: { signal } }: { readonly session: Session; readonly operation: Operation },
  look: () => Promise<Look>,
  isSettled: (seen: Look) => boolean,
): Promise<Look> {
  const deadline = clock.now() + LAG_MS;
  for (let pauseMs = 200; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
    const seen = await look();
    if (isSettled(seen) || clock.now() >= deadline) return seen;
    await clock.sleep(pauseMs, signal);
  }
}
