import { describe, expect, test } from "vitest";
import { createWorld, failure, recordingDeployer, statuses } from "./world.ts";

const sized = (size) => ({ map: `web: [{web1: {size: ${size}}}]` });
const shifted = (clock, ms) => ({ ...clock, now: () => clock.now() + ms });

/** Each update takes this long at the provider. `during` starts with the first. */
function slowUpdates(world, ms, during) {
  const started = [];
  world.cloud.intercept(async ({ op }, proceed) => {
    if (op === "update" && started.length === 0) started.push(during());
    if (op === "update") await world.clock.sleep(ms);
    await proceed();
  });
  return () => Promise.all(started);
}

const changesIn = (writes) =>
  writes.filter((write) => !write.startsWith("mark")).map((one) => one.split(" ")[0]);
const RESTART = ["power", "update", "power"];

describe.each([{ conditionalMarks: true }, { conditionalMarks: false }])("with %j", (traits) => {
  async function existing() {
    const world = createWorld({ traits });
    await world.apply();
    return world;
  }

  test("two updates that start together take turns", async () => {
    const world = await existing();
    const runs = [];
    for (const size of ["medium", "large"]) {
      world.write(sized(size));
      runs.push(await world.prepare({ restart: true }));
    }
    slowUpdates(world, 20_000, () => undefined);
    const writes = await world.writesOf(() => Promise.all(runs.map(({ apply }) => apply())));
    expect(changesIn(writes)).toEqual([...RESTART, ...RESTART]);
    expect(world.server("web1").mark).not.toMatch(/run=|restart=/);
  });

  const latecomers = {
    "an update": [(world) => world.apply({ restart: true }), RESTART],
    "a start": [async (world) => (await world.open()).power("start", ["web1"]), []],
    "salt-cloud's stop": [async (world) => (await world.open()).act("stop", ["web1"], {}), ["power"]],
    "a destroy": [(world) => world.destroy(), ["delete"]],
  };
  test.each(Object.keys(latecomers))("%s waits for an update that outlasts its first lease", async (name) => {
    const [command, expected] = latecomers[name];
    const world = await existing();
    world.write(sized("medium"));
    const first = await world.prepare({ restart: true });
    world.write(sized("large"));
    const second = slowUpdates(world, 900_000, () => world.clock.drive(command(world)));
    const writes = await world.writesOf(async () => {
      expect(statuses(await first.apply())).toEqual({ web1: "done" });
      await second();
    });
    expect(changesIn(writes)).toEqual([...RESTART, ...expected]);
  });
});

test("a plan during another run's restart says so, and does not offer to start the machine", async () => {
  const world = createWorld();
  await world.apply();
  world.write(sized("large"));
  const planned = slowUpdates(world, 20_000, () => world.plan());
  await world.apply({ restart: true });
  const [{ steps }] = await planned();
  expect(steps[0].reason).toContain("another run is changing it");
  expect(steps[0].changes.map(({ field }) => field)).toEqual(["size", "mark"]);
});

test("a mark that was written during a start is not overwritten", async () => {
  const world = createWorld({ traits: { conditionalMarks: false } });
  await world.apply();
  world.server("web1").power = "off";
  world.write({ map: "web: [{web1: {power: running}}]" });
  world.cloud.intercept(async ({ op }, proceed) => {
    await proceed();
    if (op === "power") world.server("web1").mark += " protect=1";
  });
  expect(statuses(await world.apply({ stack: "shop" }))).toEqual({ web1: "done" });
  expect(world.server("web1").mark).toContain("stack=shop protect=1");
});

describe("a run that wakes from suspension to find its machine taken over", () => {
  /** The run sleeps just after its first `op`, and another host's finishes the machine. Gives its writes after that. */
  async function writesAfter(world, op, run) {
    let before: number | undefined;
    world.cloud.intercept(async (call, proceed) => {
      await proceed();
      if (call.op !== op || before !== undefined) return;
      before = world.cloud.writes().length;
      takeOver(world);
    });
    expect((await run()).results).toMatchObject([{ message: expect.stringContaining("took over") }]);
    return world.cloud.writes().slice(before);
  }
  function takeOver({ clock, servers }) {
    clock.skip(600_000);
    const server = servers().at(-1);
    server.mark = server.mark.replace("pending", "done").replace(/ (at|restart|run)=.*/, "");
  }

  test("does not go on with its change", async () => {
    const world = createWorld();
    await world.apply();
    world.write(sized("large"));
    expect(await writesAfter(world, "power", () => world.apply({ restart: true }))).toEqual([]);
  });

  test("does not deploy it", async () => {
    const { deployer, deployed } = recordingDeployer();
    const world = createWorld({ map: "salted: [web1]", engine: { deployer } });
    await writesAfter(world, "power", () => world.apply());
    expect(deployed).toEqual([]);
  });

  test("does not destroy it as its own failure", async () => {
    const { deployer } = recordingDeployer(async () => {
      takeOver(world);
      throw failure("fatal", "the connection was lost");
    });
    const world = createWorld({ map: "salted: [web1]", engine: { deployer } });
    await world.apply({}, { onFailure: "destroy" });
    expect(world.names()).toEqual(["web1"]);
  });

  test("keeps the old machine, if the new one was removed as a duplicate", async () => {
    const world = createWorld({ traits: { overlaps: true } });
    await world.apply();
    const { apply } = await world.prepare({ replace: ["web1"] });
    world.cloud.intercept(async ({ op }, proceed) => {
      await proceed();
      if (op === "listDisks" && world.cloud.account().servers.delete("101")) world.clock.skip(600_000);
    });
    await apply();
    expect(world.servers()).toMatchObject([{ id: "100" }]);
  });
});

describe.each([{ tellsTime: true }, { tellsTime: false }])("a wrong clock, with %j,", (traits) => {
  const TEN_MINUTES = 600_000;
  const skews = [
    { holder: 0, rival: TEN_MINUTES },
    { holder: -TEN_MINUTES, rival: 0 },
    { holder: 0, rival: 400 * 86_400_000 },
  ];

  /** Runs `rival` six seconds into a deploy of twenty minutes. */
  async function duringDeploy(skew, rival) {
    const rivals = [];
    const { deployer, deployed } = recordingDeployer(async () => {
      await world.clock.sleep(6000);
      const engine = await world.open({ clock: shifted(world.clock, skew.rival) });
      if (rivals.length === 0) rivals.push(world.clock.drive(rival(engine, world)));
      await world.clock.sleep(1_200_000);
      expect(world.names()).toEqual(["web1"]);
    });
    const world = createWorld({ map: "salted: [web1]", traits, engine: { deployer } });
    const first = await world.prepare({}, { clock: shifted(world.clock, skew.holder) });
    expect(statuses(await first.apply())).toEqual({ web1: "done" });
    return { deployed, outcome: await rivals[0] };
  }

  test.each(skews)("takes over no live deploy: %j", async (skew) => {
    const apply = async (engine, { source }) => engine.apply(await engine.plan(source));
    const { deployed, outcome } = await duringDeploy(skew, apply);
    expect(statuses(outcome)).toEqual({ web1: "unchanged" });
    expect(deployed).toHaveLength(1);
  });

  test("destroys no machine under a live deploy", async () => {
    const destroy = async (engine, { source }) => engine.apply(await engine.planDestroy(source));
    const { outcome } = await duringDeploy(skews[0], destroy);
    expect(Object.values(statuses(outcome))).toEqual([traits.tellsTime ? "blocked" : "done"]);
  });

  test.each([TEN_MINUTES, -TEN_MINUTES, 86_400_000])(
    "of %d ms in a run that died blocks nobody",
    async (ms) => {
      const world = createWorld({ traits });
      const run = await world.prepare({}, { clock: shifted(world.clock, ms) });
      await world.applyAndDie(({ op }) => op === "configure", { run });
      const began = world.clock.now();
      expect(statuses(await world.apply())).toEqual({ web1: "done" });
      expect(world.clock.now() - began).toBeLessThan(320_000);
    },
  );
});
