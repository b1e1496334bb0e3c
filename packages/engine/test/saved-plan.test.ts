import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createWorld, PROFILES, PROVIDERS, statuses } from "./world.ts";

const MAP = `
web:
  - db: {size: large}
  - web1: {requires: [db], userdata_file: boot.txt, password: guest-password, tags: {team: {{ salt['sdb.get']('sdb://env/TEAM') }} }}
`;

/** `db` exists with another size, and `web1` does not. */
function setUp() {
  const files = { cloud: "env: {driver: env}", "boot.txt": "echo hello" };
  const world = createWorld({ map: MAP, files, engine: { env: { TEAM: "first-team" } } });
  const db = world.cloud.addServer({ name: "db", image: "debian", size: "small" });
  const save = async (engineOptions = {}) =>
    JSON.parse(
      JSON.stringify(
        (await world.prepare({ stack: "shop", adopt: true, restart: true }, engineOptions)).plan,
      ),
    );
  return { ...world, db, save, confirm: async (saved) => (await world.open()).confirmPlan(saved) };
}

test("a version 1 plan from an earlier release is applied, and today's plan still has all its fields", async () => {
  const world = setUp();
  const text = readFileSync(join(import.meta.dirname, "fixtures/plan-v1.json"), "utf8");
  const saved = JSON.parse(text.replaceAll("/etc/salt", world.directory));
  const {
    digest: _,
    inputs: __,
    ...fields
  } = JSON.parse(JSON.stringify(saved).replace('"team":"********"', '"team":"first-team"'));
  expect(await world.save()).toMatchObject(fields);

  const engine = await world.open();
  const outcome = await world.clock.drive(engine.apply(await engine.confirmPlan(saved)));
  expect(statuses(outcome)).toEqual({ db: "done", web1: "done" });
  expect(world.server("db").size).toBe("large");
  expect(world.server("web1").mark).toContain("stack=shop");
});

test("a plan from the first release sends its user data as that rendered it, and leaves nothing to replace", async () => {
  const boot = `{% set d = {'b': ['é'], 'a': 'x\\ny'} %}{{ d | tojson }} {{ d | json }} {{ d }} {{ d | yaml(False) }}
{% include 'part' %}{{ opts.get('image', 'none') }} {{ salt['config.get']('user', 'ubuntu') }}{% if true -%}\n{%- endif -%}\n`;
  const world = setUp();
  const map = MAP.replace("boot.txt,", "boot.txt, userdata_template: jinja,");
  world.write({ map, "boot.txt": boot, part: "included\n" });
  const text = readFileSync(join(import.meta.dirname, "fixtures/plan-v1.json"), "utf8");
  const saved = JSON.parse(text.replaceAll("/etc/salt", world.directory));
  // As that release made it from these files.
  saved.inputs.userdata.web1 = "cd9e17bb3b4c5a24d93dc4c75191c9a2";

  const engine = await world.open();
  await world.clock.drive(engine.apply(await engine.confirmPlan(saved)));
  expect(world.server("web1").guest.userdata).toMatch(/^\{"a": .*\nincluded\nnone ubuntu$/s);
  expect((await world.plan()).steps.flatMap(({ changes = [] }) => changes)).toEqual([]);
});

test("a refusal for another action names what the machine did", async () => {
  const world = createWorld({ map: "web: [{web1: {power: running}}]" });
  await world.apply();
  const saved = JSON.parse(JSON.stringify(await world.plan()));
  world.server("web1").power = "off";
  await expect((await world.open()).confirmPlan(saved)).rejects.toThrow(
    /now update.*state was "running", and is now "stopped"/s,
  );
});

test.each([
  ["db: the machine's state was", ({ db }) => Object.assign(db, { power: db.power === "on" ? "off" : "on" })],
  ['db: the change to "size" was', ({ db }) => Object.assign(db, { size: "medium" })],
  ["web1: the action was create, and is now update", ({ cloud }) => cloud.addServer({ name: "web1" })],
  [
    "db: the machine's incarnation was",
    ({ cloud, db }) => cloud.account().servers.set(db.id, { ...db, serial: db.serial + 10 }),
  ],
  ['provider "one": cannot be read in full', ({ cloud }) => cloud.addServer({ name: "x", damaged: true })],
  ["web1: its user data has changed", ({ write }) => write({ "boot.txt": "echo goodbye" })],
  [
    'web1: "image" was "debian", and is now "alpine"',
    ({ write }) => write({ "cloud.profiles": PROFILES.replace("debian", "alpine") }),
  ],
  ["web2: has joined the map", ({ write }) => write({ map: `${MAP}  - web2\n` })],
  [
    'provider "one": its settings have changed',
    ({ write }) =>
      write({ "cloud.providers": PROVIDERS.replace("account: main", "account: main, timeout: 5") }),
  ],
])("it is refused when %s", async (message, move) => {
  const world = setUp();
  const saved = await world.save();
  move(world);
  await expect(world.confirm(saved)).rejects.toMatchObject({
    code: "stale-plan",
    message: expect.stringContaining(message),
  });
  expect(world.cloud.writes()).toEqual([]);
});

test("no credential, order of keys or unrelated machine has any effect on a plan", async () => {
  const world = setUp();
  const saved = await world.save();
  world.cloud.account().password = "rotated-password";
  world.cloud.addServer({ name: "bystander" });
  world.write({
    "cloud.providers": "one: {password: rotated-password, account: main, driver: memory}",
    "cloud.profiles": "web: {deploy: False, image: debian, provider: one}",
    map: MAP.replace("guest-password", "abc"),
  });
  expect(await world.save()).toEqual(saved);
  expect(JSON.stringify(saved)).not.toMatch(/-password|hello/);
});

test.each([
  [
    "an action",
    (plan) => Object.assign(plan.steps[0], { action: "destroy" }),
    "was destroy, and is now update",
  ],
  ["a machine", (plan) => Object.assign(plan.steps[0].machine, { id: "other" }), `id was "other"`],
  ["a missing step", (plan) => plan.steps.pop(), "was absent, and is now create"],
  [
    "a repeated step",
    (plan) => plan.steps.unshift({ ...plan.steps[0], action: "none" }),
    "a key is repeated",
  ],
  ["an option", (plan) => Object.assign(plan.options, { replace: ["db"] }), "was update, and is now replace"],
  ["an unknown option", (plan) => Object.assign(plan.options, { force: true }), "not a saved plan (options"],
  ["a scope", (plan) => Object.assign(plan.providers.one, { scope: "other" }), "made for other"],
  ["the version", (plan) => Object.assign(plan, { version: 2 }), "has version 2"],
])("a file with %s edited is refused", async (_, edit, message) => {
  const world = setUp();
  const saved = await world.save();
  edit(saved);
  await expect(world.confirm(saved)).rejects.toThrow(message);
});

test("what is not compared is not taken from the file either", async () => {
  const world = setUp();
  const saved = await world.save();
  const edited = structuredClone(saved);
  Object.assign(edited.steps[0].machine, { handle: { node: "other" }, privateIps: ["192.0.2.99"] });
  expect(await world.confirm(edited)).toEqual(saved);
});
