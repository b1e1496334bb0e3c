import { gateRead } from "../gate.ts";
import { driverContext, type Session, signalFor } from "../session.ts";

const SETUP_TIMEOUT_MS = 30 * 60_000;

export interface SetUpOptions {
  readonly signal?: AbortSignal | undefined;
  onProgress?(message: string): void;
}

export async function setUpDriver(
  session: Session,
  name: string,
  options: SetUpOptions = {},
): Promise<string> {
  const driver = await session.loader.load(name);
  const context = driverContext(session, driver, session.logger(driver.name));
  const signal = signalFor(session, options.signal);
  const progress = (message: string): void => options.onProgress?.(session.masker.text(message));
  const done = await gateRead(session, { signal, progress }, "The setup", SETUP_TIMEOUT_MS, async (op) =>
    driver.setup?.({ ...op, context }),
  );
  return session.masker.text(done ?? `The ${driver.name} driver needs no setup.`);
}
