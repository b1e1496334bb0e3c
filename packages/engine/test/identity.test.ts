import { memoryDriver } from "@spindrift/testkit/memory";
import { describe, expect, test } from "vitest";
import { ALIAS, actions, createWorld, failure, PROVIDERS, statuses, work } from "./world.ts";

describe("gaps", () => {
  function withGap(files = {}) {
    const world = createWorld({ map: "web: [old, web1]\nfar: [db1]", files });
    world.cloud.addServer({ name: "hidden", damaged: true });
    world.cloud.addServer({ name: "old" });
    return world;
  }

  test("one bad record is a gap among the listed machines", async () => {
    const { machines, gaps } = await (await withGap().open()).query();
    expect(machines.map(({ name }) => name)).toEqual(["old"]);
    expect(gaps).toEqual([{ provider: "one", reason: "Server 100 is unreadable" }]);
  });

  test("a record that breaks the contract is a gap, and a repeated one is listed once", async () => {
    const world = createWorld();
    world.cloud.addServer({ name: "good" });
    world.cloud.addServer({ name: undefined });
    const driver = memoryDriver(world.cloud);
    const list = async (client, request) => {
      const { machines, gaps } = await driver.machines.list(client, request);
      return { machines: [...machines, ...machines.slice(0, 1)], gaps };
    };
    const engine = await world.open({
      drivers: { memory: { ...driver, machines: { ...driver.machines, list } } },
    });
    expect(await engine.query()).toMatchObject({
      machines: [{ name: "good" }],
      gaps: [{ reason: expect.stringMatching(/unreadable record for 101 \(name: .*fault in the driver/) }],
    });
  });

  test("a gap blocks creates and destroys on that provider alone, and names the way round", async () => {
    const world = withGap();
    const outcome = await world.apply();
    expect([outcome.ok, statuses(outcome)]).toEqual([
      false,
      { old: "unchanged", web1: "blocked", db1: "done" },
    ]);
    expect(outcome.results[1].message).toContain("--allow-partial");
    expect((await world.destroy()).results.map(({ status }) => status)).toEqual([
      "blocked",
      "blocked",
      "done",
    ]);
    expect(world.names()).toEqual(["hidden", "old"]);
  });

  test.each([
    [{ allowPartial: true }, PROVIDERS],
    [{}, PROVIDERS.replace("account: main", "account: main, allow_partial: True")],
  ])("partial listings can be allowed: %o", async (options, providers) => {
    const world = withGap({ "cloud.providers": providers });
    expect((await world.apply(options)).ok).toBe(true);
    expect((await world.destroy(["old"], options)).ok).toBe(true);
    expect(world.names()).toEqual(["hidden", "web1"]);
  });

  test("a gap that opens after the plan stops the create", async () => {
    const world = createWorld();
    const run = await world.prepare();
    world.cloud.addServer({ name: "web1", damaged: true });
    expect(statuses(await run.apply())).toEqual({ web1: "failed" });
    expect(world.cloud.writes()).toEqual([]);
  });

  test("providers that refuse, hang or have no driver are named, and the rest are listed", async () => {
    const providers = `${PROVIDERS}
refuses: {driver: memory, password: wrong-password}
hangs: {driver: memory, password: main-password, timeout: 0.01}
absent: {driver: nonesuch}
incomplete: {driver: memory}`;
    const world = createWorld({ files: { "cloud.providers": providers } });
    world.cloud.addServer({ name: "db1" }, "other");
    world.cloud.intercept(({ target }, proceed) =>
      target === "hangs" ? new Promise(() => undefined) : proceed(),
    );
    const { machines, gaps } = await (await world.open()).query();
    expect(machines).toMatchObject([{ name: "db1", provider: "two" }]);
    expect(Object.fromEntries(gaps.map(({ provider, reason }) => [provider, reason]))).toEqual({
      refuses: expect.stringContaining("refused the login"),
      hangs: expect.stringContaining("did not finish within"),
      absent: expect.stringContaining("ignore_providers: [absent]"),
      incomplete: expect.stringContaining('"password" is required'),
    });
  });

  test("a destroy that finds nothing fails only while a provider is unreadable", async () => {
    const world = createWorld();
    expect((await world.destroy(["web1"])).ok).toBe(true);
    world.cloud.fail({ target: "two", error: failure("denied") });
    expect(await world.destroy(["web1"])).toMatchObject({
      ok: false,
      results: [{ message: expect.stringContaining("it may exist: two") }],
    });
  });

  test("searchAll counts a name wherever it is, and only warns of a dead bystander", async () => {
    const world = createWorld({ map: "web: [web1, web2]" });
    world.cloud.addServer({ name: "web1" }, "other");
    expect(actions(await world.plan({ searchAll: true }))).toEqual({ web1: "none", web2: "create" });
    world.cloud.fail({ target: "two", error: failure("denied") });
    expect((await world.plan({ searchAll: true })).gaps).toMatchObject([
      { provider: "two", tolerated: true },
    ]);
  });
});

describe("identity", () => {
  test("an ambiguous name is refused everywhere, and an id selects", async () => {
    const world = createWorld();
    world.cloud.addServer({ name: "web1" });
    world.cloud.addServer({ name: "web1" });
    const engine = await world.open();
    expect((await engine.query()).machines).toHaveLength(2);
    const outcomes = [
      await world.apply(),
      await world.destroy(),
      await world.destroy(["web1"]),
      await engine.power("stop", ["web1"]),
    ];
    for (const { results } of outcomes) {
      expect(results).toMatchObject([
        { status: "blocked", message: expect.stringContaining("one:100, one:101") },
      ]);
    }
    await expect(engine.show("web1")).rejects.toThrow("matches 2 machines");
    expect(world.cloud.writes()).toEqual([]);
    await world.destroy(["one:101"]);
    expect(world.servers()).toMatchObject([{ id: "100" }]);
  });

  test("ALIAS:NAME selects between accounts", async () => {
    const world = createWorld();
    world.cloud.addServer({ name: "web1" });
    world.cloud.addServer({ name: "web1" }, "other");
    expect((await world.destroy(["web1"])).ok).toBe(false);
    await world.destroy(["two:web1"]);
    expect([world.names(), world.names("other")]).toEqual([["web1"], []]);
  });

  test.each([[["web1"]], [["web1", "100"]], [["one:web1", "alias:web1"]]])(
    "two aliases of one account give one destroy for %j",
    async (selectors) => {
      const world = createWorld({ files: { "cloud.providers": PROVIDERS + ALIAS } });
      world.cloud.addServer({ name: "web1" });
      expect((await world.destroy(selectors)).results).toMatchObject([{ status: "done" }]);
      expect(world.names()).toEqual([]);
    },
  );

  test("two aliases of one account prune a stray once, and spare the map's own", async () => {
    const world = createWorld({ map: "web: [web1, stray]", files: { "cloud.providers": ALIAS + PROVIDERS } });
    await world.apply({ stack: "shop" });
    world.write({ map: "web: [web1]" });
    expect(work(await world.plan({ stack: "shop", prune: true }))).toEqual(["destroy stray"]);
  });

  test("the map's own machine is not pruned through an alias while its provider cannot be read", async () => {
    const world = createWorld({ files: { "cloud.providers": ALIAS + PROVIDERS } });
    await world.apply({ stack: "shop" });
    world.write({ "cloud.providers": ALIAS + PROVIDERS.replace("main-password", "stale-password") });
    const plan = await world.plan({ stack: "shop", prune: true, allowPartial: true });
    expect(plan.gaps).toMatchObject([{ provider: "one" }]);
    expect(plan.steps.map(({ key }) => key)).toEqual(["web1"]);
  });

  test("a machine that took the id after the plan is not destroyed", async () => {
    const world = createWorld();
    world.cloud.addServer({ name: "web1" });
    const run = await world.prepareDestroy(["web1"]);
    world.cloud.account().servers.clear();
    expect(world.cloud.addServer({ name: "web1" }).id).toBe("100");
    expect((await run.apply()).results).toMatchObject([{ status: "unchanged", message: "already gone" }]);
    expect(world.cloud.writes()).toEqual([]);
  });

  test("a machine that was renamed after the plan is not destroyed", async () => {
    const world = createWorld();
    const server = world.cloud.addServer({ name: "web1" });
    const run = await world.prepareDestroy(["web1"]);
    server.name = "precious";
    expect((await run.apply()).results[0].message).toContain("it is now called precious");
    expect(world.names()).toEqual(["precious"]);
  });

  test("a destroy with a map and names never goes beyond the names", async () => {
    const world = createWorld({ map: "web: [{a: {make_master: True}}, b, c]" });
    await world.apply();
    await world.destroy({ ...world.source, names: ["b", "c"] });
    expect(world.names()).toEqual(["a"]);
  });
});
