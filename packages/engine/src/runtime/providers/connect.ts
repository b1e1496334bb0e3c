import type { Provider } from "@spindrift/config";
import type { DeclaredHost, Hosts, Logger } from "@spindrift/core";
import { gateRead, quietly } from "../gate.ts";
import { driverContext, type Session } from "../session.ts";
import { stopOnErrors } from "../settings/diagnostics.ts";
import { providerClock } from "./clock.ts";
import type { CheckedProvider, Connection, ProviderConnection } from "./connection.ts";
import { hostsOf } from "./hosts.ts";
import { checkProvider } from "./providers.ts";

const CLOSE_TIMEOUT_MS = 10_000;

/** The provider's one connection. One that failed to open is tried afresh next time. */
export function connect(session: Session, provider: Provider): Promise<ProviderConnection> {
  const existing = session.connections.get(provider.id);
  if (existing) return existing;
  const opening = open(session, provider).catch((error: unknown) => {
    session.connections.delete(provider.id);
    throw error;
  });
  session.connections.set(provider.id, opening);
  return opening;
}

async function open(session: Session, provider: Provider): Promise<ProviderConnection> {
  const checked = await checkProvider(session, provider);
  stopOnErrors(session.masker, checked.diagnostics);
  session.report(checked.diagnostics);

  const declared = new Map<string, DeclaredHost>();
  const hosts = hostsOf(session, provider, declared);
  return { ...checked, declared, ...(await openClient(session, provider.id, checked, hosts)) };
}

export async function openClient(
  session: Session,
  id: string,
  { driver, settings, limits }: Pick<CheckedProvider, "driver" | "settings" | "limits">,
  hosts?: Hosts,
): Promise<Connection> {
  const { concurrency, timeoutMs } = limits;
  const log = session.logger(id);
  const clock = providerClock(session.clock);
  const context = {
    ...driverContext(session, driver, log),
    target: id,
    concurrency,
    timeoutMs,
    reportTime: clock.report,
    hosts,
  };
  const client = await gateRead(session, quietly(log, context.signal), "Connecting", timeoutMs, async () =>
    driver.connect(settings, context),
  );
  return { id, driver, client, limits, log, clock };
}

/** Never rejects. */
export function closeClient(session: Session, { driver, client, log }: Connection): Promise<void> {
  return close(session, log, async () => driver.close?.(client));
}

async function close(session: Session, log: Logger, run: () => Promise<void>): Promise<void> {
  try {
    await gateRead(session, quietly(log, new AbortController().signal), "Closing", CLOSE_TIMEOUT_MS, run);
  } catch (error) {
    log.warn(`The connection did not close cleanly: ${session.explain(error)}`);
  }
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
  const shared = [...session.shared];
  session.shared.clear();
  await Promise.all(shared.map(([id, one]) => close(session, session.logger(id), () => one.close())));
  for (const warning of (await session.config.stores?.close()) ?? []) session.logger().warn(warning);
}
