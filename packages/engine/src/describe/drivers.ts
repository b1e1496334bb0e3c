import { isDriverError } from "@spindrift/core";
import { groupBy } from "../runtime/group.ts";
import type { Session } from "../runtime/session.ts";

export interface DriverStatus {
  readonly name: string;
  readonly status: "ready" | "missing" | "broken";
  /** The providers that use it. */
  readonly providers: readonly string[];
  readonly reason?: string | undefined;
}

/** Imports each of our own drivers, and each that the configuration names, to see whether it loads. */
export function driverStatuses(session: Session): Promise<DriverStatus[]> {
  const { loader, config } = session;
  const users = groupBy(config.providers.values(), ({ driver }) => loader.canonical(driver));
  return Promise.all(
    [...new Set([...loader.names(), ...users.keys()])].sort().map(async (name): Promise<DriverStatus> => {
      const providers = users.get(name)?.map(({ id }) => id) ?? [];
      try {
        await loader.load(name);
        return { name, status: "ready", providers };
      } catch (error) {
        const missing = isDriverError(error) && error.code === "driver-missing";
        return { name, status: missing ? "missing" : "broken", providers, reason: session.explain(error) };
      }
    }),
  );
}
