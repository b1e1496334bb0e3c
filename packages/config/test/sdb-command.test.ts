import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { load, lookUp } from "./support.ts";

const env = { PATH: process.env.PATH };
const profile = (script: string, more = {}) => ({
  cloud: `run: ${JSON.stringify({ driver: "command", command: ["sh", "script"], ...more })}`,
  script,
});

test("the key is one argument, whatever it holds", async () => {
  const odd = `a b; $(echo x) 'y' "z" *`;
  await lookUp(
    profile(`printf '%s|%s\\n' $# "$1"`),
    "run",
    { [odd]: `1|${odd}`, "-f": /starts with a dash/ },
    env,
  );
  const cloud =
    "run: {driver: command, command: [echo, {key}, last]}\nline: {driver: command, command: echo a}";
  await lookUp({ cloud }, "run", { first: "first last" }, env);
  await lookUp({ cloud }, "line", { b: "a b" }, env);
});

test.each([
  ["printf ' a\\nb \\n\\n'", {}, "k", " a\nb \n"],
  ["printf '0123\\r\\nuser: b\\n'", { format: "line" }, "k", "0123"],
  [`echo '{"a": [{"v": 3006.10}]}'`, { format: "json" }, "a:0:v", 3006.1],
  [`echo '[8006.0, 12345678901234567890]'`, { format: "json" }, "0", 8006],
  [`echo '[8006.0, 12345678901234567890]'`, { format: "json" }, "1", "12345678901234567890"],
  [`echo "{$1: {b: 2}}"`, { format: "yaml", command: ["sh", "script", "{key}"] }, "a:a", { b: 2 }],
  ["echo 'a: 1'", { format: "yaml" }, "b", /is not set \| The output of sh has no b/],
  ["echo $WORD", { env: { WORD: "given" } }, "k", "given"],
  ["echo 'k is not here' >&2; exit 1", { not_found: "is not here" }, "k?optional", null],
  ["exit 1", { not_found: "" }, "k?default=x", "x"],
  ["echo locked >&2; exit 1", { not_found: "" }, "k?optional", /sh exited with code 1: locked/],
  ["echo s3cret; echo 'bad s3cret' >&2; exit 3", {}, "k?optional", /exited with code 3: bad \*{8} \|/],
  ["kill -TERM $$", { not_found: "" }, "k?optional", /was ended by signal 15/],
  ["true", {}, "password", /is empty/],
  ["yes", {}, "k", /more than the limit of 16 MiB/],
  ["printf '\\377'", {}, "k", /not UTF-8/],
  ["echo s3cret", { format: "json" }, "k", /the output of sh is not valid JSON \|/],
  ["echo 'a: [s3cret'", { format: "yaml" }, "k", /the output of sh is not valid YAML at line \d \|/],
  ["", { command: ["no-such-program"] }, "k?optional", /the program "no-such-program" was not found/],
  ["printf 'web\\n`-- root\\n'", { format: "line" }, "web", /lists a folder/],
  ["", { command: ["sh", "-c", "echo {key}"] }, "k", /must be a whole argument/],
  ["", { command: "cat f | head" }, "k", /no shell reads it/],
  ["", { fromat: "json" }, "k", /fromat/],
])("%s with %j", async (script, more, key, outcome) => {
  await lookUp(profile(script, more), "run", { [key]: outcome }, env);
});

test("a program that hangs is ended, with what it started", async () => {
  const files = {
    ...profile("sleep 60 & echo $! > pid; wait", { timeout: 0.3 }),
    map: "web: [a: {x: sdb://run/k}]",
  };
  const { said, directory } = await load(files, env);
  expect(said).toEqual([expect.stringMatching(/sh did not end within 0.3 s/)]);
  const status = `/proc/${readFileSync(join(directory, "pid"), "utf8").trim()}/cmdline`;
  await expect.poll(() => readFile(status, "utf8").catch(() => "")).toBe("");
});

test("one run serves a file, and different keys are read side by side", async () => {
  const map = "web: [a: {x: sdb://run/a, y: sdb://run/b}]";
  const providers = "pve: {driver: proxmox, url: sdb://run/a}";
  const whole = profile("echo ran >> runs; echo '{a: 1, b: 2}'", { format: "yaml" });
  const { values, directory } = await load({ ...whole, map, "cloud.providers": providers }, env);
  expect([values, readFileSync(join(directory, "runs"), "utf8")]).toMatchObject([{ x: 1, y: 2 }, "ran\n"]);
  const meeting = profile("touch $1; until [ -e a -a -e b ]; do sleep 0.01; done; echo $1");
  expect((await load({ ...meeting, map }, env)).values).toMatchObject({ x: "a", y: "b" });
});

test("a profile in pillar or in a store runs nothing", async () => {
  const running = "{driver: command, command: [echo]}";
  const { said } = await load(
    {
      cloud:
        "pillar_roots: {base: [pillar]}\nstore: {driver: yaml, files: [store.yml]}\nstored: sdb://store/run",
      "store.yml": `run: ${running}`,
      "pillar/top.sls": "base: {'*': [all]}",
      "pillar/all.sls": `own: ${running}\nword: sdb://own/k`,
      map: "web: [a: {x: {{ pillar.word }}, y: sdb://stored/k}]",
    },
    env,
  );
  expect(said).toEqual([
    expect.stringMatching(/comes from pillar may not run/),
    expect.stringMatching(/comes from sdb may not run/),
  ]);
});

test.each([
  ["pillar.a.x", "a"],
  ["pillar['a']", "a"],
  ["pillar.get('b', {})", "b"],
  ["salt.pillar.get('a:' ~ 'x')", "a"],
  ["salt['config.get']('b')", "b"],
  ["'a' in pillar", ""],
  ["pillar['a' if false else 'b']", "ab"],
  ["pillar | json", "ab"],
  ["salt['pillar.get']('%s:x' % 'a')", "ab"],
  ["salt['pillar.items']()", "ab"],
])("%s reads the pillar's addresses under %j", async (expression, keys) => {
  const { said, directory } = await load(
    {
      ...profile("echo $1 >> runs; echo word"),
      runs: "",
      master: "pillar_roots: {base: [pillar]}\nunused: sdb://run/c",
      "pillar/top.sls": "base: {'*': [all]}",
      "pillar/all.sls": "a: {x: sdb://run/a}\nb: sdb://run/b",
      map: `web: [m: {x: {{ (${expression}) | json }} }]`,
    },
    env,
  );
  const runs = readFileSync(join(directory, "runs"), "utf8").split("\n").sort().join("");
  expect([said, runs]).toEqual([[], keys]);
});

test("a profile named like a secret hides only its own credentials", async () => {
  const { config } = await load({
    cloud: "pass: {driver: command, command: [pass, show], env: {API_TOKEN: t0ken}}",
  });
  expect(config.secrets).toEqual(["t0ken"]);
});
