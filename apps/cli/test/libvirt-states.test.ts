import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { bootSectorDisk } from "@spindrift/lab/libvirt/boot-sector";
import { libvirtNeeds } from "@spindrift/lab/libvirt/daemon";
import { describeWith } from "@spindrift/lab/needs";
import { writeFiles } from "@spindrift/lab/scratch";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Lab, startLab } from "../../../packages/libvirt/test/support.ts";
import { project } from "./support.ts";

const TARGET = "kvm1.example.test";
const firmware = "/usr/share/OVMF/OVMF_CODE.fd";
const ovmf = { path: firmware, remedy: existsSync(firmware) ? undefined : "sudo apt-get install ovmf" };

describeWith([...libvirtNeeds, ovmf], "state.apply on a libvirt provider", () => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await startLab();
  });
  afterAll(() => lab?.stop());

  /** A function that applies `sls` and gives the result of each state. */
  function applier(url, sls) {
    const { run } = project({
      cloud: "file_roots: {base: [salt]}\npillar_roots: {base: [pillar]}\n",
      "cloud.providers": JSON.stringify({ [TARGET]: { driver: "libvirt", url } }),
      "salt/guests.sls": sls,
    });
    return async (...args) => {
      lab.recorder.clear();
      const { code, stdout, stderr, json } = await run(
        "call",
        TARGET,
        "state.apply",
        "guests",
        ...args,
        "--out",
        "json",
      );
      expect(code, stdout + stderr).toBe(0);
      return Object.values(json()[TARGET]);
    };
  }

  test("another target's connection= purges nothing on a protected provider's host", async () => {
    const url = lab.recorder.uri;
    await applier(
      url,
      "far1: {virt.defined: [vm_type: qemu, cpu: 1, mem: 128, disk_profile: null, nic_profile: null]}",
    )();
    const purge = (protect) => {
      const other = { driver: "libvirt", url: `qemu+unix:///system?socket=${lab.daemon.folder}/none` };
      const providers = JSON.stringify({ other, kvm: { driver: "libvirt", url, protect } });
      return project({ "cloud.providers": providers }).run(
        "call",
        "other",
        "virt.purge",
        "far1",
        `connection=${url}`,
      );
    };

    const { code, stdout, stderr } = await purge(true);
    expect([code, stdout + stderr]).toEqual([1, expect.stringContaining('the protected provider "kvm"')]);
    expect((await purge(false)).code).toBe(0);
  });

  test("test mode counts on what earlier states would make, and module.run reaches a function", async () => {
    const { folder } = lab.daemon;
    writeFiles(folder, { "gold/image.raw": bootSectorDisk() });
    const guest = `name: twice, vm_type: qemu, mem: 32, cpu: 1,
      disks: [{name: system, pool: shelf, image: ${folder}/gold/image.raw}, {name: data, type: volume, pool: shelf, source_file: spare}]`;
    const apply = applier(
      lab.recorder.uri,
      `shelf: {virt.pool_running: [ptype: dir, target: ${folder}/shelf, permissions: [mode: 0750, owner: 0]]}
spare: {virt.volume_defined: [pool: shelf, size: 1]}
first: {virt.defined: [${guest}, seed: False]}
second: {virt.defined: [${guest}, boot_dev: network]}
resting: {virt.powered_off: [name: twice]}
grow: {module.run: [name: virt.update, m_name: twice, cpu: {maximum: 2, feature: {name: lahf_lm, policy: optional}, model: qemu64}]}`,
    );
    const results = async (...args) => (await apply(...args)).map(({ result }) => result);
    expect(await results("test=True")).toEqual(Array(6).fill(null));
    expect(lab.writes()).toEqual([]);
    expect(await results()).toEqual(Array(6).fill(true));
    expect(await lab.daemon.virsh("dumpxml", "twice")).toMatch(
      />2<\/vcpu>.*policy='optional' name='lahf_lm'/s,
    );
    expect(await lab.daemon.virsh("pool-dumpxml", "shelf")).toContain("<mode>0750</mode>");
  });

  test("predicts, makes and then leaves alone an EFI guest with a raw file, a bridge and an unquoted MAC", async () => {
    const { daemon, recorder } = lab;
    const disk = `${daemon.folder}/loose/system.img`;
    writeFiles(daemon.folder, { "loose/system.img": bootSectorDisk() });
    execFileSync(...daemon.inside("ip", "link", "add", "br0", "type", "bridge"));
    const apply = applier(
      recorder.uri,
      `web1:
  virt.running:
    - vm_type: qemu
    - cpu: 1
    - mem: 128
    - disk_profile: null
    - nic_profile: null
    - disks:
      - name: system
        source_file: ${disk}
        format: raw
    - interfaces:
      - name: eth0
        type: bridge
        source: br0
        mac: 52:54:00:12:34:56
    - boot:
        efi: True
`,
    );
    const changes = { web1: { definition: true, started: true } };
    expect(await apply("test=True")).toMatchObject([{ result: null, changes }]);
    expect(lab.writes()).toEqual([]);

    expect(await apply()).toMatchObject([{ result: true, changes }]);
    expect(lab.writes()).toContain("domainDefineXml");
    const running = await daemon.virsh("domstate web1; dumpxml web1");
    expect(running).toMatch(/^running/);
    for (const part of [`file='${disk}'`, "bridge='br0'", "address='52:54:00:12:34:56'", "OVMF"])
      expect(running).toContain(part);

    for (const args of [[], ["test=True"]]) {
      expect(await apply(...args)).toMatchObject([
        { result: true, comment: "Domain web1 exists and is running" },
      ]);
      expect(lab.writes()).toEqual([]);
    }
    expect(readFileSync(disk).equals(bootSectorDisk())).toBe(true);
  });

  // The daemon's test driver holds these guests, which spares running 100 emulators.
  test("a clean run of 100 virt.running states uses one connection", async () => {
    const { daemon, recorder } = lab;
    const names = Array.from({ length: 100 }, (_, n) => `vm${n}`);
    const domain = (name) =>
      `<domain type="test"><name>${name}</name><memory unit="MiB">32</memory><vcpu>1</vcpu><os><type>hvm</type></os></domain>`;
    writeFiles(daemon.folder, { "node.xml": `<node>${names.map(domain).join("")}</node>` });
    const apply = applier(
      recorder.uri.replace("qemu+unix:///system", `test+unix://${daemon.folder}/node.xml`),
      "{% for n in range(100) %}\nvm{{ n }}:\n  virt.running:\n    - cpu: 1\n    - mem: 32\n{% endfor %}\n",
    );
    const before = recorder.connections;
    expect((await apply()).map(({ result, comment, changes }) => [result, comment, changes])).toEqual(
      names.map((name) => [true, `Domain ${name} exists and is running`, {}]),
    );
    expect(recorder.connections - before).toBe(1);
    expect(lab.writes()).toEqual([]);
  });
});
