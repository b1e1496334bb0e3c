import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import { libvirtNeeds } from "@spindrift/lab/libvirt/daemon";
import { describeWith, program } from "@spindrift/lab/needs";
import { scratch } from "@spindrift/lab/scratch";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { find, findAll, parseXml, valueAt } from "../src/api/xml.ts";
import { machines } from "../src/kinds/machine/index.ts";
import {
  addQuickBase,
  bareDomain,
  connectTo,
  createRequest,
  fileDisk,
  type Lab,
  operation,
  procedureName,
  startLab,
} from "./support.ts";

const blkid = program("blkid", "util-linux");

describeWith(
  [...libvirtNeeds, blkid, program("bsdtar", "libarchive-tools")],
  "making and removing machines",
  () => {
    let lab: Lab;
    let pool: string;
    const quick = { base_domain: "base", clone_strategy: "quick" };
    const image = { image: "disks/base.qcow2", network: "lab", mem: 32 };
    const listing = { ...operation, locations: [], detail: true };

    beforeAll(async () => {
      lab = await startLab();
      ({ pool } = await addQuickBase(lab.daemon));
    });
    afterEach(() => lab.recorder.intercept(undefined));
    afterAll(() => lab?.stop());

    const create = (name, keys) => machines.create(lab.client, createRequest(name, keys));
    const destroy = (machine) => machines.destroy(lab.client, { ...operation, machine, args: {} });
    const xmlOf = async (name) => parseXml(await lab.daemon.virsh("dumpxml", "--security-info", name));
    const disksOf = async (name) =>
      findAll(await xmlOf(name), "devices/disk/source").map(({ attributes }) => attributes.file);
    const info = (path) =>
      JSON.parse(execFileSync("qemu-img", ["info", "-U", "--output=json", path], { encoding: "utf8" }));
    const filesOf = (name) => readdirSync(pool).filter((file) => file.startsWith(`${name}-`));
    const seedFile = (path, name) => execFileSync("bsdtar", ["-xOf", path, name], { encoding: "utf8" });

    async function discardAll() {
      const found = await machines.leftovers(lab.client, listing);
      for (const leftover of found) await machines.discard(lab.client, { ...operation, leftover });
      return found;
    }

    describe("a clone", () => {
      test("that is quick overlays its base, and has its mark from the defining call", async () => {
        lab.recorder.clear();
        const machine = await create("quick", quick);
        expect(lab.writes()).toEqual([
          "secretDefineXml",
          "volumeCreateXml",
          "domainDefineXml",
          "secretUndefine",
        ]);
        expect(machine).toMatchObject({
          name: "quick",
          state: "stopped",
          image: "base",
          size: "1 CPU, 32 MiB",
          mark: "v=1 name=quick state=pending",
        });
        const [disk] = await disksOf("quick");
        expect(info(disk)).toMatchObject({
          format: "qcow2",
          "backing-filename": `${pool}/base.qcow2`,
          "backing-filename-format": "qcow2",
        });

        expect(await destroy(machine)).toEqual({ kept: [] });
        expect(filesOf("quick")).toEqual([]);
        expect(existsSync(`${pool}/base.qcow2`)).toBe(true);
        lab.recorder.clear();
        await destroy(machine);
        expect(lab.writes()).toEqual([]);
        expect(await machines.read(lab.client, { ...operation, machine })).toBeUndefined();
      });

      test("that is full stands alone, can be grown, and is copied on a connection of its own", async () => {
        lab.recorder.clear();
        await create("full", { base_domain: "base", disk_size: 2, cpu: 2, mem: 64 });
        const connectionOf = (name) =>
          lab.recorder.calls.find((call) => procedureName(call) === name).connection;
        expect(connectionOf("volumeCreateXmlFrom")).not.toBe(connectionOf("domainDefineXml"));
        const [disk] = await disksOf("full");
        expect(info(disk)["virtual-size"]).toBe(2 * 2 ** 30);
        expect(info(disk)).not.toHaveProperty("backing-filename");
        execFileSync("qemu-img", ["compare", disk, `${pool}/boot.raw`]);
        const xml = await xmlOf("full");
        expect([valueAt(xml, "vcpu"), valueAt(xml, "memory")]).toEqual(["2", "65536"]);
      });

      test("shares no disk or identity with its base, keeps raw disks raw and leaves media alone", async () => {
        writeFileSync(`${pool}/data.raw`, Buffer.alloc(2 ** 20, "data"));
        writeFileSync(`${pool}/install.iso`, Buffer.alloc(2048));
        await lab.daemon.virsh("pool-refresh", "disks");
        const devices = `<disk type="volume"><driver type="qcow2"/><source pool="disks" volume="base.qcow2"/><target dev="vda"/></disk>
        ${fileDisk(`${pool}/data.raw`, "vdb", "raw")}
        <disk type="file" device="cdrom"><source file="${pool}/install.iso"/><target dev="hdc"/></disk>
        <interface type="network"><mac address="52:54:00:12:34:56"/><source network="lab"/><target dev="fixed0"/></interface>
        <graphics type="vnc" port="5999" autoport="no" passwd="hunter2"/>`;
        await lab.daemon.define(
          bareDomain("mixed", devices, '<genid/><metadata><a:b xmlns:a="urn:theirs">kept</a:b></metadata>'),
        );
        const machine = await create("mix", { base_domain: "mixed", clone_strategy: "quick" });

        const [base, xml] = [await xmlOf("mixed"), await xmlOf("mix")];
        const [first, second, cdrom] = await disksOf("mix");
        expect(info(first)["backing-filename"]).toBe(`${pool}/base.qcow2`);
        expect(second).not.toBe(`${pool}/data.raw`);
        expect(readFileSync(second).equals(readFileSync(`${pool}/data.raw`))).toBe(true);
        expect(findAll(xml, "devices/disk/driver").map(({ attributes }) => attributes.type)).toEqual([
          "qcow2",
          "raw",
          "raw",
        ]);
        expect(cdrom).toBe(`${pool}/install.iso`);
        for (const path of [
          "uuid",
          "genid",
          "devices/interface/mac/@address",
          "devices/interface/target/@dev",
          "devices/graphics/@port",
        ]) {
          expect(valueAt(xml, path), path).not.toBe(valueAt(base, path));
        }
        expect(valueAt(xml, "description")).toBe("Cloned from mixed");
        expect(valueAt(xml, "devices/graphics/@passwd")).toBe("hunter2");
        expect(valueAt(xml, "metadata/a:b")).toBe("kept");
        expect(find(xml, "devices/interface/filterref")).toBeUndefined();

        await destroy(machine);
        expect(filesOf("mix")).toEqual([]);
        expect([`${pool}/data.raw`, cdrom].map(existsSync)).toEqual([true, true]);
      });

      test("has its name as text", async () => {
        const name = `a<b>&"c' ü`;
        const machine = await create(name, quick);
        expect(machine.name).toBe(name);
        expect(await lab.daemon.virsh("domname", machine.id)).toBe(name);
      });
    });

    describe("a machine from an image", () => {
      test("boots from it, and has a seed that other programs can read", async () => {
        const userdata = `#cloud-config\nruncmd: ["echo é"]\n# ${"x".repeat(5000)}\n`;
        const folder = scratch({ "id.pub": "# comment\nssh-ed25519 BBBB two\n" });
        const request = createRequest("web_1.example", {
          ...image,
          userdata,
          disk_size: 1,
          ssh_authorized_keys: "ssh-ed25519 AAAA one",
          ssh_pubkey_file: `${folder}/id.pub`,
        });
        const machine = await machines.create(lab.client, request);
        const [disk, seed] = await disksOf(machine.name);
        expect(info(disk)).toMatchObject({
          "virtual-size": 2 ** 30,
          "backing-filename": `${pool}/base.qcow2`,
        });
        expect(execFileSync(blkid.path, ["-p", "-o", "export", seed], { encoding: "utf8" })).toMatch(
          /^LABEL=cidata$.*^TYPE=iso9660$/ms,
        );
        expect(seedFile(seed, "user-data")).toBe(userdata);
        expect(JSON.parse(seedFile(seed, "meta-data"))).toEqual({
          "instance-id": machine.id,
          "local-hostname": "web-1.example",
          "public-keys": ["ssh-ed25519 AAAA one", "ssh-ed25519 BBBB two"],
        });

        expect((await machines.finish(lab.client, { ...request, machine, start: true })).state).toBe(
          "running",
        );
        // Only the program on the disk answers the power button.
        expect((await machines.power(lab.client, { ...operation, machine, action: "stop" })).state).toBe(
          "stopped",
        );

        const clone = await create("second", { base_domain: machine.name });
        const [, ownSeed, ...others] = await disksOf("second");
        expect(others).toEqual([]);
        expect(JSON.parse(seedFile(ownSeed, "meta-data"))).toMatchObject({
          "instance-id": clone.id,
          "local-hostname": "second",
        });
        await destroy(machine);
        expect(filesOf(machine.name)).toEqual([]);
      });

      test.each(["boot.raw", "base.qcow2"])(
        "uploads the local file %s once, however many machines and runs use it",
        async (file) => {
          const keys = { image_file: `${pool}/${file}`, pool: "disks", network: "lab" };
          const before = filesOf("spindrift-image");
          const name = (suffix) => `${file}${suffix}`;
          const made = await Promise.all(
            [1, 2, 3].map((n) => create(name(n), { ...keys, clone_strategy: n === 1 ? "full" : "quick" })),
          );
          const later = connectTo(lab.daemon.uri);
          made.push(await machines.create(later, createRequest(name(4), keys)));
          later.close();
          for (const machine of made) {
            execFileSync("qemu-img", ["compare", (await disksOf(machine.name))[0], `${pool}/boot.raw`]);
            await destroy(machine);
          }
          const added = filesOf("spindrift-image").filter((each) => !before.includes(each));
          expect(added.sort()).toEqual([expect.any(String), `${added[0]}.complete`]);
        },
      );

      test("is not replaced for another spelling of its image", async () => {
        const file = relative(".", `${pool}/boot.raw`);
        for (const [key, first, same, different] of [
          ["image_file", file, [`./${file}`, `${pool}/boot.raw`], `${pool}/base.qcow2`],
          ["image", "base.qcow2", ["disks/base.qcow2", `${pool}//base.qcow2`], "other/base.qcow2"],
        ]) {
          const keys = (value) => ({ [key]: value, pool: "disks", network: "lab" });
          const machine = await create("spelt", keys(first));
          const diff = (value) =>
            machines.diff(lab.client, { ...createRequest("spelt", keys(value)), machine });
          for (const value of same) expect(await diff(value), value).toEqual([]);
          expect(await diff(different)).toMatchObject([{ field: key, needs: "replace" }]);
          await destroy(machine);
        }
      });

      test("never builds on an upload that was cut short", async () => {
        const file = `${scratch()}/cut.raw`;
        writeFileSync(file, Buffer.alloc(3 * 2 ** 20, "cut"));
        const keys = { image_file: file, pool: "disks", network: "lab" };
        lab.recorder.intercept((call) => (procedureName(call) === "volumeUpload" ? "cut-after" : "pass"));
        await expect(create("cut", keys)).rejects.toMatchObject({ kind: "outcome-unknown" });
        lab.recorder.intercept(undefined);
        await create("cut", keys);
        const volumes = (await discardAll()).filter(({ kind }) => kind === "volume");
        expect(volumes.map(({ id }) => id)).toEqual([
          expect.stringMatching(/^disks\/spindrift-image-.*\.raw$/),
        ]);
        execFileSync("qemu-img", ["compare", (await disksOf("cut"))[0], file]);
      });
    });

    const ovmf = "/usr/share/OVMF";
    describeWith(
      [{ path: ovmf, remedy: existsSync(ovmf) ? undefined : "sudo apt-get install ovmf" }],
      "with UEFI",
      () => {
        test("a machine and its clone have variables of their own, which go with them", async () => {
          const made = [];
          for (const [name, keys] of [
            ["uefi", { ...image, efi: true, mem: 128 }],
            ["uefi2", { base_domain: "uefi" }],
          ]) {
            const machine = await create(name, keys);
            for (const action of ["start", "poweroff"])
              await machines.power(lab.client, { ...operation, machine, action });
            made.push(machine);
          }
          const variables = () => readdirSync(`${lab.daemon.folder}/lib/qemu/nvram`).sort();
          expect(variables()).toEqual(["uefi2_VARS.fd", "uefi_VARS.fd"]);
          await destroy(made[1]);
          expect(variables()).toEqual(["uefi_VARS.fd"]);
        });
      },
    );

    describe("a create", () => {
      test("of a taken name is a conflict and writes nothing", async () => {
        lab.recorder.clear();
        await expect(create("base", quick)).rejects.toMatchObject({ kind: "conflict" });
        expect(lab.writes()).toEqual([]);
      });

      test("that loses a race for the name is a conflict and leaves nothing", async () => {
        const results = await Promise.allSettled([1, 2, 3].map(() => create("twin", quick)));
        expect(results.map((result) => result.reason?.kind ?? "made").sort()).toEqual([
          "conflict",
          "conflict",
          "made",
        ]);
        expect(filesOf("twin")).toHaveLength(1);
        expect(await machines.leftovers(lab.client, listing)).toEqual([]);
      });

      test("whose answer is lost finds its machine, and so does a second attempt", async () => {
        const request = createRequest("lost", quick);
        lab.recorder.intercept((call) => (procedureName(call) === "domainDefineXml" ? "cut-after" : "pass"));
        const machine = await machines.create(lab.client, request);
        lab.recorder.clear();
        expect(await machines.create(lab.client, request)).toEqual(machine);
        expect(lab.writes()).toEqual([]);
      });

      async function killBeforeDefine(request) {
        const kill = new AbortController();
        lab.recorder.intercept((call) => {
          if (procedureName(call) !== "domainDefineXml") return "pass";
          kill.abort(new Error("killed"));
          return "cut";
        });
        await expect(machines.create(lab.client, { ...request, signal: kill.signal })).rejects.toThrow(
          "killed",
        );
        lab.recorder.intercept(undefined);
      }

      test("killed before the define leaves volumes that are found with its mark, and discarded", async () => {
        const request = createRequest("killed", image);
        await killBeforeDefine(request);
        const files = filesOf("killed");
        expect(files).toHaveLength(2);
        const found = await discardAll();
        expect(found.map(({ kind }) => kind)).toEqual(["volume", "volume", "journal entry"]);
        expect(
          found
            .slice(0, 2)
            .map(({ id }) => id)
            .sort(),
        ).toEqual(files.map((file) => `disks/${file}`).sort());
        expect(found.every(({ mark }) => mark === request.mark)).toBe(true);
        expect(filesOf("killed")).toEqual([]);
        expect(await lab.daemon.virsh("secret-list")).toBe("");
      });

      test("killed before the define can be tried again, and its volumes are then no longer leftovers", async () => {
        const request = createRequest("again", quick);
        await killBeforeDefine(request);
        const [leftover] = await machines.leftovers(lab.client, listing);
        await machines.create(lab.client, request);
        expect(await machines.leftovers(lab.client, listing)).toEqual([]);
        await expect(machines.discard(lab.client, { ...operation, leftover })).rejects.toMatchObject({
          kind: "conflict",
        });
        expect(filesOf("again")).toHaveLength(1);
      });

      test("that libvirt refuses gives its reason and leaves nothing", async () => {
        await expect(create("huge", { ...quick, cpu: 4000 })).rejects.toThrow(/Maximum CPUs/i);
        expect(filesOf("huge")).toEqual([]);
      });

      test("whose machine cannot start is finished once the cause is fixed", async () => {
        const request = createRequest("stuck", { ...quick, network: "lab" });
        const machine = await machines.create(lab.client, request);
        const finish = () => machines.finish(lab.client, { ...request, machine, start: true });
        await lab.daemon.virsh("net-destroy", "lab");
        await expect(finish()).rejects.toThrow("network 'lab' is not active");
        await lab.daemon.virsh("net-start", "lab");
        expect((await finish()).state).toBe("running");
        lab.recorder.clear();
        await finish();
        expect(lab.writes()).toEqual([]);
        await expect(create("child", { base_domain: "stuck" })).rejects.toThrow(
          "The base_domain stuck is running",
        );
        await destroy(machine);
      });
    });

    test("an unfinished machine takes corrected settings, and keeps a mark renewed meanwhile", async () => {
      const request = createRequest("typo", { ...quick, bridge: "br9" });
      const machine = await machines.create(lab.client, request);
      const finish = (keys, start) =>
        machines.finish(lab.client, { ...createRequest("typo", { ...quick, ...keys }), machine, start });
      const valueNow = async (path) => valueAt(await xmlOf("typo"), path);
      const mac = await valueNow("devices/interface/mac/@address");
      await expect(finish({ bridge: "br9" }, true)).rejects.toMatchObject({
        message: expect.stringContaining("br9"),
        hint: expect.stringContaining("--replace typo"),
      });
      await expect(finish({ network: "nope" }, true)).rejects.toThrow("no network with matching name");

      let renewal: Promise<void> | undefined;
      lab.recorder.intercept((call) => {
        if (procedureName(call) === "domainDefineXml")
          renewal ??= machines.mark(lab.client, { ...operation, machine, mark: "renewed" });
        return "pass";
      });
      expect(await finish({ network: "lab", mem: 48 }, true)).toMatchObject({
        state: "running",
        size: "1 CPU, 48 MiB",
      });
      await renewal;
      expect((await machines.read(lab.client, { ...operation, machine })).mark).toBe("renewed");
      expect(await valueNow("devices/interface/source/@network")).toBe("lab");
      expect(await valueNow("devices/interface/mac/@address")).toBe(mac);

      // With neither key it is as its base, which has no interface.
      expect((await finish({}, false)).state).toBe("stopped");
      expect(await valueNow("devices/interface/@type")).toBeUndefined();
      await destroy(machine);
    });

    test("many machines can be copied, seeded and destroyed in one pool at once", async () => {
      const lives = Array.from({ length: 16 }, async (_, n) => {
        const machine = await create(`crowd-${n}`, { ...image, clone_strategy: n % 2 ? "full" : "quick" });
        expect(filesOf(`crowd-${n}`)).toHaveLength(2);
        expect(await destroy(machine)).toEqual({ kept: [] });
      });
      await Promise.all(lives);
      expect(filesOf("crowd")).toEqual([]);
    });

    describe("a destroy", () => {
      test("keeps a volume that another machine is built on, and says so", async () => {
        const parent = await create("parent", quick);
        await create("kid", { base_domain: "parent", clone_strategy: "quick" });
        const { kept } = await destroy(parent);
        expect(kept).toEqual([
          expect.stringMatching(/^volume disks\/parent-.*, which volume disks\/kid-.* uses$/),
        ]);
        expect(filesOf("parent")).toHaveLength(1);
      });

      test("keeps a volume that another domain reaches through a linked directory", async () => {
        const machine = await create("lender", quick);
        const [disk] = await disksOf("lender");
        const link = `${lab.daemon.folder}/linked`;
        symlinkSync(dirname(disk), link);
        await lab.daemon.define(
          bareDomain("borrower", fileDisk(`${link}//${basename(disk)}`, "vda", "qcow2")),
        );
        expect((await destroy(machine)).kept).toEqual([expect.stringMatching(/which domain borrower uses$/)]);
        expect(existsSync(disk)).toBe(true);
      });

      test("of a copy made by another tool takes nothing from the original", async () => {
        await create("original", quick);
        const [disk] = await disksOf("original");
        const xml = await lab.daemon.virsh("dumpxml", "original");
        await lab.daemon.define(xml.replace(/<uuid>.*<\/uuid>/, "").replace("<name>original", "<name>copy"));
        const [copy] = (await machines.list(lab.client, { ...listing, names: ["copy"] })).machines;
        expect(copy.mark).toBeUndefined();
        expect(await destroy(copy)).toEqual({ kept: [`disk ${disk}`] });
        expect(existsSync(disk)).toBe(true);
      });

      test("removes a paused machine with snapshots, and can be repeated after a cut", async () => {
        const machine = await create("busy", quick);
        await lab.daemon.virsh("snapshot-create-as busy before; start busy --paused");
        lab.recorder.intercept((call) => (procedureName(call) === "domainUndefine" ? "cut" : "pass"));
        await expect(destroy(machine)).rejects.toMatchObject({ kind: "outcome-unknown" });
        lab.recorder.intercept(undefined);
        expect(await destroy(machine)).toEqual({ kept: [] });
        expect(await lab.daemon.virsh("list", "--all", "--name")).not.toContain("busy");
        expect(filesOf("busy")).toEqual([]);
      });
    });

    test("check names what would stop a create, and writes nothing", async () => {
      const folder = scratch({ id: "-----BEGIN OPENSSH PRIVATE KEY-----\n", "outside.raw": "x" });
      writeFileSync(`${folder}/image.xz`, Buffer.from("fd377a585a00", "hex"));
      execFileSync("qemu-img", ["create", "-f", "qcow2", `${folder}/big.qcow2`, "3G"]);
      execFileSync("qemu-img", [
        "create",
        "-f",
        "qcow2",
        "-F",
        "qcow2",
        "-b",
        "big.qcow2",
        `${folder}/top.qcow2`,
      ]);
      await lab.daemon.define(bareDomain("outside", fileDisk(`${folder}/outside.raw`, "vda", "raw")));
      await lab.daemon.define(bareDomain("mislabelled", fileDisk(`${pool}/base.qcow2`, "vda", "raw")));
      const local = { pool: "disks", network: "lab" };
      const check = (keys, name = "m") => machines.check(lab.client, createRequest(name, keys));
      lab.recorder.clear();
      for (const [keys, message] of [
        [{ base_domain: "nope" }, "The base_domain nope does not exist"],
        [{ base_domain: "outside" }, "not a file or block volume in any running pool"],
        [{ base_domain: "mislabelled" }, "the domain calls it raw and its pool calls it qcow2"],
        [{ ...quick, pool: "nope" }, "no storage pool with matching name 'nope'"],
        [{ ...image, network: "nope" }, "no network with matching name 'nope'"],
        [{ ...image, image: "disks/nope" }, "not in the pool disks"],
        [{ ...image, vm_type: "kvm" }, "cannot run kvm guests"],
        [{ ...image, ssh_pubkey_file: `${folder}/id` }, "A private key is given"],
        [{ ...local, image_file: `${folder}/nope` }, "Cannot read image_file"],
        [{ ...local, image_file: `${folder}/image.xz` }, "is a xz file"],
        [{ ...local, image_file: `${folder}/top.qcow2` }, "depends on a backing file"],
        [{ ...local, image_file: `${folder}/big.qcow2`, disk_size: 2 }, "would cut the disk short"],
      ]) {
        expect(await check(keys)).toMatchObject([
          { severity: "error", message: expect.stringContaining(message) },
        ]);
      }
      expect(await check(quick, "a/b")).toMatchObject([{ severity: "error" }]);
      expect(await check({ ...quick, image: "old" })).toMatchObject([{ severity: "error", key: "image" }]);
      expect(await check({ ...quick, efi: true })).toMatchObject([
        { message: expect.stringContaining("without UEFI") },
      ]);
      expect(await check({ ...quick, efi: false })).toEqual([]);
      expect(await check({ ...quick, image: "" })).toEqual([]);
      expect(lab.writes()).toEqual([]);
      lab.recorder.clear();
      await check(quick, "another");
      expect(lab.called()).toEqual([]);
    });
  },
);
