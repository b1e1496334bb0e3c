import { PRIVILEGES, TEMPLATES } from "@spindrift/proxmox-sim";
import { expect, test } from "vitest";
import { CLONE, cluster, connectTo } from "./support.ts";

const UNREFERENCED = { "destroy-unreferenced-disks": true };
const lines = (parts) => parts.map(({ fate, kind, id }) => `${fate} ${kind} ${id}`).sort();
const stray = (volid, vmid, content = "images") => ({ volid, vmid, content, size: 1024 });

/** Destroys the guest, and holds `parts` to what the cluster has lost. */
async function destroyAsNamed(sim, pve, machine, args = {}) {
  const parts = await pve.parts(machine, { args });
  const before = sim.volumes().map(({ volid }) => volid);
  await pve.destroy(machine, { args, keep: parts.filter(({ fate }) => fate === "stays") });
  const lost = before.filter((volid) => !sim.volumes().some((volume) => volume.volid === volid));
  const named = parts.filter(({ fate, kind }) => fate === "goes" && /disk|state/.test(kind));
  expect(named.map(({ id }) => id).sort()).toEqual(lost.sort());
  return parts;
}

test("every volume of a virtual machine is named, with its fate", async () => {
  const { sim, pve } = await cluster();
  sim.addStorage({ name: "nas", type: "nfs", shared: true, content: ["images"], size: 2 ** 40 });
  sim.addVolume(stray("shared:vm-999-disk-0", 999));
  sim.addVolume(stray("shared:vm-200-disk-9", 200));
  const config = {
    scsi1: "nas:4",
    scsi2: "shared:vm-999-disk-0",
    scsi3: "/dev/disk/by-id/ata-1",
    ide0: `${TEMPLATES.iso},media=cdrom`,
    ide1: "none,media=cdrom",
    efidisk0: "shared:1",
    tpmstate0: "shared:1",
    unused0: "shared:1",
    virtio0: "shared:1",
  };
  const guest = sim.addGuest({ vmid: 200, name: "db", config });
  const machine = await pve.find("db");
  await pve.act(machine, "create_snapshot", { snapname: "before", vmstate: true });
  Object.assign(guest.pending, { virtio0: null, sata0: "shared:vm-200-disk-6,size=1G" });
  sim.clearRequests();
  const parts = await pve.parts(machine);
  expect(sim.writes()).toEqual([]);
  expect(lines(parts)).toEqual([
    "goes disk nas:200/vm-200-disk-1.raw",
    "goes disk shared:vm-200-cloudinit",
    ...[0, 2, 3, 4, 5, 6].map((index) => `goes disk shared:vm-200-disk-${index}`),
    "goes saved state shared:vm-200-state-before",
    "goes snapshot before",
    `stays ISO image ${TEMPLATES.iso}`,
    "stays disk /dev/disk/by-id/ata-1",
    "stays disk shared:vm-200-disk-9",
    "stays disk shared:vm-999-disk-0",
  ]);
  expect(parts.find(({ id }) => id.startsWith("nas:")).note).toMatch(/scsi1.*4G.*Proxmox deletes/);
  await destroyAsNamed(sim, pve, machine);
  expect(await pve.parts(machine)).toEqual([]);
});

test("a container's bind mounts stay, and stray volumes go only when asked", async () => {
  const { sim, pve } = await cluster();
  sim.addVolume(stray("local-lvm:vm-200-disk-9", 200, "rootdir"));
  sim.addGuest({ vmid: 200, type: "lxc", name: "ct", config: { mp0: "shared:1,mp=/a", mp1: "/srv,mp=/b" } });
  const machine = await pve.find("ct");
  const lift = sim.intercept(
    { path: /local-lvm\/content$/ },
    { status: 500, message: "no such volume group" },
  );
  await expect(pve.parts(machine, { args: UNREFERENCED })).rejects.toThrow("no such volume group");
  lift();
  expect(lines(await destroyAsNamed(sim, pve, machine, UNREFERENCED))).toEqual([
    "goes disk local-lvm:vm-200-disk-9",
    "goes disk shared:vm-200-disk-0",
    "goes disk shared:vm-200-disk-1",
    "stays bind mount /srv",
  ]);
});

test("a volume that another guest uses is not deleted", async () => {
  const { sim, pve } = await cluster();
  sim.addGuest({ vmid: 200, name: "db", config: { scsi1: "shared:4", scsi2: "local-lvm:4" } });
  const machine = await pve.find("db");
  const disk = "shared:vm-200-disk-1";
  await pve.parts(machine);
  for (const [seed, then] of [
    [{ node: "pve2", config: { scsi1: disk } }],
    [{ config: { scsi1: "/dev/pve/vm-200-disk-2" } }],
    [{ config: { scsi1: disk } }, (user) => Object.assign(user.pending, { scsi1: null })],
    [
      { config: { parent: "then" } },
      (user) =>
        user.snapshots.push({
          name: "then",
          description: "",
          time: 1,
          withMemory: false,
          config: { scsi1: disk },
        }),
    ],
  ]) {
    const user = sim.addGuest({ vmid: 300, name: "reader", ...seed });
    then?.(user);
    await expect(pve.parts(machine)).rejects.toThrow(/vm-200-disk-\d.*reader \(300\)/);
    await expect(pve.destroy(machine)).rejects.toThrow("reader (300)");
    sim.faults.deleteGuest(300);
  }
  // A local storage of the same name on another node holds other volumes.
  sim.addGuest({ vmid: 300, node: "pve2", config: { scsi1: "local-lvm:vm-200-disk-2" } });
  await pve.parts(machine);

  const plain = sim.addGuest({ name: "plain" });
  sim.faults.nodeOffline("pve2");
  await expect(pve.destroy(machine)).rejects.toThrow(/vm-200-disk-1.*300/);
  expect(sim.writes()).toEqual([]);
  await pve.destroy(await pve.find("plain"));
  expect(sim.guest(plain.vmid)).toBeUndefined();
});

test("a guest that cannot be destroyed is refused before it is stopped, and a hibernated one goes", async () => {
  const { sim, pve } = await cluster({ provider: { lock_timeout: 1 } });
  const guest = sim.addGuest({ vmid: 200, name: "db" });
  const machine = await pve.find("db");
  const setting = (key) => {
    guest.config[key] = "1";
    return () => delete guest.config[key];
  };
  for (const [trouble, refusal] of [
    [() => setting("protection"), "protection"],
    [() => setting("template"), "template"],
    [() => sim.faults.lock(200), "locked (backup)"],
    [() => sim.faults.denyPrivilege("VM.Allocate"), "VM.Allocate on /vms/200"],
    [() => sim.faults.denyPrivilege("VM.PowerMgmt"), "VM.PowerMgmt on /vms/200"],
  ]) {
    const lift = trouble();
    await expect(pve.parts(machine)).rejects.toThrow(refusal);
    await expect(pve.destroy(machine)).rejects.toThrow(refusal);
    lift();
  }
  for (const part of await pve.parts(machine))
    await expect(pve.destroy(machine, { keep: [{ ...part, fate: "stays" }] })).rejects.toThrow(part.id);
  expect(sim.writes()).toEqual([]);

  guest.status = "stopped";
  Object.assign(guest.config, { lock: "suspended", vmstate: "shared:vm-200-state-suspend" });
  expect(lines(await destroyAsNamed(sim, pve, machine))).toContain(
    "goes saved state shared:vm-200-state-suspend",
  );
});

test("a guest that goes while it is being looked at holds up no other's destroy", async () => {
  const { sim, pve } = await cluster();
  sim.addGuest({ vmid: 200, name: "db", pool: "ci", config: { scsi1: "shared:4" } });
  sim.addGuest({ vmid: 201, pool: "ci" });
  sim.grant({ "/pool/ci": PRIVILEGES });
  sim.intercept({ path: /201\/pending$/ }, () => sim.faults.deleteGuest(201));
  await pve.destroy(await pve.find("db"));
  expect(sim.guests()).toEqual([]);
});

test("a disk that is attached while the guest stops is not deleted with it", async () => {
  const { sim, pve } = await cluster();
  const guest = sim.addGuest({ vmid: 200, name: "db" });
  sim.intercept({ path: /stop$/ }, () => void Object.assign(guest.config, { scsi1: "shared:vm-200-disk-5" }));
  await expect(pve.destroy(await pve.find("db"))).rejects.toThrow("vm-200-disk-5");
  expect(sim.guest(200)).toBeDefined();
});

test("memberships go, unless the new guest has them again", async () => {
  const { sim, pve } = await cluster();
  const guest = sim.addGuest({ vmid: 200, name: "db", pool: "shop", ha: true });
  guest.reserved = [{ ip: "192.0.2.7", vnet: "lan" }];
  guest.firewall = { rules: [{ pos: 0, type: "in", action: "ACCEPT" }] };
  sim.addAcl({ path: "/vms/200", ugid: "ann@pve", roleid: "PVEVMUser" });
  sim.addAcl({ path: "/vms/2000", ugid: "bob@pve", roleid: "PVEVMUser" });
  sim.addHaRule({ rule: "apart", resources: "vm:200,vm:201" });
  sim.addBackupJob({ id: "nightly", vmid: "200" });
  sim.addBackupJob({ id: "others", vmid: "2000" });
  sim.addBackupJob({ id: "shop", pool: "shop" });
  sim.addBackupJob({ id: "all", all: 1 });
  sim.addBackupJob({ id: "most", all: 1, exclude: "200" });
  const machine = await pve.find("db");
  const memberships = async (successor) =>
    lines((await pve.parts(machine, { successor })).filter(({ kind }) => kind !== "disk"));
  const lost = [
    "goes address 192.0.2.7",
    "goes HA rule apart",
    "goes firewall 200.fw",
    "goes permission PVEVMUser for ann@pve",
  ];
  expect(await memberships(CLONE)).toEqual(
    [
      ...lost,
      "goes HA resource vm:200",
      "goes backup exclusion most",
      "goes backup job nightly",
      "goes backup job shop",
      "goes pool membership shop",
      "stays backup job all",
    ].sort(),
  );

  const successor = { ...CLONE, vmid: 200, pool: "shop", ha: true };
  const keep = (await pve.parts(machine, { successor })).filter(({ fate }) => fate === "stays");
  expect(lines(keep)).toEqual([
    "stays HA resource vm:200",
    "stays backup exclusion most",
    ...["all", "nightly", "shop"].map((id) => `stays backup job ${id}`),
    "stays pool membership shop",
  ]);
  const jobs = structuredClone(sim.backupJobs());
  await expect(pve.destroy(machine, { keep })).rejects.toThrow("pool membership shop");
  await pve.destroy(machine, { keep, successor });
  const next = await pve.make("db", successor);
  expect(sim.guest("db")).toMatchObject({ vmid: 200, pool: "shop", ha: "started" });
  expect(sim.backupJobs()).toEqual(jobs);

  // Proxmox destroys a replicated guest only with all its jobs.
  sim.addReplicationJob({ id: "200-0", guest: 200, target: "pve2" });
  expect(lines(await pve.parts(next, { successor }))).toEqual(
    expect.arrayContaining(["goes replication job 200-0", "goes backup job nightly"]),
  );
  await expect(pve.destroy(next, { keep, successor })).rejects.toThrow("nightly");
  await pve.destroy(next);
  expect(sim.backupJobs().map(({ id }) => id)).not.toContain("nightly");
});

test("a namesake in another pool or with another id is another machine", async () => {
  const { sim, pve } = await cluster();
  sim.addPool("staging");
  sim.addGuest({ vmid: 200, name: "web1", pool: "prod", node: "pve2" });
  sim.addGuest({ vmid: 201, name: "loose" });
  const [prod, loose] = [await pve.find("web1"), await pve.find("loose")];
  for (const [settings, place] of [
    [{ host: "pve1" }],
    [{ pool: "prod", vmid: "200", cores: "many" }],
    [{ clone: { vmid: 9000 } }],
    [{ pool: "staging", vmid: 300, create: { pool: "prod", vmid: 200 } }],
    [{ pool: "staging" }, "pool prod, not staging"],
    [{ clone: { vmid: 9000, pool: "staging" } }, "pool prod, not staging"],
    [{ vmid: 300 }, "guest 200, not 300"],
    [{ clone: { vmid: 9000, newid: 300 } }, "guest 200, not 300"],
  ]) {
    expect(await pve.elsewhere(prod, settings), JSON.stringify(settings)).toBe(place);
    expect(await pve.elsewhere(await pve.read(prod), settings)).toBe(place);
  }
  expect(await pve.elsewhere(loose, { pool: "staging" })).toBeUndefined();

  const keys = { ...CLONE, pool: "staging" };
  expect(await pve.check("web1", { ...keys, vmid: 200 })).toMatchObject([{ severity: "error", key: "vmid" }]);
  expect(await pve.check("web1", keys)).toEqual([]);
  const staging = await pve.make("web1", keys);
  expect(await pve.elsewhere(staging, keys)).toBeUndefined();
  const guest = sim.guest(Number(staging.id));
  guest.pool = "prod";
  expect(await pve.elsewhere(await pve.find(staging.id), keys)).toBeUndefined();
  guest.pool = "staging";
  expect(await pve.elsewhere(await pve.read(staging), CLONE)).toMatch(/^pool staging/);
  expect(sim.guest(Number(staging.id)).config.description).toMatch(
    /birth=\w+ mark=.*\n\[spindrift-v1 pool=staging\]/,
  );
  expect(await pve.elsewhere(await pve.read(await pve.make("plain", CLONE)), keys)).toBe(
    "no pool, not staging",
  );

  // Without Pool.Audit, Proxmox does not say which pool a guest is in.
  const rights = PRIVILEGES.filter((name) => name !== "Pool.Audit");
  const ask = async (grants, id, pool) => {
    sim.grant(grants);
    const blind = await connectTo(sim);
    return blind.elsewhere(await blind.find(id), { pool });
  };
  expect(await ask({ "/": rights }, staging.id, "staging")).toBeUndefined();
  expect(await ask({ "/": rights }, staging.id, "prod")).toBe("pool staging, not prod");
  expect(await ask({ "/": rights }, loose.id, "prod")).toBeUndefined();
  expect(await ask({ "/pool/prod": rights }, prod.id, "prod")).toBeUndefined();
  expect(await ask({ "/": rights, "/pool/staging": PRIVILEGES }, prod.id, "staging")).toMatch(/not staging/);
  await expect(ask({ "/": rights }, prod.id, "staging")).rejects.toMatchObject({
    hint: expect.stringContaining("Pool.Audit"),
  });
});

test("a clone that Salt made under another id than its profile's is not made again", async () => {
  const { sim, pve } = await cluster();
  sim.addGuest({ name: "web1", vmid: 200 });
  const salt = await pve.find("web1");
  const keys = { clone: true, clone_from: 9000, vmid: 300 };
  await expect(pve.elsewhere(salt, keys)).rejects.toMatchObject({
    hint: expect.stringContaining("`vmid: 200`"),
  });
  const ours = await pve.read(await pve.make("web1", keys));
  expect(await pve.elsewhere(salt, keys)).toBe("guest 200, not 300");
  expect(await pve.elsewhere(ours, { ...keys, vmid: 400 })).toBe("guest 300, not 400");
});
