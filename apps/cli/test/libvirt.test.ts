import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { startLibvirt } from "@spindrift/lab/libvirt/daemon";
import { addBaseGuest, guestNeeds, runInGuest } from "@spindrift/lab/libvirt/guest";
import { describeWith } from "@spindrift/lab/needs";
import { expect, onTestFinished, test } from "vitest";
import { BIN, project } from "./support.ts";

describeWith(guestNeeds, "a real guest", () => {
  test("is cloned, booted, found, deployed over SSH and destroyed by apply and destroy", {
    timeout: 600_000,
  }, async () => {
    const daemon = await startLibvirt();
    onTestFinished(daemon.stop);
    const guest = await addBaseGuest(daemon);
    const { directory } = project({
      cloud: "pki_dir: pki\nsock_dir: sockets\ncachedir: cache\nkeysize: 2048\nminion: {master: 127.0.0.1}\n",
      "cloud.providers": JSON.stringify({ "kvm1.example.test": { driver: "libvirt", url: daemon.uri } }),
      "cloud.profiles": JSON.stringify({
        tiny: {
          provider: "kvm1.example.test",
          base_domain: "base",
          private_key: guest.privateKey,
          script: "keep",
          wait_for_ip_interval: 1,
        },
      }),
      "cloud.deploy.d/keep.sh": '#!/bin/sh\nmkdir /kept && cp "$(dirname "$0")"/minion* /kept\n',
      map: "tiny: [web1]",
    });
    // The guest's network exists only in the daemon's namespace.
    const run = async (...args) => {
      const command = daemon.inside(process.execPath, BIN, ...args, "-c", directory, "--out", "json");
      return JSON.parse((await promisify(execFile)(...command, { cwd: directory })).stdout);
    };

    const { results } = await run("apply", "map", "-y");
    expect(results).toMatchObject([{ name: "web1", action: "create", status: "done" }]);
    const [address] = results[0].machine.publicIps;
    const accepted = join(directory, "pki/minions/web1");
    expect(await runInGuest(daemon, guest, address, "cat /kept/minion.pub")).toBe(
      readFileSync(accepted, "utf8"),
    );
    expect(await runInGuest(daemon, guest, address, "cat /kept/minion")).toContain("id: web1");

    expect((await run("apply", "map", "-y")).results).toMatchObject([{ status: "unchanged" }]);

    expect((await run("destroy", "-m", "map", "-y")).results).toMatchObject([
      { action: "destroy", status: "done" },
    ]);
    expect(await daemon.virsh("list", "--all", "--name")).toBe("base");
    expect(readdirSync(join(daemon.folder, "pools/guests"))).toEqual(["base.qcow2"]);
    expect(existsSync(accepted)).toBe(false);
  });
});
