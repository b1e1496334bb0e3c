import { expect, test } from "vitest";
import { createWorld, failure, recordingDeployer, statuses } from "./world.ts";

function deploying(map, during = undefined) {
  const recording = recordingDeployer(during);
  return { ...recording, world: createWorld({ map, engine: { deployer: recording.deployer } }) };
}

test("with no deployer, a machine that wants one is refused", async () => {
  await expect(createWorld({ map: "salted: [web1]" }).plan()).rejects.toThrow('Set "deploy: False"');
});

test("a deploy comes after the start and before the mark says done", async () => {
  let seen: unknown;
  const { world, deployed } = deploying(
    "salted: [{web1: {power: stopped}}]\nweb: [plain]",
    async ({ addresses, signal }) => {
      seen = { ...world.server("web1"), ...(await addresses(signal)) };
    },
  );
  const { results } = await world.apply();
  expect(seen).toMatchObject({
    power: "on",
    mark: expect.stringContaining("phase=pending"),
    privateIps: ["192.0.2.2"],
  });
  expect(deployed).toMatchObject([{ login: { usernames: ["root"] } }]);
  expect(results[0]).toMatchObject({
    status: "done",
    deployed: { minion: "web1" },
    machine: { state: "stopped" },
  });
});

test("a failed deploy is repeated by the next run, and a finished or adopted machine's never", async () => {
  const { world, deployed } = deploying("salted: [web1, legacy]", async () => {
    if (deployed.length === 1) throw failure("fatal", "sshd never answered");
  });
  world.cloud.addServer({ name: "legacy" });
  expect(statuses(await world.apply())).toEqual({ web1: "failed", legacy: "unchanged" });
  expect(statuses(await world.apply({ adopt: true }))).toEqual({ web1: "done", legacy: "done" });
  await world.apply();
  expect(deployed.map(({ machine }) => machine.name)).toEqual(["web1", "web1"]);
});

test("a minion is not made on another provider while the stack's old one has its id", async () => {
  const { world } = deploying("salted: [web1]");
  await world.apply({ stack: "shop" });
  world.write({ map: "far: [{web1: {deploy: True}}]" });
  expect((await world.plan({ stack: "shop", prune: true })).steps).toMatchObject([
    { action: "blocked", reason: expect.stringContaining("spindrift destroy one:100") },
    { action: "none" },
  ]);
});

test("what the deployer foresees stops the create", async () => {
  const { world, deployer } = deploying("salted: [web1]");
  deployer.check = async () => [{ severity: "error", message: "The key file is missing" }];
  expect((await world.apply()).results).toMatchObject([
    { status: "blocked", message: expect.stringContaining("key file") },
  ]);
  expect(world.cloud.writes()).toEqual([]);
});

test("the master comes after what it requires and before the minions, which are given it", async () => {
  const map = "salted: [minion, {boss: {make_master: True, requires: [dns]}}, dns]";
  const { world, deployed } = deploying(map);
  await world.apply();
  const order = () => deployed.map(({ machine, master }) => [machine.name, master?.machine.name]);
  expect(order()).toEqual([
    ["dns", undefined],
    ["boss", undefined],
    ["minion", "boss"],
  ]);

  world.write({ map: map.replace("minion", "late") });
  const engine = await world.open();
  await engine.apply(await engine.plan({ ...world.source, names: ["late"] }));
  expect(order().slice(3)).toEqual([["late", "boss"]]);
});

test("a master that fails holds back its minions, and nothing else", async () => {
  const { world } = deploying("salted: [minion, {boss: {make_master: True}}]\nweb: [plain]", () =>
    Promise.reject(failure()),
  );
  expect(statuses(await world.apply())).toEqual({ boss: "failed", minion: "skipped", plain: "done" });
});

test("a destroyed machine is forgotten, but not by a stale plan once it has a successor", async () => {
  const { world, forgotten } = deploying("salted: [web1]");
  await world.apply();
  const stale = await world.prepareDestroy();
  await world.apply({ replace: ["web1"] });
  await stale.apply();
  expect([forgotten, world.names()]).toEqual([["web1"], ["web1"]]);
});

test("a key that cannot be removed is reported without claiming that the machine is kept", async () => {
  const { world, deployer } = deploying("salted: [web1]", () => Promise.reject(failure()));
  deployer.forget = () => Promise.reject(new Error("the key is read-only"));
  const { results } = await world.apply({}, { onFailure: "destroy" });
  expect(results[0].message).toMatch(
    /^out of quota\nweb1 \(id 100\) was destroyed, but .*the key is read-only$/,
  );
});

test("a machine that something else made is deployed only when its id is given, and then once", async () => {
  const { world, deployed } = deploying("salted: [scaled, legacy]");
  world.cloud.addServer({ name: "scaled" });
  world.cloud.addServer({ name: "legacy" });
  const options = { createOnly: true, enrol: String(world.server("scaled").id) };
  expect(statuses(await world.apply(options))).toEqual({ scaled: "done", legacy: "unchanged" });
  expect(world.server("scaled").mark).toContain("phase=done");
  expect(statuses(await world.apply(options))).toEqual({ scaled: "unchanged", legacy: "unchanged" });
  expect(deployed.map(({ machine }) => machine.name)).toEqual(["scaled"]);
});
