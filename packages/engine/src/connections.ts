import type { Provider } from "@spindrift/config";
import {
  type Driver,
  type DriverContext,
  DriverError,
  type Logger,
  type Operation,
  withDeadline,
} from "@spindrift/core";
import { stopOnErrors } from "./problems.ts";
import { type CheckedProvider, checkProvider } from "./providers.ts";
import type { Session } from "./session.ts";

export interface Connection extends CheckedProvider {
  readonly client: unknown;
  readonly log: Logger;
}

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

  const { concurrency, timeoutMs } = checked.limits;
  const log = session.logger(provider.id);
  const context = {
    ...driverContext(session, checked.driver, log),
    target: provider.id,
    concurrency,
    timeoutMs,
  };
  const client = await bounded("Connecting", timeoutMs, quietly(log, context.signal), async () =>
    checked.driver.connect(checked.settings, context),
  );
  return { ...checked, client, log };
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
  const close = async (log: Logger, work: () => Promise<void>): Promise<void> => {
    try {
      await bounded("Closing", CLOSE_TIMEOUT_MS, quietly(log, new AbortController().signal), work);
    } catch (error) {
      log.warn(`The connection did not close cleanly: ${session.explain(error)}`);
    }
  };
  await Promise.all(
    // Whoever asked for a connection that failed to open has had its error.
    opened
      .filter((result) => result.status === "fulfilled")
      .map(({ value: { driver, client, log } }) => close(log, async () => driver.close?.(client))),
  );
  await closeDevices?.();
  const resources = [...session.resources];
  session.resources.clear();
  await Promise.all(resources.map(([id, resource]) => close(session.logger(id), () => resource.close())));
}

/** An operation whose progress only the log sees. */
export function quietly(log: Logger, signal: AbortSignal): Operation {
  return { signal, progress: log.info };
}

/** Calls into a driver with a deadline that holds even if the driver has none. */
export function bounded<T>(
  doing: string,
  timeoutMs: number,
  { signal, progress }: Operation,
  call: (operation: Operation) => Promise<T>,
): Promise<T> {
  return withDeadline((inner) => call({ signal: inner, progress }), {
    timeoutMs,
    signal,
    expired: () =>
      new DriverError("fatal", `${doing} did not finish within ${timeoutMs / 1000} s`, {
        code: "timeout",
        hint: `Check the provider's health, or raise its "timeout".`,
      }),
  });
}
