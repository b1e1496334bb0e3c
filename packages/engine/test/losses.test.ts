import { memoryDriver } from "@spindrift/testkit/memory";
import { describe, expect, test } from "vitest";
import { actions, createWorld, failure, recordingDeployer, statuses, work } from "./world.ts";

/** web1 exists, with its own disk and a data disk. `change` alters the driver's `machines`. */
async function withDataDisk({ change = (_machines) => ({}), ...options } = {}) {
  const engine = {};
  const world = createWorld({ ...options, engine });
  const driver = memoryDriver(world.cloud);
  Object.assign(engine, {
    drivers: { memory: { ...driver, machines: { ...driver.machines, ...change(driver.machines) } } },
  });
  await world.apply({ stack: "shop" });
  const { disks } = world.cloud.account();
  const attach = (id, data) => disks.set(id, { id, mark: "", server: world.server("web1").serial, data });
  const [own] = disks.keys();
  attach("db-data", true);
  return { ...world, disks, own, attach, serial: world.server("web1").serial };
}

describe("the parts of a machine", () => {
  const routes = {
    "a map's destroy": (world) => world.prepareDestroy(),
    "a destroy by name": (world) => world.prepareDestroy(["web1"]),
    "a replacement": (world) => world.prepare({ replace: ["web1"] }),
    "a prune"(world) {
      world.write({ map: "web: [web2]" });
      return world.prepare({ stack: "shop", prune: true });
    },
  };

  test.each(Object.keys(routes))("are named by %s, which keeps what it says", async (route) => {
    const world = await withDataDisk();
    const { plan, apply } = await routes[route](world);
    expect(plan.steps.at(-1).parts).toEqual([
      { kind: "disk", id: world.own, fate: "goes" },
      { kind: "disk", id: "db-data", fate: "stays" },
    ]);
    world.disks.set("db-data", { ...world.disks.get("db-data"), data: false });
    expect((await apply()).results.at(-1)).toMatchObject({ status: "done", kept: ["disk db-data"] });
    expect([world.own, "db-data"].map((id) => world.disks.has(id))).toEqual([false, true]);
  });

  test.each(Object.keys(routes))("that came after the plan of %s stop it", async (route) => {
    const world = await withDataDisk();
    const { apply } = await routes[route](world);
    world.attach("late", false);
    expect((await apply()).results.at(-1)).toMatchObject({
      status: "failed",
      message: expect.stringContaining("the plan did not name disk late"),
    });
    expect(world.server("web1").serial).toBe(world.serial);
  });

  test.each(Object.keys(routes))("that cannot be read block %s", async (route) => {
    const parts = () => Promise.reject(failure("denied", "no right to list disks"));
    const { plan } = await routes[route](await withDataDisk({ change: () => ({ parts }) }));
    expect(plan.steps.at(-1)).toMatchObject({ action: "blocked", reason: "no right to list disks" });
  });

  test("make a saved plan stale when they change, unless it was saved without them", async () => {
    const world = await withDataDisk();
    const saved = JSON.parse(JSON.stringify(await world.plan({ replace: ["web1"] })));
    const engine = await world.open();
    saved.steps[0].parts.reverse();
    expect(work(await engine.confirmPlan(saved))).toEqual(["replace web1"]);
    world.attach("late", false);
    await expect(engine.confirmPlan(saved)).rejects.toThrow('disk late was absent, and is now "goes"');
    delete saved.steps[0].parts;
    expect((await engine.confirmPlan(saved)).steps[0].parts).toHaveLength(3);
  });
});

test("a leftover that was put to use after the plan is not discarded", async () => {
  const world = createWorld();
  await world.applyAndDie(({ op }) => op === "create");
  world.clock.skip(400_000);
  const { plan, apply } = await world.prepareDestroy();
  expect(work(plan)).toEqual(["discard web1"]);
  Object.assign(world.looseDisks()[0], { data: true });
  expect(await world.writesOf(apply)).toEqual([]);
});

test("an unknown argument stops a destroy that would only discard leftovers", async () => {
  const world = createWorld();
  await world.applyAndDie(({ op }) => op === "create");
  world.clock.skip(400_000);
  await expect(world.destroy(["web1"], { destroyArgs: { test: "True" } })).rejects.toThrow("no argument");
});

test("a failure destroys only a machine that the same run made", async () => {
  const { deployer } = recordingDeployer(() => Promise.reject(failure()));
  const world = createWorld({ map: "salted: [web1]", engine: { deployer } });
  await world.apply();
  expect(statuses(await world.apply({}, { onFailure: "destroy" }))).toEqual({ web1: "failed" });
  expect(world.names()).toEqual(["web1"]);
});

describe("a replacement", () => {
  const replace = { replace: ["web1"] };
  const overlapping = () => withDataDisk({ traits: { overlaps: true } });

  test("is proved again just before the old machine goes", async () => {
    const findings = [];
    const check = async (_, { predecessor }) => (predecessor ? findings : []);
    const world = await withDataDisk({ change: () => ({ check }) });
    const { apply } = await world.prepare(replace);
    findings.push({ severity: "error", message: "The image was withdrawn" });
    let outcome: unknown;
    expect(await world.writesOf(async () => (outcome = await apply()))).toEqual([]);
    expect(outcome).toMatchObject({ results: [{ message: expect.stringContaining("image was withdrawn") }] });
  });

  test("goes ahead where the driver refuses the change in place", async () => {
    const diff = () => Promise.reject(failure("fatal", "it is hibernated"));
    const world = await withDataDisk({ change: () => ({ diff }) });
    expect(actions(await world.plan())).toEqual({ web1: "blocked" });
    expect(statuses(await world.apply(replace))).toEqual({ web1: "done" });
  });

  test("makes the new machine first where it can", async () => {
    const world = await overlapping();
    const writes = await world.writesOf(() => world.apply(replace));
    expect(writes.slice(0, 4)).toEqual(["createDisk web1", "create web1", "delete web1", "configure web1"]);
    expect(actions(await world.plan({ stack: "shop" }))).toEqual({ web1: "none" });
    expect(world.server("web1").serial).not.toBe(world.serial);
  });

  test("whose new machine dies as it comes up, after a lost reply, leaves the old one", async () => {
    const reads = [];
    const change = ({ read }) => ({
      async read(client, request) {
        const machine = await read(client, request);
        if (machine?.id !== "101") return machine;
        if (reads.push(machine) > 3) client.cloud.account().servers.delete("101");
        return { ...machine, state: "pending" };
      },
    });
    const world = await withDataDisk({ traits: { overlaps: true }, change });
    world.cloud.fail({ op: "create", error: failure("outcome-unknown"), afterwards: true, times: 1 });
    expect(statuses(await world.apply(replace))).toEqual({ web1: "failed" });
    expect(world.servers()).toMatchObject([{ serial: world.serial }]);
  });

  test.each(["create", "delete"])("whose %s is refused leaves the old machine, and only that", async (op) => {
    const world = await overlapping();
    world.cloud.fail({ op, error: failure(), times: 1 });
    const { results } = await world.apply(replace);
    expect(results).toMatchObject([
      { status: "failed", message: expect.stringMatching(/is kept.*out of quota/) },
    ]);
    expect(world.servers()).toMatchObject([{ serial: world.serial, power: "on" }]);
  });

  test.each([1, 2, 3, 4, 5, 6])(
    "of Salt's machine, killed after write %d, leaves one machine",
    async (count) => {
      const world = createWorld({ traits: { overlaps: true } });
      world.cloud.addServer({ name: "web1" });
      const dies = () => world.cloud.writes().length === count;
      expect(await world.applyAndDie(dies, { options: { ...replace, adopt: true } })).toBe(true);
      expect(world.names()).toContain("web1");
      world.clock.skip(400_000);
      expect((await world.apply()).ok).toBe(true);
      expect(world.servers()).toMatchObject([{ power: "on", mark: expect.stringContaining("phase=done") }]);
    },
  );

  test.each([
    ["renamed", (server) => ({ name: "spare", mark: server.mark })],
    ["protected", (server) => ({ mark: server.mark.replace("protect=0", "protect=1") })],
  ])("writes nothing to a machine that was %s after the plan", async (_, change) => {
    const world = createWorld({ map: "web: [{web1: {protect: False}}]", traits: { overlaps: true } });
    await world.apply();
    const { apply } = await world.prepare({ ...replace, stack: "shop" });
    Object.assign(world.server("web1"), change(world.server("web1")));
    expect(await world.writesOf(apply)).toEqual([]);
  });

  test("that was saved as new before old is stale once the old one must go first", async () => {
    const world = await overlapping();
    const saved = JSON.parse(JSON.stringify(await world.plan(replace)));
    Object.assign(world.cloud, { overlaps: false });
    await expect((await world.open()).confirmPlan(saved)).rejects.toThrow("overlap was true");
  });

  test("whose new machine fails and is destroyed keeps what was to stay", async () => {
    const world = await withDataDisk();
    world.cloud.intercept(async ({ op }, proceed) => {
      if (op !== "configure") return proceed();
      world.attach("db-data", false);
      throw failure();
    });
    await world.apply(replace, { onFailure: "destroy" });
    expect([world.names(), [...world.disks.keys()]]).toEqual([[], ["db-data"]]);
  });

  test("by two runs at once leaves one new machine", async () => {
    const world = await overlapping();
    const runs = [await world.prepare(replace), await world.prepare(replace)];
    expect((await Promise.all(runs.map(({ apply }) => apply()))).map(({ ok }) => ok)).toEqual([true, true]);
    expect(world.servers().map(({ serial }) => serial > world.serial)).toEqual([true]);
  });
});

describe("a prune", () => {
  const prune = { stack: "shop", prune: true };
  async function stack() {
    const world = createWorld({
      map: "include: [db.map]\nweb: [web1, web2]",
      files: { "db.map": "web: [db1]" },
    });
    await world.apply(prune);
    return world;
  }

  test.each([
    [{ "db.map": "" }, "map:1:11: error: the included map db.map is empty"],
    [{ "db.map": "# written by generate\n---\n" }, "the included map db.map is empty"],
    [{ "db.map": "{% for name in [] %}web: [{{ name }}]{% endfor %}" }, "the included map db.map is empty"],
    [{ map: "{% include 'db.map' %}\nweb: [web1, web2]", "db.map": "" }, "db.map is empty"],
    [
      { "db.map": "web:\n- db1\n{% include 'more' %}", more: "# written by generate\n---\n" },
      "more is empty",
    ],
    [
      { "db.map": "{% import_text 'names' as names %}web: {{ names.split() | json }}", names: "\n" },
      "names is empty",
    ],
    [{ "db.map": "web:\n" }, '"web" has nothing under it'],
    [{ "db.map": "web: {}" }, '"web" has nothing under it'],
    [{ map: "include: [db.map]\nweb:" }, '"web" has nothing under it'],
    [
      { map: "include: [db.map]\nweb:\n{% for name in ''.split() %}  - {{ name }}\n{% endfor %}" },
      "`web: []`",
    ],
    [{ map: "include:\nweb: [web1, web2]" }, '"include" has nothing under it'],
  ])("refuses %j, which a plain plan takes", async (files, said) => {
    const world = await stack();
    world.write(files);
    await expect(world.plan(prune)).rejects.toThrow(said);
    expect(work(await world.plan({ stack: "shop" }))).toEqual([]);
  });

  test("refuses a map of which a profile was skipped", async () => {
    const world = await stack();
    world.write({ "db.map": "wbe: [db1]" });
    const planning = (await world.open()).plan({ ...world.source, skipUnknownProfiles: true }, prune);
    await expect(planning).rejects.toThrow('the machines under "wbe" cannot be made');
  });

  test("leaves another stack's leftover, though its own has one of that name", async () => {
    const world = await stack();
    const { disks } = world.cloud.account();
    for (const id of ["shop", "other"])
      disks.set(id, { id, mark: `spindrift/1 name=old phase=pending stack=${id}` });
    await world.apply(prune);
    expect(disks.has("other")).toBe(true);
  });

  test("takes an empty list as meant, and counts its share of the stack", async () => {
    const world = await stack();
    world.write({ map: "include: [db.map]\nweb: []" });
    const plan = await world.plan(prune);
    expect(work(plan)).toEqual(["destroy web1", "destroy web2"]);
    expect(plan.pruning).toEqual({ members: 3, destroyed: 2 });
  });
});
