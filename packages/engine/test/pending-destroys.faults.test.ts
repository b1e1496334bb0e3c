import { expect, test } from "vitest";
import { createWorld, failure, recordingDeployer, work } from "./world.ts";

/** A deployed web1, and a deployer that keeps its notes in memory. */
function noting(map = "salted: [web1]") {
  const notes = new Map();
  const { deployer, deployed, forgotten } = recordingDeployer();
  const { forget } = deployer;
  Object.assign(deployer, {
    noteDestroy: async (_context, departure) => void notes.set(departure.machine.id, departure),
    pendingDestroys: async () => [...notes.values()],
    async forget(context, request) {
      await forget(context, request);
      notes.delete(request.machine.id);
    },
  });
  return { world: createWorld({ map, engine: { deployer } }), deployed, forgotten };
}

async function destroyAndDie(world, afterwards) {
  await world.apply();
  const run = await world.prepareDestroy();
  expect(await world.applyAndDie(({ op }) => op === "delete", { run, afterwards })).toBe(true);
}

test.each(["destroy", "apply"])(
  "%s forgets a machine whose destroy died after the provider's part",
  async (next) => {
    const { world, forgotten } = noting();
    await destroyAndDie(world, true);
    expect([world.names(), forgotten]).toEqual([[], []]);
    expect((await world[next]()).ok).toBe(true);
    expect(forgotten).toEqual(["web1"]);
  },
);

test("a machine that outlived its destroy is not forgotten, even under another name", async () => {
  const { world, forgotten } = noting();
  await destroyAndDie(world, false);
  world.server("web1").name = "kept";
  expect(work((await world.prepareDestroy()).plan)).toEqual([]);
  expect(forgotten).toEqual([]);
});

test("a note that cannot be written does not stop the destroy", async () => {
  const { deployer } = recordingDeployer();
  deployer.noteDestroy = () => Promise.reject(failure("fatal", "read-only"));
  const world = createWorld({ engine: { deployer } });
  await world.apply();
  expect((await world.destroy()).ok).toBe(true);
  expect(world.events).toContainEqual(
    expect.objectContaining({ message: expect.stringContaining("read-only") }),
  );
});

test("an abandoned twin is forgotten, and no event says that the name was destroyed", async () => {
  const { world, forgotten } = noting();
  for (const at of [1, 2])
    world.cloud.addServer({ name: "web1", mark: `spindrift/1 name=web1 phase=pending at=${at}` });
  expect((await world.apply()).ok).toBe(true);
  expect(forgotten).toEqual(["web1"]);
  expect(world.events.filter(({ stage }) => stage?.startsWith("destroy"))).toEqual([]);
});

test("a deploy is told that a machine is gone only if its own account says so", async () => {
  const { world, deployed } = noting("salted: [web1, web2]");
  await world.apply();
  const [{ isGone }, { machine: other }] = deployed;
  expect(await isGone(other)).toBe(false);
  await world.destroy([other.name]);
  expect([await isGone(other), await isGone({ ...other, scope: "elsewhere" })]).toEqual([true, false]);
});

test.each([
  ["a destroy of the map", (world) => world.destroy()],
  ["a destroy by name", (world) => world.destroy(["web1"])],
  ["a replace", (world) => world.apply({ replace: ["web1"] })],
])("%s also discards what a killed rival left of that name", async (_, remove) => {
  const world = createWorld();
  await world.apply();
  const { disks } = world.cloud.account();
  disks.set("stray", { id: "stray", mark: "spindrift/1 name=web1 phase=pending" });
  expect(work(await world.plan())).toEqual([]);
  expect((await remove(world)).ok).toBe(true);
  expect(world.looseDisks()).toEqual([]);
});

test("the same step, taken again, forgets a machine whose destroy died after the provider's part", async () => {
  const { world, forgotten } = noting();
  await world.apply();
  const run = await world.prepareDestroy();
  await world.applyAndDie(({ op }) => op === "delete", { run, afterwards: true });
  expect((await run.apply()).results).toMatchObject([{ status: "unchanged", message: "already gone" }]);
  expect(forgotten).toEqual(["web1"]);
});
