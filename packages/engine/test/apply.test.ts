import { memoryDriver } from "@spindrift/testkit/memory";
import { describe, expect, test } from "vitest";
import { actions, createWorld, failure, PROVIDERS, statuses, work } from "./world.ts";

const CHAIN = `
web:
  - app: {requires: [db, cache]}
  - edge: {requires: [app]}
  - cache
  - loner
far: [db]
`;

describe("plan and apply", () => {
  test("a plan writes nothing, an apply makes the map, and a second run writes nothing", async () => {
    const world = createWorld({ map: "web: [web1, web2]\nfar: [db1]" });
    expect(actions(await world.plan())).toEqual({ web1: "create", web2: "create", db1: "create" });
    expect(world.cloud.writes()).toEqual([]);

    const outcome = await world.apply();
    expect(outcome).toMatchObject({ ok: true, interrupted: false });
    expect(outcome.results[0]).toMatchObject({
      status: "done",
      machine: { state: "running", provider: "one" },
    });
    expect([world.names(), world.names("other")]).toEqual([["web1", "web2"], ["db1"]]);

    expect(await world.writesOf(() => world.apply())).toEqual([]);
    expect(Object.values(actions(await world.plan()))).toEqual(["none", "none", "none"]);
  });

  test("a machine's events come in order", async () => {
    const world = createWorld();
    await world.apply();
    const told = world.events.filter(({ type }) => ["step-start", "stage", "step-end"].includes(type));
    expect(told.map(({ stage, type }) => stage ?? type)).toEqual([
      "step-start",
      "creating",
      "requesting",
      "created",
      "step-end",
    ]);
  });

  test("only the providers that the work names are read", async () => {
    const world = createWorld();
    await world.apply();
    expect(new Set(world.cloud.calls.map(({ target }) => target))).toEqual(new Set(["one"]));
  });

  test("a machine in a location that only the map names is found again", async () => {
    const world = createWorld({ map: "web: [{web1: {location: away}}]" });
    await world.apply();
    expect(actions(await world.plan())).toEqual({ web1: "none" });
  });

  test("a profile and names stand in for a map", async () => {
    const world = createWorld();
    const engine = await world.open();
    await engine.apply(await engine.plan({ profile: "web", names: ["a", "b"] }));
    expect(world.names()).toEqual(["a", "b"]);
  });

  test("many creates keep to the provider's limit and share their listings", async () => {
    const names = Array.from({ length: 60 }, (_, index) => `web${index}`);
    const providers = PROVIDERS.replace("account: main", "account: main, concurrency: 20");
    const world = createWorld({ map: `web: [${names}]`, files: { "cloud.providers": providers } });
    const run = await world.prepare();
    let busy = 0;
    let most = 0;
    world.cloud.intercept(async ({ op }, proceed) => {
      if (op === "create") most = Math.max(most, ++busy);
      await world.clock.sleep(op === "list" ? 2000 : 100);
      if (op === "create") busy--;
      return proceed();
    });
    expect((await run.apply()).ok).toBe(true);
    expect([world.names().length, most]).toEqual([60, 20]);
    expect(world.cloud.calls.filter(({ op }) => op === "list").length).toBeLessThan(15);
  });

  test("what the driver foresees is refused at plan time, with its place", async () => {
    const world = createWorld({ map: "web:\n  - web1\n  - web2:\n      size: huge" });
    const outcome = await world.apply();
    expect(statuses(outcome)).toEqual({ web1: "done", web2: "blocked" });
    expect(outcome.results[1].message).toMatch(/no size "huge" \(.*map:4:\d+\)\. Use one of/);
    expect(outcome.ok).toBe(false);
  });
});

describe("requires", () => {
  test("a machine is begun only once all that it requires is done, across providers", async () => {
    const world = createWorld({ map: CHAIN });
    const writes = await world.writesOf(() => world.apply());
    for (const [first, then] of [
      ["db", "app"],
      ["cache", "app"],
      ["app", "edge"],
    ]) {
      expect(writes.slice(0, writes.indexOf(`createDisk ${then}`))).toContain(`mark ${first}`);
    }
    expect(writes.indexOf("create loner")).toBeLessThan(writes.indexOf("mark db"));
  });

  test("a failure skips its dependants, the rest go on, and the next run completes", async () => {
    const world = createWorld({ map: CHAIN });
    world.cloud.fail({ op: "configure", name: "db", error: failure(), times: 1 });
    const outcome = await world.apply();
    expect(statuses(outcome)).toEqual({
      db: "failed",
      app: "skipped",
      edge: "skipped",
      cache: "done",
      loner: "done",
    });
    expect(outcome.results[0].message).toBe("it requires db, which failed");
    expect(work(await world.plan())).toEqual(["create app", "create edge", "finish db"]);
    expect((await world.apply()).ok).toBe(true);
  });

  test("a destroy goes in reverse", async () => {
    const world = createWorld({ map: CHAIN });
    await world.apply();
    const writes = await world.writesOf(() => world.destroy());
    expect(writes.filter((write) => /edge|app|db/.test(write))).toEqual([
      "delete edge",
      "delete app",
      "delete db",
    ]);
    expect([...world.names(), ...world.names("other")]).toEqual([]);
  });

  test("what a surviving machine requires is not destroyed", async () => {
    const world = createWorld({ map: CHAIN });
    await world.apply();
    world.cloud.fail({ op: "delete", name: "app", error: failure() });
    expect(statuses(await world.destroy())).toEqual({
      "one:app#102": "failed",
      "one:edge#103": "done",
      "one:cache#100": "skipped",
      "one:loner#101": "done",
      "two:db#100": "skipped",
    });
  });
});

describe("failures", () => {
  test("a failed machine is kept, says so, and is finished at once by the next run", async () => {
    const world = createWorld();
    world.cloud.fail({ op: "power", error: failure(), times: 1 });
    const { results } = await world.apply();
    expect(results[0].message).toBe("out of quota\nweb1 (id 100) is kept, and the next run will finish it.");
    const began = world.clock.now();
    expect(statuses(await world.apply())).toEqual({ web1: "done" });
    expect(world.clock.now() - began).toBeLessThan(5000);
    expect(world.servers()).toMatchObject([{ serial: 1, power: "on" }]);
  });

  test("settings mended after a failure reach the unfinished machine", async () => {
    const world = createWorld();
    world.cloud.fail({ op: "power", error: failure(), times: 1 });
    await world.apply();
    world.write({ map: "web: [{web1: {size: large}}]" });
    await world.apply();
    expect(world.servers()).toMatchObject([{ serial: 1, size: "large", power: "on" }]);
  });

  test.each([
    ["configure", false],
    ["create", false],
    ["create", true],
  ])("onFailure destroy leaves nothing after a failed %s (took effect: %s)", async (op, afterwards) => {
    const world = createWorld();
    world.cloud.fail({ op, afterwards, error: failure() });
    expect(statuses(await world.apply({}, { onFailure: "destroy" }))).toEqual({ web1: "failed" });
    expect([world.names(), world.cloud.account().disks.size]).toEqual([[], 0]);
  });

  test("onFailure destroy spares a protected machine", async () => {
    const world = createWorld({ map: "web: [{web1: {protect: True}}]" });
    world.cloud.fail({ op: "configure", error: failure() });
    const { results } = await world.apply({}, { onFailure: "destroy" });
    expect(results[0].message).toContain("It is protected");
    expect(world.names()).toEqual(["web1"]);
  });

  test.each(["apply", "destroy"])("%s discards the disk of a create that died", async (command) => {
    const world = createWorld();
    await world.applyAndDie(({ op }) => op === "create");
    expect(work(await world.plan())).toEqual(["create web1"]);
    expect(world.looseDisks()).toHaveLength(1);
    world.clock.skip(301_000);
    expect((await world[command]()).ok).toBe(true);
    expect(world.looseDisks()).toEqual([]);
  });

  test.each([
    ["passing", "done"],
    ["throttled", "done"],
    ["denied", "failed"],
    ["fatal", "failed"],
  ])("a create that meets a %s error ends %s", async (kind, status) => {
    const world = createWorld();
    world.cloud.fail({ op: "create", error: failure(kind), times: status === "done" ? 4 : 1 });
    expect(statuses(await world.apply())).toEqual({ web1: status });
  });

  test("a programming error surfaces at once and is never repeated", async () => {
    const world = createWorld();
    world.cloud.fail({ op: "configure", error: new TypeError("x is not a function"), times: 1 });
    const began = world.clock.now();
    expect((await world.apply()).results[0].message).toMatch(/^TypeError: x is not a function/);
    expect(world.clock.now()).toBe(began);
  });
});

describe("an unknown outcome", () => {
  const lost = failure("outcome-unknown", "the reply was lost");

  test.each([
    { afterwards: false },
    { afterwards: true, tokens: false },
    { afterwards: true, lagMs: 5000 },
    { afterwards: true, tokens: false, lagMs: 5000 },
    { afterwards: true, tokens: false, lagMs: 5000, uniqueNames: true },
  ])("of a create gives one machine, promptly: %o", async ({ afterwards, ...traits }) => {
    const world = createWorld({ traits });
    world.cloud.fail({ op: "create", error: lost, times: 1, afterwards });
    const began = world.clock.now();
    expect(statuses(await world.apply())).toEqual({ web1: "done" });
    expect(world.servers()).toMatchObject([{ name: "web1", power: "on" }]);
    expect(world.clock.now() - began).toBeLessThan(30_000);
  });

  test("of a create is not repeated until a listing has worked", async () => {
    const world = createWorld({ traits: { tokens: false } });
    world.cloud.intercept(async ({ op }, proceed) => {
      await proceed();
      if (op !== "create") return;
      world.cloud.fail({ op: "list", error: failure("passing"), times: 5 });
      throw lost;
    });
    const writes = await world.writesOf(() => world.apply());
    expect(writes).toEqual(["createDisk web1", "create web1", "configure web1", "power web1", "mark web1"]);
  });

  test("of a create is not repeated while a gap may hide the machine", async () => {
    const world = createWorld({ traits: { tokens: false } });
    world.cloud.intercept(async ({ op }, proceed) => {
      await proceed();
      if (op !== "create") return;
      world.server("web1").damaged = true;
      throw lost;
    });
    expect((await world.apply()).results[0].message).toContain("may already exist");
    expect(world.names()).toEqual(["web1"]);
  });

  test.each(["configure", "power", "mark", "delete"])("of %s is looked into and goes on", async (op) => {
    const world = createWorld();
    world.cloud.fail({ op, error: lost, times: 1, afterwards: true });
    const { results } = await world.apply();
    expect([...results, ...(await world.destroy()).results].map(({ status }) => status)).toEqual([
      "done",
      "done",
    ]);
    expect(world.cloud.writes().filter((call) => call.op === op)).toHaveLength(1);
  });
});

describe("abort", () => {
  test("starts nothing new, says what was in flight, and frees the machine for the next run", async () => {
    const world = createWorld({ map: "web: [web1, web2]" });
    const stop = new AbortController();
    const restore = world.cloud.intercept(({ op }, proceed) => {
      if (op !== "configure") return proceed();
      stop.abort();
      return new Promise(() => undefined);
    });
    const outcome = await world.apply({}, { signal: stop.signal, batch: 1, onFailure: "destroy" });
    expect(outcome).toMatchObject({ ok: false, interrupted: true });
    expect(statuses(outcome)).toEqual({ web1: "interrupted", web2: "skipped" });
    expect(outcome.results[0].message).toContain('"finishing"');
    restore();
    expect((await world.plan()).steps).toMatchObject([
      { action: "finish", reason: "an earlier run left it unfinished" },
      { action: "create" },
    ]);
  });

  test("a plan rejects with the reason, even if the provider hangs", async () => {
    const world = createWorld();
    const stop = new AbortController();
    world.cloud.intercept(() => {
      stop.abort(new Error("enough"));
      return new Promise(() => undefined);
    });
    await expect(world.plan({ signal: stop.signal })).rejects.toThrow("enough");
  });
});

describe("a stored plan", () => {
  const store = (plan) => JSON.parse(JSON.stringify(plan));

  test("is applied by another engine after a trip through JSON", async () => {
    const world = createWorld({ map: "web: [old, web1]" });
    await world.apply({ stack: "shop" });
    world.write({ map: "web: [{web1: {size: large}}, {web2: {requires: [web1]}}]" });
    const options = { stack: "shop", prune: true, restart: true };
    const plan = store(await world.plan(options));
    expect(work(plan)).toEqual(["update web1", "create web2", "destroy old"]);
    expect((await world.clock.drive((await world.open()).apply(plan))).ok).toBe(true);
    expect(work(await world.plan(options))).toEqual([]);

    expect(await world.writesOf(async () => (await world.open()).apply(plan))).toEqual([]);
    await (await world.open()).apply(store((await world.prepareDestroy()).plan));
    expect(world.names()).toEqual([]);
  });

  test("is refused once the files have changed, or if its version is unknown", async () => {
    const world = createWorld();
    const plan = store(await world.plan());
    world.write({ map: "web: [{web1: {size: large}}]" });
    const engine = await world.open();
    await expect(engine.apply(plan)).rejects.toThrow("changed since this plan");
    await expect(engine.apply({ ...plan, version: 2 })).rejects.toThrow("version 2");
    expect(world.cloud.writes()).toEqual([]);
  });

  test("goes on elsewhere when one provider cannot be connected to", async () => {
    const world = createWorld({ map: "web: [web1]\nfar: [db1]" });
    const plan = store(await world.plan());
    const driver = memoryDriver(world.cloud);
    const connect = (settings, context) => {
      if (context.target === "two") throw failure("denied", `no login with ${settings.password}`);
      return driver.connect(settings, context);
    };
    const outcome = await (await world.open({ drivers: { memory: { ...driver, connect } } })).apply(plan);
    expect(outcome.results).toMatchObject([
      { status: "done" },
      { status: "failed", message: "no login with ********" },
    ]);
  });
});
