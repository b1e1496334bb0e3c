import type { Driver, JsonObject } from "@spindrift/core";
import type { LeapingClock } from "./clock.ts";

/** The mark of someone else's web1, which spindrift made from another map. */
export const THEIR_MARK = "spindrift/1 name=web1 phase=done";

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

/** A machine, disk or address, whoever's it is. */
export interface Asset {
  /** Never the same for a later one of the same name. */
  readonly key: string;
  /** What a plan may call it. */
  readonly ids: readonly string[];
}

/** Read from the provider's own records, never through the driver. */
export interface Records {
  readonly machines: readonly { readonly name: string; readonly mark: string; readonly traits: Traits }[];
  readonly assets: readonly Asset[];
  /** Disks, interfaces, addresses and the like that no machine has, each as a plan calls it. */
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
  /** The keys that name the place of someone else's web1. */
  readonly elsewhere?: JsonObject;
  /** Leaves only what belongs to someone else, which includes a marked web1 in another place if there can be one. */
  reset(): Promise<void>;
  records(): Promise<Records>;
  /**
   * Takes a snapshot of the machine and shares disks with it, by hand. Returns the keys of what must outlive it.
   * One that is `doomed` will never be started again.
   */
  entangle(name: string, doomed: boolean): Promise<readonly string[]>;
  /** As someone at the provider's console would. */
  deleteByHand(name: string): Promise<void>;
  /** Takes a node down, and returns the function that brings it back. Default: nothing gets through. */
  takeDown?(): () => void;
  /** Makes new machines slow to reach the listing. */
  lag?(requests: number): void;
  close(): Promise<void>;
}
