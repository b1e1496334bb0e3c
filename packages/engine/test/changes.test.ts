import { describe, expect, test } from "vitest";
import { actions, createWorld, failure, PROVIDERS, statuses, work } from "./world.ts";

const leased = (write) => ["mark web1", write, "mark web1"];
const web1 = (keys) => `web: [{web1: {${keys}}}]`;

/** A world in which web1 was made from `before`, and the map now says `after`. */
async function changed(before, after, traits = {}) {
  const world = createWorld({ map: web1(before), traits });
  await world.apply();
  world.write({ map: web1(after) });
  world.clock.skip(60_000);
  return world;
}

describe("changes", () => {
  test("one in place is made, and what was not declared stays", async () => {
    const world = await changed("tags: {role: a}", "tags: {role: b}");
    Object.assign(world.server("web1"), { power: "off", tags: { role: "a", owner: "ops" } });
    expect((await world.plan()).steps[0].changes).toEqual([{ field: "tags.role", from: "a", to: "b" }]);
    expect(await world.writesOf(() => world.apply())).toEqual(leased("update web1"));
    expect(world.server("web1")).toMatchObject({ power: "off", tags: { role: "b", owner: "ops" } });
  });

  test("those that need a restart or a new machine wait for their flags, and the rest are made", async () => {
    const world = await changed("", "size: large, image: arch, tags: {role: b}");
    await world.apply();
    expect(world.server("web1")).toMatchObject({ size: "small", image: "debian", tags: { role: "b" } });
    expect((await world.plan()).steps).toMatchObject([
      {
        action: "hold",
        changes: [
          { field: "image", waitsFor: "replace" },
          { field: "size", waitsFor: "restart" },
        ],
      },
    ]);
    expect(await world.apply()).toMatchObject({ ok: true, results: [{ status: "held" }] });
  });

  test("createOnly compares nothing", async () => {
    const world = await changed("", "tags: {role: b}, power: stopped");
    expect(actions(await world.plan({ createOnly: true }))).toEqual({ web1: "none" });
  });

  test("restart stops, changes and starts", async () => {
    const world = await changed("", "size: large");
    const writes = await world.writesOf(() => world.apply({ restart: true }));
    expect(writes).toEqual(["mark web1", "power web1", "update web1", "power web1", "mark web1"]);
    expect(world.server("web1")).toMatchObject({ size: "large", power: "on" });
  });

  test("a stopped machine needs no flag and stays stopped, unless it was started after the plan", async () => {
    const world = await changed("", "size: large");
    world.server("web1").power = "off";
    const run = await world.prepare();
    world.server("web1").power = "on";
    expect((await run.apply()).results[0].message).toContain("was started after the plan");
    world.server("web1").power = "off";
    expect(await world.writesOf(() => world.apply())).toEqual(leased("update web1"));
  });

  test.each([1, 2, 3, 4])("a restart killed after write %d is completed with no flag", async (count) => {
    const world = await changed("", "size: large");
    let writes = 0;
    const dies = ({ op }) => op !== "read" && ++writes === count;
    expect(await world.applyAndDie(dies, { afterwards: true, options: { restart: true } })).toBe(true);
    expect(statuses(await world.apply())).toEqual({ web1: "done" });
    expect(world.server("web1")).toMatchObject({ size: "large", power: "on" });
    expect(actions(await world.plan())).toEqual({ web1: "none" });
  });

  test("a refused change does not leave the machine down", async () => {
    const world = await changed("", "size: large");
    world.cloud.fail({ op: "update", error: failure() });
    expect(statuses(await world.apply({ restart: true }))).toEqual({ web1: "failed" });
    expect(world.server("web1").power).toBe("on");
    expect(actions(await world.plan())).toEqual({ web1: "hold" });
  });

  test.each([0, 5000])("replace makes a new machine in the same stack (lag %d ms)", async (lagMs) => {
    const world = createWorld({ map: "web: [spare, web1]", traits: { lagMs } });
    await world.apply({ stack: "shop" });
    // The new machine takes this lower id, so the old one lingers in a lagging listing.
    world.cloud.account().servers.delete(world.server("spare").id);
    world.write({ map: web1("image: arch") });
    expect(statuses(await world.apply({ replace: ["web1"] }))).toEqual({ web1: "done" });
    expect(world.servers()).toMatchObject([
      { serial: 3, image: "arch", mark: expect.stringContaining("stack=shop") },
    ]);
  });

  test("a replace that fails halfway says that the old machine is gone", async () => {
    const world = createWorld();
    await world.apply();
    world.cloud.fail({ op: "configure", name: "web1", error: failure(), times: 1 });
    expect((await world.apply({ replace: ["web1"] })).results).toMatchObject([
      {
        status: "failed",
        message: expect.stringMatching(/old machine \(id 100\) was destroyed.*out of quota/s),
      },
    ]);
  });

  test("replace destroys nothing if the new machine could not be made", async () => {
    const world = await changed("", "size: huge");
    expect(actions(await world.plan({ replace: ["web1"] }))).toEqual({ web1: "blocked" });
    await expect(world.plan({ replace: ["web2"] })).rejects.toThrow(
      /"web2" is not in the map\s+Did you mean "web1"/,
    );
  });
});

describe("power", () => {
  test("a machine that is to be stopped is never started, until the map says so", async () => {
    const world = createWorld({ map: web1("power: stopped") });
    expect(await world.writesOf(() => world.apply())).not.toContain("power web1");
    world.write({ map: web1("power: running") });
    expect(await world.writesOf(() => world.apply())).toEqual(["power web1"]);
    expect(world.server("web1").power).toBe("on");
  });

  test("each selected machine is switched once, and a missing one is reported", async () => {
    const world = await changed("", "");
    const engine = await world.open();
    expect(await world.writesOf(() => engine.power("reboot", ["web1", "one:100"]))).toEqual(["power web1"]);
    expect(statuses(await engine.power("start", ["web1"]))).toEqual({ web1: "unchanged" });
    expect(statuses(await engine.power("stop", ["web1", "nobody"]))).toEqual({
      web1: "done",
      nobody: "blocked",
    });
    expect(statuses(await engine.power("stop", ["web1"]))).toEqual({ web1: "unchanged" });
  });
});

test.each([
  ["oen:web1", "blocked", 'Did you mean "one"?'],
  ["web*", "blocked", "in full"],
  ["web1,web2", "blocked", "in full"],
  ["one:web2", "none", "does not exist"],
])("a destroy of %s, which matches nothing, is %s", async (selector, action, reason) => {
  const { plan } = await (await changed("", "")).prepareDestroy([selector]);
  expect(plan.steps).toMatchObject([{ action, reason: expect.stringContaining(reason) }]);
});

test("a destroy with no provider to ask is no success", async () => {
  const world = createWorld({ files: { "cloud.providers": "", "cloud.profiles": "" } });
  expect(actions((await world.prepareDestroy(["web1"])).plan)).toEqual({ web1: "blocked" });
});

describe("protect", () => {
  test("is shown when a machine is planned, and so is power", async () => {
    const { steps } = await createWorld({ map: web1("protect: True, power: stopped") }).plan();
    expect(steps[0].settings).toMatchObject({ protect: true, power: "stopped" });
  });

  test("refuses every destroy, even once the map has dropped it, until False is applied", async () => {
    const world = await changed("protect: True", "");
    const outcomes = [
      await world.destroy(),
      await world.destroy(["web1"]),
      await world.apply({ replace: ["web1"] }),
    ];
    for (const { ok, results } of outcomes)
      expect([ok, results[0].message]).toEqual([false, expect.stringContaining("protected")]);
    world.write({ map: web1("protect: False") });
    expect((await world.destroy()).ok).toBe(false);
    await world.apply();
    await world.destroy();
    expect(world.names()).toEqual([]);
  });

  test("holds when it was set after the destroy was planned", async () => {
    const world = await changed("", "protect: True");
    const run = await world.prepareDestroy(["web1"]);
    await world.apply();
    expect((await run.apply()).ok).toBe(false);
    expect(world.names()).toEqual(["web1"]);
  });

  test("survives a rename by hand", async () => {
    const world = await changed("protect: True", "");
    world.server("web1").name = "renamed";
    expect((await world.destroy(["renamed"])).results[0].status).toBe("blocked");
  });

  test("on a provider covers machines made before it was set, until they apply False", async () => {
    const world = createWorld({ map: "web: [web1, stray]" });
    await world.apply({ stack: "shop" });
    world.write({
      "cloud.providers": PROVIDERS.replace("account: main", "account: main, protect: True"),
      map: web1("protect: False"),
    });
    expect((await world.destroy(["web1"])).results[0].status).toBe("blocked");
    await world.apply({ stack: "shop", prune: true });
    expect(await world.writesOf(() => world.apply({ stack: "shop", prune: true }))).toEqual([]);
    await world.destroy(["web1", "stray"]);
    expect(world.names()).toEqual(["stray"]);
  });

  test("on a provider covers machines that have no mark", async () => {
    const world = createWorld({
      files: { "cloud.providers": PROVIDERS.replace("account: main", "account: main, protect: True") },
    });
    world.cloud.addServer({ name: "legacy" });
    expect((await world.destroy(["legacy"])).results[0].status).toBe("blocked");
  });
});

describe("adopt, stack and prune", () => {
  test("a machine with no mark is shown, and changed only after adopt", async () => {
    const world = createWorld({ map: web1("tags: {role: a}") });
    world.cloud.addServer({ name: "web1" });
    expect((await world.plan()).steps).toMatchObject([{ action: "hold", changes: [{ waitsFor: "adopt" }] }]);
    expect(actions(await world.plan({ replace: ["web1"] }))).toEqual({ web1: "blocked" });
    expect(await world.writesOf(() => world.apply({ restart: true }))).toEqual([]);
    expect(await world.writesOf(() => world.apply({ adopt: true }))).toEqual(leased("update web1"));
    expect(actions(await world.plan({ adopt: true }))).toEqual({ web1: "none" });
  });

  test("another stack's unfinished machine is not removed as a duplicate", async () => {
    const world = createWorld();
    await world.apply({ stack: "shop" });
    world.cloud.addServer({ name: "web1", mark: "spindrift/1 name=web1 phase=pending stack=blog at=1" });
    expect(actions(await world.plan({ stack: "shop" }))).toEqual({ web1: "blocked" });
    await world.destroy();
    expect(world.names()).toEqual(["web1", "web1"]);
  });

  test("another stack's machine is taken only with adopt", async () => {
    const world = createWorld();
    await world.apply({ stack: "shop" });
    expect(statuses(await world.apply({ stack: "blog" }))).toEqual({ web1: "held" });
    await world.apply({ stack: "blog", adopt: true });
    expect(world.server("web1").mark).toContain("stack=blog");
  });

  test("prune removes only the stack's unprotected strays, on any provider", async () => {
    const world = createWorld({ map: "web: [kept, stray, {guarded: {protect: True}}]\nfar: [distant]" });
    await world.apply({ stack: "shop" });
    world.write({ map: "web: [blog1]" });
    await world.apply({ stack: "blog" });
    world.cloud.addServer({ name: "legacy" });
    world.write({ map: "web: [kept]" });
    expect(work(await world.plan({ stack: "shop" }))).toEqual([]);
    expect((await world.apply({ stack: "shop", prune: true })).ok).toBe(true);
    expect([world.names(), world.names("other")]).toEqual([["blog1", "guarded", "kept", "legacy"], []]);
  });

  test("a machine is not pruned until the one that takes its place has been made", async () => {
    const world = createWorld({ map: "web: [old]" });
    await world.apply({ stack: "shop" });
    world.write({ map: "web: [renamed]" });
    world.cloud.fail({ op: "configure", name: "renamed", error: failure(), times: 1 });
    const options = { stack: "shop", prune: true };
    expect(statuses(await world.apply(options))).toEqual({ renamed: "failed", "one:old#100": "skipped" });
    expect(statuses(await world.apply(options))).toEqual({ renamed: "done", "one:old#100": "done" });
    expect(world.names()).toEqual(["renamed"]);
  });

  test("a machine that the map moves to another provider is made there, and then pruned", async () => {
    const world = createWorld({ map: "web: [mover]" });
    await world.apply({ stack: "shop" });
    world.write({ map: "far: [mover]" });
    const options = { stack: "shop", prune: true };
    expect(work(await world.plan(options))).toEqual(["create mover", "destroy mover"]);
    expect((await world.apply(options)).ok).toBe(true);
    expect([world.names(), world.names("other")]).toEqual([[], ["mover"]]);
    expect(work(await world.plan(options))).toEqual([]);
  });

  test("a moved machine stays while its namesake belongs to another stack", async () => {
    const world = createWorld({ map: "web: [db]" });
    await world.apply({ stack: "prod" });
    world.write({ map: "far: [db]" });
    await world.apply({ stack: "staging" });
    expect(work(await world.plan({ stack: "prod", prune: true }))).toEqual([]);
    expect(work(await world.plan({ stack: "prod", prune: true, adopt: true }))).toEqual([
      "update db",
      "destroy db",
    ]);
  });

  test("a provider that prune cannot search fails the run, and is only a warning to a stop", async () => {
    const world = createWorld({
      files: { "cloud.providers": `${PROVIDERS}bare: {driver: memory, timeout: 20s}` },
    });
    const options = { stack: "shop", prune: true };
    expect((await world.apply(options)).ok).toBe(false);
    expect(world.names()).toEqual(["web1"]);
    expect((await world.apply({ ...options, allowPartial: true })).ok).toBe(true);
    world.events.length = 0;
    expect((await (await world.open()).power("stop", ["web1"])).ok).toBe(true);
    const said = world.events.flatMap(({ diagnostic }) => diagnostic ?? []);
    expect(new Set(said.map(({ severity }) => severity))).toEqual(new Set(["warning"]));
    expect(said.map(({ message }) => message)).toContain('"timeout": expected a number of seconds');
  });

  test("--replace says when it finds nothing to replace", async () => {
    const { steps } = await createWorld().plan({ replace: ["web1"] });
    expect(steps).toMatchObject([{ action: "create", reason: expect.stringContaining("none was found") }]);
  });

  test("prune is refused without a stack, on part of a map, and on an empty one", async () => {
    const world = createWorld();
    const options = { stack: "shop", prune: true };
    await expect(world.plan({ prune: true })).rejects.toThrow("--prune needs --stack");
    await expect(world.plan({ stack: "a b" })).rejects.toThrow("cannot name a stack");
    await expect((await world.open()).plan({ ...world.source, names: ["web1"] }, options)).rejects.toThrow(
      "whole map",
    );
    world.write({ map: "{% if false %}web: [web1]{% endif %}" });
    await expect(world.plan(options)).rejects.toThrow(/empty/);
  });
});
