import { existsSync } from "node:fs";
import { type Config, type Device, type Matcher, moduleFolders, type Site } from "@spindrift/config";
import { type Diagnostic, isConfigError, type JsonObject, type Position, suggest } from "@spindrift/core";
import type { Session } from "../runtime/session.ts";
import { type CallContext, type SaltRuntime, withCall } from "../salt/call/context.ts";
import { matchesId, mayMatch } from "../salt/call/targets.ts";
import { readCachedGrains } from "../salt/devices/grain-cache.ts";
import { checkDevice, writtenGrains } from "../salt/devices/settings.ts";
import { saltFiles } from "../salt/job/files.ts";
import type { Table } from "../salt/job/job.ts";
import { type LoadedInventory, loadInventory } from "../salt/modules/generations.ts";
import { ignoredHookWarnings } from "../salt/modules/hooks.ts";
import { checkTargetNames } from "./check-names.ts";
import { deviceTest } from "./device-ids.ts";

/** With more, the top file is likely to serve minions too. */
const MOST_IDLE_TARGETS = 5;

const RETURNERS = "Use `spindrift call --job-log FILE`.";
const NO_MINE = "There is no mine. Call the function when its answer is needed.";

/** Folders beside `_modules` that Salt would load. */
const IGNORED_FOLDERS: Readonly<Record<string, string>> = {
  returners: RETURNERS,
  engines: "Run each as a service of its own.",
  beacons: "Poll with `spindrift call` from a timer.",
  proxy: `Name a spindrift driver for its proxytype under "drivers:".`,
};

/** Keys of a minion's pillar or options. */
const IGNORED_KEYS: Readonly<Record<string, string>> = {
  schedule: "Run `spindrift call` from cron or a systemd timer.",
  mine_functions: NO_MINE,
  mine_interval: NO_MINE,
  engines: "Run each as a service of its own.",
  beacons: "Poll with `spindrift call` from a timer.",
  return: RETURNERS,
  event_return: RETURNERS,
};

function warning(message: string, hint: string | undefined, at?: Position): Diagnostic {
  return { severity: "warning", message, hint, at };
}

/** Everything about devices and the user's modules that can be told without a connection. */
export async function checkDevices(salt: SaltRuntime, site: Site): Promise<readonly Diagnostic[]> {
  const reported: Diagnostic[] = [];
  try {
    return await withCall(salt, {}, async (opened) => {
      const session = {
        ...opened.session,
        report: (more: readonly Diagnostic[]) => void reported.push(...more),
      };
      const mayBeDevice = await deviceTest(session.config, site);
      if (!mayBeDevice)
        return [
          ...(await checkModules(opened, [])),
          ...(await checkTargetNames(opened, site, [])),
          ...reported,
        ];
      const listed = await saltFiles(session).devices();
      const loaded = await loadInventory(session, { ...listed, ids: listed.ids.filter(mayBeDevice) });
      const { inventory, devices, broken } = loaded;
      const all = [...devices.values()];
      // With no device at all, this pillar is for a Salt master's minions, which are not ours to judge.
      const ours = devices.size > 0 || session.config.providers.size === 0;
      const faults = [...broken.values()].flat();
      return [
        ...inventory.gaps,
        ...(ours ? faults : faults.map((fault): Diagnostic => ({ ...fault, severity: "warning" }))),
        ...(await checkSettings(session, all)),
        ...(await checkModules(opened, all)),
        ...(await checkTargetNames(opened, site, all)),
        ...(devices.size > 0 ? await ignored(session.config, all) : []),
        ...(ours ? await checkTop(session, loaded) : []),
        ...reported,
      ];
    });
  } catch (error) {
    if (isConfigError(error)) return error.diagnostics;
    throw error;
  }
}

async function checkSettings(session: Session, devices: readonly Device[]): Promise<Diagnostic[]> {
  const found: Diagnostic[] = [];
  for (const device of devices) {
    try {
      found.push(...checkDevice(session, await session.loader.load(device.driver), device).diagnostics);
    } catch (error) {
      const at = device.settings.origin(["proxytype"]);
      found.push({ severity: "error", key: "proxytype", message: session.explain(error), at });
    }
  }
  return found;
}

async function checkModules(
  { session, table }: CallContext,
  devices: readonly Device[],
): Promise<Diagnostic[]> {
  const drivers = new Set([...session.config.providers.values(), ...devices].map(({ driver }) => driver));
  // A driver that does not load is reported with its providers and devices.
  const tables = await Promise.all(Array.from(drivers, (driver) => table(driver).catch(() => [])));
  return tables.flat().flatMap(({ failures, shadowed, modules }) => [
    ...hooksIn(modules),
    ...failures.map(({ namespace, path, reason }) =>
      warning(`the module ${namespace} failed to load: ${reason}`, "Its functions fail with this reason.", {
        file: path,
      }),
    ),
    ...shadowed.map(({ name, path }) =>
      warning(`this file replaces the built-in ${name}`, "Remove or rename it to use the built-in.", {
        file: path,
      }),
    ),
  ]);
}

function hooksIn(modules: Table["modules"]): Diagnostic[] {
  const entries = [...Object.values(modules?.functions ?? {}), ...Object.values(modules?.states ?? {})];
  return [...new Map(entries.map((entry) => [entry.path, entry])).values()].flatMap(ignoredHookWarnings);
}

async function ignored(config: Config, devices: readonly Device[]): Promise<Diagnostic[]> {
  const found: Diagnostic[] = [];
  for (const [kind, advice] of Object.entries(IGNORED_FOLDERS)) {
    const folders = (await moduleFolders(config, kind)).filter(existsSync);
    found.push(...folders.map((file) => warning(`_${kind} is ignored`, advice, { file })));
  }
  for (const [key, advice] of Object.entries(IGNORED_KEYS)) {
    const at = config.master.origin([key]);
    if (at) found.push({ ...warning(`"${key}" is ignored`, advice, at), key });
    const [first, ...others] = devices.filter(({ pillar }) => pillar[key]);
    const whose = `${first?.id}${others.length > 0 ? ` and ${others.length} more` : ""}`;
    const message = `"${key}" in the pillar of ${whose} is ignored`;
    if (first) found.push({ ...warning(message, advice, first.placeOf(key)), key });
  }
  return found;
}

async function checkTop(
  session: Session,
  { inventory, devices, broken }: LoadedInventory,
): Promise<Diagnostic[]> {
  const others = [...session.config.providers.keys(), ...broken.keys()];
  const grainsOf = async (device: Device, key?: string): Promise<JsonObject> => {
    const written = writtenGrains(device);
    if (key !== undefined && Object.hasOwn(written, key)) return written;
    const cached = await readCachedGrains(session, device);
    return cached ? { ...cached, ...written } : Promise.reject(new Error("unknown"));
  };

  async function matchesSome(matcher: Matcher): Promise<boolean> {
    if (others.some((id) => matchesId(matcher, id) !== false)) return true;
    for (const device of devices.values()) {
      if (matchesId(matcher, device.id) === false) continue;
      const grains = (key?: string): Promise<JsonObject> => grainsOf(device, key);
      if (await mayMatch(matcher, { id: device.id, grains, pillar: async () => ({}) })) return true;
    }
    return false;
  }

  const found: Diagnostic[] = [];
  const unexplained: Diagnostic[] = [];
  for (const { target, at, matcher } of inventory.top) {
    const [first] = matcher.names;
    if (await matchesSome(matcher)) continue;
    const slip = first === undefined ? undefined : suggest(first, devices.keys());
    const hint =
      first === undefined
        ? "A pattern names no device by itself. List the ids in the top file or a roster, or accept their keys."
        : (slip ?? "A device's pillar needs a proxy mapping with a proxytype.");
    (slip ? found : unexplained).push(warning(`the target "${target}" matches no device`, hint, at));
  }
  const [one] = unexplained;
  if (!one || unexplained.length <= MOST_IDLE_TARGETS) return [...found, ...unexplained];
  const message = `${one.message}, and nor do ${unexplained.length - 1} more`;
  return [...found, warning(message, "If they are for a master's minions, all is well.", one.at)];
}
