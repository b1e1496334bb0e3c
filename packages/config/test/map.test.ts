import { join } from "node:path";
import { expect, test } from "vitest";
import { loadMap } from "../src/index.ts";
import { load, summary } from "./support.ts";

test.each(["", "# none yet\n", "web:\n", "web: []", "web:\n{% for i in [] %}\n  - a\n{% endfor %}"])(
  "%j is an empty map",
  async (map) => expect(await load({ map })).toMatchObject({ names: [], said: [] }),
);

test.each([
  [
    "web:\n  - a:\n    minion:\n      master: m",
    /^map:3 error: "minion" is indented level with the machine "a"/,
  ],
  ["web:\n  a:\n  grains:\n    x: 1", /^map:3 error: "grains" is indented level/],
  ["web:\n  - a:\n  - size: big", /^map:3 error: "size" stands where a machine should/],
  ["web:\n  - a\n      size: big", /^map:2 error: .*no colon/],
  ["web:\n  - a\n    - b", /^map:2 error: this is not one machine's name/],
  ["web: a, b", /^map:1 error: this is not one machine's name/],
  ["web:\n  -\n", /error: this item is empty/],
  ["web: [a]\nweb: [b]", /^map:2 error: the key "web" is repeated/],
  ["- a", /^map:1 error: the file holds a list/],
  ["wbe: [a]", /^map:1 error: .*no profile "wbe" \| Did you mean "web"/],
  ["web: [a: {provider: 'pve:ec2'}]", /error: there is no provider "pve:ec2"/],
  ["web:\n- db1\n- a:\n    requires: db2", /^map:4 error: "a" requires "db2".*Did you mean "db1"/],
  ["web: [a: {requires: b}, b: {requires: c}, c: {requires: b}]", /error: .*cycle: b -> c -> b/],
  ["web: [a: {requires: a}]", /error: .*cycle: a -> a/],
  ["web: [a: {requires: [{b: 1}]}]", /error: requires takes machine names/],
  ["include: [map]", /^map:1 error: the includes form a loop/],
  ["include: [gone]", /^map:1 error: the map gone does not exist/],
  ["#!py\ndef run(): pass", /^map:1 error: the "py" renderer/],
  ["web:\n  - {{ nope }}", /^map:2 error: the template cannot be rendered.*nope/],
])("%j is refused with its cause", async (map, cause) => {
  const { said, problems } = await load({ map });
  expect(said).toEqual([expect.stringMatching(cause)]);
  expect(problems[0]?.subject).toBeUndefined();
});

test("a map is told its place, as in Salt", async () => {
  const map = '{% from tpldir ~ "/zone.jinja" import zone %}web: [{{ zone }}-{{ saltenv }}]';
  expect(await load({ map, "zone.jinja": "{% set zone = 'eu' %}" })).toMatchObject({
    names: ["eu-base"],
    said: [],
  });
});

test("names stay as written, in the order written", async () => {
  const { names, said } = await load({
    map: "web:\n  20:\n  007: {}\n  no:\n  master: {cores: 2}\n  __proto__:",
  });
  expect(said).toEqual([expect.stringMatching(/"master" is indented level/)]);
  expect(names).toEqual(["20", "007", "no", "__proto__"]);
  expect((await load({ map: "web: [007, master: {cores: 2}, 'a b']" })).names).toEqual([
    "007",
    "master",
    "a b",
  ]);
});

test("old spellings work, and the later of two entries wins, each with a warning", async () => {
  const { set, said } = await load({
    "cloud.profiles": "web: {provider: pve}\ndb: {provider: pve}",
    map: "web: [a, b]\ndb:\n  - a: {map_requires: [b]}",
  });
  expect(set.machines[0]).toMatchObject({ name: "a", profile: "db", requires: ["b"] });
  expect(said).toEqual([
    expect.stringMatching(/warning: .*old spelling/),
    expect.stringMatching(/warning: .*again.*map:1/),
  ]);
});

test("includes start at the including map, and are read once", async () => {
  const { names, said } = await load({
    map: "include: [maps/a, maps/b]\nweb: [own: {requires: b}]",
    "maps/a": "include: b\nweb: [a]",
    "maps/b": "web: [b]",
  });
  expect([names, said]).toEqual([["b", "a", "own"], []]);
});

test("salt:// looks in the file roots and nowhere else", async () => {
  const { config, directory } = await load({
    master: "file_roots: {base: [one, two], dev: [dev]}",
    "two/m": "web: [base]",
    "dev/m": "web: [dev]",
    "cloud.maps.d/m": "",
  });
  expect((await loadMap(config, "salt://m")).machines[0]?.name).toBe("base");
  expect((await loadMap(config, "salt://m?saltenv=dev")).machines[0]?.name).toBe("dev");
  expect((await loadMap(config, "salt://../dev/m")).problems[0]?.message).toMatch(/under no file root/);
  expect((await loadMap(config, join(directory, "m"))).problems.map(summary)[0]).toMatch(
    /Did you mean .*cloud.maps.d/,
  );
});

test("origin gives the winning level and line, or the nearest ancestor's", async () => {
  const { set, directory } = await load({
    cloud: "\nimage: i",
    "cloud.profiles": "web:\n  provider: pve\n  disks:\n    - a\n    - b",
    map: "web:\n{% for i in range(3) %}\n  - m{{ i }}:\n      cores: 2\n{% endfor %}",
  });
  const origin = set.machines[2]?.settings.origin ?? expect.unreachable();
  expect(origin(["cores"])).toEqual({ level: "map", file: join(directory, "map"), line: 4 });
  expect(origin(["image"])).toMatchObject({ level: "main", line: 2 });
  expect(origin(["disks", 1, "size"])).toMatchObject({ level: "profile", line: 5, column: 7 });
  expect(origin(["memory"])).toBeUndefined();
});

test("a chain of 10,000 machines loads, and more than 100,000 are refused", async () => {
  const chain = Array.from({ length: 10_000 }, (_, i) => `  - m${i}: {requires: [m${i + 1}]}\n`);
  const { names, said } = await load({ map: `web:\n${chain.join("")}  - m10000` });
  expect([names.length, said]).toEqual([10_001, []]);
  const huge = await load({ map: `web: [${Array.from({ length: 100_001 }, (_, i) => `m${i}`).join()}]` });
  expect([huge.names, huge.said]).toEqual([[], [expect.stringMatching(/limit of 100000 machines/)]]);
}, 60_000);
