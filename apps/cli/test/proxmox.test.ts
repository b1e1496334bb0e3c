import { writeFiles } from "@spindrift/lab/scratch";
import { expect, test, vi } from "vitest";
import { proxmoxProject, SMALL } from "./support.ts";

const names = (guests) => guests.map(({ config }) => config.name).sort();
const numbered = (count) => `small:\n{% for i in range(${count}) %}\n  - web{{ i }}\n{% endfor %}\n`;

test("a map is planned without a write, applied, listed, and applied again to no effect", async () => {
  const { sim, run, made, directory } = await proxmoxProject({
    map: "small:\n  - web:\n      requires: [db]\n  - db\n",
  });

  const plan = await run("plan", "map", "--check");
  expect(plan.code, plan.stderr).toBe(3);
  expect(plan.stdout).toContain(directory);
  expect(plan.stdout).toMatch(/\+ web +create on lab, profile small, after db/);
  expect(sim.writes()).toEqual([]);

  const applied = await run("apply", "map", "-y", "--out", "json");
  expect(applied.code, applied.stderr).toBe(0);
  expect(applied.json().results).toMatchObject([
    { name: "web", action: "create", status: "done", machine: { id: "101" } },
    { name: "db", action: "create", status: "done", machine: { id: "100" } },
  ]);
  expect(applied.stderr).toContain("web: created");

  const text = expect.any(String);
  const row = {
    provider: "lab",
    driver: "proxmox",
    state: "running",
    size: text,
    image: text,
    privateIps: [],
    publicIps: [],
  };
  expect((await run("ls", "--out", "json")).json()).toEqual({
    machines: [
      { name: "db", id: "100", ...row },
      { name: "web", id: "101", ...row },
    ],
    gaps: [],
  });

  sim.clearRequests();
  expect((await run("apply", "map")).code).toBe(0);
  expect((await run("plan", "map", "--check")).code).toBe(0);
  expect(sim.writes()).toEqual([]);

  expect((await run("destroy", "-m", "map", "web", "-y")).code).toBe(0);
  expect(names(made())).toEqual(["db"]);
});

test("100 parallel clones, with a rival taking ids and statistics stalled, give exactly 100 running guests", async () => {
  const { sim, run, made } = await proxmoxProject({
    map: numbered(100),
    cloud: "deploy: False\nconcurrency: 100\n",
  });
  sim.faults.stallStatistics();
  sim.faults.rivalTakesId("beforeReply", 7);
  sim.faults.rivalTakesId("insideTask", 7);

  const first = await run("apply", "map", "-y");
  expect(first.code, first.stdout).toBe(0);
  expect(names(made())).toEqual(Array.from({ length: 100 }, (_, i) => `web${i}`).sort());
  expect(made().filter(({ status }) => status === "running")).toHaveLength(100);
  expect(sim.guests().filter(({ createdBy }) => createdBy === "rival")).toHaveLength(14);

  sim.clearRequests();
  expect((await run("apply", "map", "-y")).code).toBe(0);
  expect(sim.writes()).toEqual([]);
});

test("two applies at once make each machine once", async () => {
  const { run, made } = await proxmoxProject({ map: numbered(6) });
  const both = await Promise.all([run("apply", "map", "-y"), run("apply", "map", "-y")]);
  expect(
    both.map(({ code }) => code),
    both.map(({ stdout }) => stdout).join(),
  ).toEqual([0, 0]);
  expect(names(made())).toEqual(["web0", "web1", "web2", "web3", "web4", "web5"]);
});

test("a guest with no name in the listing, on a live node, is found and not made again", async () => {
  const { sim, run } = await proxmoxProject({ map: "small: [db]" });
  sim.faults.stallStatistics();
  sim.addGuest({ name: "db", node: "pve2", config: { cores: 2 } });
  sim.clock.advance(400_000);

  expect((await run("ls", "--out", "json")).json()).toMatchObject({ machines: [{ name: "db" }], gaps: [] });
  expect((await run("apply", "map", "-y")).code).toBe(0);
  expect(sim.writes()).toEqual([]);
});

test("a guest on a dead node is listed as unknown beside the others, and is never taken for absent", async () => {
  const { sim, run, made } = await proxmoxProject({ map: "small: [db]" });
  const hidden = sim.addGuest({ name: "db", node: "pve3" });
  sim.addGuest({ name: "web", node: "pve1" });
  sim.faults.nodeOffline("pve3");
  sim.clock.advance(400_000);

  const listed = await run("ls", "--out", "json");
  expect(listed.code).toBe(1);
  expect(listed.json()).toMatchObject({
    machines: [{ id: String(hidden.vmid), state: "unknown" }, { name: "web" }],
    gaps: [{ provider: "lab", reason: expect.stringContaining("pve3") }],
  });

  const refused = await run("apply", "map", "-y");
  expect(refused.code).toBe(1);
  expect(refused.stdout).toContain("--allow-partial");
  expect((await run("destroy", "db", "-y")).code).toBe(1);
  expect(sim.writes()).toEqual([]);

  expect((await run("create", "small", "other", "--allow-partial")).code).toBe(0);
  expect(names(made())).toEqual(["other"]);
});

test("salt-cloud's machine changes only after --adopt, and restarts only after --restart", async () => {
  const { sim, run } = await proxmoxProject({ map: "small:\n  - db:\n      tags: [sql]\n" });
  sim.addGuest({ name: "db", node: "pve1", status: "running", config: { cores: 1, tags: "theirs" } });

  expect((await run("plan", "map")).stdout).toContain("cores: 1 → 2  (waits for --adopt)");
  await run("apply", "map", "-y");
  expect(sim.writes()).toEqual([]);

  expect((await run("apply", "map", "-y", "--adopt")).stdout).toContain("cores waits for --restart");
  expect(sim.guest("db").config).toMatchObject({ tags: "sql;theirs" });
  expect(Number(sim.guest("db").config.cores)).toBe(1);

  expect((await run("apply", "map", "-y", "--restart")).code).toBe(0);
  expect(Number(sim.guest("db").config.cores)).toBe(2);
  expect(sim.guest("db").status).toBe("running");
  expect((await run("plan", "map", "--check")).code).toBe(0);
});

test("a stack is pruned of what the map no longer names, apart from what is protected", async () => {
  const { sim, run, made, directory } = await proxmoxProject({
    map: "small:\n  - a\n  - b\n  - c: {protect: true}\n",
  });
  sim.addGuest({ name: "bystander", node: "pve1" });
  await run("apply", "map", "-y", "--stack", "shop");
  writeFiles(directory, { map: "small: [a]" });

  expect((await run("apply", "map", "-y", "--prune")).code).toBe(2);
  expect((await run("apply", "map", "-y", "--prune", "--stack", "shop")).code).toBe(0);
  expect(names(made())).toEqual(["a", "c"]);
  expect(sim.guest("bystander")).toBeDefined();

  const refused = await run("destroy", "c", "-y");
  expect(refused.code).toBe(1);
  expect(refused.stdout).toContain("protected");
});

test("an unattended prune of more than half of a stack needs its count", async () => {
  const { sim, run, made, directory } = await proxmoxProject({ map: "small: [a, b, c]" });
  await run("apply", "map", "-y", "--stack", "shop");
  writeFiles(directory, { map: "small: [a]" });
  const prune = (...more) => run("apply", "map", "-y", "--prune", "--stack", "shop", ...more);

  sim.clearRequests();
  for (const { code, stderr } of [await prune(), await prune("--confirm-prune", "1")])
    expect([code, stderr]).toEqual([2, expect.stringContaining("pass --confirm-prune 2")]);
  expect(sim.writes()).toEqual([]);

  expect((await prune("--confirm-prune", "2")).code).toBe(0);
  expect(names(made())).toEqual(["a"]);
  expect((await prune("--confirm-prune", "2")).code).toBe(0);
});

test("an unattended move of what may be another map's machine needs --adopt", async () => {
  const { sim, run, directory } = await proxmoxProject({ map: "small: [web]" });
  await run("apply", "map", "-y");
  writeFiles(directory, { map: "small: [{web: {vmid: 500}}]" });
  const move = (...more) => run("apply", "map", "-y", "--replace", "web", ...more);

  sim.clearRequests();
  const { code, stderr } = await move();
  expect([code, stderr]).toEqual([2, expect.stringContaining('The only web is where profile "small"')]);
  expect(sim.writes()).toEqual([]);

  expect((await move("--adopt")).code).toBe(0);
  expect((await run("ls", "--out", "json")).json().machines).toMatchObject([{ name: "web", id: "500" }]);
});

test("machines are stopped, started, rebooted and shown by name or id, and a repeated name is refused", async () => {
  const { sim, run } = await proxmoxProject();
  await run("create", "small", "web");
  expect((await run("stop", "web")).stdout).toContain("stopped");
  expect(sim.guest("web").status).toBe("stopped");
  expect((await run("start", "lab:100")).code).toBe(0);
  expect((await run("reboot", "web", "100")).code).toBe(0);
  expect(sim.tasks().filter(({ type }) => type === "qmreboot")).toHaveLength(1);
  expect((await run("show", "web", "--out", "json")).json()).toMatchObject({ id: "100", state: "running" });

  sim.addGuest({ name: "web", node: "pve1" });
  sim.clearRequests();
  for (const command of ["stop", "destroy"]) {
    const refused = await run(command, "web", "-y");
    expect(refused.code).toBe(1);
    expect(refused.stdout).toMatch(/Choose one of lab:10\d, lab:10\d/);
  }
  expect(sim.writes()).toEqual([]);
});

test.each([
  ["SIGINT", 130],
  ["SIGKILL", null],
])("after %s in the middle of a create, the next run finishes the same machine", async (signal, code) => {
  const { sim, run, start, made } = await proxmoxProject({
    map: "small:\n  - db\n  - web:\n      requires: [db]\n",
  });
  const release = sim.faults.task("hang", { type: "qmstart" });
  const first = start("apply", "map", "-y");
  await vi.waitFor(() => expect(sim.tasks().map(({ type }) => type)).toContain("qmstart"), 60_000);
  first.child.kill(signal);
  const stopped = await first.ended;
  expect(stopped.code).toBe(code);
  if (code) expect(stopped.stdout).toMatch(/db +lab +interrupted.*\nweb +lab +skipped/);
  expect(names(made())).toEqual(["db"]);

  release();
  expect((await run("apply", "map", "-y", "--out", "json")).json().results).toMatchObject([
    { name: "db", action: "finish", status: "done", machine: { id: "100" } },
    { name: "web", action: "create", status: "done" },
  ]);
});

test("a failure names the machine and the server's reason, skips its dependants and lets the rest go on", async () => {
  const map = "small:\n  - db: {clone_from: 9001, host: pve1}\n  - web: {requires: [db]}\n  - other\n";
  const { sim, run, made } = await proxmoxProject({ map });
  sim.faults.task({ error: "the disk is on fire" }, { type: "qmclone", vmid: 9001 });
  const { code, stdout } = await run("apply", "map", "-y");
  expect(code).toBe(1);
  expect(stdout).toMatch(/db +lab +failed .*the disk is on fire/);
  expect(stdout).toMatch(/web +lab +skipped .*it requires db, which failed/);
  expect(names(made())).toEqual(["other"]);
});

test("no secret is printed at any log level, in any format", async () => {
  const { sim, run } = await proxmoxProject({
    map: "small: [web]",
    "cloud.profiles": `${SMALL}  cipassword: planted-guest-secret\n`,
  });
  const runs = [
    await run("plan", "map", "-l", "debug", "--out", "json"),
    await run("apply", "map", "-y", "-l", "debug"),
    await run("show", "web", "-l", "debug", "--out", "yaml"),
    await run("config", "map", "--out", "nested"),
  ];
  sim.faults.expireToken();
  runs.push(await run("ls", "-l", "debug"));
  expect(runs.map(({ code }) => code)).toEqual([0, 0, 0, 0, 1]);
  const printed = runs.map(({ stdout, stderr }) => stdout + stderr).join();
  expect(printed).toContain("debug: lab:");
  expect(printed).not.toContain("planted-guest-secret");
  expect(printed).not.toContain(sim.token.split("=")[1]);
});

test("a plan shows the end of a long value, where the difference may be", async () => {
  const description = "A long description. ".repeat(8);
  const { sim, run } = await proxmoxProject({ map: `small: [{old: {description: ${description}After}}]` });
  sim.addGuest({ name: "old", config: { description: `${description}Before` } });
  expect((await run("plan", "map")).stdout).toMatch(/Before → .*After/);
});
