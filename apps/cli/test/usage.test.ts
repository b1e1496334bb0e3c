import { spawnSync } from "node:child_process";
import { openSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describeWith, testData } from "@spindrift/lab/needs";
import { expect, test } from "vitest";
import { BIN, importsOf, project, proxmoxProject, SMALL, spindrift } from "./support.ts";

const driversIn = (urls) => [
  ...new Set(
    urls.flatMap(
      (url) => /\/packages\/(proxmox|ec2|azure|libvirt|saltify|napalm-proxy)\//.exec(url)?.[1] ?? [],
    ),
  ),
];

test("--help and config import no driver, and a Proxmox command imports no other", async () => {
  const others =
    "aws: {driver: ec2, id: FAKE, key: fake-secret, endpoint: 'http://127.0.0.1:1'}\naz: {driver: azurerm}\n";
  const { directory } = await proxmoxProject({
    map: "small: [web]",
    "cloud.providers.d/others.conf": others,
  });
  const drivers = async (...args) =>
    driversIn(await importsOf([...args, "-c", directory], { cwd: directory }));
  expect(await drivers("--help")).toEqual([]);
  expect(await drivers("config", "map")).toEqual([]);
  const loaded = await importsOf(["apply", "map", "-y", "-c", directory], { cwd: directory });
  expect(driversIn(loaded)).toEqual(["proxmox"]);
  // `import { z }` would bring in all of zod, and add a quarter to the start of every command.
  const files = loaded
    .filter((url) => url.startsWith("file:"))
    .map((url) => readFileSync(new URL(url), "utf8"));
  expect(files.some((text) => text.includes("/locales/fr.js"))).toBe(false);
});

test("output to a full disk fails the command, with no stack trace", () => {
  const stdio = ["ignore", openSync("/dev/full", "w"), "pipe"];
  const { status, stderr } = spawnSync(process.execPath, [BIN, "--help"], { stdio, encoding: "utf8" });
  expect(stderr).toMatch(/^error: The output could not be written: ENOSPC.*\n$/);
  expect(status).toBe(1);
});

test("every mistake is reported in one pass with its place, and nothing is asked of the provider", async () => {
  const { sim, run } = await proxmoxProject({
    "cloud.profiles": `${SMALL}  memroy: 2048\n  power: sideways\n`,
    map: "small:\n  - web:\n      vmid: many\nsmal:\n  - db\n",
  });
  const { code, stdout, stderr } = await run("apply", "map", "-y");
  expect(code).toBe(2);
  expect(stdout).toBe("");
  expect(stderr).toMatch(/cloud\.profiles:7.*"memroy".*\n.*Did you mean "memory"/);
  expect(stderr).toMatch(/cloud\.profiles:8.*error: "power"/);
  expect(stderr).toMatch(/map:3.*error: "vmid"/);
  expect(stderr).toMatch(/map:4.*error: .*smal.*\n.*Did you mean "small"/);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(sim.requests).toEqual([]);
});

test("a mistake in a profile that the command does not use is a warning", async () => {
  const { run } = await proxmoxProject({
    "cloud.profiles": `${SMALL}old:\n  provider: gone\n`,
    map: "small: [web]",
  });
  const { code, stderr } = await run("plan", "map");
  expect(code).toBe(0);
  expect(stderr).toMatch(/cloud\.profiles:\d.*warning: .*gone/);
});

test("with no terminal and no -y, a command that would ask fails at once", async () => {
  const { sim, run } = await proxmoxProject({ map: "small: [web]" });
  const { code, stderr } = await run("apply", "map");
  expect(code).toBe(2);
  expect(stderr).toContain("Pass -y");
  expect(sim.writes()).toEqual([]);
});

test("a missing driver offers the line that leaves it out, and the other providers are listed", async () => {
  const { sim, run } = await proxmoxProject({
    "cloud.providers.d/more.conf": "ocean: {driver: digitalocean}",
  });
  sim.addGuest({ name: "web", node: "pve1" });
  const { code, stdout, stderr } = await run("ls");
  expect(code).toBe(1);
  expect(stdout).toMatch(/^NAME +PROVIDER +ID +STATE.*\nweb +lab +100 /);
  expect(stderr).toContain("`ignore_providers: [ocean]`");
  expect((await run("drivers", "--out", "json")).json().drivers).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ name: "digitalocean", status: "missing", providers: ["ocean"] }),
      { name: "proxmox", status: "ready", providers: ["lab"] },
    ]),
  );
});

test("a driver's text cannot drive the terminal, and colour is off without one", async () => {
  const machine = {
    scope: "s",
    id: "1",
    incarnation: "",
    name: "a\u001b[2Jb",
    state: "running",
    status: "",
    size: "",
    image: "",
    privateIps: [],
    publicIps: [],
    details: {},
  };
  const { run } = project({
    cloud: "drivers: {odd: ./odd.mjs}",
    "cloud.providers": "here: {driver: odd}",
    "odd.mjs": `import * as z from ${JSON.stringify(join(import.meta.dirname, "../node_modules/zod/index.js"))};
      const no = () => { throw new Error("unused"); };
      export default { contract: 1, name: "odd", settings: z.object({}), connect: () => ({}), machines: { spec: z.object({}),
        list: async () => ({ machines: [${JSON.stringify(machine)}], gaps: [] }), read: no, create: no, mark: no, destroy: no } };`,
  });
  const { stdout } = await run("ls");
  expect(stdout).toContain("a\\x1b[2Jb");
  expect(stdout).not.toContain("\u001b");
  expect((await run("ls", "--color")).stdout).toContain("\u001b[32mrunning");
});

test.each([
  [["lst"]],
  [["plan"]],
  [["ls", "--out", "xml"]],
  [["ls", "-l", "loud"]],
  [["destroy"]],
  [["plan", "missing.map"]],
])("%j is bad usage", async (args) => {
  const { code, stdout, stderr } = await project({ cloud: "" }).run(...args);
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toContain("error: ");
});

const cases = testData("salt-config");
describeWith([cases], "config prints what Salt read", () => {
  const folders = readdirSync(cases.path, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  test.each(folders.map(({ name }) => name))("%s", async (name) => {
    const directory = join(cases.path, name);
    const expected = JSON.parse(readFileSync(join(directory, "expected.json"), "utf8"));
    const { json } = await spindrift(["config", join(directory, "map"), "-c", directory, "--out", "json"]);
    const { providers, profiles, machines } = json();
    expect({ providers, profiles }).toEqual({ providers: expected.providers, profiles: expected.profiles });
    expect(Object.keys(machines).sort()).toEqual(Object.keys(expected.machines).sort());
    for (const [machine, { settings, ...rest }] of Object.entries(expected.machines)) {
      expect(machines[machine]).toEqual({ ...rest, settings: expect.objectContaining(settings) });
    }
  });
});
