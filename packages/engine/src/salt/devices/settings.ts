import type { Device } from "@spindrift/config";
import type { Diagnostic, Driver, JsonObject } from "@spindrift/core";
import * as z from "zod";
import type { Limits } from "../../runtime/providers/connection.ts";
import type { Session } from "../../runtime/session.ts";
import { concealSecrets, keySetOf, unusedKey } from "../../runtime/settings/key-set.ts";
import { parseSettings, withoutNulls } from "../../runtime/settings/parse.ts";

/** What any device may set, whatever its driver. */
const deviceSettings = z.object({
  timeout: z.coerce.number().positive().default(60).describe("Seconds for one request to the device"),
  // Unchecked, since Salt's users may keep anything under this name.
  site: z.unknown().optional().describe("The site whose workers reach it, when a call runs on Temporal"),
});

interface CheckedDevice {
  /** What the driver's schema made of the `proxy` mapping. Meaningless if `diagnostics` holds an error. */
  readonly settings: unknown;
  readonly limits: Limits;
  readonly diagnostics: readonly Diagnostic[];
}

export function checkDevice(session: Session, driver: Driver, { id, at, settings }: Device): CheckedDevice {
  const keySet = session.deviceKeys.get(driver) ?? keySetOf([deviceSettings, driver.settings], ["proxytype"]);
  session.deviceKeys.set(driver, keySet);
  concealSecrets(session.masker, settings.values, keySet);
  const where = { owner: `the proxy mapping of ${id}`, at };
  const own = parseSettings(driver.settings, settings, where);
  const common = parseSettings(deviceSettings, settings, where);
  const { timeout } = common.value ?? deviceSettings.parse({});
  return {
    settings: own.value,
    limits: { concurrency: 1, allowPartial: false, timeoutMs: timeout * 1000 },
    diagnostics: [
      ...own.diagnostics,
      ...common.diagnostics,
      ...Object.keys(withoutNulls(settings.values)).flatMap((key) =>
        unusedKey(key, settings.origin([key]) ?? at, keySet, `the ${driver.name} driver`),
      ),
    ],
  };
}

/** The grains that Salt takes from the `proxy` mapping, each from the first of its keys that is set. */
const FROM_SETTINGS = {
  os: ["driver", "os"],
  host: ["host", "hostname", "fqdn", "ip"],
  username: ["username", "user"],
} as const;

/** The grains that need no connection. */
export function writtenGrains({ driver, settings: { values }, grains }: Device): JsonObject {
  const found = Object.entries(FROM_SETTINGS).flatMap(([grain, keys]) => {
    const value = keys.map((key) => values[key]).find(Boolean);
    return value === undefined ? [] : [[grain, value]];
  });
  return { driver, ...Object.fromEntries(found), ...grains };
}
