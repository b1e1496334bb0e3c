import type { Change, Leftover } from "@spindrift/core";
import type { ProviderGap } from "../../machines/query.ts";
import type { Seen } from "../../runtime/marks/ownership.ts";
import type { StepFiles } from "./files.ts";
import { nameKey } from "./namesakes.ts";
import type { Candidate } from "./selectors.ts";

export interface Sighting extends Seen, Candidate {
  /** Set if it has a wanted machine's name and is in another region, group or network: both places, in words. */
  readonly elsewhere?: string | undefined;
}

export interface ProviderView {
  readonly id: string;
  readonly driver: string;
  readonly scope?: string | undefined;
  readonly allowPartial: boolean;
  /** `protect` is set on the provider or in the main file. */
  readonly protect: boolean;
  readonly ignoresCase?: boolean | undefined;
  readonly gaps: readonly ProviderGap[];
  /** By `nameKey`. */
  readonly byName: ReadonlyMap<string, readonly Sighting[]>;
  /** Those whose run is over, by the `nameKey` of their `markName`. */
  readonly leftovers: ReadonlyMap<string, readonly Leftover[]>;
}

/** Every machine of this name, wherever it is. */
export function named(view: ProviderView, name: string): readonly Sighting[] {
  return view.byName.get(nameKey(view, name)) ?? [];
}

/** The namesakes that a map means: those in its place, or else those that it has been told to move there. */
export function meant(namesakes: readonly Sighting[], moving = false): readonly Sighting[] {
  const here = namesakes.filter(({ elsewhere }) => !elsewhere);
  return here.length === 0 && moving ? namesakes : here;
}

/** Says which namesakes a step leaves alone. */
export function sparing(namesakes: readonly Sighting[]): string | undefined {
  const spared = namesakes.flatMap(({ elsewhere, machine }) =>
    elsewhere ? `another ${machine.name} is left alone, since it is in ${elsewhere}` : [],
  );
  return spared.join("\n") || undefined;
}

/** What the driver and the deployer said about one wanted machine. */
export interface Verdict {
  readonly changes: readonly Change[];
  /** Why nothing can be done for it. */
  readonly refusal?: string | undefined;
  /** What its create or deploy will send. */
  readonly files?: StepFiles | undefined;
  /** For a move: see `rivalProfile`. */
  readonly rivalProfile?: string | undefined;
}

/** All that the planner knows of the outside. */
export interface World {
  readonly providers: ReadonlyMap<string, ProviderView>;
  /** By machine name. */
  readonly verdicts: ReadonlyMap<string, Verdict>;
}
