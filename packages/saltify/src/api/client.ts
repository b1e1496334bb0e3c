import { type ConnectContext, DriverError, type Hosts } from "@spindrift/core";
import type { Settings } from "../settings.ts";

export interface Client {
  readonly context: ConnectContext;
  readonly hosts: Hosts;
  readonly scope: string;
  /** The machines that were destroyed and then shut down, whose hosts cannot be asked whether that worked. */
  readonly switchedOff: Set<string>;
  /** When each address that is about to be enrolled last turned out not to be. */
  readonly foundFree: Map<string, number>;
}

export function connect(_settings: Settings, context: ConnectContext): Client {
  const { hosts, target } = context;
  if (!hosts) {
    throw new DriverError(
      "unsupported",
      "saltify logs in as a deploy does, and this program has no deployer",
      {
        hint: "Give the engine that of @spindrift/deploy.",
      },
    );
  }
  return { context, hosts, scope: `saltify/${target}`, switchedOff: new Set(), foundFree: new Map() };
}
