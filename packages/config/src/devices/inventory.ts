import { readdirSync } from "node:fs";
import { join } from "node:path";
import {
  ConfigError,
  type Diagnostic,
  DriverError,
  describeError,
  hasErrorCode,
  type JsonObject,
  type Position,
} from "@spindrift/core";
import { mergeAll } from "../merge.ts";
import { resolveUserPath } from "../paths.ts";
import type { PillarTree } from "../pillar/pillar.ts";
import { diagnosticsOf } from "../report.ts";
import { resolveSdb } from "../sdb/resolve.ts";
import type { Sdb } from "../sdb/sdb.ts";
import { findSecrets } from "../secrets.ts";
import { settingsAt } from "../settings.ts";
import type { Listeners } from "../sls/reader.ts";
import { refusal, setting } from "../sls/roots.ts";
import type { TopEntry } from "../sls/top.ts";
import { asMeant, child, given, kindOf, type Mapping, textOf, toObject } from "../tree.ts";
import type { Config, Settings } from "../types.ts";
import { faultIn, findingOf } from "../unusable.ts";
import { NOBODY, readRoster } from "./roster.ts";
import { whySlip } from "./slips.ts";

/** An id whose pillar holds a `proxy` mapping, or that a roster lists. */
export interface Device {
  readonly id: string;
  /** Nothing lists it: it was asked for by its id, which a pattern of the top file covers. */
  readonly unlisted?: true;
  /** Its `proxytype`. */
  readonly driver: string;
  readonly at: Position;
  /** The `proxy` mapping, under the roster's entry. */
  readonly settings: Settings;
  /** What the roster says of it. */
  readonly grains: JsonObject;
  /** Its pillar as far as that can be known before the device has given its grains. */
  readonly pillar: JsonObject;
  /** Whether the rest of the grains could change `pillar`. */
  readonly pillarUsesGrains: boolean;
  /** Where a top-level key of `pillar` was written. */
  placeOf(key: string): Position | undefined;
}

export interface DeviceInventory {
  /** Every id that may be a device. Only its pillar can tell, and that is not rendered until `device` asks. */
  readonly ids: readonly string[];
  /** Warnings about sources that could not be read, so that some devices may be missing from `ids`. */
  readonly gaps: readonly Diagnostic[];
  readonly top: readonly TopEntry[];
  /**
   * Undefined for an id that is not a device, such as an ordinary minion. Rejects with a `ConfigError`. As with
   * `salt-proxy --proxyid`, an id outside `ids` is a device if a pattern of the top file gives it a proxy. One
   * that looks like a slip for another is rejected as `not-found`.
   */
  device(id: string): Promise<Device | undefined>;
}

/** An id that was typed goes into templates, and from there into YAML, paths and host names. */
const PLAIN_ID = /^\w[\w.:@+-]*$/;

/** These say which device it is and where. A login is needed only by whoever connects. */
const IDENTITY = ["proxytype", "site", "driver", "os", "host", "hostname", "fqdn", "ip"];

export async function openInventory(
  config: Config,
  pillar: PillarTree,
  listeners: Listeners,
  sdb: Sdb,
): Promise<DeviceInventory> {
  const gaps: Diagnostic[] = [];
  const roster = await readRoster(config, pillar, listeners, sdb);
  let isTopPartial = false;
  const top = await pillar.entries({ id: NOBODY, grains: async () => ({ id: NOBODY }) }, (error) => {
    isTopPartial = true;
    const lost = "so devices that only the top file names are left out";
    for (const { message, hint, at } of diagnosticsOf(error))
      gaps.push({ severity: "warning", message: `${message}, ${lost}`, hint, at });
  });
  const isReal = (id: string): boolean => !id.includes(NOBODY);
  const named = top.flatMap(({ matcher }) => matcher.names).filter(isReal);
  // Without a pattern in the top file, a key alone makes no device.
  const hasPattern = top.some(({ matcher }) => matcher.names.length === 0);
  const ids = new Set([...roster.keys(), ...named, ...acceptedKeys(config, hasPattern ? gaps : [])]);

  // A roster says which devices there are, and a pattern beside it only gives them their logins.
  // With no top file, the pillar may come from somewhere else, such as a command.
  const takesAnyId = roster.size === 0 && (hasPattern || top.length === 0 || isTopPartial);

  async function device(id: string): Promise<Device | undefined> {
    const listed = roster.get(id);
    const grains = { ...listed?.grains, id };
    const { tree, skipped, usesGrains } = await pillar.beforeGrains(id, grains);
    const written = given(tree, "proxy");
    if (written && written.kind !== "mapping") {
      // An ordinary minion may well have a `proxy` of another kind, such as a URL.
      if (!listed) return undefined;
      throw refusal(`the proxy of ${id} is ${kindOf(written)}`, "Write it as a mapping.", written.at);
    }
    const shared = listed && setting(config, "proxy");
    const layers = [shared, written, listed?.proxy].filter(
      (node): node is Mapping => node?.kind === "mapping",
    );
    const merged = mergeAll(layers, {});
    const proxy = merged && (await resolveSdb(merged, sdb, () => toObject(tree, asMeant)));
    for (const key of IDENTITY) {
      const node = child(proxy, key);
      const fault = faultIn(textOf(node) ?? "");
      if (fault) throw new ConfigError([{ ...findingOf({ ...fault, path: [key] }), at: node?.at }]);
    }
    const driver = proxy && textOf(given(proxy, "proxytype"));
    if (!proxy || !driver) {
      if (skipped.length > 0) throw new ConfigError(skipped);
      if (!proxy || !(listed || given(proxy, "driver"))) return undefined;
      throw refusal(`${id} has no proxytype`, "Add `proxytype: napalm` to its proxy mapping.", proxy.at);
    }
    // The parent of delta proxies only starts the others.
    if (driver === "deltaproxy") return undefined;
    findSecrets(proxy, listeners.conceal);
    return {
      id,
      ...(!ids.has(id) && { unlisted: true }),
      driver,
      at: proxy.at,
      settings: settingsAt("provider", proxy),
      grains,
      pillar: toObject(tree, asMeant),
      pillarUsesGrains: usesGrains,
      placeOf: (key) => given(tree, key)?.at,
    };
  }

  async function unlisted(id: string): Promise<Device | undefined> {
    const found = await device(id);
    // The other ids are only compared with. One that is listed reports its own faults when it is called.
    const proxyOf = async (other: string): Promise<Settings | undefined> =>
      (await device(other).catch(() => undefined))?.settings;
    const slip = found && (await whySlip(id, found.settings, { top, listed: ids, proxyOf }));
    if (slip) throw new DriverError("not-found", `${slip}. If it is one, name it in the pillar's top file.`);
    return found;
  }

  const devices = new Map<string, Promise<Device | undefined>>();
  return {
    ids: [...ids].sort(),
    gaps,
    top: top.filter(({ target }) => isReal(target)),
    async device(id) {
      if (!ids.has(id)) return takesAnyId && PLAIN_ID.test(id) ? unlisted(id) : undefined;
      const found = devices.get(id) ?? device(id);
      devices.set(id, found);
      return found;
    },
  };
}

/** The ids that a Salt master on this host has accepted. */
function acceptedKeys(config: Config, gaps: Diagnostic[]): string[] {
  const resolve = (path: string): string => resolveUserPath(config.directory, path, config.env);
  const written = textOf(setting(config, "pki_dir"));
  const root = textOf(setting(config, "root_dir")) ?? "/";
  const path = written ?? "/etc/salt/pki/master";
  const folder = join(
    root === "/" || path.startsWith(root) ? resolve(path) : join(resolve(root), path),
    "minions",
  );
  try {
    return readdirSync(folder).filter((name) => !name.startsWith("."));
  } catch (error) {
    if (hasErrorCode(error, "ENOENT", "ENOTDIR")) return [];
    gaps.push({
      severity: "warning",
      message: `the master's accepted keys cannot be listed, so devices known only by their key are left out: ${describeError(error)}`,
      hint: "Run as the master's user, or point pki_dir elsewhere in the main file.",
    });
    return [];
  }
}
