import { defineAction, defineFunction, defineState } from "@spindrift/core";
import { memoryDriver } from "@spindrift/testkit/memory";
import { expect, test } from "vitest";
import * as z from "zod";
import { ALIAS, createWorld, PROVIDERS } from "./world.ts";

const PROTECTING = PROVIDERS.replace("main-password}", "main-password, protect: True}");

/** web1 exists, and the driver can wipe it by a function, an action and a state. */
async function withWipes(map = "web: [web1]") {
  const engine = {};
  const world = createWorld({ map, engine });
  const wiped = [];
  const args = z.object({});
  const destroys = async () => [{ what: "web1's disk", machine: world.server("web1") }];
  const run = async () => wiped.push("disk");
  const wipe = { doc: "", args, readOnly: false, destroys, run };
  const base = memoryDriver(world.cloud);
  const driver = {
    ...base,
    machines: { ...base.machines, lostByStop: destroys, actions: { wipe: defineAction(wipe) } },
    functions: {
      "disk.wipe": defineFunction(wipe),
      "disk.indirect": { doc: "", args, readOnly: false, run: (_, { call }) => call("disk.wipe") },
      "disk.loose": { ...wipe, destroys: async () => [{ what: "a loose disk" }] },
      "disk.far": { ...wipe, destroys: async () => [{ what: "a far disk", beyondTarget: true }] },
    },
    states: {
      "disk.wiped": defineState({
        doc: "",
        args,
        read: async () => null,
        diff: () => ({ pending: true, comment: "", changes: {} }),
        destroys,
        apply: async () => ({ comment: String(await run()), changes: {} }),
      }),
    },
  };
  Object.assign(engine, { drivers: { memory: driver } });
  await world.apply();
  const call = async (name, positional = [], named = {}, options = {}) =>
    JSON.stringify(await (await world.open()).call({ target: "one" }, name, { positional, named }, options));
  const routes = {
    function: () => call("disk.wipe"),
    "function in a function": () => call("disk.indirect"),
    state: () => call("state.single", ["disk.wiped", "web1"]),
    action: async () =>
      JSON.stringify(await world.clock.drive((await world.open()).act("wipe", ["web1"], {}))),
  };
  return { ...world, wiped, call, routes };
}
const ROUTES = ["function", "function in a function", "state", "action"];

test.each(ROUTES)("a %s is bound by test mode and by each way to protect", async (route) => {
  const world = await withWipes();
  const { mark } = world.server("web1");
  for (const [files, stored, said] of [
    [{ cloud: "test: True" }, mark, route === "state" ? '"result":null' : "test mode"],
    [{ master: "test: yes please" }, mark, route === "state" ? '"result":null' : "test mode"],
    [{ cloud: "protect: True" }, mark, "web1's disk was not destroyed: it is protected"],
    [{ cloud: "protect: Ture" }, mark, "it is protected"],
    [{ "cloud.providers": PROTECTING }, mark, "it is protected"],
    [{}, `${mark} protect=1`, "it is protected"],
    [{}, "spindrift/9 anything", "newer spindrift"],
  ]) {
    world.write({ cloud: "", master: "", "cloud.providers": PROVIDERS, ...files });
    world.server("web1").mark = stored;
    expect(await world.routes[route](), JSON.stringify(files)).toContain(said);
  }
  expect(world.wiped).toEqual([]);

  world.write({ "cloud.providers": PROTECTING });
  world.server("web1").mark = `${mark} protect=0`;
  await world.routes[route]();
  expect(world.wiped).toEqual(["disk"]);
});

test("a state in test mode fails where the real run would be refused", async () => {
  const world = await withWipes("web: [{web1: {protect: True}}]");
  expect(await world.call("state.single", ["disk.wiped", "web1"], { test: true })).toMatch(
    /"result":false.*protected/,
  );
});

test("a function destroys nothing of a machine that another run is at work on", async () => {
  const world = await withWipes();
  world.server("web1").mark += ` run=0a host=0b pid=1 until=${world.clock.now() / 1000 + 200}`;
  expect(await world.routes.function()).toContain("another run");
  expect(world.wiped).toEqual([]);
});

test("what belongs to no machine is covered by its provider's protect alone", async () => {
  const world = await withWipes("web: [{web1: {protect: True}}]");
  expect(await world.call("disk.loose", [], {}, { guards: { test: false, protect: ["one"] } })).toContain(
    "a loose disk was not destroyed",
  );
  expect(world.wiped).toEqual([]);
  await world.call("disk.loose");
  expect(world.wiped).toEqual(["disk"]);
});

test("what a call reaches beyond its target is covered by the protect of any provider of the driver", async () => {
  const world = await withWipes();
  world.write({ "cloud.providers": PROVIDERS.replace("other-password}", "other-password, protect: True}") });
  expect(await world.call("disk.far")).toMatch(/a far disk was not destroyed: .*protected provider .+two/);
  expect(world.wiped).toEqual([]);
  await world.call("disk.loose");
  world.write({ "cloud.providers": PROVIDERS });
  await world.call("disk.far");
  expect(world.wiped).toEqual(["disk", "disk"]);
});

test.each([
  ["stop", async (world) => world.clock.drive((await world.open()).power("stop", ["web1"]))],
  ["stop --force", async (world) => world.clock.drive((await world.open()).power("poweroff", ["web1"]))],
  ["the stop action", async (world) => world.clock.drive((await world.open()).act("stop", ["web1"], {}))],
  ["power: stopped", (world) => world.apply()],
])("%s wipes no disk of a protected machine", async (_, stop) => {
  const world = await withWipes();
  const state = async () => (await (await world.open()).show("web1")).state;
  world.write({ map: "web: [{web1: {power: stopped}}]", "cloud.providers": PROTECTING });
  expect(JSON.stringify(await stop(world))).toContain("web1's disk was not destroyed: it is protected");
  expect(await state()).toBe("running");

  // An apply has put the protection in the mark, where only a plain no lifts it.
  world.write({ "cloud.providers": PROTECTING.replace("True", "False") });
  await stop(world);
  expect(await state()).toBe("stopped");
});

test("in test mode a plan is made, and each step is refused before any event", async () => {
  const world = createWorld({ map: "web: [web1, web2]" });
  await world.apply({ stack: "shop" });
  world.write({ cloud: "test: True", map: "web: [{web1: {tags: {a: b}}}, web3]" });
  world.events.length = 0;
  const outcomes = [];
  const writes = await world.writesOf(async () => {
    outcomes.push(await world.apply({ stack: "shop", prune: true }), await world.destroy(["web1"]));
    for (const action of ["stop", "poweroff", "reboot"])
      outcomes.push(await (await world.open()).power(action, ["web1"]));
  });
  expect(writes).toEqual([]);
  for (const { ok, results } of outcomes)
    expect([ok, results[0].message]).toEqual([false, expect.stringContaining("test mode")]);
  expect(world.events.filter(({ type }) => type === "stage")).toEqual([]);
});

test("protect that is written after the plan still stops its destroy", async () => {
  const world = createWorld();
  await world.apply();
  const { plan } = await world.prepareDestroy(["web1"]);
  world.write({ "cloud.providers": PROTECTING });
  expect((await (await world.open()).apply(plan)).results[0].message).toContain("it is protected");
  expect(world.names()).toEqual(["web1"]);
});

test("a name is protected by any alias that shows its machine", async () => {
  const world = createWorld();
  await world.apply();
  world.write({ "cloud.providers": PROVIDERS + ALIAS.replace("}", ", protect: True}") });
  expect((await world.destroy(["web1"])).results).toMatchObject([{ status: "blocked" }]);
});

test("a prune is bound by the protect of any alias that shows the machine", async () => {
  const world = createWorld({ map: "web: [web1, web2]" });
  await world.apply({ stack: "shop" });
  world.write({ map: "web: [web1]", "cloud.providers": PROVIDERS + ALIAS.replace("}", ", protect: True}") });
  await world.apply({ stack: "shop", prune: true });
  expect(world.names()).toEqual(["web1", "web2"]);
});

test("protect that is not yet applied binds a command that names its map or profile", async () => {
  const world = await withWipes();
  world.write({ "cloud.profiles": "web: {provider: one, image: debian, protect: True}" });
  const acted = await (await world.open()).act("wipe", ["web1"], {}, { source: world.source });
  const { results } = await world.destroy(["web1"], { profile: "web" });
  expect([...acted, ...results].map(({ message }) => /protected/.test(message))).toEqual([true, true]);
});

test("this host's clock alone frees no leased machine for a function", async () => {
  const world = await withWipes();
  world.server("web1").mark += ` run=0a host=0b pid=1 until=${world.clock.now() / 1000 - 200}`;
  Object.assign(world.cloud, { tellsTime: false });
  expect(await world.routes.function()).toContain("another run");
  expect(world.wiped).toEqual([]);
});

test("a driver's error reaches the library masked", async () => {
  const world = createWorld();
  await world.apply();
  const reachable = await (await world.open()).reach("web1", { profile: "web" });
  world.cloud.fail({ error: new Error("sent main-password") });
  await expect(reachable.addresses(new AbortController().signal)).rejects.toThrow(/^sent \*+$/);
});
