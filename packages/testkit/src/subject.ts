import type { Driver, Kind, Machines } from "@spindrift/core";
import { MACHINE } from "./harness.ts";

/** The kind that a check is about. */
export interface Subject {
  readonly driver: Driver;
  readonly kind: string;
  /** What the contract's requests and listings call one of them. */
  readonly noun: "machine" | "resource";
  /** Undefined if the driver lacks the kind. */
  readonly definition: Kind<unknown, unknown> | undefined;
  /** The definition again, if the kind is machines. */
  readonly machines?: Machines<unknown, unknown> | undefined;
}

export function subjectOf(driver: Driver, kind: string): Subject {
  if (kind !== MACHINE) return { driver, kind, noun: "resource", definition: driver.kinds?.[kind] };
  const { machines } = driver;
  // Machines differ from other kinds in their `noun`, which only a link minds.
  return { driver, kind, noun: MACHINE, definition: machines as Subject["definition"], machines };
}
