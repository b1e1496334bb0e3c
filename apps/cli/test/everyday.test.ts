import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { loadConfig, openSaltFiles } from "@spindrift/config";
import { scratch } from "@spindrift/lab/scratch";
import { expect, test } from "vitest";
import { listingProject } from "./everyday-support.ts";
import { cluster, project, spindrift } from "./support.ts";

test("init makes the directory, plan says what is missing, and the filled-in starter makes a machine", async () => {
  const { sim, provider } = await cluster();
  const cwd = scratch();
  const run = (...args) => spindrift([...args, "-c", "new/config"], { cwd });
  const made = await run("init", "proxmox");
  expect(made.code, made.stderr).toBe(0);
  expect(made.stdout).toMatch(/cloud.providers.d\/proxmox.conf +url, user, token/);
  expect(made.stdout).toContain("Then run: spindrift plan new/config/proxmox.map -c new/config");

  const plan = await run("plan", "new/config/proxmox.map");
  expect(plan.code).toBe(2);
  expect(plan.stderr).toMatch(/proxmox.conf:\d+:3: error: "url" is required in provider "proxmox"/);

  for (const [name, values] of [
    ["cloud.providers.d/proxmox.conf", provider],
    ["cloud.profiles.d/proxmox.conf", { clone_from: 9000 }],
  ]) {
    const file = join(cwd, "new/config", name);
    const text = readFileSync(file, "utf8");
    expect(statSync(file).mode & 0o077).toBe(0);
    const schema = /^# yaml-language-server: \$schema=(.+)/.exec(text)[1];
    expect(JSON.parse(readFileSync(join(dirname(file), schema), "utf8")).title).toContain("proxmox");
    const fill = (line, key) => (key in values ? `  ${key}: ${JSON.stringify(values[key])}` : line);
    writeFileSync(file, text.replace(/^ {2}#?(\w+):$/gm, fill));
  }
  const applied = await run("apply", "new/config/proxmox.map", "-y");
  expect(applied.code, applied.stderr).toBe(0);
  expect(applied.stderr).not.toContain("warning");
  expect(sim.guests().map(({ config }) => config.name)).toContain("web1");
});

test("the starters of several drivers load side by side, and each plan names what is left to fill in", async () => {
  const { run } = project({});
  const missing = {
    ec2: /"image".*required/,
    azurearm: /"subscription_id" is required/,
    libvirt: /"url" is required/,
  };
  for (const [driver, message] of Object.entries(missing)) {
    const { files } = (await run("init", driver, "--out", "json")).json();
    const { code, stderr } = await run("plan", files.find(({ path }) => path.endsWith(".map")).path);
    expect(code).toBe(2);
    expect(stderr).toMatch(message);
    expect(stderr).not.toContain("warning");
  }
});

test("the starter for devices is a pillar that gives one device its proxy settings", async () => {
  const { run, directory } = project({});
  expect((await run("init", "napalm-proxy")).stdout).toMatch(/pillar\/device1.sls +driver, host, username/);
  const warn = (diagnostics) => expect(diagnostics).toEqual([]);
  const files = openSaltFiles(await loadConfig({ directory }), { warn, conceal: () => undefined });
  expect(await files.pillar({ id: "device1", grains: async () => ({}) })).toEqual({
    proxy: { proxytype: "napalm", driver: null, host: null, username: null },
  });
});

test.each([
  [{ "proxmox.map": "mine" }, "proxmox.map exists"],
  [{ "cloud.providers": "proxmox: {driver: proxmox}" }, 'There is a provider "proxmox" already'],
  [{ cloud: "providers: {lab: {driver: proxmox}}" }, 'sets "providers"'],
])("init writes nothing beside %j", async (files, message) => {
  const { run, directory } = project(files);
  const { code, stderr } = await run("init", "proxmox");
  expect(code).toBe(2);
  expect(stderr).toContain(message);
  expect(existsSync(join(directory, "cloud.providers.d"))).toBe(false);
  for (const [name, text] of Object.entries(files))
    expect(readFileSync(join(directory, name), "utf8")).toBe(text);
});

test("drivers NAME needs no config directory, and shows settings, functions, states and schemas", async () => {
  const run = (...args) => spindrift(["drivers", ...args, "-c", join(scratch(), "absent")]);
  const { code, stdout, stderr } = await run("libvirt");
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(stdout).toMatch(
    /^Provider settings\n {2}url +Required\..*\nFunctions\n.*virt\.vm_state.*\nStates\n.*virt\.running/s,
  );
  expect((await run("ec2", "--schema", "profiles")).json().definitions.block.properties).toHaveProperty(
    "keyname",
  );
  expect(await run("proxmx")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean "proxmox"?'),
  });
});

test("ls warns of machines that no run is finishing", async () => {
  const until = Math.floor(Date.now() / 1000) + 3600;
  const { run } = listingProject([
    { name: "half", mark: "spindrift/1 name=half phase=pending" },
    { name: "busy", mark: `spindrift/1 name=busy phase=pending run=a host=far pid=1 until=${until}` },
    { name: "copy", mark: "spindrift/1 name=half phase=pending" },
    { name: "whole", mark: "spindrift/1 name=whole phase=done" },
  ]);
  expect(await run("ls")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("left 1 machine unfinished: here:half\n"),
  });
  expect((await run("ls", "whole")).stderr).toBe("");
});

test("ls filters, sorts and picks columns", async () => {
  const { run } = listingProject([
    { name: "web10", size: "2 CPU, 2G" },
    { name: "web2", size: "2 CPU, 2G", publicIps: ["198.51.100.7"] },
    { name: "db", size: "16 CPU, 64G", state: "stopped", privateIps: [] },
  ]);
  const names = async (...args) =>
    (await run("ls", "--out", "json", ...args)).json().machines.map(({ name }) => name);
  expect(await names("--sort", "-size,-name")).toEqual(["db", "web10", "web2"]);
  expect(await names("--filter", "size=2 CPU, 2G", "--filter", "addresses!=198.*")).toEqual(["web10"]);
  expect(await names("--filter", "state=paused,stopped", "--filter", "addresses=")).toEqual(["db"]);
  expect((await run("ls", "web*", "--columns", "id,name")).stdout).toBe("ID  NAME\n2   web2\n1   web10\n");
  expect((await run("ls", "web2", "--columns", "addresses", "--out", "json")).json()).toEqual({
    machines: [{ addresses: ["198.51.100.7", "192.0.2.2"] }],
    gaps: [],
  });
  expect(await run("ls", "--sort", "nmae")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"name"?'),
  });
  expect((await run("ls", "--filter", "running")).code).toBe(2);
  expect((await run("ls", "--filter", "state=runing")).stderr).toContain('Did you mean "running"?');
  expect((await run("ls", "db", "--columns", "name,addresses")).stdout).toBe("NAME  ADDRESSES\ndb\n");
});
