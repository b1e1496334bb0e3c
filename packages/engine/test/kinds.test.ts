import { DriverError, refersTo } from "@spindrift/core";
import { memoryDriver } from "@spindrift/testkit/memory";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { encodeMark, markName } from "../src/runtime/marks/mark.ts";
import { actions, createWorld, PROFILES, PROVIDERS, recordingDeployer, statuses, work } from "./world.ts";

const profiles = `${PROFILES}
lan: {provider: one, kind: network, cidr: 192.0.2.0/24}
app: {provider: one, image: debian, network: shop, deploy: False}
`;
const SHOP = "app: [web1, web2]\nlan: [shop]";

function worldOf(map = SHOP, files = {}, more = {}) {
  const world = createWorld({ map, files: { "cloud.profiles": profiles, ...files }, ...more });
  const networks = () => [...world.cloud.account().networks.values()];
  return { ...world, networks, network: (name) => networks().find((one) => one.name === name) };
}

async function built(map = SHOP, options = { stack: "s" }, files = {}) {
  const world = worldOf(map, files);
  expect((await world.apply(options)).ok).toBe(true);
  return world;
}

const stepOf = ({ steps }, name) => steps.find((step) => step.name === name);
const only = (op, writes) => writes.filter((write) => write.startsWith(`${op} `));

describe("a machine that names a network of its map", () => {
  test("is planned after it, made after it, and then left alone", async () => {
    const world = worldOf();
    const { plan, apply } = await world.prepare({ stack: "s" });
    expect(plan.warnings).toEqual([]);
    expect(plan.steps).toMatchObject([
      { key: "web1", action: "create", after: ["network/shop"] },
      { key: "web2", action: "create", after: ["network/shop"] },
      { key: "network/shop", kind: "network", name: "shop", action: "create", deploy: false },
    ]);
    const { ok, results } = await apply();
    expect(ok).toBe(true);
    expect(results[2]).toMatchObject({ kind: "network", resource: { name: "shop", provider: "one" } });
    expect(results[2].machine).toBeUndefined();
    expect(world.server("web1").network).toBe(world.network("shop").id);
    expect(world.network("shop").mark).toMatch(/^spindrift\/1 name=network\/shop phase=done stack=s id=/);
    expect(await world.writesOf(() => world.apply({ stack: "s" }))).toEqual([]);
  });

  test("is skipped if the network fails", async () => {
    const world = worldOf();
    world.cloud.fail({ op: "create", name: "shop", error: new DriverError("fatal", "out of quota") });
    const { results } = await world.apply();
    expect(results[0]).toMatchObject({
      status: "skipped",
      message: "it requires network/shop, which failed",
    });
    expect(world.names()).toEqual([]);
  });

  test("is still checked for its other settings", async () => {
    const plan = await worldOf("app: [{web1: {size: huge}}]\nlan: [shop]").plan();
    expect(stepOf(plan, "web1").reason).toMatch(/^There is no size "huge"[^\n]*$/);
  });

  test("is blocked when the command leaves the network out, or the map has it on another provider", async () => {
    const world = worldOf();
    const { steps } = await (await world.open()).plan({ ...world.source, names: ["web1"] });
    const elsewhere = await worldOf("app: [web1]\nlan: [{shop: {provider: two}}]").plan();
    for (const step of [steps[0], elsewhere.steps[0]])
      expect(step).toMatchObject({ action: "blocked", reason: expect.stringContaining('no network "shop"') });
  });

  test("goes before it", async () => {
    const world = await built("app: [web1]\nlan: [{shop: {parent: campus}}, campus]");
    const writes = await world.writesOf(() => world.destroy());
    expect(writes).toEqual(["delete web1", "delete shop", "delete campus"]);
  });

  test("may share its name", async () => {
    const world = await built("app: [shop]\nlan: [shop]");
    expect([world.names(), world.networks().length]).toEqual([["shop"], 1]);
    await expect(world.plan({ replace: ["shop"] })).rejects.toThrow("Write machine/shop or network/shop");
    expect(work(await world.plan({ replace: ["machine/shop"] }))).toEqual(["replace shop"]);
    await world.destroy(["shop"]);
    expect([world.names(), world.networks().length]).toEqual([[], 1]);
    await world.destroy(["one:network/shop"]);
    expect(world.networks()).toEqual([]);
  });
});

describe("a name that a machine and a network share", () => {
  const BOTH = "web: [db]\nlan: [db]";

  test("narrows a map only with its kind", async () => {
    const world = await built(BOTH);
    await expect(world.destroy({ ...world.source, names: ["db"] })).rejects.toThrow(
      "Write machine/db or network/db",
    );
    await world.destroy({ ...world.source, names: ["machine/db"] });
    expect([world.names(), world.networks().length]).toEqual([[], 1]);
  });

  test("can be required by kind", async () => {
    const plan = await worldOf(
      "web: [{shop: {requires: [db]}}, {db: {requires: [network/shop]}}]\nlan: [shop]",
    ).plan();
    expect(plan.steps.map(({ after }) => after)).toEqual([["db"], ["network/shop"], []]);
    const circular = "web: [{a: {requires: [machine/b]}}, {b: {requires: [machine/a]}}]";
    await expect(worldOf(circular).plan()).rejects.toThrow("need one another");
  });

  test("is described twice", async () => {
    const world = worldOf(BOTH);
    expect(Object.keys((await (await world.open()).describe(world.source)).machines)).toEqual([
      "db",
      "network/db",
    ]);
  });
});

describe("a destroy by name", () => {
  test.each([
    ["spare", "blocked", "For another kind, write network/spare"],
    ["netwrok/spare", "blocked", 'Did you mean "network"?'],
    ["network/gone", "unchanged", "does not exist"],
    ["gone", "unchanged", "does not exist"],
    ["machine/web1", "done", undefined],
  ])("of %s is %s", async (name, status, said) => {
    const world = await built("web: [web1]\nlan: [spare]");
    expect((await world.destroy([name])).results).toMatchObject([
      { status, ...(said && { message: expect.stringContaining(said) }) },
    ]);
    expect(world.networks()).toHaveLength(1);
  });

  test.each(["shop", "my net"])("discards what a failed create of the network %j left", async (name) => {
    const world = worldOf();
    const driver = memoryDriver(world.cloud);
    const left = [
      {
        kind: "gateway",
        id: "g1",
        mark: encodeMark({ name: markName({ kind: "network", name }), phase: "pending" }),
      },
    ];
    const network = {
      ...driver.kinds.network,
      leftovers: async () => [...left],
      discard: async () => void left.pop(),
    };
    const engine = await world.open({ drivers: { memory: { ...driver, kinds: { network } } } });
    const { ok } = await world.clock.drive(
      engine.apply(await engine.planDestroy({ selectors: [`network/${name}`] })),
    );
    expect([ok, left]).toEqual([true, []]);
  });
});

describe("a canary", () => {
  test("is a machine, even where a network changes first", async () => {
    const world = await built("app: [w1, w2, w3]\nlan: [shop]");
    world.write({ map: "app: [w1, w2, w3]\nlan: [{shop: {tags: {team: a}}}]" });
    world.cloud.fail({ op: "create", error: new DriverError("fatal", "out of quota") });
    await world.apply({ replace: ["w1", "w2", "w3"] }, { canary: 1 });
    expect(world.names()).toEqual(["w2", "w3"]);
  });

  test("in a destroy is one machine, although the network waits for them all", async () => {
    const world = await built("app: [w1, w2, w3]\nlan: [shop, {a: {}}, {b: {}}]");
    world.cloud.fail({ op: "delete", error: new DriverError("fatal", "locked") });
    const { results } = await (await world.prepareDestroy()).apply({ canary: 1 });
    expect(results.flatMap(({ status, name }) => (status === "failed" ? name : []))).toEqual(["w1", "a"]);
  });
});

test("a kind whose scope is not its machines' is made and destroyed in order", async () => {
  const world = worldOf();
  const driver = memoryDriver(world.cloud);
  const { network } = driver.kinds;
  const global = (found) => found && { ...found, scope: "main/global" };
  const scoped = {
    ...network,
    create: (...given) => network.create(...given).then(global),
    read: (...given) => network.read(...given).then(global),
    list: (...given) =>
      network.list(...given).then((all) => global({ ...all, resources: all.resources.map(global) })),
  };
  const engine = await world.open({ drivers: { memory: { ...driver, kinds: { network: scoped } } } });
  expect((await world.clock.drive(engine.apply(await engine.plan(world.source)))).ok).toBe(true);
  expect((await world.clock.drive(engine.apply(await engine.planDestroy(world.source)))).ok).toBe(true);
});

test("a mistake in a list is found beside a network that is yet to be made", async () => {
  const world = worldOf("web: [{web1: {peers: [shop, typo]}}]\nlan: [shop]");
  const driver = memoryDriver(world.cloud);
  const machines = {
    ...driver.machines,
    spec: driver.machines.spec.extend({ peers: refersTo("network", z.array(z.string())) }),
    check: async (_, { spec }) =>
      spec.peers.map((name) => ({ severity: "error", key: "peers", message: `No ${name}` })),
  };
  const { plan } = await world.prepare({}, { drivers: { memory: { ...driver, machines } } });
  expect(stepOf(plan, "web1").reason).toMatch(/^No typo[^\n]*$/);
});

describe("a network that is in use", () => {
  test("by something outside the map is not destroyed, and nor is what it stands on", async () => {
    const world = await built("app: [web1]\nlan: [{shop: {parent: campus}}, campus]");
    world.cloud.addServer({ name: "theirs", network: world.network("shop").id });
    const { results } = await world.destroy();
    expect(results.map(({ status, message }) => [status, message])).toEqual([
      ["done", undefined],
      ["blocked", expect.stringContaining("in use by machine theirs.")],
      ["blocked", expect.stringContaining("in use by network shop.")],
    ]);
    expect(world.networks()).toHaveLength(2);
  });

  test("only since the plan is not destroyed", async () => {
    const world = await built("lan: [shop]");
    const { apply } = await world.prepareDestroy();
    world.cloud.addServer({ name: "late", network: world.network("shop").id });
    expect((await apply()).results).toMatchObject([
      { status: "failed", message: expect.stringContaining("machine late") },
    ]);
    expect(world.networks()).toHaveLength(1);
  });

  test("is not replaced, even along with its users", async () => {
    const world = await built("app: [web1]\nlan: [shop]");
    const writes = await world.writesOf(() => world.apply({ replace: ["shop", "web1"] }));
    expect(writes).toEqual([]);
  });

  test("by a network that it uses in turn is refused, and nothing waits for ever", async () => {
    const world = await built("lan: [a, {b: {parent: a}}]");
    Object.assign(world.network("a"), { parent: world.network("b").id });
    for (const what of [world.source, ["network/a", "network/b"]])
      expect(Object.values(statuses(await world.destroy(what)))).toEqual(["blocked", "blocked"]);
  });
});

describe("pruning", () => {
  const prune = { stack: "s", prune: true };

  test("takes machines and then their network, and leaves another stack's", async () => {
    const world = await built(`${SHOP}\nweb: [keep]`);
    world.cloud.addNetwork({ name: "theirs" });
    world.write({ map: "web: [keep]" });
    const { plan, apply } = await world.prepare(prune);
    expect(plan.pruning).toEqual({ members: 4, destroyed: 3 });
    expect(await world.writesOf(apply)).toEqual(["delete web1", "delete web2", "delete shop"]);
  });

  test("takes a network that the same run moves a machine off", async () => {
    const world = await built("app: [web1]\nlan: [shop]");
    world.write({ map: "app: [{web1: {network: mall}}]\nlan: [mall]" });
    const writes = await world.writesOf(async () => expect((await world.apply(prune)).ok).toBe(true));
    expect(writes.filter((write) => !write.startsWith("mark"))).toEqual([
      "create mall",
      "update web1",
      "delete shop",
    ]);
  });

  test("leaves a network that a machine stays on, and says so", async () => {
    const world = await built("app: [web1]\nlan: [shop]");
    world.write({ map: "app: [web1]" });
    const step = stepOf(await world.plan(prune), "shop");
    expect(step).toMatchObject({ action: "none", reason: expect.stringContaining("in use by machine web1") });
  });

  test("leaves a network that a machine which is yet to be made names", async () => {
    const world = await built("web: [old]\nlan: [shop]");
    world.write({ map: "web: [old]\napp: [web1]" });
    expect(stepOf(await world.plan(prune), "shop")).toMatchObject({
      action: "none",
      reason: expect.stringContaining("web1 name it"),
    });
  });

  test("takes nothing while a network cannot be read", async () => {
    const world = await built("web: [web1, web2]\nlan: [shop]");
    world.network("shop").damaged = true;
    world.write({ map: "web: [web1]" });
    expect(await world.writesOf(() => world.apply(prune))).toEqual([]);
  });
});

describe("a network, like a machine,", () => {
  test("is changed in place under a lease, and replaced only when asked", async () => {
    const world = await built("lan: [shop]");
    const { id } = world.network("shop");
    world.write({ map: "lan: [{shop: {tags: {team: a}, cidr: 198.51.100.0/24}}]" });
    const marks = [];
    const stop = world.cloud.intercept(async ({ op }, proceed) => {
      if (op === "update") marks.push(world.network("shop").mark);
      await proceed();
    });
    const { results } = await world.apply();
    stop();
    expect(results[0].changes).toMatchObject([
      { field: "cidr", waitsFor: "replace" },
      { field: "tags.team" },
    ]);
    expect(marks).toEqual([expect.stringContaining(" run=")]);
    expect(world.network("shop")).toMatchObject({ id, cidr: "192.0.2.0/24", tags: { team: "a" } });

    expect((await world.apply({ replace: ["shop"] })).ok).toBe(true);
    expect(world.network("shop")).toMatchObject({
      cidr: "198.51.100.0/24",
      mark: expect.stringContaining("stack=s"),
    });
  });

  test("is changed only after it is adopted, and a machine's mark on it counts for nothing", async () => {
    const world = worldOf("lan: [{shop: {tags: {team: a}}}]");
    world.cloud.addNetwork({ name: "shop", mark: "spindrift/1 name=shop phase=pending stack=s" });
    expect(actions(await world.plan())).toEqual({ "network/shop": "hold" });
    await world.apply({ adopt: true });
    expect(world.network("shop")).toMatchObject({
      tags: { team: "a" },
      mark: expect.stringContaining("adopted=1"),
    });
  });

  test("is bound by protect and by test mode", async () => {
    const world = await built("lan: [{shop: {protect: True}}, other]");
    expect(statuses(await world.destroy(["network/shop"]))).toEqual({
      [`one:network/shop#${world.network("shop").id}`]: "blocked",
    });
    world.write({ cloud: "test: True" });
    expect(await world.writesOf(() => world.destroy(["network/other"]))).toEqual([]);
  });

  test("makes a saved plan stale when it changes", async () => {
    const world = await built();
    const saved = JSON.parse(JSON.stringify(await world.plan()));
    const engine = await world.open();
    expect(work(await engine.confirmPlan(saved))).toEqual([]);
    world.network("shop").mark += " protect=1";
    await expect(engine.confirmPlan(saved)).rejects.toThrow("network/shop: the network's mark was");
  });

  test("is made once by two runs at once", async () => {
    const world = worldOf();
    const runs = [await world.prepare(), await world.prepare()];
    const outcomes = await world.clock.drive(Promise.all(runs.map(({ engine, plan }) => engine.apply(plan))));
    expect(outcomes.map(({ ok }) => ok)).toEqual([true, true]);
    expect([world.names(), world.networks().length]).toEqual([["web1", "web2"], 1]);
  });

  test("is finished by the next run, wherever one dies", async () => {
    await fc.assert(
      fc.asyncProperty(fc.nat(25), fc.boolean(), async (fatal, afterwards) => {
        const world = worldOf("app: [web1]\nlan: [shop]");
        const run = await world.prepare();
        let calls = 0;
        await world.applyAndDie(() => calls++ === fatal, { afterwards, run });
        expect((await world.apply()).ok).toBe(true);
        expect([world.names(), world.networks().length]).toEqual([["web1"], 1]);
        expect(work(await world.plan())).toEqual([]);
      }),
      { seed: 14, numRuns: 30 },
    );
  });
});

describe("what only machines have", () => {
  test("is not done to a network: no deploy, no key and no event for Salt", async () => {
    const { deployer, deployed, forgotten } = recordingDeployer();
    const files = { cloud: "deploy: True\npower: running\nmake_master: True" };
    const world = worldOf("lan: [shop]", files, { engine: { deployer } });
    expect([(await world.apply()).ok, (await world.destroy()).ok]).toEqual([true, true]);
    expect([deployed, forgotten, world.events.filter(({ type }) => type === "stage")]).toEqual([[], [], []]);
  });

  test("keeps networks out of listings and power commands, unless their kind is asked for", async () => {
    const engine = await (await built()).open();
    expect((await engine.query()).machines.map(({ name }) => name)).toEqual(["web1", "web2"]);
    expect((await engine.queryKind("network")).resources).toMatchObject([{ kind: "network", name: "shop" }]);
    expect(statuses(await engine.power("stop", ["shop", "network/shop"]))).toEqual({
      shop: "blocked",
      "network/shop": "blocked",
    });
    await expect(engine.queryKind("netwrok")).rejects.toThrow('Did you mean "network"?');
  });

  test("includes a provider's defaults for its machines, but not its tags", async () => {
    const providers = PROVIDERS.replace("main-password", "main-password, size: large, tags: {team: a}");
    const world = worldOf("lan: [shop]", { "cloud.providers": providers });
    const driver = memoryDriver(world.cloud);
    const { network } = driver.kinds;
    const sized = {
      ...driver,
      kinds: { network: { ...network, spec: network.spec.extend({ size: z.int().optional() }) } },
    };
    const { plan } = await world.prepare({}, { drivers: { memory: sized } });
    expect(plan.steps[0].settings).toEqual({ cidr: "192.0.2.0/24", tags: { team: "a" } });
  });
});

describe("in the files,", () => {
  test.each([
    ["web: [{x: {kind: netwrok}}]", 'has no kind "netwrok"\n  Did you mean "network"?'],
    ["web: [{x: {kind: constructor}}]", "It has machine, network."],
    [
      "lan: [{a: {parent: b}}, {b: {parent: a}}]",
      "need one another, so none can be made first: network/a, network/b",
    ],
    ["app: [web1]\nlan: [{shop: {requires: [web1]}}]", "need one another"],
    ["lan: [network/n3]", 'Leave out "network/"'],
  ])("%s is refused", async (map, said) => {
    const world = worldOf(map);
    await expect(world.plan()).rejects.toThrow(said);
    await expect(world.destroy()).rejects.toThrow(said);
    const { findings } = await (await world.open()).check(world.source);
    expect(findings.map(({ message, hint }) => `${message}\n  ${hint}`).join()).toContain(said);
  });

  test("`kind: machine` changes nothing, and a kind in the main file is not inherited", async () => {
    const world = await built("web: [web1]");
    const { digest } = await world.plan();
    world.write({ map: "web: [{web1: {kind: machine}}]" });
    expect(await world.plan()).toMatchObject({ digest, warnings: [], steps: [{ action: "none" }] });
    world.write({ map: "web: [web1]", cloud: "kind: network" });
    expect(actions(await world.plan())).toEqual({ web1: "none" });
  });

  test("a driver whose machines have a setting called kind keeps it", async () => {
    const world = worldOf(
      "web: [{web1: {kind: burstable, make_master: True}}]\nsalted: [{minion: {kind: plain}}]",
    );
    const { kinds: _, machines, ...driver } = memoryDriver(world.cloud);
    const own = { ...driver, machines: { ...machines, spec: machines.spec.extend({ kind: z.string() }) } };
    const { plan, apply } = await world.prepare(
      {},
      { drivers: { memory: own }, deployer: recordingDeployer().deployer },
    );
    expect(plan.steps).toMatchObject([{ key: "web1", settings: { kind: "burstable" } }, { after: ["web1"] }]);
    expect(only("create", await world.writesOf(apply))).toEqual(["create web1", "create minion"]);
    expect(
      (await (await world.open({ drivers: { memory: own } })).reach("web1", world.source)).settings.kind,
    ).toBe("burstable");
  });
});
