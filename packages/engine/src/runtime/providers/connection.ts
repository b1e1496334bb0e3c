import type { Provider } from "@spindrift/config";
import type { DeclaredHost, Diagnostic, Driver, Logger } from "@spindrift/core";
import type { ProviderClock } from "./clock.ts";
import type { DriverKeys } from "./driver-keys.ts";

export interface Limits {
  readonly concurrency: number;
  readonly allowPartial: boolean;
  readonly timeoutMs: number;
}

/** A provider with its driver loaded and its settings checked. Nothing has been connected to. */
export interface CheckedProvider {
  readonly provider: Provider;
  readonly driver: Driver;
  /** Those of its machines. */
  readonly keys: DriverKeys;
  /** What the driver's schema made of the block. Meaningless if `diagnostics` holds an error. */
  readonly settings: unknown;
  readonly limits: Limits;
  readonly diagnostics: readonly Diagnostic[];
}

/** An open client of a provider or a device. */
export interface Connection {
  /** The provider's alias or the device's id. */
  readonly id: string;
  readonly driver: Driver;
  readonly client: unknown;
  readonly limits: Limits;
  readonly log: Logger;
  readonly clock: ProviderClock;
}

export interface ProviderConnection extends CheckedProvider, Connection {
  /** By name, the machines that maps and commands have put here, as they last did. */
  readonly declared: Map<string, DeclaredHost>;
}
