import { TEMPLATES } from "@spindrift/proxmox-sim";
import { expect, test } from "vitest";
import { CLONE, cluster, MARK } from "./support.ts";

const WINDOWS = { technology: "qemu", host: "pve1", ostype: "win11", machine: "q35", scsi0: "shared:1" };

test.each([
  [8, "9.2+pve1"],
  [9, "10.1"],
])("on version %i, a Windows guest keeps the machine version %s", async (version, pinned) => {
  const { sim, pve } = await cluster({ version });
  const machine = await pve.make("win", WINDOWS);
  const stored = (name = "win") => sim.guest(name).config.machine;
  expect(stored()).toBe(`pc-q35-${pinned}`);
  expect(await pve.diff(machine, WINDOWS)).toEqual([]);
  expect(await pve.diff(machine, { machine: "type=q35" })).toEqual([]);
  await pve.power(machine, "poweroff");
  for (const [declared, value] of [
    ["q35,viommu=intel", `pc-q35-${pinned},viommu=intel`],
    ["pc", `pc-i440fx-${pinned}`],
    ["pc-i440fx-8.1", "pc-i440fx-8.1"],
  ]) {
    const keys = { machine: declared };
    await pve.update(machine, keys, await pve.diff(machine, keys));
    expect([stored(), await pve.diff(machine, keys)]).toEqual([value, []]);
  }
  await pve.make("clone", { ...CLONE, ostype: "win11", machine: "q35" });
  expect(stored("clone")).toBe(`pc-q35-${pinned}`);
});

test("no update or finish takes a disk out of its slot, or changes how it is read", async () => {
  const { sim, pve } = await cluster();
  sim.addStorage({ name: "cloudinit-nas", type: "nfs", shared: true, content: ["images"], size: 2 ** 40 });
  sim.addGuest({ vmid: 300 });
  const config = {
    scsi1: "cloudinit-nas:4",
    ide2: "shared:4",
    efidisk0: "shared:1,efitype=4m",
    tpmstate0: "shared:1",
  };
  const guest = sim.addGuest({ name: "db", status: "stopped", config });
  const before = { ...guest.config };
  const machine = await pve.find("db");
  expect(await pve.diff(machine, { scsi1: "cloudinit-nas:4" })).toEqual([]);
  for (const [field, keys] of [
    ["scsi0", { scsi0: "shared:vm-300-disk-0,size=50G" }],
    ["scsi1", { scsi1: "none,media=cdrom" }],
    ["ide2", { cdrom: TEMPLATES.iso }],
    ["ide2", { ide2: "shared:cloudinit" }],
    ["efidisk0", { efidisk0: "shared:1,efitype=2m" }],
    ["tpmstate0", { tpmstate0: "shared:1,version=v2.0" }],
  ]) {
    expect(await pve.diff(machine, keys)).toMatchObject([{ field, needs: "replace" }]);
    await expect(pve.update(machine, keys, [{ field, needs: "restart" }])).rejects.toThrow(field);
    await pve.finish(machine, keys, false);
  }
  expect(guest.config).toEqual(before);
});

test("an interface keeps what Proxmox gave it", async () => {
  const { sim, pve } = await cluster();
  const net0 = "name=eth0,bridge=vmbr0,ip=dhcp";
  sim.addGuest({ name: "oci", type: "lxc", config: { net0: `${net0},host-managed=1` } });
  expect(await pve.diff(await pve.find("oci"), { net0 })).toEqual([]);
  sim.addGuest({ name: "vm" }).config.net0 = "igb=BC:24:11:00:00:07,bridge=vmbr0";
  expect(await pve.diff(await pve.find("vm"), { net0: "model=igb,bridge=vmbr1" })).toMatchObject([
    { to: expect.stringContaining("BC:24:11:00:00:07") },
  ]);
});

test("a restart does not carry out someone else's pending removal of a disk", async () => {
  const { sim, pve } = await cluster();
  const guest = sim.addGuest({ name: "db", config: { sata0: "shared:4" } });
  const machine = await pve.find("db");
  guest.pending.sata0 = null;
  await expect(pve.diff(machine, { cores: 4 })).rejects.toThrow(/pending.*sata0/);
  const live = { onboot: true };
  await pve.update(machine, live, await pve.diff(machine, live));
  expect(guest).toMatchObject({ config: { onboot: "1" }, pending: { sata0: null } });
});

test("a hibernated guest is not changed under its saved state, and can be started", async () => {
  const { sim, pve } = await cluster();
  const guest = sim.addGuest({ vmid: 200, name: "db", status: "stopped" });
  const machine = await pve.find("db");
  const keys = { memory: 4096, disk_size: 20 };
  const changes = await pve.diff(machine, keys);
  const refusal = {
    message: expect.stringContaining("hibernated"),
    hint: expect.stringMatching(/^Start it/),
  };
  // `qm unlock` leaves the state without its lock, and the next start still resumes from it.
  for (const state of [{ vmstate: "shared:vm-200-state-suspend" }, { lock: "suspended" }]) {
    Object.assign(guest.config, state);
    await expect(pve.update(machine, keys, changes)).rejects.toMatchObject(refusal);
    await expect(pve.update(machine, keys, changes.slice(1))).rejects.toMatchObject(refusal);
    await expect(pve.finish(machine, keys)).rejects.toMatchObject(refusal);
  }
  await expect(pve.mark(machine, MARK)).rejects.toMatchObject(refusal);
  expect(sim.writes()).toEqual([]);
  expect(await pve.power(machine, "start")).toMatchObject({ state: "running" });
});

test("reconfigure declares the volumes that it would delete or replace", async () => {
  const { sim, pve } = await cluster();
  const config = { scsi1: "shared:4", unused0: "shared:4", ide0: `${TEMPLATES.iso},media=cdrom` };
  const guest = sim.addGuest({ vmid: 200, name: "db", status: "stopped", config });
  const machine = await pve.find("db");
  guest.config.vmstate = "shared:vm-200-state-suspend";
  for (const [args, lost] of [
    [{ cores: 2, delete: "net0,ide0", scsi2: "shared:1", scsi1: "shared:vm-200-disk-1,ssd=1" }, /^$/],
    [{ delete: "unused0" }, /vm-200-disk-2/],
    [{ delete: "cores;scsi1", force: true }, /vm-200-disk-1/],
    [{ delete: "scsi1" }, /vm-200-disk-1/],
    [{ scsi0: "shared:8" }, /vm-200-disk-0/],
    [{ unused0: "shared:vm-200-disk-0" }, /vm-200-disk-2/],
    [{ cdrom: TEMPLATES.iso }, /vm-200-cloudinit/],
    [{ delete: "vmstate" }, /vm-200-state/],
    [{ template: true }, /db.*template/],
  ]) {
    const losses = await pve.losses(machine, "reconfigure", args);
    expect(losses.map(({ what }) => what).join(), JSON.stringify(args)).toMatch(lost);
    for (const loss of losses) expect(loss.machine).toMatchObject({ id: "200" });
  }
  sim.addGuest({ name: "reader", config: { scsi1: "shared:vm-200-disk-2" } });
  await expect(pve.act(machine, "reconfigure", { delete: "unused0" })).rejects.toThrow("reader");
  expect(sim.writes()).toEqual([]);
});

test("a rollback is a loss to each guest that has the disks, and leaves the mark in force", async () => {
  const { sim, pve } = await cluster();
  sim.addGuest({ vmid: 300, name: "owner" });
  await pve.mark(await pve.find("owner"), "protect=1");
  const guest = sim.addGuest({ vmid: 200, name: "old", config: { scsi1: "shared:vm-300-disk-0" } });
  const args = { snapname: "before" };
  await pve.act(await pve.find("old"), "create_snapshot", args);
  Object.assign(guest.config, { name: "db", protection: "1" });
  await pve.mark(await pve.find("db"), MARK);
  const machine = await pve.find("db");
  expect(await pve.losses(machine, "rollback_snapshot", args)).toMatchObject([
    { machine: { name: "db", mark: MARK } },
    {
      what: expect.stringContaining("vm-300-disk-0"),
      machine: { id: "300", name: "owner", mark: "protect=1" },
    },
  ]);
  await pve.act(machine, "rollback_snapshot", args);
  await pve.act(machine, "reconfigure", { delete: "description" });
  expect(await pve.read(machine)).toMatchObject({ name: "db", mark: MARK });
  expect(guest.config.protection).toBe("1");
});

test("a mark and an update that overlap both take effect", async () => {
  const { sim, pve } = await cluster();
  const keys = { ...CLONE, description: "new notes", tags: "db" };
  const machine = await pve.make("db");
  const changes = await pve.diff(machine, keys);
  sim.intercept({ method: "PUT" }, async () => void (await pve.mark(machine, "renewed")));
  await pve.update(machine, keys, changes);
  expect([(await pve.read(machine)).mark, await pve.diff(machine, keys)]).toEqual(["renewed", []]);
});
