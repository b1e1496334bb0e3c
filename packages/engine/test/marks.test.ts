import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, onTestFinished, test } from "vitest";
import { decodeMark, encodeMark, markName } from "../src/runtime/marks/mark.ts";
import { newOwner } from "../src/runtime/marks/owner.ts";
import { actions, createWorld, failure, recordingDeployer, statuses, work } from "./world.ts";

const MINUTE = 60_000;
// Machines in the field carry these. They must stay readable for ever.
const DONE_V1 = "spindrift/1 name=web1 phase=done stack=shop protect=1 id=ad573668";
const PENDING_V1 =
  "spindrift/1 name=web1 phase=pending at=1767225600000 run=0a1b2c3d host=4e5f6a7b pid=4242 until=1767225900";

describe("marks", () => {
  test("version 1 is what is written, and it is read", async () => {
    const world = createWorld({ map: "web: [{web1: {protect: True}}]" });
    await world.apply({ stack: "shop" });
    expect(world.server("web1").mark).toBe(`${DONE_V1} made=AAAA`);
    expect(decodeMark(DONE_V1)).toEqual({
      name: "web1",
      phase: "done",
      stack: "shop",
      protect: true,
      id: "ad573668",
    });
    expect(decodeMark(PENDING_V1)).toEqual({
      name: "web1",
      phase: "pending",
      at: 1767225600000,
      lease: { run: "0a1b2c3d", host: "4e5f6a7b", pid: 4242, until: 1767225900 },
    });
    expect(encodeMark(decodeMark(PENDING_V1))).toBe(PENDING_V1);
  });

  test.each(["x".repeat(64), "x".repeat(300), "büro 1=a"])(
    "the fullest mark fits the contract: %s",
    (name) => {
      const lease = { ...newOwner(), pid: 4_194_304, until: 9_999_999_999 };
      const mark = {
        name: markName({ name: name }),
        phase: "pending",
        stack: "s".repeat(40),
        protect: true,
        id: "ad573668",
        at: 9e12,
        restart: true,
        lease,
      };
      expect(encodeMark(mark)).toMatch(/^[\w .:/=-]{1,256}$/);
      expect(decodeMark(encodeMark(mark))).toEqual(mark);
    },
  );

  test("the call that creates a machine gives it its mark", async () => {
    const world = createWorld();
    await world.applyAndDie(({ op }) => op === "create", { afterwards: true, options: { stack: "shop" } });
    expect(decodeMark(world.server("web1").mark)).toMatchObject({
      name: "web1",
      phase: "pending",
      stack: "shop",
    });
  });

  test.each([
    ["another name", "copy", PENDING_V1],
    ["another name, and bound to an id", "copy", "spindrift/1 name=web1 phase=done stack=shop id=ad573668"],
    ["the same name", "web1", "spindrift/1 name=web1 phase=pending stack=shop id=ad573668"],
  ])("a mark inherited by a clone with %s is void", async (_title, name, mark) => {
    const world = createWorld({ map: `web: [${name}]` });
    world.cloud.addServer({ id: "777", name, mark });
    expect(actions(await world.plan())).toEqual({ [name]: "none" });
    world.write({ map: "web: [new]" });
    expect(work(await world.plan({ stack: "shop", prune: true }))).toEqual(["create new"]);
  });

  test.each(["spindrift/2 name=web1 phase=done", "spindrift/1 name=web1 phase=", "spindrift/1"])(
    "a machine with the unreadable mark %j is left alone",
    async (mark) => {
      const world = createWorld({ map: "web: [{web1: {size: large}}]" });
      world.cloud.addServer({ name: "web1", mark });
      const outcomes = [
        await world.apply({ adopt: true, restart: true }),
        await world.destroy(),
        await world.destroy(["web1"]),
      ];
      for (const { results } of outcomes) {
        expect(results).toMatchObject([
          { status: "blocked", message: expect.stringContaining("newer spindrift") },
        ]);
      }
      expect(world.cloud.writes()).toEqual([]);
    },
  );

  test("a field that a later release adds does not make a mark unreadable", () => {
    expect(decodeMark(`${DONE_V1} colour=red`)).toEqual(decodeMark(DONE_V1));
  });
});

describe("leases", () => {
  function slowWorld(traits = {}, minutes = 30) {
    const { deployer, deployed } = recordingDeployer(({ signal }) =>
      world.clock.sleep(minutes * MINUTE, signal),
    );
    const world = createWorld({ map: "salted: [web1]", traits, engine: { deployer } });
    return { world, deployed };
  }

  test("a long deploy keeps its lease, and a second run waits for it", async () => {
    const { world, deployed } = slowWorld();
    const [first, second] = [await world.prepare(), await world.prepare()];
    const outcomes = await Promise.all([
      first.apply(),
      world.clock.sleep(10 * MINUTE).then(() => second.apply()),
    ]);
    expect(outcomes.map(statuses)).toEqual([{ web1: "done" }, { web1: "unchanged" }]);
    expect(deployed).toHaveLength(1);
  });

  test("a renewal that fails, or whose reply is lost, does not cost the machine", async () => {
    const { world } = slowWorld();
    world.cloud.fail({ op: "mark", error: failure(), times: 1, afterwards: true });
    expect(statuses(await world.apply())).toEqual({ web1: "done" });
    expect(world.events).toContainEqual(
      expect.objectContaining({ level: "warn", message: expect.stringContaining("not renewed") }),
    );
  });

  test("a run on another host is taken over only when its lease has lapsed", async () => {
    const world = createWorld();
    world.cloud.addServer({ name: "web1", mark: PENDING_V1, power: "off" });
    expect((await world.destroy(["web1"])).results[0].message).toContain("another run is still creating it");
    const times = [];
    world.cloud.intercept(({ op }, proceed) => {
      if (op === "mark") times.push(world.clock.now());
      return proceed();
    });
    expect(statuses(await world.apply())).toEqual({ web1: "done" });
    expect(times[0]).toBeGreaterThanOrEqual(1767225900_000);
    expect(times[0]).toBeLessThan(1767225910_000);
  });

  test("a process on this host is taken over as soon as it is killed", async () => {
    const child = spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"], { stdio: "ignore" });
    onTestFinished(() => void child.kill("SIGKILL"));
    await once(child, "spawn");
    const world = createWorld();
    const began = world.clock.now();
    const lease = { ...newOwner(), pid: child.pid, until: began / 1000 + 300 };
    world.cloud.addServer({ name: "web1", mark: encodeMark({ name: "web1", phase: "pending", lease }) });
    expect((await world.plan()).steps[0].reason).toBe("another run is at work on it");

    child.kill("SIGKILL");
    await once(child, "exit");
    expect((await world.plan()).steps[0].reason).toBe("an earlier run left it unfinished");
    expect(statuses(await world.apply())).toEqual({ web1: "done" });
    expect(world.clock.now() - began).toBeLessThan(5000);
  });

  test.each([true, false])(
    "of three runs that race to take over, one deploys (conditional: %s)",
    async (conditionalMarks) => {
      const { world, deployed } = slowWorld({ conditionalMarks }, 1);
      world.cloud.addServer({ name: "web1", mark: "spindrift/1 name=web1 phase=pending" });
      const runs = [await world.prepare(), await world.prepare(), await world.prepare()];
      const outcomes = await Promise.all(runs.map((run) => run.apply()));
      expect(outcomes.map(({ results }) => results[0].status).sort()).toEqual([
        "done",
        "unchanged",
        "unchanged",
      ]);
      expect(deployed).toHaveLength(1);
    },
  );

  test.each([true, false])(
    "a run that slept through a takeover stops, and harms nothing (conditional: %s)",
    async (conditionalMarks) => {
      const theirs = PENDING_V1.replace("until=1767225900", "until=1999999999");
      const { deployer } = recordingDeployer(({ signal }) => {
        world.clock.skip(10 * MINUTE);
        world.server("web1").mark = theirs;
        return world.clock.sleep(MINUTE, signal);
      });
      const world = createWorld({
        map: "salted: [web1]",
        traits: { conditionalMarks },
        engine: { deployer },
      });
      const { results } = await world.apply({}, { onFailure: "destroy" });
      expect(results).toMatchObject([
        { status: "failed", message: expect.stringContaining("Another run took over") },
      ]);
      expect(world.server("web1").mark).toBe(theirs);
    },
  );

  test("a machine that another run took up after the plan is not destroyed", async () => {
    const world = createWorld();
    const server = world.cloud.addServer({ name: "web1", mark: "spindrift/1 name=web1 phase=pending" });
    const run = await world.prepareDestroy();
    server.mark = PENDING_V1;
    expect((await run.apply()).results[0].message).toContain("another run took it up");
    expect(world.names()).toEqual(["web1"]);
  });
});

describe("two runs at once", () => {
  const kinds = [true, false].flatMap((uniqueNames) => [0, 4000].map((lagMs) => ({ uniqueNames, lagMs })));

  test.each(kinds)("leave each machine once, deployed once: %o", async (traits) => {
    const { deployer, deployed, forgotten } = recordingDeployer();
    const world = createWorld({ map: "salted: [a, b, {c: {requires: [a]}}]", traits, engine: { deployer } });
    const runs = [await world.prepare(), await world.prepare()];
    const outcomes = await Promise.all(runs.map((run) => run.apply()));
    expect(outcomes).toMatchObject([{ ok: true }, { ok: true }]);
    expect(world.names()).toEqual(["a", "b", "c"]);
    expect(deployed.map(({ machine }) => machine.name).sort()).toEqual(["a", "b", "c"]);
    expect([forgotten, world.looseDisks()]).toEqual([[], []]);
    const duplicates = world.cloud.writes().filter(({ op }) => op === "delete");
    expect(duplicates.length > 0).toBe(!traits.uniqueNames);
  });

  test("a plan that waited at its prompt does not create what exists by now", async () => {
    const world = createWorld();
    const waiting = await world.prepare();
    await world.apply();
    expect(await world.writesOf(() => waiting.apply())).toEqual([]);
  });

  test.each([0, 4000])("twins whose runs both died become one machine (lag %d ms)", async (lagMs) => {
    const world = createWorld({ traits: { lagMs } });
    world.cloud.addServer({ name: "web1", mark: "spindrift/1 name=web1 phase=pending at=2" });
    world.cloud.addServer({ name: "web1", mark: "spindrift/1 name=web1 phase=pending at=1" });
    expect((await world.apply()).ok).toBe(true);
    expect(world.servers()).toMatchObject([{ serial: 2, mark: expect.stringContaining("phase=done") }]);
  });
});
