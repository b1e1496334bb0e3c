import type { Clock } from "@spindrift/core";

/** How long a provider's reads may lag behind a write that has taken effect. */
const LAG_MS = 15_000;
const LONGEST_PAUSE_MS = 3000;

export const LOOK_AT_PROVIDER = "Look for a failed or pending task at the provider, then run this again.";

/** The first look that is settled, or the last one once the provider has had time to catch up. */
export async function eventually<Look extends { readonly isSettled: boolean }>(
  clock: Clock,
  signal: AbortSignal,
  look: () => Promise<Look>,
): Promise<Look> {
  const deadline = clock.now() + LAG_MS;
  for (let pauseMs = 200; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
    const observed = await look();
    if (observed.isSettled || clock.now() >= deadline) return observed;
    await clock.sleep(pauseMs, signal);
  }
}
