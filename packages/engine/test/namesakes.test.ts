import { join } from "node:path";
import { memoryDriver } from "@spindrift/testkit/memory";
import { describe, expect, test } from "vitest";
import {
  ALIAS,
  actions,
  createWorld,
  failure,
  PROVIDERS,
  recordingDeployer,
  statuses,
  work,
} from "./world.ts";

const PROFILES = `
prod: {provider: one, image: debian, deploy: False, location: north}
staging: {provider: one, image: debian, deploy: False}
`;

/** Production's web1 exists in the north. The map is staging's, whose place is the provider's default. */
async function besideProduction(options = {}, more = {}) {
  const world = createWorld({ map: "prod: [web1]", files: { "cloud.profiles": PROFILES }, ...more });
  await world.apply(options);
  world.write({ map: "staging: [web1]" });
  const prod = structuredClone(world.server("web1"));
  return {
    ...world,
    prod,
    places: () => world.servers().map(({ location }) => location),
    expectProdUntouched: () => expect(world.servers().filter(({ id }) => id === prod.id)).toEqual([prod]),
  };
}

describe("a namesake in another place", () => {
  test("is not destroyed by the map, which says so", async () => {
    const world = await besideProduction();
    const { plan, apply } = await world.prepareDestroy();
    expect(plan.steps).toMatchObject([
      { action: "none", reason: expect.stringContaining("north, not home") },
    ]);
    expect(await world.writesOf(apply)).toEqual([]);
  });

  test("that Salt made fails the map's destroy, which may have meant it", async () => {
    const world = await besideProduction();
    world.server("web1").mark = undefined;
    const { results } = await world.destroy();
    expect(results).toMatchObject([
      { status: "blocked", message: expect.stringContaining("destroy one:100") },
    ]);
  });

  test("is not taken for the map's own, through a create, a change, a replacement and a destroy", async () => {
    const world = await besideProduction();
    expect(statuses(await world.apply())).toEqual({ web1: "done" });
    expect(world.places()).toEqual(["north", "home"]);
    expect(work(await world.plan())).toEqual([]);
    world.write({ map: "staging: [{web1: {size: large}}]" });
    expect(statuses(await world.apply({ restart: true }))).toEqual({ web1: "done" });
    expect(statuses(await world.apply({ replace: ["web1"] }))).toEqual({ web1: "done" });
    expect((await world.destroy()).ok).toBe(true);
    expect(world.places()).toEqual(["north"]);
    world.expectProdUntouched();
  });

  test("is neither finished nor removed as a duplicate while it is unfinished", async () => {
    const world = createWorld({ map: "prod: [web1]", files: { "cloud.profiles": PROFILES } });
    await world.applyAndDie(({ op }) => op === "configure");
    world.clock.skip(400_000);
    const prod = structuredClone(world.server("web1"));
    world.write({ map: "staging: [web1]" });
    await world.apply();
    expect(work(await world.plan())).toEqual([]);
    await world.destroy();
    expect(world.servers()).toEqual([prod]);
  });

  test("is moved by a replacement, whose plan names both places", async () => {
    const world = await besideProduction();
    const { plan, apply } = await world.prepare({ replace: ["web1"] });
    expect(plan.steps).toMatchObject([
      { action: "replace", reason: expect.stringContaining("in north, not home"), rivalProfile: "prod" },
    ]);
    expect((await apply()).ok).toBe(true);
    expect(world.places()).toEqual(["home"]);
  });

  test("has no rival once its own profile has moved", async () => {
    const world = await besideProduction();
    const moved = PROFILES.replace("north", "south");
    world.write({
      map: "prod: [web1]",
      "cloud.profiles": moved,
      "cloud.providers": PROVIDERS.replace("}", ", location: west}"),
    });
    world.server("web1").location = "west";
    expect((await world.plan({ replace: ["web1"] })).steps).toMatchObject([{ rivalProfile: "staging" }]);
    world.write({ "cloud.profiles": moved.replace("False}", "False, location: east}") });
    expect((await world.plan({ replace: ["web1"] })).steps).toMatchObject([
      { reason: "--replace moves it: it is in west, not south", rivalProfile: undefined },
    ]);
  });

  test("has the map's own profile for a rival, when only the entry names the new place", async () => {
    const world = await besideProduction();
    world.write({ map: "prod: [{web1: {location: south}}]" });
    expect((await world.plan({ replace: ["web1"] })).steps).toMatchObject([{ rivalProfile: "prod" }]);
    world.server("web1").mark += " stack=shop";
    const { steps } = await world.plan({ replace: ["web1"], stack: "shop" });
    expect(steps).toMatchObject([{ action: "replace", rivalProfile: undefined }]);
  });

  test("that a move left behind is named by the run that finishes the new one", async () => {
    const world = await besideProduction({}, { traits: { overlaps: true } });
    await world.applyAndDie(({ op }) => op === "delete", { options: { replace: ["web1"] } });
    world.clock.skip(400_000);
    expect((await world.plan()).steps).toMatchObject([
      { action: "finish", reason: expect.stringContaining("another web1 is left alone") },
    ]);
  });

  test("that Salt made fails a destroy by profile too", async () => {
    const world = await besideProduction();
    world.server("web1").mark = undefined;
    expect((await world.destroy(["web1"], { profile: "staging" })).results).toMatchObject([
      { status: "blocked", message: expect.stringContaining("destroy one:100") },
    ]);
  });

  test("is refused to a command of version 1, which would take it for its own", async () => {
    const world = await besideProduction();
    const { sites } = await world.open();
    const ask = (site, request, signal) => sites.open(site).answer({ ...request, version: 1 }, signal);
    expect((await sites.planner({ ask }).plan(world.source)).steps).toMatchObject([
      { action: "blocked", reason: expect.stringContaining("Upgrade whichever is older") },
    ]);
  });

  test("whose place cannot be read is a gap in the inventory", async () => {
    const world = await besideProduction();
    const driver = memoryDriver(world.cloud);
    const machines = { ...driver.machines, elsewhere: () => Promise.reject(failure("denied", "no right")) };
    const engine = await world.open({ drivers: { memory: { ...driver, machines } } });
    expect((await engine.inventory({ map: world.source.map })).gaps).toMatchObject([{ reason: "no right" }]);
  });

  test("in a stack is moved only by a command that names that stack", async () => {
    const world = await besideProduction({ stack: "prod" });
    expect(actions(await world.plan({ replace: ["web1"] }))).toEqual({ web1: "blocked" });
    expect(actions(await world.plan({ replace: ["web1"], stack: "staging" }))).toEqual({ web1: "blocked" });
    expect(actions(await world.plan({ replace: ["web1"], stack: "prod" }))).toEqual({ web1: "replace" });
  });

  test("in the map's own stack waits for that move, and is never pruned", async () => {
    const world = await besideProduction({ stack: "shop" });
    const { plan, apply } = await world.prepare({ stack: "shop", prune: true });
    expect(plan.steps).toMatchObject([
      { action: "blocked", reason: expect.stringContaining("--replace web1") },
    ]);
    expect(await world.writesOf(apply)).toEqual([]);

    await world.apply();
    expect((await world.apply({ stack: "shop", prune: true })).ok).toBe(true);
    world.expectProdUntouched();
  });

  test("does not count as existing for salt-cloud's map, even through a second alias", async () => {
    const world = await besideProduction();
    world.write({ "cloud.providers": PROVIDERS + ALIAS.replace("}", ", location: north}") });
    expect(actions(await world.plan({ createOnly: true, searchAll: true }))).toEqual({ web1: "create" });
  });

  test("is not what a map's or a profile's names select", async () => {
    const world = await besideProduction();
    const engine = await world.open();
    const { source } = world;
    expect((await engine.query({ names: ["web1"], source })).machines).toEqual([]);
    expect(await engine.act("stop", ["web1"], {}, { source })).toMatchObject([{ status: "not-found" }]);
    expect(work((await world.prepareDestroy(["web1"], { profile: "staging" })).plan)).toEqual([]);
    expect((await engine.inventory({ map: source.map })).hosts).toMatchObject([{ profile: undefined }]);

    await world.apply();
    expect(await engine.act("stop", ["web1"], {}, { source })).toMatchObject([{ status: "done" }]);
    expect((await engine.reach("web1", { map: source.map })).machine.details.location).toBe("home");
    world.expectProdUntouched();
  });

  test("keeps the key that goes by their name, when Salt made both", async () => {
    const asked = [];
    const deployer = {
      ...recordingDeployer().deployer,
      forget: async (_, { settings }) => asked.push(settings),
    };
    const world = createWorld({ map: "salted: [web1]", engine: { deployer } });
    world.write({ "cloud.profiles": `${PROFILES}salted: {provider: one, image: debian}` });
    for (const location of ["north", "home"]) world.cloud.addServer({ name: "web1", location });
    await world.destroy();
    expect(asked).toEqual([{ deploy: false }]);
  });
});

describe("where names ignore letter case", () => {
  async function renamedInTheMap() {
    const world = createWorld({ traits: { ignoresCase: true, uniqueNames: true } });
    await world.apply({ stack: "shop" });
    world.write({ map: "web: [WEB1]", "cloud.providers": PROVIDERS + ALIAS });
    return world;
  }

  test("WEB1 in the map is the machine web1, and nothing is made or pruned", async () => {
    const world = await renamedInTheMap();
    expect(actions(await world.plan({ stack: "shop", prune: true }))).toEqual({ WEB1: "none" });
    world.write({ map: "web: [{WEB1: {tags: {role: db}}}]" });
    expect(statuses(await world.apply())).toEqual({ WEB1: "done" });
    expect(actions(await world.plan({ stack: "shop" }))).toEqual({ WEB1: "none" });
  });

  test("it is found by either spelling, and protected by the map's", async () => {
    const world = await renamedInTheMap();
    expect((await (await world.open()).show("Web1")).name).toBe("web1");
    world.write({ map: "web: [{WEB1: {protect: True}}]" });
    expect((await world.destroy()).ok).toBe(false);
    expect((await world.destroy(["WEB1"])).ok).toBe(true);
    expect(world.names()).toEqual([]);
  });

  test("a map cannot have both", async () => {
    const world = await renamedInTheMap();
    world.write({ map: "web: [web1, WEB1]" });
    await expect(world.plan()).rejects.toThrow('"WEB1" and "web1" are one machine');
  });
});

describe("a word that is no name", () => {
  test.each(["size=t3.large", "=", "a,b", "web*", "web[1-3]", "web{1..3}", "one:x2", "size:large", "–y"])(
    "%s stops a create before anything is made",
    async (word) => {
      const engine = await createWorld().open();
      await expect(engine.plan({ profile: "web", names: ["x1", word] })).rejects.toThrow(word);
    },
  );

  test.each([
    "- size=large",
    '- "size=large"',
    "- size=large:",
    "- web*",
    "- web[1-3]",
    "- web{1..3}",
    "- web[1-3]: {size: large}",
    "- None:",
    "- {{ {}.get('x') }}",
  ])("%s stops a map", async (line) => {
    const world = createWorld({ map: `web:\n  - x1\n  ${line}\n` });
    await expect(world.plan()).rejects.toThrow(`${join(world.directory, "map")}:3`);
  });

  test("is taken in quotes", async () => {
    const world = createWorld({ map: `web: ["None", {"web*": {size: large}}]` });
    expect(work(await world.plan())).toEqual(["create None", "create web*"]);
  });

  test("test=True beside a name stops a destroy and a power command", async () => {
    const world = createWorld();
    await world.apply();
    const engine = await world.open();
    await expect(engine.planDestroy({ selectors: ["web1", "test=True"] })).rejects.toThrow(
      "no machine's name",
    );
    await expect(engine.power("stop", ["web1", "test=True"])).rejects.toThrow("no machine's name");
    expect(world.server("web1").power).toBe("on");
  });

  test("a machine that has such a name can still be destroyed", async () => {
    const world = createWorld();
    world.cloud.addServer({ name: "size=t3.large" });
    expect((await world.destroy(["size=t3.large"])).ok).toBe(true);
    expect(world.names()).toEqual([]);
  });
});

test("a machine in a location that only its map names is found by name, and a stranger beside it is not", async () => {
  const world = createWorld({ map: "web: [{web1: {location: far}}]" });
  await world.apply();
  world.cloud.addServer({ name: "web1", location: "far" });
  const { plan, apply } = await world.prepareDestroy(["web1"]);
  expect(plan.steps).toMatchObject([{ action: "destroy", machine: { id: "100" } }]);
  await apply();
  expect((await world.prepareDestroy(["web1"])).plan.steps).toMatchObject([{ action: "none" }]);
  expect(world.servers()).toHaveLength(1);
});

test("so is one in a location that was passed as data for one run", async () => {
  const world = createWorld();
  await (await world.prepare({}, { data: { name: "data", values: { location: "far" } } })).apply();
  expect(world.server("web1").location).toBe("far");
  expect((await world.prepareDestroy(["web1"])).plan.steps).toMatchObject([{ action: "destroy" }]);
});

test("so is one that -L put there", async () => {
  const world = createWorld();
  await (await world.prepare({}, { location: "far" })).apply();
  expect((await world.prepareDestroy(["web1"])).plan.steps).toMatchObject([{ action: "destroy" }]);
});

test("so is one whose profile was passed as data", async () => {
  const world = createWorld();
  const profiles = { web: { provider: "one", image: "debian", deploy: false, location: "far" } };
  await (await world.prepare({}, { data: { values: { profiles } } })).apply();
  expect((await world.prepareDestroy(["web1"])).plan.steps).toMatchObject([{ action: "destroy" }]);
});
