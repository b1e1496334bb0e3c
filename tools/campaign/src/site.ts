import type { Driver, JsonObject } from "@spindrift/core";
import type { LeapingClock } from "./clock.ts";

export interface Call {
  readonly label: string;
  readonly writes: boolean;
}

/** `cut` breaks the connection in place of the request; `cut-after` and `truncate` let it take effect first. */
export type Verdict = "pass" | "cut" | "cut-after" | "truncate" | "throttle" | "expire";

/** One host's way to the provider. */
export interface Tap {
  /** A provider block, without `driver`, whose requests go through this tap. */
  readonly provider: JsonObject;
  intercept(decide: (call: Call) => Verdict): void;
  /** Resolves once the provider has answered all that was passed on. */
  drained(): Promise<void>;
  close(): Promise<void>;
}

/** Facts about a machine, such as its size and its number of disks. */
export type Traits = Readonly<Record<string, string | number | boolean>>;

export interface Shape {
  readonly keys: JsonObject;
  /** What the provider's records must say of a machine with those keys. */
  readonly traits: Traits;
}

/** A kind of machine, as it is first made and as a change leaves it. */
export interface Kind {
  readonly made: Shape;
  /** Laid over `made`. */
  readonly changed: Shape;
}

/** Read from the provider's own records, never through the driver. */
export interface Records {
  readonly machines: readonly { readonly name: string; readonly mark: string; readonly traits: Traits }[];
  /** Disks, interfaces, addresses and the like that no machine has. */
  readonly orphans: readonly string[];
  /** All that belongs to someone else, in a form that shows any change. */
  readonly others: string;
}

/** A provider that serves many trials in turn. */
export interface Site {
  readonly driver: Driver;
  readonly clock: LeapingClock;
  readonly taps: readonly [Tap, Tap];
  readonly kinds: readonly Kind[];
  /** Leaves only what belongs to someone else. */
  reset(): Promise<void>;
  records(): Promise<Records>;
  /** As someone at the provider's console would. */
  deleteByHand(name: string): Promise<void>;
  /** Takes a node down, and returns the function that brings it back. Default: nothing gets through. */
  takeDown?(): () => void;
  /** Makes new machines slow to reach the listing. */
  lag?(requests: number): void;
  close(): Promise<void>;
}
