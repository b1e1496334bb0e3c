import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { describeWith, pythonTool } from "@spindrift/lab/needs";
import { expect, test, vi } from "vitest";
import { highstate } from "../src/output/salt/highstate.ts";
import { project } from "./support.ts";

const DRIVER = `
import { existsSync, writeFileSync } from "node:fs";
import { z } from ${JSON.stringify(pathToFileURL(createRequire(import.meta.url).resolve("zod")))};
export default {
  contract: 1,
  name: "disk",
  settings: z.object({ hangs: z.boolean().default(false) }),
  connect: (settings, { target }) => ({ ...settings, target }),
  ping: ({ hangs }) => new Promise((resolve) => hangs || resolve()),
  functions: { "disk.echo": { doc: "Echo.", args: z.looseObject({ first: z.unknown() }), readOnly: true, run: async (_, { args }) => args } },
  states: {
    "disk.touched": {
      doc: "Touch.",
      args: z.object({}),
      read: async ({ target }, { name }) => existsSync(target + name),
      diff: ({ current }) => ({ pending: !current, comment: "Looked", changes: current ? {} : { made: true } }),
      apply: async ({ target }, { name }) => (writeFileSync(target + name, ""), { comment: "Made", changes: { made: true } }),
    },
  },
};`;

const lab = () =>
  project({
    cloud: "drivers: {disk: ./disk.mjs}",
    "disk.mjs": DRIVER,
    master: "file_roots: {base: [salt]}\npillar_roots: {base: [pillar]}",
    "cloud.providers":
      "kvm1.lab: {driver: disk}\nkvm2.lab: {driver: disk}\nslow: {driver: disk, hangs: true, timeout: 600}",
    "salt/_modules/site.mjs": `export default ({ object }) => ({ stray: { doc: "", args: object({}), readOnly: true,
      run: (_, { call }) => (call("net.nope", [], {}), new Promise((done) => setTimeout(done, 20, 1))) } });`,
    "salt/good.sls": "one: disk.touched",
    "salt/mixed.sls": "include: [good]\nnginx: pkg.installed",
  });

test("a promise that a module forgot is a warning, not a crash", async () => {
  const { code, stderr } = await lab().run("call", "kvm1.lab", "site.stray");
  expect([code, stderr]).toEqual([
    0,
    expect.stringMatching(/^warning: an error was not handled: .*net.nope/),
  ]);
});

test("JSON is one document by target, with Salt's reading of arguments", async () => {
  const { code, json } = await lab().run(
    "call",
    "-L",
    "kvm1.lab,kvm2.lab",
    "disk.echo",
    "5",
    "a={b: [no]}",
    "--out",
    "json",
  );
  const answer = { first: 5, a: { b: [false] } };
  expect([code, json()]).toEqual([0, { "kvm1.lab": answer, "kvm2.lab": answer }]);
});

test("results stream while another target hangs, and Ctrl-C names it", async () => {
  const { child, output, ended } = lab().start("call", "*", "test.ping");
  await vi.waitFor(() => expect(output.stdout).toBe("kvm1.lab:\n    True\nkvm2.lab:\n    True\n"), 60_000);
  child.kill("SIGINT");
  expect(await ended).toMatchObject({
    code: 130,
    stdout: expect.stringContaining("slow:\n    ERROR: Stopped"),
  });
});

test("a preview runs nothing", async () => {
  const { code, json } = await lab().run(
    "call",
    "-C",
    "G@driver:disk and not kvm2*",
    "--preview",
    "--out",
    "json",
  );
  expect([code, json()]).toEqual([0, ["kvm1.lab", "slow"]]);
});

test("--delimiter stands for the colon", async () => {
  const { json } = await lab().run(
    "call",
    "-G",
    "id%kvm1*",
    "--delimiter",
    "%",
    "--preview",
    "--out",
    "json",
  );
  expect(json()).toEqual(["kvm1.lab"]);
});

test.each([
  [["slow", "test.ping", "-t", "0.1"], 1, /No answer within 0.1 s/],
  [["web*", "test.ping"], 1, /No target matches/],
  [["kvm*", "test.pign"], 2, /Did you mean "test.ping"/],
  [["-L", "-E", "a", "test.ping"], 2, /cannot be used with/],
  [["kvm*", "state.apply", "mixed"], 2, /mixed\.sls:2:1: error: "nginx".*pkg\.installed/],
])("%j exits with %i", async (args, expected, message) => {
  const { code, stdout, stderr } = await lab().run("call", ...args);
  expect(stdout + stderr).toMatch(message);
  expect(code).toBe(expected);
});

test("states are predicted, applied without the unsupported, and then clean", async () => {
  const { run } = lab();
  const apply = (...args) => run("call", "kvm1*", "state.apply", ...args);
  expect((await apply("good", "test=True")).stdout).toContain("Succeeded: 1 (unchanged=1, changed=1)");
  expect(await apply("mixed", "--skip-unsupported")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Succeeded: 1 (changed=1)"),
    stderr: expect.stringContaining('skipped "nginx" (pkg.installed)'),
  });
  expect((await apply("good", "--state-output=terse")).stdout).toContain(
    "Name: one - Function: disk.touched - Result: Clean",
  );
});

const salt = pythonTool("salt3006");
describeWith([salt], "beside Salt 3006", () => {
  test("highstate text is the same in every mode", () => {
    const state = (index, result, changes) => [
      `virt_|-id${index}_|-${index % 2 ? "vm" : `id${index}`}_|-running`,
      {
        name: index % 2 ? "vm" : `id${index}`,
        __id__: `id${index}`,
        __run_num__: index,
        result,
        changes,
        comment: "One\ntwo\n",
        start_time: "10:00:00.000000",
        duration: 99.25,
        ...(index === 12 && { warnings: ["Mind the gap. ".repeat(7).trim(), "And the step"] }),
      },
    ];
    const changes = { vm: { started: true, disks: ["a", { size: 1 }], note: "x\ny" } };
    const few = [state(0, true, {}), state(1, true, changes), state(2, null, changes), state(3, false, {})];
    const many = Array.from({ length: 12 }, (_, index) => state(index, true, {}));
    const cases = ["full", "terse", "mixed", "changes", "full_id", "terse_id"].flatMap((mode) =>
      [few, many, []].flatMap((states) =>
        [true, false].map((verbose) => ({ mode, verbose, results: Object.fromEntries(states) })),
      ),
    );
    cases.push({ mode: "full", verbose: true, results: Object.fromEntries([state(12, true, changes)]) });
    const script = `import json, sys, salt.output, salt.output.highstate as out, salt.output.nested as nested
def changes(data, _, opts, **more):
    nested.__opts__ = opts
    return nested.output(data, **more).rstrip()
salt.output.out_format = changes
def text(case):
    out.__opts__ = {"color": False, "state_output": case["mode"], "state_verbose": case["verbose"], "state_output_profile": True}
    return out.output({"kvm1": case["results"]})
print(json.dumps([text(case) for case in json.load(sys.stdin)]))`;
    const theirs = execFileSync(salt.path, ["-W", "ignore", "-c", script], {
      input: JSON.stringify(cases),
      encoding: "utf8",
    });
    expect(
      cases.map(({ results, ...style }) => highstate((_, text) => text, "kvm1", results, style)),
    ).toEqual(JSON.parse(theirs));
  });
});
