import { memoryDriver } from "@spindrift/testkit/memory";
import { expect, test } from "vitest";
import * as z from "zod";
import { schedule } from "../src/runtime/scheduler/schedule.ts";
import { createWorld, recordingDeployer, statuses } from "./world.ts";

const providers = (one = "", two = "") =>
  `one: {driver: memory, account: main, site: ams${one}}\ntwo: {driver: memory, account: other, site: lon${two}}\n`;
const asJson = (value) => JSON.parse(JSON.stringify(value));

/** A command and a worker at each site, with nothing between them but JSON. Each has only its own password. */
async function sitesOf(world, engine = {}, password = "main-password") {
  const { signal } = new AbortController();
  const open = (written) => {
    world.write({ "cloud.providers": written });
    return world.open(engine);
  };
  const sites = {
    ams: (await open(providers(`, password: ${password}`))).sites.open("ams"),
    lon: (await open(providers("", ", password: other-password"))).sites.open("lon"),
  };
  const command = (await open(providers())).sites;
  const planner = command.planner({
    ask: async (site, request) => asJson(await sites[site].answer(asJson(request), signal)),
  });

  async function apply(change = (rollout) => rollout) {
    const rollout = change(asJson(await planner.rolloutOfPlan(await planner.plan(world.source))));
    const follower = command.followSteps(rollout);
    await schedule(rollout.tasks, rollout.pace, {
      async run(task, { handed }) {
        const ending = asJson(
          await sites[task.site].carryOut({ header: rollout.header, task, handed }, signal),
        );
        follower.ended(ending);
        return ending;
      },
      skip: ({ key }, skip) => follower.ended({ key, ok: false, skip }),
      pause: async () => undefined,
      isStopped: () => false,
    });
    return follower.outcome(false);
  }
  return (change?) => world.clock.drive(apply(change));
}

test("a minion is told of a master at another site, whether that is new or standing", async () => {
  const masters = [];
  const { deployer } = recordingDeployer(async ({ machine, master, signal }) => {
    const found = master && (await master.addresses(signal));
    masters.push([
      machine.name,
      master?.machine.name,
      found && [...found.privateIps, ...found.publicIps].length > 0,
    ]);
  });
  const map = (minions) => `salted: [{boss: {make_master: True}}]\nfar: ${JSON.stringify(minions)}`;
  const first = { m1: { deploy: true } };
  const world = createWorld({ map: map([first]) });
  expect(statuses(await (await sitesOf(world, { deployer }))())).toEqual({ boss: "done", m1: "done" });
  world.write({ map: map([first, { m2: { deploy: true } }]) });
  expect((await (await sitesOf(world, { deployer }))()).ok).toBe(true);
  expect(masters).toEqual([
    ["boss", undefined, undefined],
    ["m1", "boss", true],
    ["m2", "boss", true],
  ]);
});

test("a network and the machine on it are planned and made by a worker", async () => {
  const world = createWorld({
    map: "web: [{web1: {network: shop}}, {shop: {kind: network, cidr: 192.0.2.0/24}}]",
  });
  const apply = await sitesOf(world);
  expect(statuses(await apply())).toEqual({ web1: "done", "network/shop": "done" });
  expect(statuses(await (await sitesOf(world))())).toEqual({
    web1: "unchanged",
    "network/shop": "unchanged",
  });
});

test.each([
  [
    "of a later version",
    (rollout) => ({ ...rollout, header: { ...rollout.header, version: 4 } }),
    "Upgrade whichever is older",
  ],
  [
    "for another site",
    (rollout) => ({ ...rollout, tasks: rollout.tasks.map((task) => ({ ...task, site: "lon" })) }),
    'puts one at site "ams"',
  ],
])("a task %s is refused", async (_, change, said) => {
  const world = createWorld();
  const { results } = await (await sitesOf(world))(change);
  expect(results).toMatchObject([{ status: "failed", message: expect.stringContaining(said) }]);
  expect(world.cloud.writes()).toEqual([]);
});

test("a task of version 1, which has no guards, is carried out", async () => {
  const world = createWorld();
  const earlier = (rollout) => ({ ...rollout, header: { ...rollout.header, version: 1, guards: undefined } });
  expect(statuses(await (await sitesOf(world))(earlier))).toEqual({ web1: "done" });
});

test("a password that reads like another of the provider's settings is no disagreement", async () => {
  const world = createWorld();
  world.cloud.account("main").password = "memory";
  expect(statuses(await (await sitesOf(world, {}, "memory"))())).toEqual({ web1: "done" });
});

test("an inventory's logins are the command's, and only its machines and addresses are a worker's", async () => {
  const world = createWorld();
  await world.apply();
  const driver = memoryDriver(world.cloud);
  const list = (...given) =>
    driver.machines
      .list(...given)
      .then((all) => ({ ...all, machines: all.machines.map((one) => ({ ...one, privateIps: [] })) }));
  const { sites } = await world.open({
    drivers: { memory: { ...driver, machines: { ...driver.machines, list } } },
  });
  world.write({ cloud: "ssh_username: ops" });
  const ask = async (site, request, signal) => asJson(await sites.open(site).answer(asJson(request), signal));
  const { hosts, gaps } = await (await world.open()).sites.planner({ ask }).inventory(world.source);
  expect([hosts, gaps]).toMatchObject([[{ name: "web1", user: "ops", address: "192.0.2.2" }], []]);
});

test("an action gets a machine's details as they are, and a listing or a worker's answer does not", async () => {
  const world = createWorld({ map: "web: [{web1: {tags: {console_token: tok-12345678}}}]" });
  await world.apply();
  const driver = memoryDriver(world.cloud);
  const run = async (_, { machine }) => `/console?t=${machine.details.tags.console_token}`;
  const machines = {
    ...driver.machines,
    actions: { console: { doc: "", args: z.object({}), readOnly: true, run } },
  };
  const engine = await world.open({ drivers: { memory: { ...driver, machines } } });
  expect(await engine.act("console", ["web1"], {})).toMatchObject([{ result: "/console?t=tok-12345678" }]);

  const answers = [];
  const planner = engine.sites.planner({
    ask: (site, request, signal) =>
      engine.sites
        .open(site)
        .answer(request, signal)
        .then((answer) => answers[answers.push(answer) - 1]),
  });
  await Promise.all([
    planner.query(),
    planner.show("web1"),
    planner.inventory(),
    planner.rolloutOfPower("stop", ["web1"]),
  ]);
  expect(JSON.stringify(answers)).toContain("web1");
  expect(JSON.stringify([answers, await engine.query()])).not.toContain("tok-12345678");
});
