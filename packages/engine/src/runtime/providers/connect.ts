import type { Provider } from "@spindrift/config";
import type { Driver, DriverContext, Logger } from "@spindrift/core";
import { gate, quietly } from "../gate.ts";
import type { Session } from "../session.ts";
import { stopOnErrors } from "../settings/diagnostics.ts";
import { type ProviderClock, providerClock } from "./clock.ts";
import { type CheckedProvider, checkProvider, type Limits } from "./providers.ts";

/** An open client of a provider or a device. */
export interface Connected {
  /** The provider's alias or the device's id. */
  readonly id: string;
  readonly driver: Driver;
  readonly client: unknown;
  readonly limits: Limits;
  readonly log: Logger;
  readonly clock: ProviderClock;
}

export interface Connection extends CheckedProvider, Connected {}

const CLOSE_TIMEOUT_MS = 10_000;

/** The provider's one connection. One that failed to open is tried afresh next time. */
export function connect(session: Session, provider: Provider): Promise<Connection> {
  const existing = session.connections.get(provider.id);
  if (existing) return existing;
  const opening = open(session, provider).catch((error: unknown) => {
    session.connections.delete(provider.id);
    throw error;
  });
  session.connections.set(provider.id, opening);
  return opening;
}

async function open(session: Session, provider: Provider): Promise<Connection> {
  const checked = await checkProvider(session, provider);
  stopOnErrors(session.masker, checked.diagnostics);
  session.report(checked.diagnostics);

  return { ...checked, ...(await openClient(session, provider.id, checked)) };
}

export async function openClient(
  session: Session,
  id: string,
  { driver, settings, limits }: Pick<CheckedProvider, "driver" | "settings" | "limits">,
): Promise<Connected> {
  const { concurrency, timeoutMs } = limits;
  const log = session.logger(id);
  const clock = providerClock(session.clock);
  const context = {
    ...driverContext(session, driver, log),
    target: id,
    concurrency,
    timeoutMs,
    reportTime: clock.report,
  };
  const client = await gate(session, quietly(log, context.signal), {
    doing: "Connecting",
    effect: "reads",
    timeoutMs,
    run: async () => driver.connect(settings, context),
  });
  return { id, driver, client, limits, log, clock };
}

/** Never rejects. */
export function closeClient(session: Session, { driver, client, log }: Connected): Promise<void> {
  return close(session, log, async () => driver.close?.(client));
}

async function close(session: Session, log: Logger, run: () => Promise<void>): Promise<void> {
  try {
    const operation = quietly(log, new AbortController().signal);
    await gate(session, operation, { doing: "Closing", effect: "reads", timeoutMs: CLOSE_TIMEOUT_MS, run });
  } catch (error) {
    log.warn(`The connection did not close cleanly: ${session.explain(error)}`);
  }
}

export function driverContext(session: Session, driver: Driver, log: Logger): DriverContext {
  const { config, resources } = session;
  return {
    log,
    clock: session.clock,
    signal: session.lifetime.signal,
    env: config.env,
    resolvePath: session.resolvePath,
    conceal: session.masker.add,
    option: (key) => config.main.values[key] ?? config.master.values[key],
    shared(key, open) {
      const id = `${driver.name}/${key}`;
      if (!resources.has(id)) resources.set(id, open());
      // Only this driver stores under this id, so it knows what it put there.
      return resources.get(id) as ReturnType<typeof open>;
    },
  };
}

export async function closeConnections(session: Session, closeDevices?: () => Promise<void>): Promise<void> {
  session.lifetime.abort(new Error("The engine was closed"));
  const opened = await Promise.allSettled(session.connections.values());
  session.connections.clear();
  await Promise.all(
    // Whoever asked for a connection that failed to open has had its error.
    opened.map((one) => one.status === "fulfilled" && closeClient(session, one.value)),
  );
  await closeDevices?.();
  const resources = [...session.resources];
  session.resources.clear();
  await Promise.all(
    resources.map(([id, resource]) => close(session, session.logger(id), () => resource.close())),
  );
}
