import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { resolve } from "node:path";
import {
  type ConnectContext,
  type Driver,
  describeKeys,
  type JsonObject,
  type Listing,
  type ListRequest,
  type Machine,
  type Machines,
  type Operation,
  type PowerAction,
  systemClock,
} from "@spindrift/core";
import { type Facilities, type Harness, isCannot } from "./harness.ts";

export const MARK = "conformance/1 phase=pending";
/** Generous, so that a loaded machine fails no check. */
export const TIMEOUT_S = 100;

/** One connection to the driver. A machine goes in as stored data, as it would from a saved plan. */
export interface Link {
  readonly client: unknown;
  readonly operation: Operation;
  readonly machines: Machines<unknown, unknown>;
  /** The same connection, with every operation under this signal. */
  under(signal: AbortSignal): Link;
  about(machine: Machine, keys?: JsonObject): Operation & { machine: Machine; spec: unknown };
  list(request?: Partial<ListRequest>): Promise<Listing>;
  /** From a listing that must have no gaps. */
  named(name: string): Promise<Machine[]>;
  read(machine: Machine): Promise<Machine | undefined>;
  create(name: string, mark?: string, keys?: JsonObject): Promise<Machine>;
  /** Finishes and starts. */
  finish(machine: Machine, keys?: JsonObject): Promise<Machine>;
  power(machine: Machine, action: PowerAction): Promise<Machine>;
  mark(machine: Machine, mark: string): Promise<void>;
  destroy(machine: Machine): Promise<unknown>;
  close(): Promise<void>;
}

/** What one check works with. */
export interface Bench<Lab = unknown> {
  readonly driver: Driver;
  readonly harness: Harness<Lab>;
  readonly lab: Lab;
  /** Every line that the driver logged or gave as progress, unmasked. */
  readonly said: string[];
  facility<Name extends keyof Facilities<Lab>>(name: Name): Facilities<Lab>[Name];
  connect(keys?: JsonObject): Promise<Link>;
  readonly shared: ConnectContext["shared"];
  spec(keys?: JsonObject): unknown;
  /** A new name. Machines that have it are destroyed when the check ends. */
  newName(): string;
  writesNothing<T>(what: string, run: () => Promise<T>): Promise<T>;
  during<T>(fault: ReturnType<Facilities<Lab>["outage"]>, run: () => Promise<T>): Promise<T>;
  /** Runs when the check ends, latest first. */
  defer(cleanUp: () => unknown): void;
}

export function secretKeysOf(driver: Driver): string[] {
  return describeKeys(driver.settings).keys.flatMap(({ name, secret }) => (secret ? name : []));
}

/** Runs `check`, then clears up. A check's own failure is reported ahead of a failure to clear up. */
export async function withBench<Lab>(
  driver: Driver,
  harness: Harness<Lab>,
  lab: Lab,
  check: (bench: Bench<Lab>) => Promise<void>,
): Promise<void> {
  const deferred: (() => unknown)[] = [];
  const names: string[] = [];
  const resources = new Map<string, unknown>();
  const accounts = new Map<string, JsonObject>();

  const bench: Bench<Lab> = {
    driver,
    harness,
    lab,
    said: [],
    facility(name) {
      const given = harness[name];
      assert(given && !isCannot(given), `The harness must give "${name}", or declare it with cannot("why")`);
      return given as Facilities<Lab>[typeof name];
    },
    async connect(keys = {}) {
      const link = await openLink(bench, keys, () => accounts.set(JSON.stringify(keys), keys));
      deferred.push(link.close);
      return link;
    },
    shared(key, open) {
      const resource = (resources.get(key) as ReturnType<typeof open> | undefined) ?? open();
      if (!resources.has(key)) deferred.unshift(() => resource.close());
      resources.set(key, resource);
      return resource;
    },
    spec(keys = {}) {
      const secret = secretKeysOf(driver);
      const inherited = Object.entries(harness.provider(lab)).filter(([key]) => !secret.includes(key));
      return driver.machines?.spec.parse({
        ...Object.fromEntries(inherited),
        ...bench.facility("profile")(lab),
        ...keys,
      });
    },
    newName() {
      const name = `kit-${randomBytes(4).toString("hex")}`;
      names.push(name);
      accounts.set("{}", {});
      return name;
    },
    async writesNothing(what, run) {
      const before = harness.writes(lab).length;
      const result = await run();
      assert.deepEqual(
        harness.writes(lab).slice(before),
        [],
        `${what} must write nothing, but sent ${JSON.stringify(harness.writes(lab).slice(before))}`,
      );
      return result;
    },
    async during(fault, run) {
      const lift = await fault;
      try {
        return await run();
      } finally {
        await lift();
      }
    },
    defer: (cleanUp) => void deferred.push(cleanUp),
  };

  async function sweep(): Promise<void> {
    for (const keys of [...accounts.values()]) {
      const link = await bench.connect(keys);
      const { machines } = await link.list({ names });
      for (const machine of machines) if (names.includes(machine.name)) await link.destroy(machine);
    }
  }

  const outcomes = [...(await Promise.allSettled([check(bench)])), ...(await Promise.allSettled([sweep()]))];
  for (const cleanUp of deferred.reverse())
    outcomes.push(...(await Promise.allSettled([(async () => void (await cleanUp()))()])));
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}

async function openLink<Lab>(bench: Bench<Lab>, keys: JsonObject, onCreated: () => void): Promise<Link> {
  const { driver, harness, lab } = bench;
  const say = (line: string): void => void bench.said.push(line);
  const lifetime = new AbortController();
  const client = await driver.connect(driver.settings.parse({ ...harness.provider(lab), ...keys }), {
    target: "conformance",
    log: { debug: say, info: say, warn: say },
    clock: harness.clock?.(lab) ?? systemClock,
    signal: lifetime.signal,
    env: process.env,
    concurrency: 8,
    timeoutMs: TIMEOUT_S * 1000,
    resolvePath: (path) => resolve(path),
    conceal: () => undefined,
    option: () => undefined,
    shared: bench.shared,
  });
  const machines = (): Machines<unknown, unknown> =>
    driver.machines ?? assert.fail("The driver has no machines");
  const stored = (machine: Machine): Machine => JSON.parse(JSON.stringify(machine));

  function under(signal: AbortSignal): Link {
    const operation = { signal, progress: say };
    const on = (machine: Machine): Operation & { machine: Machine } => ({
      ...operation,
      machine: stored(machine),
    });
    const link: Link = {
      client,
      operation,
      under,
      get machines() {
        return machines();
      },
      about: (machine, keys) => ({ ...on(machine), spec: bench.spec(keys) }),
      list(request) {
        const { location } = bench.facility("profile")(lab);
        const locations = typeof location === "string" ? [location] : [];
        return machines().list(client, { ...operation, locations, detail: true, ...request });
      },
      async named(name) {
        const listing = await link.list({ names: [name] });
        assert.deepEqual(
          listing.gaps,
          [],
          `A healthy provider must list without gaps: ${listing.gaps[0]?.reason}`,
        );
        return listing.machines.filter((machine) => machine.name === name);
      },
      // A plan keeps no details.
      read: (machine) => machines().read(client, on({ ...machine, details: {} })),
      async create(name, mark = MARK, keys = {}) {
        const token = randomBytes(16).toString("hex");
        const machine = await machines().create(client, {
          ...operation,
          name,
          spec: bench.spec(keys),
          mark,
          token,
        });
        onCreated();
        return machine;
      },
      async finish(machine, keys) {
        const finished = await machines().finish?.(client, { ...link.about(machine, keys), start: true });
        return finished ?? (machines().power ? link.power(machine, "start") : machine);
      },
      power: (machine, action) =>
        machines().power?.(client, { ...on(machine), action }) ?? assert.fail("The driver has no power"),
      mark: (machine, mark) => machines().mark(client, { ...on(machine), mark }),
      destroy: (machine) => machines().destroy(client, { ...on(machine), args: {} }),
      async close() {
        if (lifetime.signal.aborted) return;
        lifetime.abort(new Error("The connection was closed"));
        await driver.close?.(client);
      },
    };
    return link;
  }
  return under(new AbortController().signal);
}
