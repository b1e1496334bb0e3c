import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArguments } from "@spindrift/config";
import { text } from "@spindrift/core";
import { expect, test } from "vitest";
import * as z from "zod";
import { proxyOf, setUp as withDevices } from "../devices/support.ts";
import { boxDriver, ROOTS, setUp } from "./support.ts";

const TOUCH = "salt.cmd.run('touch ran', cwd=opts.config_dir)";
const FILES = {
  "salt/own.sls": `{% do ${TOUCH} %}a: test.nop`,
  "salt/map.jinja": "{% set site = {'rack': grains.rack} %}",
  "pillar/top.sls": "base: {a: [a]}",
  "pillar/a.sls": "rack: from-pillar\nsize: 2.0\ndb: {password: hunter2}\nteam: sdb://store/team",
  "store.yaml": "team: {user: ops, token: hunter3}",
  master: `${ROOTS}store: {driver: yaml, files: [store.yaml]}`,
};

test.each([
  [["cmd.run", "echo a | tr a b"], { ok: true, result: "b" }],
  [["cmd.run", "echo no; exit 3"], { ok: false, result: "no" }],
  [["cmd.retcode", "exit 3"], { ok: false, result: 3 }],
  [["test.retcode", "0"], { ok: true, result: true }],
  [["test.arg", "1", "a=b"], { result: { args: [1], kwargs: { a: "b" } } }],
  [["config.get", "rack"], { result: "r1" }],
  [["config.get", "rack", "omit_grains=True"], { result: "from-pillar" }],
  [["config.get", "team:user"], { result: "ops" }],
  [["config.get", "team:token"], { result: "********" }],
  [["config.get", "size"], { result: 2, float: true }],
  [["config.get", "db", "merge=recurse"], { result: { password: "********" } }],
  [["pillar.get", "db|password", "delimiter=|"], { result: "********" }],
  [["defaults.merge", "{a: {b: 1}}", "{a: {c: 2}}"], { result: { a: { b: 1, c: 2 } } }],
  [["jinja.load_map", "map.jinja", "site"], { result: { rack: "r1" } }],
  [["slsutil.renderer", "string=a: {{ salt.box.echo(opts.id) }}"], { result: { a: "a a" } }],
  [["match.compound", "a and G@rack:r1"], { result: true }],
  [
    ["file.read"],
    { error: { code: "refused", message: expect.stringContaining('needs the argument "path"') } },
  ],
])("call %j", async (words, expected) => {
  const { one } = await setUp(FILES);
  expect(await one(words)).toMatchObject(expected);
});

test("in test mode only the site's own templates and conditions run commands", async () => {
  const { one, directory } = await setUp({ ...FILES, cloud: "test: True" });
  const touch = `touch ${join(directory, "ran")}`;
  for (const words of [
    ["cmd.run", touch],
    ["cmd.retcode", touch],
    ["slsutil.renderer", `string=a: {{ ${TOUCH} }}`],
    ["file.apply_template_on_contents", `contents=a{{ salt.slsutil.renderer(string="{{ ${TOUCH} }}") }}`],
  ])
    expect((await one(words)).error.message).toContain("does not run in test mode");
  await one(["state.single", "module.run", "x", `cmd.run=['${touch}']`]);
  expect(existsSync(join(directory, "ran"))).toBe(false);
  expect((await one(["state.apply", "own"])).ok).toBe(true);
  expect(existsSync(join(directory, "ran"))).toBe(true);
});

test("a target that stands for another host's minion has none of this host's functions", async () => {
  const box = { ...boxDriver().driver, otherHost: ({ rack }) => (rack === "r1" ? "kvm9" : undefined) };
  const files = { ...FILES, "pillar/a.sls": "where: {{ salt.cmd.run('echo master') }}" };
  const { one, call } = await setUp(files, { drivers: { box } });
  for (const words of [
    ["cmd.run", "id"],
    ["file.file_exists", "/"],
    ["cp.get_file_str", "/etc/hosts"],
    ["state.apply", "own"],
  ])
    expect((await one(words)).error.message).toContain("in Salt it would run on kvm9");
  expect((await one(["pillar.get", "where"])).result).toBe("master");
  expect((await one(["cp.get_file_str", "salt://map.jinja"])).result).toBe(FILES["salt/map.jinja"]);
  expect((await call("b", ["file.directory_exists", "/"])).results[0].result).toBe(true);
});

test("a function that only reads for some arguments counts as a read for those", async () => {
  const cli = {
    doc: "",
    args: z.object({ line: text }),
    readOnly: false,
    onlyReads: ({ line }) => line.startsWith("show"),
    run: async (_, { args }) => args.line,
  };
  const box = { ...boxDriver().driver, functions: { "box.cli": cli } };
  const { one } = await setUp({ cloud: "test: True" }, { drivers: { box } });
  const rendering = (line) =>
    one(["file.apply_template_on_contents", `contents=>{{ salt.box.cli('${line}') }}`]);
  expect((await rendering("show a")).result).toBe(">show a");
  expect((await rendering("reload")).error.message).toContain("may change things with these arguments");
  expect((await one(["box.cli", "show a"])).result).toBe("show a");
  expect((await one(["box.cli", "reload"])).error.message).toContain("test mode");
});

test("a call through a worker cannot choose what runs on the worker's host", async () => {
  async function worker(cloud) {
    const { engine, directory } = await setUp({
      ...FILES,
      cloud,
      "cloud.providers": "a: {driver: box}",
    });
    const site = engine.sites.open("default");
    const { signal } = new AbortController();
    const planner = engine.sites.planner({ ask: (_, request) => site.answer(request, signal) });
    async function send(name, ...words) {
      const { header, tasks } = await planner.rolloutOfCall({ target: "a" }, name, parseArguments(words));
      return JSON.stringify(await site.carryOut({ header, task: tasks[0] }, signal));
    }
    return { send, ran: join(directory, "ran") };
  }
  const { send, ran } = await worker("");
  for (const words of [
    ["cmd.run", `touch ${ran}`],
    ["file.read", "cloud.providers"],
    ["environ.items"],
    ["slsutil.renderer", "string=a: {{ pillar.db.password }}"],
    ["box.render", "salt://own.sls"],
    ["state.single", "test.nop", "x", `onlyif=touch ${ran}`],
    ["state.single", "module.run", "x", `cmd.run=['touch ${ran}']`],
    ["state.apply", "own", "pillar={a: b}"],
  ])
    expect(await send(...words)).toContain("worker_commands: True");
  expect(await send("state.single", "module.run", "x", "pillar.get=['db:password']")).not.toContain(
    "hunter2",
  );
  expect(existsSync(ran)).toBe(false);
  await send("state.apply", "own");
  expect(existsSync(ran)).toBe(true);

  const open = await worker("worker_commands: True");
  await open.send("cmd.run", `touch ${open.ran}`);
  expect(existsSync(open.ran)).toBe(true);
});

test("a device's templates see its proxy in opts, and its pillar's commands run once for a call", async () => {
  const counted =
    "n: {{ salt.cmd.shell('echo x >> runs; echo 5', cwd=opts.config_dir) }}\nfor: {{ opts.id }}-{{ grains.get('model') }}\n";
  const { call, directory } = await withDevices({
    "pillar/r1.sls": proxyOf("h1") + counted.replace("'model')", "'model', 'none')"),
  });
  const source = "contents=>{{ opts.proxy.host }} {{ opts.__cli }} {{ pillar.for }} {{ opts.pillar.n }}";
  expect(await call("r1", "file.apply_template_on_contents", source)).toEqual({
    r1: ">h1 salt-proxy r1-m1 5",
  });
  expect(readFileSync(join(directory, "runs"), "utf8")).toBe("x\n");
});
