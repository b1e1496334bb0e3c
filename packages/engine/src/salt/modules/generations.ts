import { dirname } from "node:path";
import {
  type Device,
  type DeviceInventory,
  faultsIn,
  snapshotModules,
  type UserModule,
} from "@spindrift/config";
import {
  type Diagnostic,
  DriverError,
  formatDiagnostic,
  isConfigError,
  type JsonObject,
} from "@spindrift/core";
import { gateRead, quietly } from "../../runtime/gate.ts";
import { afresh, type Session } from "../../runtime/session.ts";
import type { DeviceLinks } from "../devices/links.ts";
import { describeFailure } from "../job/failures.ts";
import { saltFiles } from "../job/files.ts";
import type { Changed, Table } from "../job/job.ts";
import { createImporter } from "./javascript.ts";
import { buildTable, withUserModules } from "./table.ts";

const RELEASE_TIMEOUT_MS = 60_000;

/** The user's modules at one moment. A call keeps the generation that it began with. */
export interface Generation {
  readonly number: number;
  readonly snapshot: readonly UserModule[];
  /** Only in an engine that stays up. Any other reads the inventory for each call. */
  readonly loaded: LoadedInventory | undefined;
  /** What devices have answered, by id. */
  readonly grains: Map<string, JsonObject>;
  /** Rejects when the driver does not load. */
  table(driver: string): Promise<Table>;
  /** Those built so far, each with a name of its driver. */
  tables(): Promise<(readonly [string, Table])[]>;
}

/** An inventory with every id looked into. */
export interface LoadedInventory {
  readonly inventory: DeviceInventory;
  readonly devices: ReadonlyMap<string, Device>;
  /** Ids whose pillar has mistakes. */
  readonly broken: ReadonlyMap<string, readonly Diagnostic[]>;
}

export interface Generations {
  /** Runs `work` with the current generation, which is not released until that ends. */
  use<T>(work: (generation: Generation) => Promise<T>): Promise<T>;
  /** Builds the next generation and swaps it in, or rejects and changes nothing. */
  reload(): Promise<Changed>;
}

/** `connected` may hold devices that nothing lists, which must not lose their connections to a reload. */
export async function loadInventory(
  session: Session,
  inventory: DeviceInventory,
  connected: readonly string[] = [],
): Promise<LoadedInventory> {
  const devices = new Map<string, Device>();
  const broken = new Map<string, readonly Diagnostic[]>();
  for (const id of new Set([...inventory.ids, ...connected])) {
    if (session.config.providers.has(id)) continue;
    try {
      const device = await inventory.device(id);
      if (device) devices.set(id, device);
    } catch (error) {
      if (!isConfigError(error)) throw error;
      broken.set(id, error.diagnostics);
    }
  }
  return { inventory, devices, broken };
}

export function createGenerations(session: Session, links: DeviceLinks): Generations {
  const importScript = createImporter();
  const users = new Map<Generation, number>();
  let first: Promise<void> | undefined;
  let current: Generation | undefined;
  let reloads: Promise<unknown> = Promise.resolve();

  async function build(number: number): Promise<Generation> {
    const view = afresh(session);
    const snapshot = await snapshotModules(view.config);
    const files = saltFiles(view);
    const loaded = session.persistent
      ? await loadInventory(session, await files.devices(), links.ids())
      : undefined;
    const tables = new Map<string, Promise<Table>>();
    return {
      number,
      snapshot,
      loaded,
      grains: new Map(),
      async table(written) {
        const name = session.loader.canonical(written);
        const driver = await session.loader.load(name);
        const building =
          tables.get(name) ?? withUserModules(view, buildTable(driver), snapshot, importScript);
        tables.set(name, building);
        const table = await building;
        if (table.provisional && tables.get(name) === building) tables.delete(name);
        return table;
      },
      tables: () => Promise.all(Array.from(tables, async ([name, table]) => [name, await table] as const)),
    };
  }

  async function release(generation: Generation): Promise<void> {
    if (generation === current || users.has(generation)) return;
    for (const [, { driver, modules }] of await generation.tables()) {
      const log = session.logger(driver.name);
      const operation = quietly(log, new AbortController().signal);
      try {
        await gateRead(session, operation, "Releasing modules", RELEASE_TIMEOUT_MS, async () =>
          modules?.release(),
        );
      } catch (error) {
        if (!session.lifetime.signal.aborted)
          log.warn(`Old modules were not released: ${session.explain(error)}`);
      }
    }
  }

  async function install(next: Generation): Promise<void> {
    const old = current;
    current = next;
    if (next.loaded) await links.keepOnly(next.loaded.devices);
    if (old) await release(old);
  }

  async function use<T>(work: (generation: Generation) => Promise<T>): Promise<T> {
    while (!current) {
      first ??= build(1)
        .then(install)
        .finally(() => {
          first = undefined;
        });
      await first;
    }
    const generation = current;
    users.set(generation, (users.get(generation) ?? 0) + 1);
    try {
      return await work(generation);
    } finally {
      const left = (users.get(generation) ?? 1) - 1;
      if (left > 0) users.set(generation, left);
      else users.delete(generation);
      await release(generation);
    }
  }

  async function replace(old: Generation): Promise<Changed> {
    const next = await build(old.number + 1);
    const losses = await lossesBetween(old, next);
    if (losses.length > 0) {
      await release(next);
      const shown =
        losses.slice(0, 5).join("\n") + (losses.length > 5 ? `\nand ${losses.length - 5} more` : "");
      throw new DriverError("fatal", session.masker.text(`Nothing was reloaded, because ${shown}`), {
        hint: "What was loaded before is still in use. Correct this, and reload again.",
      });
    }
    await install(next);
    return changedBetween(old.snapshot, next.snapshot);
  }

  return {
    use,
    reload() {
      const next = reloads.then(() => use(replace));
      // Its caller gets the error. The next reload only waits for its end.
      reloads = Promise.allSettled([next]);
      return next;
    },
  };
}

/** What works now and would not. A file that never loaded does not hold up the rest. */
async function lossesBetween(old: Generation, next: Generation): Promise<string[]> {
  const losses = new Set<string>();
  const had = new Set(old.snapshot.map(({ path }) => path));
  for (const [driver, before] of await old.tables()) {
    const failed = new Set(before.failures.map(({ path }) => path));
    for (const failure of (await next.table(driver)).failures) {
      // A folder that can no longer be listed stands for the files that were in it.
      const worked = had.has(failure.path) || old.snapshot.some(({ path }) => dirname(path) === failure.path);
      if (worked && !failed.has(failure.path)) losses.add(describeFailure(failure));
    }
  }
  for (const [id, [diagnostic]] of next.loaded?.broken ?? []) {
    if (diagnostic && old.loaded?.devices.has(id))
      losses.add(`${id} would be lost: ${formatDiagnostic(diagnostic)}`);
  }
  // A secret store that is out of reach must not cost a device its working login.
  for (const [id, { settings }] of next.loaded?.devices ?? []) {
    const [fault] = faultsIn(settings.values);
    const before = old.loaded?.devices.get(id);
    if (fault && before && faultsIn(before.settings.values).length === 0)
      losses.add(`${id} would be lost: ${fault.message}`);
  }
  if (old.loaded?.inventory.gaps.length === 0) {
    for (const gap of next.loaded?.inventory.gaps ?? []) losses.add(formatDiagnostic(gap));
  }
  return [...losses];
}

function changedBetween(old: readonly UserModule[], next: readonly UserModule[]): Changed {
  const texts = (modules: readonly UserModule[], wanted: string): Map<string, string> =>
    new Map(modules.filter(({ kind }) => kind === wanted).map(({ name, text }) => [name, text]));
  function changed(kind: UserModule["kind"]): string[] {
    const [before, after] = [texts(old, kind), texts(next, kind)];
    const names = [...new Set([...before.keys(), ...after.keys()])].sort();
    return names.filter((name) => before.get(name) !== after.get(name)).map((name) => `${kind}.${name}`);
  }
  return {
    grains: changed("grains"),
    modules: changed("modules"),
    states: changed("states"),
    utils: changed("utils"),
  };
}
