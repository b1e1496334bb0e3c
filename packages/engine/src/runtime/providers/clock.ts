import type { Clock } from "@spindrift/core";

/** An HTTP date is in whole seconds, and takes a moment to arrive. */
const NOISE_MS = 3000;

/** The time at a provider. Leases are written and judged by it, since every run there shares it. */
export interface ProviderClock {
  /** This host's time, until the provider has told its own. */
  now(): number;
  report(epochMs: number): void;
  /** True only if the provider has told its time, and its clock and this host's are both past the moment. */
  hasSurelyPassed(epochMs: number): boolean;
}

export function providerClock(own: Clock): ProviderClock {
  let aheadMs: number | undefined;
  return {
    now: () => own.now() + (aheadMs ?? 0),
    report(epochMs) {
      const measured = epochMs - own.now();
      aheadMs = Math.abs(measured) < NOISE_MS ? 0 : measured;
    },
    hasSurelyPassed: (epochMs) => aheadMs !== undefined && epochMs <= own.now() + Math.min(aheadMs, 0),
  };
}
