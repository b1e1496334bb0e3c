import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { libvirtNeeds } from "@spindrift/lab/libvirt/daemon";
import { describeWith } from "@spindrift/lab/needs";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { daemonError, ErrorCode } from "../src/api/rpc/errors.ts";
import { machines } from "../src/kinds/machine/index.ts";
import { addQuickBase, bareDomain, createRequest, fileDisk, operation, procedureName } from "./support.ts";
import { useHost } from "./virt/harness.ts";

describeWith(libvirtNeeds, "a volume under an overlay that its pool has not listed", () => {
  const host = useHost();
  let [pool, other, outside] = ["", "", ""];

  beforeAll(async () => {
    ({ pool } = await addQuickBase(host.lab.daemon));
    other = await host.lab.daemon.addPool("other");
    outside = host.lab.daemon.folder;
  });

  async function make(name) {
    const request = createRequest(name, { base_domain: "base", clone_strategy: "quick" });
    const machine = await machines.create(host.lab.client, request);
    const [disk] = await host.values(name, "devices/disk/source", "@file");
    const destroy = async () => (await machines.destroy(host.lab.client, { ...operation, machine })).kept;
    return { disk, destroy };
  }

  function overlay(path, backing) {
    execFileSync("qemu-img", ["create", "-q", "-f", "qcow2", "-F", "qcow2", "-b", backing, path]);
    return path;
  }

  const define = (name, disk) => host.lab.daemon.define(bareDomain(name, fileDisk(disk, "vda", "qcow2")));

  /** Refuses the next refreshes as libvirt does during a copy, which is too brief here to rely on. */
  function busyFor(refreshes) {
    const rpc = host.lab.client.host();
    const { call } = rpc;
    let left = refreshes;
    const spy = vi.spyOn(rpc, "call").mockImplementation(async (name, ...rest) => {
      if (name !== "poolRefresh" || left-- <= 0) return call(name, ...rest);
      throw daemonError(ErrorCode.internal, "pool 'disks' has asynchronous jobs running.", true);
    });
    onTestFinished(() => spy.mockRestore());
  }

  test("is kept for a running domain, however deep it lies", async () => {
    const { disk, destroy } = await make("deep");
    await define("runs", overlay(`${outside}/top`, overlay(`${outside}/middle`, disk)));
    await host.virsh("start", "runs", "--paused");
    expect(await destroy()).toEqual([expect.stringMatching(/which domain runs uses$/)]);
    expect(existsSync(disk)).toBe(true);
  });

  test.each([
    ["running", "start NAME --paused; snapshot-create-as NAME s1 --disk-only --diskspec vda,file=TOP"],
    ["stopped", "snapshot-create-as NAME s1 --disk-only"],
  ])("is kept for an external snapshot of its own %s domain", async (name, commands) => {
    const { disk, destroy } = await make(name);
    await host.virsh(commands.replaceAll("NAME", name).replace("TOP", `${outside}/${name}.s1`));
    expect(await destroy()).toEqual([
      expect.stringMatching(/^disk .*\.s1$/),
      expect.stringMatching(/^volume .*\.s1 uses$/),
    ]);
    expect(existsSync(disk)).toBe(true);
  });

  test("is kept if a disk with unknown layers has taken its place", async () => {
    const { disk, destroy } = await make("swapped");
    const top = overlay(`${outside}/swap`, disk);
    await host.lab.daemon.define((await host.virsh("dumpxml", "swapped")).replace(disk, top));
    expect(await destroy()).toEqual([`disk ${top}`, expect.stringContaining(`disk ${top} may use`)]);
    expect(existsSync(disk)).toBe(true);
  });

  test("is kept for a stopped domain, through several pools, one of them busy", async () => {
    const { disk, destroy } = await make("lender");
    await define("sleeps", overlay(`${pool}/upper`, overlay(`${other}/lower`, disk)));
    busyFor(2);
    expect(await destroy()).toEqual([expect.stringMatching(/which volume other\/lower uses$/)]);
    expect(existsSync(disk)).toBe(true);
  });

  test("is not discarded as a leftover", async () => {
    const { disk } = await make("left");
    await host.virsh("undefine", "left");
    overlay(`${pool}/on-left`, disk);
    const leftover = { kind: "volume", id: "left", handle: { pool: "disks", name: basename(disk) } };
    await expect(machines.discard(host.lab.client, { ...operation, leftover })).rejects.toThrow(
      "is now used by volume disks/on-left",
    );
  });

  test("is kept by virt.purge, while its pool is busy", async () => {
    const { disk } = await make("purged");
    await define("on-purged", overlay(`${pool}/on-purged`, disk));
    busyFor(2);
    await host.call("purge", { vm_: "purged" });
    expect(existsSync(disk)).toBe(true);
  });

  test("is refused by virt.volume_delete", async () => {
    const { disk } = await make("named");
    await define("on-named", overlay(`${outside}/on-named`, disk));
    await expect(host.call("volume_delete", { pool: "disks", volume: basename(disk) })).rejects.toThrow(
      `is the backing store of ${outside}/on-named`,
    );
    expect(existsSync(disk)).toBe(true);
  });

  test("is not waited for on a host that stops answering", async () => {
    const { disk, destroy } = await make("cut-off");
    onTestFinished(() => host.lab.recorder.intercept(undefined));
    host.lab.recorder.intercept((call) => (procedureName(call) === "listAllPools" ? "cut" : "pass"));
    await expect(destroy()).rejects.toMatchObject({ kind: "passing" });
    expect(existsSync(disk)).toBe(true);
  });

  test("does not hold up other destroys, whether the pool is busy or their file is gone", async () => {
    const [plain, lost] = [await make("plain"), await make("lost")];
    rmSync(lost.disk);
    expect(await lost.destroy()).toEqual([]);
    busyFor(Infinity);
    expect(await plain.destroy()).toEqual([]);
    expect(existsSync(plain.disk)).toBe(false);
  });
});
