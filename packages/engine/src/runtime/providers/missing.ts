// What to say of a provider whose driver is not here, the same in `check` and in every gap.
import { adviceOnDriver, OWN_DRIVERS, type Provider } from "@spindrift/config";
import { type Driver, DriverError, isDriverError, suggest } from "@spindrift/core";
import type { Session } from "../session.ts";

const CODE = "driver-missing";

function isMissing(error: unknown): error is DriverError {
  return isDriverError(error) && error.code === CODE;
}

export async function driverOf(session: Session, provider: Provider): Promise<Driver> {
  try {
    return await session.loader.load(provider.driver);
  } catch (error) {
    if (!isMissing(error)) throw error;
    const { driver } = provider;
    const slip = slipIn(session, driver);
    if (slip) throw new DriverError("fatal", error.message, { code: CODE, hint: slip });
    if (isInstallable(session, driver)) throw error;
    const advice = adviceOnDriver(driver);
    const message = advice ? `Salt's ${driver} driver is not supported` : error.message;
    const offer = `To leave it out here, put \`${await ignoreLine(session)}\` in ${session.config.mainFile}.`;
    throw new DriverError("fatal", message, { code: CODE, hint: `${advice ?? error.hint} ${offer}` });
  }
}

/** One of ours, or one that the main file says where to find. */
function isInstallable({ loader }: Session, driver: string): boolean {
  return loader.names().includes(loader.canonical(driver));
}

/** `gce` is close to `ec2`, and no slip. */
function slipIn(session: Session, driver: string): string | undefined {
  if (adviceOnDriver(driver) || isInstallable(session, driver)) return undefined;
  return suggest(driver, [...session.loader.names(), ...Object.values(OWN_DRIVERS).flat()]);
}

/** The whole setting: the providers that it names already, and each that there is no driver for. */
async function ignoreLine(session: Session): Promise<string> {
  const providers = [...session.config.providers.values()];
  const names = new Set(session.config.ignored?.providers);
  const lacking: Provider[] = [];
  for (const provider of providers) {
    const { driver } = provider;
    if (isInstallable(session, driver) || slipIn(session, driver)) continue;
    if (await session.loader.load(driver).then(() => false, isMissing)) lacking.push(provider);
  }
  for (const { alias, driver } of lacking) {
    const isShared = providers.some((other) => other.alias === alias && !lacking.includes(other));
    names.add(isShared ? `${alias}:${driver}` : alias);
  }
  const written = [...names].map((name) =>
    /^\w[\w.-]*$/.test(name) && name !== "null" ? name : JSON.stringify(name),
  );
  return `ignore_providers: [${written.join(", ")}]`;
}
