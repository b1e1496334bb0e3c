import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { createEngine } from "@spindrift/engine";
import { libvirtNeeds } from "@spindrift/lab/libvirt/daemon";
import { describeWith } from "@spindrift/lab/needs";
import { scratch } from "@spindrift/lab/scratch";
import { describe, expect, onTestFinished, test } from "vitest";
import { openSession } from "../src/api/session.ts";
import driver from "../src/index.ts";
import { machines } from "../src/kinds/machine/index.ts";
import { openEntry } from "../src/model/volume/journal.ts";
import { quick, useScene } from "./scene.ts";
import { bareDomain, createRequest, fileDisk, operation, procedureName } from "./support.ts";
import { requestFor, tiny } from "./virt/harness.ts";

describeWith(libvirtNeeds, "removing storage", () => {
  const scene = useScene();
  const { host, image, overlay, define, make } = scene;
  const { virsh, call, run, converge } = host;
  let serial = 0;
  const fates = (parts) => parts.map(({ kind, id, fate }) => `${kind} ${basename(id)} ${fate}`);

  /** Each gives the disk of a new machine, and a function that removes the machine and says what stayed. */
  const routes = {
    async destroy(name) {
      const { disk, destroy } = await make(name);
      return { disk, remove: async () => (await destroy()).join() };
    },
    async absent(name) {
      const { disk } = await make(name);
      return { disk, remove: async () => (await run("absent", name)).changes[name].kept[disk] ?? "" };
    },
    async volume_delete(name) {
      const { disk } = await make(name);
      const args = { pool: "disks", volume: basename(disk) };
      return { disk, remove: () => call("volume_delete", args).then(() => "", String) };
    },
  };

  /** Each makes something need `disk`, and gives the words that must name it. */
  const needs = {
    async "a stopped domain's overlay outside every pool"(disk, name) {
      await define("child", overlay(`${scene.outside}/${name}`, disk));
      return /child/;
    },
    async "a stopped domain's overlay in a stopped pool"(disk, name) {
      await define("child", overlay(`${await host.lab.daemon.addPool("cold")}/${name}`, disk));
      await virsh("pool-destroy cold");
      return /child.*pool cold|cold.*child/;
    },
    async "an overlay that no domain has, in a stopped pool"(disk, name) {
      overlay(`${await host.lab.daemon.addPool("cold")}/${name}.top`, disk);
      await virsh("pool-destroy cold");
      return /\.top/;
    },
    async "an overlay that another pool has not listed"(disk, name) {
      overlay(`${await host.lab.daemon.addPool("warm")}/${name}.top`, disk);
      return /\.top/;
    },
    async "another domain's snapshot"(disk) {
      await define("child", disk);
      await virsh("snapshot-create-as child then; detach-disk child vda --config");
      return /child/;
    },
    async "a qcow2 device, whose layers libvirt cannot show"() {
      const drive =
        '<disk type="block"><driver type="qcow2"/><source dev="/dev/vg/x"/><target dev="vda"/></disk>';
      await host.lab.daemon.define(bareDomain("child", drive));
      return /\/dev\/vg\/x.*child/;
    },
  };

  // The routes share the code that decides, so only the first meets every need.
  test.each([
    ...Object.keys(needs).map((need) => ["destroy", need]),
    ["absent", "a stopped domain's overlay in a stopped pool"],
    ["volume_delete", "a stopped domain's overlay in a stopped pool"],
  ])("%s keeps a file for %s", async (route, need) => {
    const name = `needed${++serial}`;
    const { disk, remove } = await routes[route](name);
    const named = await needs[need](disk, name);
    expect(await remove()).toMatch(named);
    expect(existsSync(disk)).toBe(true);
  });

  test("a file goes beside stopped domains and pools that do not need it", async () => {
    const inside = overlay(`${scene.pool}/inside`, `${scene.pool}/base.qcow2`);
    await define("others", inside, image(`${scene.outside}/apart`), `${scene.outside}/gone/a`);
    const raw = image(`${await host.lab.daemon.addPool("idle")}/raw`, "raw");
    await host.lab.daemon.define(bareDomain("plain", fileDisk(raw, "vda", "raw")));
    await virsh("pool-destroy idle");
    // A transient pool whose reply is lost must be closed all the same.
    let cuts = 1;
    host.lab.recorder.intercept((one) =>
      procedureName(one) === "poolCreateXml" && cuts-- > 0 ? "cut-after" : "pass",
    );
    for (const [route, start] of Object.entries(routes)) {
      const { disk, remove } = await start(route);
      expect([await remove(), existsSync(disk)], route).toEqual(["", false]);
    }
  });

  test("a disk in another domain's saved memory is kept, and undefine throws no memory or snapshot away", async () => {
    const { disk, destroy } = await make("lent");
    await define("sleeper", disk);
    await virsh("start sleeper --paused; managedsave sleeper; detach-disk sleeper vda --config");
    await expect(call("volume_delete", { pool: "disks", volume: basename(disk) })).rejects.toThrow("sleeper");
    expect(await destroy()).toEqual([expect.stringMatching(/which domain sleeper uses$/)]);

    await expect(call("undefine", { vm_: "sleeper" })).rejects.toThrow("managed save");
    await define("snapped", image(`${scene.pool}/snapped`));
    await virsh("snapshot-create-as snapped one");
    await expect(call("undefine", { vm_: "snapped" })).rejects.toThrow("1 snapshots");
    for (const vm_ of ["sleeper", "snapped"]) await call("purge", { vm_ });
    expect(await call("list_domains")).toEqual(["base"]);
  });

  test("UEFI variables outlive undefine, and a domain that shares them", async () => {
    const vars = `${scene.outside}/vars.fd`;
    writeFileSync(vars, "keys");
    const efi = (name) =>
      host.lab.daemon.define(
        bareDomain(name, "", "<features><acpi/></features>").replace(
          "</os>",
          `<loader type="pflash" readonly="yes">/code.fd</loader><nvram>${vars}</nvram></os>`,
        ),
      );
    for (const name of ["one", "two", "three"]) await efi(name);
    await call("undefine", { vm_: "one" });
    expect(existsSync(vars)).toBe(true);
    expect((await converge("absent", "two")).changes.two.kept).toEqual({ [vars]: "used by three" });
    expect(existsSync(vars)).toBe(true);
    expect((await converge("absent", "three")).changes.three.deleted).toEqual([vars]);
    expect(existsSync(vars)).toBe(false);
  });

  describe("absent", () => {
    const declared = { ...tiny, disks: [{ name: "system", size: 1 }] };
    const layers = (name) => readdirSync(scene.pool).filter((file) => file.startsWith(`${name}_`));
    async function snapped(name, ...options) {
      await run("defined", name, { ...declared, disks: [{ ...declared.disks[0], pool: scene.pool }] });
      for (const [index, option] of options.entries())
        await virsh(`snapshot-create-as ${name} s${index} --disk-only ${option}`);
      return `${scene.pool}/${name}_system`;
    }

    test("deletes the layers of the domain's own snapshots", async () => {
      const stem = await snapped("db", "", "");
      const { deleted, kept } = (await converge("absent", "db")).changes.db;
      expect([deleted, kept]).toEqual([["s1", "s0", "qcow2"].map((end) => `${stem}.${end}`), {}]);
      expect(layers("db")).toEqual([]);
    });

    test("keeps every layer below one that something needs", async () => {
      const stem = await snapped("mid", "", "");
      overlay(`${scene.pool}/on-mid`, `${stem}.s0`);
      const { deleted, kept } = (await run("absent", "mid")).changes.mid;
      expect([deleted, Object.keys(kept)]).toEqual([[`${stem}.s1`], [`${stem}.s0`, `${stem}.qcow2`]]);
      expect(layers("mid")).toHaveLength(2);
    });

    test("names a layer that no snapshot record vouches for", async () => {
      const stem = await snapped("job", "--no-metadata");
      expect((await run("absent", "job")).changes.job).toMatchObject({
        deleted: [`${stem}.s0`],
        kept: { [`${stem}.qcow2`]: `a layer below ${stem}.s0` },
      });
    });

    test("keeps the base that an overlay in a linked directory names by a relative path", async () => {
      mkdirSync(`${scene.pool}/../beside`);
      symlinkSync(`${scene.pool}/../beside`, `${scene.outside}/link`);
      await define("owner", image(`${scene.pool}/climbed`));
      await define("child", overlay(`${scene.outside}/link/top`, "../disks/climbed"));
      expect((await run("absent", "owner")).changes.owner.deleted).toEqual([]);
    });

    test("deletes nothing that its test run did not name", async () => {
      const [first, second] = ["first", "second"].map((name) => image(`${scene.pool}/${name}`));
      const top = overlay(`${scene.pool}/on-second`, second);
      await define("stale", first, second);
      await virsh("pool-refresh disks");
      execFileSync("qemu-img", ["rebase", "-b", "", top]);
      expect((await converge("absent", "stale")).changes.stale.deleted).toEqual([first]);
      expect(existsSync(second)).toBe(true);
    });
  });

  test("a pool's purge deletes no file that its test run did not name", async () => {
    const folder = await host.lab.daemon.addPool("doomed");
    await call("volume_define", { pool: "doomed", name: "known", size: 1 });
    writeFileSync(`${folder}/unlisted`, "data");
    expect(await run("pool_deleted", "doomed", { purge: true })).toMatchObject({
      result: false,
      comment: expect.stringContaining("unlisted"),
    });
    expect(readdirSync(folder)).toEqual(["known", "unlisted"]);
    const { changes } = await converge("pool_deleted", "doomed", { purge: true });
    expect(changes.deleted_volumes).toEqual(["known", "unlisted"]);
  });

  test("a volume group is not deleted from under a domain", async () => {
    await virsh("pool-define-as vg logical --source-name vg --target /dev/vg");
    const drive = '<disk type="volume"><source pool="vg" volume="root"/><target dev="vda"/></disk>';
    await host.lab.daemon.define(bareDomain("tenant", drive));
    await expect(call("pool_delete", { name: "vg" })).rejects.toThrow("used by tenant");
    expect(host.lab.writes()).toEqual([]);
  });

  test("a pool's password stays for a domain that logs in with it", async () => {
    const source = { hosts: ["127.0.0.1"], devices: [{ path: "iqn.2026-01.test:a" }] };
    const auth = { username: "me", password: "hunter22" };
    await run("pool_defined", "san", { ptype: "iscsi", target: "/dev", source: { ...source, auth } });
    const drive = `<disk type="network"><source protocol="iscsi" name="iqn.2026-01.test:a/1"><host name="127.0.0.1"/>
      <auth username="me"><secret type="iscsi" usage="pool_san"/></auth></source><target dev="vda"/></disk>`;
    await host.lab.daemon.define(bareDomain("tenant", drive));
    await converge("pool_deleted", "san");
    expect(await virsh("secret-list")).toContain("pool_san");
  });

  test("nothing writes over a running domain's disk, or over a layer that an overlay rests on", async () => {
    const file = `${scratch({ data: "new" })}/data`;
    const { disk } = await make("lower");
    const named = { pool: "disks", volume: basename(disk) };
    await virsh("snapshot-create-as lower then; start lower --paused");
    await expect(call("volume_delete", named)).rejects.toThrow("used by lower");
    await expect(call("volume_upload", { ...named, file })).rejects.toThrow("lower");
    await virsh("destroy lower");
    await define("upper", overlay(`${scene.outside}/upper`, disk));
    await expect(call("volume_upload", { ...named, file })).rejects.toThrow("upper");
    await expect(call("revert_snapshot", { name: "lower", vm_snapshot: "then" })).rejects.toThrow("upper");

    await virsh("snapshot-create-as lower again --disk-only");
    await expect(call("delete_snapshots", { name: "lower", names: ["again"] })).rejects.toThrow("upper");
  });

  test("a base is not started under its quick clones", async () => {
    const { machine } = await make("gold");
    await make("copy", { base_domain: "gold" });
    const start = machines.power(host.lab.client, { ...operation, machine, action: "start" });
    await expect(start).rejects.toThrow("would ruin copy");
    await expect(call("start", { name: "gold" })).rejects.toThrow("would ruin copy");
    await host.refuses("running", "gold", {}, "would ruin copy");
  });

  describe("the driver", () => {
    test("names what goes and what stays, by reading alone, and destroys just that", async () => {
      const { disk, seed, parts, destroy } = await make("full", { userdata: "#cloud-config\n" });
      const data = image(`${scene.pool}/by-hand`);
      await virsh(
        `attach-disk full ${data} vdb --config --subdriver qcow2; snapshot-create-as full one; autostart full`,
      );
      await virsh("start full --paused; managedsave full");
      host.lab.recorder.clear();
      const planned = await parts({ successor: createRequest("full", quick).spec });
      expect(host.lab.writes()).toEqual([]);
      expect(fates(planned).sort()).toEqual([
        "disk by-hand stays",
        `disk ${basename(disk)} goes`,
        "saved memory full goes",
        `seed ${basename(seed)} goes`,
        "setting autostart goes",
        "snapshot one goes",
      ]);
      expect(await destroy()).toEqual([`disk ${data}`]);
      expect([disk, seed, data].map(existsSync)).toEqual([false, false, true]);
    });

    test("keeps what the plan kept, and a disk that was taken out of the machine", async () => {
      const { disk, parts, destroy } = await make("planned");
      await define("passing", disk);
      const keep = await parts();
      expect(keep).toEqual([{ kind: "disk", id: disk, fate: "stays", note: "used by passing" }]);
      await virsh("undefine passing");
      expect(await destroy({ keep })).toEqual([expect.stringContaining(basename(disk))]);

      const other = await make("emptied");
      await virsh("detach-disk emptied vda --config");
      expect(await other.destroy()).toEqual([expect.stringContaining("no longer attached")]);
      expect([disk, other.disk].map(existsSync)).toEqual([true, true]);
    });

    test("touches no machine whose pool is stopped", async () => {
      await host.lab.daemon.addPool("home");
      const { parts, destroy } = await make("homeless", { pool: "home" });
      await virsh("pool-destroy home");
      host.lab.recorder.clear();
      for (const verb of [parts, destroy]) await expect(verb()).rejects.toThrow("pool home is not running");
      expect(host.lab.writes()).toEqual([]);
    });

    test("remembers a leftover that it cannot check yet", async () => {
      const { disk, machine } = await make("left");
      const volumes = [{ pool: "disks", name: basename(disk) }];
      await openEntry(openSession(host.lab.client, operation), {
        uuid: machine.id,
        mark: machine.mark,
        volumes,
      });
      await virsh("undefine left");
      await define("unknown", image(`${await host.lab.daemon.addPool("shut")}/a`));
      await virsh("pool-destroy shut");
      const leftovers = () => machines.leftovers(host.lab.client, operation);
      expect(await leftovers()).toEqual([]);
      await virsh("pool-start shut");
      for (const leftover of await leftovers())
        await machines.discard(host.lab.client, { ...operation, leftover });
      expect(existsSync(disk)).toBe(false);
    });
  });

  describe("a replacement", () => {
    async function check(predecessor, keys) {
      host.lab.recorder.clear();
      const request = { ...createRequest(predecessor.name, keys), replacing: true, predecessor };
      const findings = await machines.check(host.lab.client, request);
      expect(host.lab.writes()).toEqual([]);
      return findings.map(({ severity, message }) => `${severity}: ${message}`).join();
    }

    test("is refused if the new machine could not be made or started", async () => {
      const { machine, disk } = await make("old");
      execFileSync(...host.lab.daemon.inside("ip", "link", "add", "br5", "type", "bridge"));
      expect(await check(machine, { ...quick, bridge: "br5" })).toBe("");
      for (const [keys, message] of [
        [{ base_domain: "old" }, "made from itself"],
        [{ image: disk, network: "lab" }, "goes with old"],
        [{ ...quick, bridge: "br6" }, "no bridge br6"],
        [{ ...quick, vm_type: "kvm" }, "kvm"],
        [{ ...quick, cpu: 4000 }, "4000 CPUs"],
        [{ ...quick, mem: 2 ** 30 }, "MiB of memory"],
      ])
        expect(await check(machine, keys)).toMatch(new RegExp(`^error: .*${message}`));

      // Asked again just before the destroy, so nothing may be remembered.
      const networked = { ...quick, network: "lab" };
      expect(await check(machine, networked)).toBe("");
      await virsh("net-destroy lab");
      onTestFinished(async () => void (await virsh("net-start lab")));
      expect(await check(machine, networked)).toContain("network lab is not running");
    });

    test("needs room for its disks, counting what the old machine frees", async () => {
      const folder = `${host.lab.daemon.folder}/small`;
      mkdirSync(folder);
      const mount = ["mount", "-t", "tmpfs", "-o", "size=6m", "tmpfs", folder];
      execFileSync("nsenter", ["--target", String(host.lab.daemon.pid), "--mount", ...mount]);
      for (const size of [4, 8]) writeFileSync(`${scene.pool}/${size}.raw`, Buffer.alloc(size * 2 ** 20, 1));
      await virsh(`pool-define-as small dir --target ${folder}; pool-start small; pool-refresh disks`);
      const keys = (size) => ({
        image: `disks/${size}.raw`,
        pool: "small",
        network: "lab",
        clone_strategy: "full",
      });
      const { machine } = await make("tight", { ...keys(4), base_domain: "" });
      await virsh("pool-refresh small");
      expect(await check(machine, keys(4))).toBe("");
      expect(await check(machine, keys(8))).toMatch(/^error: The pool small has/);
    });
  });

  describe("protection", () => {
    const PROTECTED = (name) => `spindrift/1 name=${name} phase=done protect=1`;

    test("every call that loses data names the machine, on the host that it reaches", async () => {
      const { machine, disk } = await make("kept", {}, PROTECTED("kept"));
      await virsh("snapshot-create-as kept one; snapshot-create-as kept two");
      const elsewhere = await driver.connect(
        { url: "qemu+unix:///system?socket=/nowhere" },
        host.lab.client.context,
      );
      onTestFinished(elsewhere.close);
      async function owners(definition, args, name = undefined) {
        const request = { ...requestFor(definition, { ...args, connection: host.lab.recorder.uri }), name };
        const current = await definition.read?.(elsewhere, request);
        const losses = await definition.destroys(elsewhere, { ...request, current });
        for (const loss of losses) expect(loss.beyondTarget).toBe(true);
        return losses.map((loss) => loss.machine);
      }
      const { functions, states } = driver;
      const volume = { pool: "disks", volume: basename(disk) };
      host.lab.recorder.clear();
      for (const asked of [
        [functions["virt.purge"], { vm_: "kept" }],
        [functions["virt.undefine"], { vm_: "kept" }],
        [functions["virt.revert_snapshot"], { name: "kept" }],
        [functions["virt.volume_delete"], volume],
        [functions["virt.volume_upload"], { ...volume, file: "a" }],
        [states["virt.absent"], {}, "kept"],
        [states["virt.reverted"], {}, "k*"],
      ])
        expect(await owners(...asked)).toEqual([{ id: machine.id, name: "kept", mark: PROTECTED("kept") }]);
      expect(host.lab.writes()).toEqual([]);

      await host.lab.daemon.addPool("spare");
      await call("volume_define", { pool: "spare", name: "loose", size: 1 });
      expect(await owners(states["virt.pool_deleted"], { purge: true }, "spare")).toEqual([undefined]);
      expect(await owners(states["virt.pool_deleted"], {}, "spare")).toEqual([]);
      expect(await owners(functions["virt.pool_delete"], { name: "spare" })).toEqual([undefined]);
    });

    test("binds functions and plans alike, and a plan lists the disks", async () => {
      const provider = { driver: "libvirt", url: host.lab.recorder.uri };
      const directory = scratch({
        "cloud.providers": JSON.stringify({ open: provider, kvm1: { ...provider, protect: true } }),
        "cloud.profiles": JSON.stringify({
          db: { ...quick, provider: "open", deploy: false, power: "stopped" },
        }),
        marked: "db: [{db1: {protect: True}}]",
        plain: "db: [db2]",
        itself: "db: [{db2: {base_domain: db2}}]",
      });
      const engine = await createEngine({ directory, drivers: { libvirt: driver } });
      onTestFinished(engine.close);
      const plan = (map, options = {}) => engine.plan({ map: `${directory}/${map}` }, options);
      for (const map of ["marked", "plain"]) await engine.apply(await plan(map));
      const [disk] = await scene.sources("db2");

      host.lab.recorder.clear();
      for (const [target, name, ...positional] of [
        ["open", "virt.purge", "db1"],
        ["open", "virt.undefine", "db1"],
        ["open", "state.single", "virt.absent", "db1"],
        ["kvm1", "virt.purge", "db2"],
        ["kvm1", "virt.volume_delete", "disks", basename(disk)],
      ]) {
        const { results } = await engine.call({ target }, name, { positional });
        expect(JSON.stringify(results), name).toContain("it is protected");
      }
      expect((await plan("itself", { replace: ["db2"] })).steps).toMatchObject([{ action: "blocked" }]);
      const replacement = await plan("plain", { replace: ["db2"] });
      expect(replacement.steps).toMatchObject([{ action: "replace", parts: [{ id: disk, fate: "goes" }] }]);
      expect(host.lab.writes()).toEqual([]);
      expect((await engine.apply(replacement)).results).toMatchObject([{ status: "done" }]);
      expect(existsSync(disk)).toBe(false);
    });
  });
});
