// Test mode and `protect`: what the user's files say about them, and the one rule for each.
import type { Config } from "@spindrift/config";
import { flag, type Json } from "@spindrift/core";
import { type Ownership, UNREADABLE_MARK } from "./marks/ownership.ts";

/** Plain data, so that a command can bind the proxy or worker that acts for it. */
export interface Guards {
  /** Nothing may be written. */
  readonly test: boolean;
  /** The providers that have `protect`, of their own or from the main file. */
  readonly protect: readonly string[];
}

/** Anything but a plain no counts, since the safe reading of a doubtful guard is that it is on. */
export function isOn(value: Json | undefined): boolean {
  return value !== undefined && value !== null && flag.safeParse(value).data !== false;
}

export function guardsOf({ main, master, providers }: Config): Guards {
  return {
    test: isOn(main.values.test ?? master.values.test),
    protect: [...providers.values()]
      .filter(({ settings }) => isOn(settings.values.protect ?? main.values.protect))
      .map(({ id }) => id),
  };
}

/** A guard that either side has holds. */
export function withGuards<Holder extends { readonly guards: Guards }>(
  holder: Holder,
  more: Guards | undefined,
): Holder {
  if (!more) return holder;
  const { test, protect } = holder.guards;
  return { ...holder, guards: { test: test || more.test, protect: [...protect, ...more.protect] } };
}

export const LEAVE_TEST_MODE = "Remove `test` from the main or master file.";
export const PROTECTED = `it is protected. Set "protect: False" and apply that first`;

/** A provider's `protect` covers every resource whose mark does not record that its own settings lifted it. */
export function isCovered({ mark }: Ownership, providerProtects: boolean): boolean {
  return providerProtects && mark?.protect !== false;
}

/** Why a resource must not be destroyed. `declared` is its `protect` in the map that asks. */
export function protectionOf(
  ownership: Ownership,
  providerProtects: boolean,
  declared?: boolean,
): string | undefined {
  if (ownership.state === "unreadable") return UNREADABLE_MARK;
  return ownership.protect || (declared ?? isCovered(ownership, providerProtects)) ? PROTECTED : undefined;
}
