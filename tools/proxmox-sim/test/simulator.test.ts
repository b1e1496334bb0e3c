import { readFileSync, writeFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describeWith, testData } from "@spindrift/lab/needs";
import { expect, onTestFinished, test } from "vitest";
import { TEMPLATES } from "../src/index.ts";
import { start } from "./support.ts";

const CLONE = "POST /nodes/pve1/qemu/9000/clone";
const VM = "/nodes/pve1/qemu/100";

test("the statistics tick gives nameless, placeholder, stale and reused names", async () => {
  const { sim, data, row } = await start();
  await data(CLONE, { newid: 100, name: "web", full: 1 });
  sim.clock.advance(1000);
  expect(await row(100)).toEqual({
    id: "qemu/100",
    vmid: 100,
    type: "qemu",
    node: "pve1",
    status: "unknown",
    lock: "clone",
  });
  sim.clock.advance(10_000);
  expect((await row(100)).name).toBe("VM 100");
  sim.clock.advance(10_000);
  sim.faults.deleteGuest(100);
  sim.addGuest({ name: "other", fresh: true });
  expect((await row(100)).name).toBe("web");
  sim.faults.stallStatistics("pve1");
  sim.clock.advance(301_000);
  expect(await row(100)).not.toHaveProperty("name");
  expect(await data("GET /nodes/pve1/qemu")).toContainEqual(expect.objectContaining({ name: "other" }));
});

test("a QEMU clone claims its id inside the task, and a container's before the reply", async () => {
  const { sim, call, data, finish, run } = await start();
  const [first, second] = [await data(CLONE, { newid: 100 }), await data(CLONE, { newid: 100 })];
  expect(await data("GET /cluster/nextid")).toBe("100");
  expect([await finish(first), await finish(second)]).toEqual([
    "OK",
    "unable to create VM 100: config file already exists",
  ]);
  sim.faults.rivalTakesId("insideTask");
  expect(await run(CLONE, { newid: 101 })).toMatch("already exists");
  expect(sim.guest(101).createdBy).toBe("rival");
  await data("POST /nodes/pve1/lxc/9100/clone", { newid: 102 });
  expect(await data("GET /cluster/nextid")).toBe("103");
  expect((await call("POST /nodes/pve1/lxc/9100/clone", { newid: 103 })).reason).toBe("CT is locked (disk)");
  expect((await call("POST /nodes/pve1/qemu/9001/clone", { newid: 103, target: "pve2" })).reason).toMatch(
    "local storage",
  );
});

test.each(["qemu", "lxc"])("a %s guest lives and dies without a violation", async (type) => {
  const { sim, call, data, run } = await start();
  const own =
    type === "qemu"
      ? { scsi0: "local-lvm:8", agent: 1, net0: "virtio,bridge=vmbr0", memory: 2048 }
      : { ostemplate: TEMPLATES.ostemplate, rootfs: "local-lvm:8", net0: "name=eth0,bridge=vmbr0,ip=dhcp" };
  expect(await run(`POST /nodes/pve1/${type}`, { vmid: 100, tags: "B,a,b", description: "hi", ...own })).toBe(
    "OK",
  );
  expect(await run(`POST /nodes/pve1/${type}/100/migrate`, { target: "pve2" })).toBe("OK");
  const at = `/nodes/pve2/${type}/100`;
  expect(await data(`GET ${at}/config`)).toMatchObject({
    tags: "a;b",
    description: type === "qemu" ? "hi" : "hi\n",
  });
  const disk = type === "qemu" ? "scsi0" : "rootfs";
  expect(await run(`POST ${at}/snapshot`, { snapname: "before" })).toBe("OK");
  expect(await run(`PUT ${at}/resize`, { disk, size: "4G" })).toMatch("shrink");
  expect(await run(`PUT ${at}/resize`, { disk, size: "+2G" })).toBe("OK");
  expect(sim.guest(100).config[disk]).toBe("local-lvm:vm-100-disk-0,size=10G");
  for (const verb of ["start", "suspend", "resume", "reboot"])
    expect(await run(`POST ${at}/status/${verb}`)).toBe("OK");
  const interfaces = await data(`GET ${at}/${type === "qemu" ? "agent/network-get-" : ""}interfaces`);
  expect(JSON.stringify(interfaces)).toMatch("198.51.100.10");
  for (const path of ["status/current", "pending", "snapshot"]) await data(`GET ${at}/${path}`);
  const onNode = [
    type,
    "status",
    "tasks",
    "storage",
    "storage/local/content",
    "certificates/info",
    `tasks/${sim.tasks().at(-1).upid}/log`,
  ];
  for (const path of onNode) await data(`GET /nodes/pve2/${path}`);
  for (const path of ["version", "nodes", "cluster/status", "cluster/resources", "access/permissions"])
    await data(`GET /${path}`);
  expect((await call(`DELETE ${at}`)).reason).toMatch("running");
  expect(await run(`POST ${at}/snapshot/before/rollback`)).toBe("OK");
  expect(await run(`DELETE ${at}`)).toBe("OK");
  expect([sim.guests(), sim.violations]).toEqual([[], []]);
});

test("changes wait for a restart, digests guard writes, and the agent comes up in stages", async () => {
  const { sim, call, data, run } = await start();
  sim.addGuest({ name: "web", fresh: true });
  const agent = () => call(`GET ${VM}/agent/network-get-interfaces`);
  expect((await agent()).reason).toBe("QEMU guest agent is not running");
  for (const names of [["lo"], ["lo", "docker0", "eth0"]]) {
    sim.clock.advance(9000);
    expect((await agent()).data.result.map(({ name }) => name)).toEqual(names);
  }
  const { digest } = await data(`GET ${VM}/config`);
  await data(`PUT ${VM}/config`, { cores: 4, digest });
  expect((await call(`PUT ${VM}/config`, { cores: 2, digest })).reason).toMatch("checksum mismatch");
  expect(await data(`GET ${VM}/pending`)).toContainEqual({ key: "cores", value: 1, pending: 4 });
  await run(`POST ${VM}/status/reboot`);
  expect(sim.guest("web").config.cores).toBe("4");
  sim.faults.ignoreShutdown();
  expect(await run(`POST ${VM}/status/shutdown`)).toMatch("got timeout");
  sim.faults.fileLockTimeout(100);
  expect(await run(`POST ${VM}/status/stop`)).toMatch("can't lock file");
  await data("POST /cluster/ha/resources", { sid: "vm:100" });
  sim.clock.advance(20_000);
  sim.faults.delayHa(100_000);
  expect([await run(`POST ${VM}/status/stop`), sim.guest(100).status]).toEqual(["OK", "running"]);
  sim.clock.advance(40_000);
  expect(sim.guest(100).status).toBe("stopped");
  expect((await call(`DELETE ${VM}`)).reason).toMatch("purge");
});

test.each([
  ["warnings", "WARNINGS: 1", [undefined]],
  [{ error: "boom" }, "clone failed: boom", []],
  ["crash", "unexpected status", ["clone"]],
  ["hang", undefined, ["clone"]],
])("a task fault of %j", async (outcome, exitstatus, locks) => {
  const { sim, run } = await start();
  sim.faults.task(outcome, { type: "qmclone" });
  expect(await run(CLONE, { newid: 100 })).toBe(exitstatus);
  expect(sim.guests().map(({ config }) => config.lock)).toEqual(locks);
});

test("transport faults strike before or after the write", async () => {
  const { sim, call, auth } = await start();
  sim.addGuest();
  sim.faults.resetAfter({ method: "PUT" });
  await expect(call(`PUT ${VM}/config`, { name: "a" })).rejects.toMatchObject({ code: "ECONNRESET" });
  sim.faults.badGateway();
  expect((await call(`PUT ${VM}/config`, { name: "b" })).status).toBe(502);
  expect([sim.guest(100).config.name, sim.writes().length]).toEqual(["a", 2]);
  expect((await call("GET /nothing")).status).toBe(501);
  expect((await call(CLONE, { newid: 101 }, { ...auth, "Transfer-Encoding": "chunked" })).status).toBe(501);
  sim.faults.nodeOffline("pve1");
  expect((await call(`GET ${VM}/config`)).status).toBe(595);
  await sim.faults.changeCertificate();
  await expect(call("GET /version", {}, auth).catch(() => call("GET /version"))).rejects.toThrow(
    /certificate/,
  );
});

test("tickets need CSRF tokens and expire, and a token without ACLs sees nothing", async () => {
  const { sim, call, data } = await start({ speed: 100 });
  const { ticket } = await data("POST /access/ticket", { username: sim.user, password: sim.password });
  const cookie = { Cookie: `PVEAuthCookie=${ticket}` };
  expect((await call("GET /version", {}, cookie)).status).toBe(200);
  expect((await call(CLONE, { newid: 100 }, cookie)).reason).toMatch("csrf");
  sim.clock.advance(7_200_000);
  expect((await call("GET /version", {}, cookie)).status).toBe(401);
  sim.faults.tokenWithoutAcls();
  expect(await data("GET /cluster/resources", { type: "vm" })).toEqual([]);
});

test("release 7 resizes at once and keeps the reason out of the body", async () => {
  const { sim, call, data } = await start({ version: 7 });
  sim.addGuest();
  expect(await data(`PUT ${VM}/resize`, { disk: "scsi0", size: "9G" })).toBeNull();
  expect(await call("GET /nodes/pve1/lxc/9100/interfaces")).toEqual({
    status: 501,
    reason: expect.any(String),
    data: null,
  });
});

async function expectRefused(options, mistakes) {
  const { sim, call } = await start(options);
  const { errors } = await call("POST /nodes/pve1/qemu", { vmid: 100, ...mistakes });
  expect(Object.keys(errors).sort()).toEqual(Object.keys(mistakes).sort());
  expect(sim.violations).toHaveLength(Object.keys(mistakes).length);
}

test("common mistakes are refused without the schema", () =>
  expectRefused(
    { schemaPath: false },
    { name: "a_b", tags: "a=b", onboot: "true", sshkeys: "ssh-ed25519 AAAA" },
  ));

const extract = testData("proxmox-api.json");
describeWith([extract], "with the schema", () => {
  test("unknown keys, ranges and property strings are checked", () =>
    expectRefused({}, { colour: "red", cores: 0, net0: "virtio,brige=vmbr0", bios: "none" }));

  test("values that fit its Perl patterns pass", async () => {
    const { sim, run } = await start();
    const params = {
      machine: "q35",
      serial0: "socket",
      net0: "virtio,bridge=vmbr0,trunks=1;2",
      cpu: "host,flags=+aes",
    };
    expect([await run("POST /nodes/pve1/qemu", { vmid: 100, ...params }), sim.violations]).toEqual([
      "OK",
      [],
    ]);
  });

  test("a reply that breaks it is a violation", async () => {
    const folder = await mkdtemp(join(tmpdir(), "proxmox-sim-"));
    onTestFinished(() => rm(folder, { recursive: true }));
    const schema = JSON.parse(readFileSync(extract.path, "utf8"));
    schema.paths["/version"].GET.returns.properties.repoid.type = "integer";
    const schemaPath = join(folder, "schema.json");
    writeFileSync(schemaPath, JSON.stringify(schema));
    const { sim, data } = await start({ schemaPath });
    await data("GET /version");
    expect(sim.violations).toEqual([expect.stringContaining("data.repoid")]);
  });
});
