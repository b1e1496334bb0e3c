import type { Change, Leftover } from "@spindrift/core";
import type { ProviderGap } from "../query.ts";
import type { Candidate } from "../select.ts";
import type { Seen } from "../standing.ts";

export interface Sighting extends Seen, Candidate {}

export interface ProviderView {
  readonly id: string;
  readonly driver: string;
  readonly allowPartial: boolean;
  /** `protect` is set on the provider or in the main file. */
  readonly protect: boolean;
  readonly gaps: readonly ProviderGap[];
  readonly byName: ReadonlyMap<string, readonly Sighting[]>;
  /** Those whose run is over, by `markName`. */
  readonly leftovers: ReadonlyMap<string, readonly Leftover[]>;
}

/** What the driver and the deployer said about one wanted machine. */
export interface Verdict {
  readonly changes: readonly Change[];
  /** Why nothing can be done for it. */
  readonly refusal?: string | undefined;
}

/** All that the planner knows of the outside. */
export interface World {
  readonly providers: ReadonlyMap<string, ProviderView>;
  /** By machine name. */
  readonly verdicts: ReadonlyMap<string, Verdict>;
}
