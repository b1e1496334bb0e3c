import type { Figure } from "./measure.ts";

/** What every server adds to a request. */
export const LATENCY_MS = 50;

/** What a row is given to work with. */
export interface Bench {
  /** Empty, and the config directory of both sides. */
  readonly folder: string;
  readonly runs: number;
  /** Where spindrift writes a CPU profile of each run, if anywhere. */
  readonly profiles: string | undefined;
  /** A full size, under `--scale`. */
  scaled(size: number): number;
  /** Called when the row ends, the last first. */
  defer(close: () => unknown): void;
}

export interface Goal {
  readonly what: string;
  readonly value: number;
  readonly bound: "at least" | "at most";
  readonly target: number;
}

export interface Result {
  readonly work: string;
  readonly figures: readonly Figure[];
  readonly goals: readonly Goal[];
}

export type Row = (bench: Bench) => Promise<Result>;

export function timesAsFast(ours: Figure, peer: Figure, target: number): Goal {
  const what = `${ours.name}: times as fast as ${peer.name}`;
  return { what, value: peer.seconds / ours.seconds, bound: "at least", target };
}

export function atMost(what: string, value: number, target: number): Goal {
  return { what, value, bound: "at most", target };
}

/** `prefix1` to `prefixN`. */
export function numbered(prefix: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${prefix}${index + 1}`);
}
