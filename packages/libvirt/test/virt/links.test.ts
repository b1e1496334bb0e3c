import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { libvirtNeeds } from "@spindrift/lab/libvirt/daemon";
import { describeWith } from "@spindrift/lab/needs";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { namesOf } from "../../src/model/usage/aliases.ts";
import { tiny, useHost } from "./harness.ts";

test("a logical volume is also known by the device mapper's names", () => {
  expect(
    namesOf({ path: "/dev/vg-a/web-1", fingerprint: undefined }, [
      { path: "/dev/vg/b", fingerprint: undefined },
    ]),
  ).toEqual(["/dev/vg-a/web-1", "/dev/mapper/vg--a-web--1", "/dev/disk/by-id/dm-name-vg--a-web--1"]);
});

describeWith(libvirtNeeds, "a disk that another domain reaches by another name", () => {
  const host = useHost();
  let pool = "";
  let outside = "";
  let serial = 0;

  beforeAll(async () => {
    pool = await host.lab.daemon.addPool("fast");
    outside = `${host.lab.daemon.folder}/outside`;
    mkdirSync(outside);
    symlinkSync(pool, `${outside}/pool`);
  });

  /** All of one size, and no two of one age. */
  function file(path) {
    writeFileSync(path, Buffer.alloc(4096));
    utimesSync(path, ++serial, serial);
    return path;
  }

  function link(target, path) {
    symlinkSync(target, path);
    return path;
  }

  async function define(name, ...paths) {
    const disks = paths.map((path) => ({
      source_file: path,
      format: path.endsWith("qcow2") ? "qcow2" : "raw",
    }));
    expect(await host.run("defined", name, { ...tiny, disks })).toMatchObject({ result: true });
  }

  test("absent keeps it, and deletes a lookalike that nothing uses", async () => {
    const [a, b, c, d] = ["a", "b", "c", "d"].map((name) => file(`${pool}/${name}`));
    await define("old", a, b, c, d);
    await define("other", link(a, `${outside}/to-a`), `${outside}/pool/b`, link(c, `${pool}/to-c`));
    expect((await host.run("absent", "old")).changes.old).toMatchObject({
      deleted: [d],
      kept: {
        [a]: `used by other, as ${outside}/to-a`,
        [b]: `used by other, as ${outside}/pool/b`,
        [c]: `used by other, as ${pool}/to-c`,
      },
    });
    expect([a, b, c, d].map(existsSync)).toEqual([true, true, true, false]);
    expect(await host.call("list_pools")).toEqual(["fast"]);
  });

  test("absent keeps a file that changes while the domain is off", async () => {
    const path = file(`${pool}/busy`);
    await define("busy", path);
    onTestFinished(() => host.lab.recorder.intercept(undefined));
    host.lab.recorder.intercept(() => {
      utimesSync(path, ++serial, serial);
      return "pass";
    });
    expect((await host.run("absent", "busy")).changes.busy.kept).toEqual({
      [path]: "something else is writing to it",
    });
    expect(existsSync(path)).toBe(true);
  });

  test("a pool is not purged from under a link or an overlay elsewhere", async () => {
    const doomed = await host.lab.daemon.addPool("doomed");
    const [base, linked] = ["base", "linked"].map((name) => file(`${doomed}/${name}`));
    const overlay = `${outside}/overlay.qcow2`;
    execFileSync("qemu-img", ["create", "-q", "-f", "qcow2", "-F", "raw", "-b", base, overlay]);
    const spare = `${outside}/spare.qcow2`;
    copyFileSync(overlay, spare);
    await define("layered", overlay);
    await define("linking", link(linked, `${outside}/to-linked`));
    const { result, comment } = await host.run("pool_deleted", "doomed", { purge: true });
    expect(result).toBe(false);
    for (const user of ["layered", "linking", spare]) expect(comment).toContain(user);
    expect([base, linked].map(existsSync)).toEqual([true, true]);
  });
});
