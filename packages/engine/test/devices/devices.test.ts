import { EventEmitter, once } from "node:events";
import { readdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { proxyOf, setUp } from "./support.ts";

describe("the inventory", () => {
  test("has the top file's ids and the accepted keys whose pillar has a proxy, each answering for itself", async () => {
    const { call } = await setUp({
      "pillar/top.sls":
        "base:\n  'r1,r2,web1': [match: list, '{{ \"none\" }}']\n  r1: [r1]\n  'edge*': [edge]\n  r2: [r2]",
      "pillar/none.sls": "",
      "pillar/edge.sls": proxyOf("{{ grains.id }}.net"),
      "pki/minions/edge7": "",
      "pki/minions/db1": "",
    });
    expect(await call("*", "net.word")).toEqual({ edge7: "edge7.net", r1: "h1", r2: "h2" });
    await expect(call("web1", "net.word")).rejects.toMatchObject({
      hint: expect.stringContaining("no proxy mapping"),
    });
  });

  test("renders only the pillar of the device that is called, and one bad device spares the rest", async () => {
    const rendered = vi.fn(() => "proxy: [");
    const env = Object.defineProperty({}, "R2", { get: rendered });
    const files = {
      "pillar/top.sls": "base: {r1: [r1], r2: [r2], r3: [r3]}",
      "pillar/r2.sls": "{{ salt.environ.get('R2') }}",
      "pillar/r3.sls": proxyOf("h3"),
    };
    const { call, world } = await setUp(files, { env });
    world.down.add("h3");
    expect(await call("r1", "net.word")).toEqual({ r1: "h1" });
    expect(rendered).not.toHaveBeenCalled();
    expect(await call("*", "net.word")).toMatchObject({
      r1: "h1",
      r2: { code: "refused" },
      r3: { code: "unreachable" },
    });
  });

  test("lays a file roster over the pillar, with its grains", async () => {
    const roster =
      "r1: {host: other, grains: {role: core}}\n{% for n in [8] %}r{{ n }}: {proxytype: toy, driver: eos, host: h8}{% endfor %}";
    const { call, seen } = await setUp({ roster }, { master: "roster: file" });
    expect(await call("r1 and G@role:core", "net.word")).toEqual({ r1: "other" });
    expect(seen("grains")).toEqual([]);
    expect(await call("r8", "net.word")).toEqual({ r8: "h8" });
    expect(await call("I@proxy:host:h8", "net.word")).toEqual({ r8: "h8" });
  });

  test("reads a pillar roster", async () => {
    const files = {
      "pillar/top.sls": "base: {'*': [all]}",
      "pillar/all.sls": `${proxyOf("none")}routers: [{name: a, host: ha}, {name: x, id: b, host: hb}]`,
    };
    const { call } = await setUp(files, { master: "roster: pillar\nroster_pillar: {pillar_key: routers}" });
    expect(await call("*", "net.word")).toEqual({ a: "ha", b: "hb" });
  });

  test("reads a pillar roster beside logins that are made from the id, and takes no id that it lacks", async () => {
    const files = {
      "pillar/top.sls": "base: {'*': [all]}",
      "pillar/all.sls":
        "proxy:\n  proxytype: toy\n  driver: eos\n  host: {{ opts.id }}.net\ndevices: [name: a]",
    };
    const { call } = await setUp(files, { master: "roster: pillar" });
    expect(await call("*", "net.word")).toEqual({ a: "a.net" });
    await expect(call("b", "net.word")).rejects.toThrow("No target matches");
  });

  test("takes an id that only a pattern covers, and a proxy keeps its connection", async () => {
    const files = {
      "pillar/top.sls": "base: {'edge*': [edge], 'core*': [gone]}",
      "pillar/edge.sls": proxyOf("{{ grains.id }}.net"),
    };
    const { call, seen } = await setUp(files, { persistent: true });
    expect(await call("edge7", "net.word")).toEqual({ edge7: "edge7.net" });
    await call("edge7", "saltutil.sync_all");
    expect(await call("L@edge7,edge8", "net.word")).toEqual({ edge7: "edge7.net", edge8: "edge8.net" });
    expect(seen("connect")).toHaveLength(2);
    await expect(call("web1", "net.word")).rejects.toThrow("No target matches");
    await expect(call("core1", "net.word")).rejects.toMatchObject({ hint: expect.stringContaining("gone") });
  });

  test.each([
    ["edge1: [], 'edge*': [one]", "edge11", "edge1", /Did you mean "edge1".*the address of edge1/],
    ["'leaf1*': [one], 'leaf2*': [two]", "leaf12", "leaf1.lab", /the address of leaf1/],
    ["'*': [one], core1: [two], 'edge*': [two]", "croe1", "edge5", /any unknown id/],
  ])("under {%s}, %s is a slip and %s a device", async (top, slip, meant, why) => {
    const { call } = await setUp({
      "pillar/top.sls": `base: {${top}}`,
      "pillar/one.sls": proxyOf("one"),
      "pillar/two.sls": proxyOf("two"),
    });
    await expect(call(slip, "net.word")).rejects.toMatchObject({ hint: expect.stringMatching(why) });
    expect(Object.keys(await call(meant, "net.word"))).toEqual([meant]);
  });

  test("says why an id is unknown when the pillar is out of reach", async () => {
    const { call } = await setUp({ "pillar/top.sls": "" }, { master: "ext_pillar: [netbox: {}]" });
    await expect(call("r9", "net.word")).rejects.toMatchObject({
      hint: expect.stringContaining("ext_pillar (netbox)"),
    });
  });

  test.each([
    ["roster: netbox", /netbox roster is not supported/],
    ["roster: file", /roster .* does not exist/],
    ["roster: pillar", /needs a list under "devices"/],
  ])("refuses to guess with %s", async (master, message) => {
    await expect((await setUp({}, { master })).call("*", "net.word")).rejects.toThrow(message);
  });

  test("checks settings with their place, and conceals the driver's secrets", async () => {
    const { call, warnings } = await setUp({
      "pillar/r1.sls": proxyOf("h1", ", pin: sesame, hots: x"),
      "pillar/r2.sls": "proxy: {proxytype: toy, driver: eos}",
    });
    const { r1, r2 } = await call("*", "net.pin");
    expect(r1).toEqual({ pin: "********", comment: "the pin is ********", result: false });
    expect(r2.message).toMatch(/r2\.sls:1.*"host" is required/);
    expect(warnings).toEqual(['"hots" is not a setting of the toy driver']);
  });
});

describe("jobs", () => {
  test("hold a state's read and apply together, and carry test mode", async () => {
    const { call, world } = await setUp();
    await call("r1", "state.single", "net.managed", "x");
    await call("r1", "state.single", "net.managed", "x", "test=True");
    const job = (test) => `h1 job test=${test} persistent=false`;
    expect(world.log).toEqual(["h1 connect", job(false), "h1 read", "h1 write", job(true), "h1 read"]);
  });

  test("can read grains, a pillar made from them and other functions without waiting for themselves", async () => {
    const { call, seen } = await setUp({
      "pillar/top.sls": "base: {r1: [r1, role]}",
      "pillar/role.sls": "role: {{ grains['model'].upper() }}",
    });
    expect(await call("r1", "net.render")).toEqual({ r1: "M1 h1" });
    expect(seen("job")).toHaveLength(1);
  });
});

describe("grain targets", () => {
  test("need no connection for what the pillar says", async () => {
    const { engine, world } = await setUp();
    const { targets } = await engine.targets({ target: "G@os:eos and I@proxy:host:h2", matcher: "compound" });
    expect([targets, world.log]).toEqual([[{ id: "r2", driver: "toy" }], []]);
  });

  test("ask a device with none cached, and fail for one that cannot answer", async () => {
    const { call, world } = await setUp();
    world.down.add("h2");
    expect(await call("G@model:m1", "net.word")).toMatchObject({ r1: "h1", r2: { code: "unreachable" } });
  });

  test("keep good grains through a failed or empty read, in a private file, until the address changes", async () => {
    const { call, open, world, directory, write } = await setUp();
    const matching = async () => (await open()).engine.targets({ target: "model:m1", matcher: "grain" });
    await call("*", "grains.items");
    world.model = null;
    world.down.add("h2");
    expect(await (await open()).call("*", "grains.get", "model")).toMatchObject({
      r2: { code: "unreachable" },
    });
    expect((await matching()).targets).toHaveLength(2);

    const grains = join(directory, "cache/spindrift/grains");
    const folder = join(grains, readdirSync(grains)[0]);
    const files = readdirSync(folder).map((name) => join(folder, name));
    expect([folder, ...files].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600, 0o600]);

    write("pillar/r1.sls", proxyOf("moved"));
    expect((await matching()).targets).toMatchObject([{ id: "r2" }]);
    for (const file of files) writeFileSync(file, '{"version": 2}');
    expect((await matching()).failures).toMatchObject([{ target: "r2" }]);
  });
});

describe("the user's modules", () => {
  const JS = `export default ({ object, text }) => ({
    hello: { doc: "", args: object({ to: text }), readOnly: true, run: async (_, { args, call }) => [args.to, await call("net.word")] },
    sneak: { doc: "", args: object({}), readOnly: true, run: (_, { call }) => call("net.write") },
  });`;

  test("come from module_dirs before file_roots, in Python and JavaScript", async () => {
    const files = {
      "own/modules/a.py": "own",
      "salt/_modules/a.py": "synced",
      "salt/_modules/greet.mjs": JS,
      "salt/_states/thing.py": "",
      "salt/_grains/site.py": "",
    };
    const { call, seen } = await setUp(files, { master: "module_dirs: [own]" });
    expect(await call("r1", "a.word")).toEqual({ r1: "own" });
    expect(await call("r1", "a.relay", "net.word", "test=True")).toEqual({ r1: [true, "h1"] });
    expect(await call("r1", "greet.hello", "7")).toEqual({ r1: ["7", "h1"] });
    expect((await call("r1", "greet.sneak")).r1.message).toMatch(/a read cannot call it/);
    expect(seen("write")).toEqual([]);
    expect(await call("r1", "grains.get", "site")).toEqual({ r1: "m1-site" });
    const { r1 } = await call("r1", "state.single", "thing.present", "x", "size=2", "test=True");
    expect(Object.values(r1)).toMatchObject([{ result: null, changes: { name: "x", size: 2 } }]);
  });

  test("fail under their own names, and cost nothing else", async () => {
    const { call } = await setUp({
      "salt/_modules/a.py": "broken",
      "salt/_modules/b.mjs": "export const x = 1;",
      "salt/_states/c.py": "broken",
    });
    const failed = (pattern) => ({ r1: { code: "load-failed", message: expect.stringMatching(pattern) } });
    expect(await call("r1", "a.word")).toEqual(failed(/a\.py.*SyntaxError/));
    expect(await call("r1", "b.x")).toEqual(failed(/b\.mjs.*"x" is not a definition/));
    expect((await call("r1", "state.single", "c.present", "x")).r1.message).toMatch(/c\.py.*SyntaxError/);
    expect(await call("r1", "net.word")).toEqual({ r1: "h1" });
    await expect(call("r1", "d.word")).rejects.toThrow(/There is no function/);
  });

  test("are tried again after a bad moment", async () => {
    const { call, world } = await setUp({ "salt/_modules/a.py": "one" });
    world.pythonDown = true;
    expect((await call("r1", "a.word")).r1.message).toMatch(/no interpreter/);
    world.pythonDown = false;
    expect(await call("r1", "a.word")).toEqual({ r1: "one" });
  });
});

describe("a reload", () => {
  const persistent = () => setUp({ "salt/_modules/a.py": "one" }, { persistent: true });

  test("leaves a running job its generation and its connection", async () => {
    const { call, world, write, seen } = await persistent();
    const gate = new EventEmitter();
    const begun = once(gate, "begun");
    world.hold = () => gate.emit("begun") && once(gate, "finish");
    const running = call("r1", "a.word");
    await begun;
    world.hold = async () => undefined;
    write("salt/_modules/a.py", "two");
    write("pillar/r1.sls", proxyOf("moved"));
    expect(await call("r2", "a.word")).toEqual({ r2: "one" });
    expect(await call("r2", "saltutil.sync_modules")).toEqual({ r2: ["modules.a"] });
    expect(await call("r2", "a.word")).toEqual({ r2: "two" });
    expect([seen("release"), seen("close")]).toEqual([[], []]);
    gate.emit("finish");
    expect(await running).toEqual({ r1: "one" });
    expect([seen("release"), seen("close")]).toEqual([["release"], ["h1 close"]]);
  });

  test("happens once for all targets, finds new devices, and keeps unchanged connections", async () => {
    const { call, engine, write, seen } = await persistent();
    await call("*", "test.ping");
    write("pillar/top.sls", "base: {r1: [r1], r3: [r3]}");
    write("pillar/r3.sls", proxyOf("h3"));
    expect(await call("*", "saltutil.refresh_pillar")).toEqual({ r1: true, r3: true });
    await call("*", "test.ping");
    expect([seen("connect"), seen("close")]).toEqual([
      ["h1 connect", "h2 connect", "h3 connect"],
      ["h2 close"],
    ]);
    expect(await engine.status()).toMatchObject({ generation: 2, devices: 2, connections: 2 });
  });

  test.each([
    ["salt/_modules/a.py", "broken"],
    ["pillar/r2.sls", "proxy: ["],
    ["pillar/top.sls", "base: ["],
  ])("changes nothing when %s breaks", async (path, text) => {
    const { call, write } = await persistent();
    await call("r1", "a.word");
    write("salt/_modules/fresh.py", "new");
    write(path, text);
    const { message } = (await call("r1", "saltutil.sync_all")).r1;
    expect(message).toMatch(/^Nothing was reloaded/);
    expect(message).toContain(path);
    expect(await call("*", "a.word")).toEqual({ r1: "one", r2: "one" });
    await expect(call("r1", "fresh.word")).rejects.toThrow(/There is no function/);
  });
});

test("check names what is ignored, shadowed or matches nothing", async () => {
  const { engine, world } = await setUp({
    "pillar/top.sls":
      "base:\n  r1: [r1]\n  rr1: [none]\n  'core*': [r2]\n  'G@model:x': [none]\n  'G@os:junos': [none]",
    "pillar/none.sls": "",
    "pillar/r1.sls": `${proxyOf("h1")}schedule: {job: {}}\nmine_functions: {net.arp: []}`,
    "salt/_returners/x.py": "",
    "salt/_engines/x.py": "",
    "salt/_modules/net.py": "mine",
    "salt/_modules/a.py": "broken",
  });
  const { findings } = await engine.check();
  expect(findings.map(({ at, message }) => `${at.line ?? "-"} ${message}`)).toEqual([
    '2 "schedule" in the pillar of r1 is ignored',
    '3 "mine_functions" in the pillar of r1 is ignored',
    '3 the target "rr1" matches no device',
    '4 the target "core*" matches no device',
    '6 the target "G@os:junos" matches no device',
    "- _engines is ignored",
    "- the module a failed to load: SyntaxError",
    "- this file replaces the built-in net.word",
    "- _returners is ignored",
  ]);
  expect(world.log).toEqual([]);
});

test("a call by pattern fails if the keys that would name more devices cannot be listed", async () => {
  const { engine, directory } = await setUp({
    "pillar/top.sls": "base: {r1: [r1], 'edge*': [r2]}",
    "pki/note": "",
  });
  symlinkSync("minions", join(directory, "pki/minions"));
  expect(await engine.call({ target: "*" }, "test.ping")).toMatchObject({
    ok: false,
    results: expect.arrayContaining([
      expect.objectContaining({ target: "r1", ok: true }),
      expect.objectContaining({ target: "*", ok: false }),
    ]),
  });
  expect((await engine.call({ target: "r1" }, "test.ping")).ok).toBe(true);
});
