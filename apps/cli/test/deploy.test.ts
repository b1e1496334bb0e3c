import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describeWith, program } from "@spindrift/lab/needs";
import { scratch, writeFiles } from "@spindrift/lab/scratch";
import { sshdNeeds, startSshd } from "@spindrift/lab/sshd";
import { expect, onTestFinished, test, vi } from "vitest";
import { listingProject } from "./everyday-support.ts";
import { proxmoxProject, SMALL, spindrift, start } from "./support.ts";

/** A simulated cluster whose every guest is one real sshd. */
async function lab(main, files = {}) {
  const sshd = await startSshd();
  onTestFinished(sshd.stop);
  const settings = {
    ssh_port: sshd.port,
    key_filename: sshd.keyFile,
    tmp_dir: join(sshd.folder, "tmp/work"),
    keysize: 2048,
    cachedir: "cache",
    output: "json",
  };
  const project = await proxmoxProject({
    cloud: JSON.stringify({ ...settings, ...main }),
    "cloud.profiles": `${SMALL}  ssh_host: 127.0.0.1\n  ssh_username: admin\n`,
    ...files,
  });
  return { ...project, sshd, cloud: (...args) => project.run("cloud", ...args) };
}

const NO_MASTER = { pki_dir: "pki", sock_dir: "sock", script: "install" };

describeWith([...sshdNeeds, program("pgrep", "procps")], "over SSH", () => {
  test("a failed script gives exit 1, the next run finishes that machine, and a third does nothing", {
    timeout: 400_000,
  }, async () => {
    const { cloud, made, sim, sshd, directory } = await lab(NO_MASTER, {
      map: "small: [web1]",
      "cloud.deploy.d/install.sh": "#!/bin/sh\necho the mirror is down\nexit 7\n",
    });
    const failed = await cloud("-ym", "map");
    expect(failed.code).toBe(1);
    expect(failed.json().web1.Error).toMatch(/\b7\b.*the mirror is down/s);
    const ids = made().map(({ vmid }) => vmid);
    expect(ids).toEqual([100]);

    writeFiles(directory, { "cloud.deploy.d/install.sh": '#!/bin/sh\necho "ran $*" >> /etc/runs\n' });
    const finished = await cloud("-ym", "map", "--script-args", "stable 3006", "--show-deploy-args");
    expect(finished.code, finished.stderr).toBe(0);
    expect(finished.json().web1).toMatchObject({ deployed: true, deploy_kwargs: expect.any(Object) });
    expect(made().map(({ vmid }) => vmid)).toEqual(ids);
    expect(readdirSync(join(directory, "pki/minions"))).toEqual(["web1"]);

    sim.clearRequests();
    const third = await cloud("-m", "map");
    expect([third.code, third.json(), sim.writes()]).toEqual([
      0,
      { web1: { Message: "Already running." } },
      [],
    ]);
    expect(readFileSync(join(sshd.etc, "runs"), "utf8")).toBe("ran stable 3006\n");

    const shell = await spindrift([
      "ssh",
      "web1",
      "-c",
      directory,
      "-p",
      "small",
      "--",
      "id -un;",
      "exit",
      "3",
    ]);
    expect([shell.code, shell.stdout.trim()], shell.stderr).toEqual([3, "admin"]);
  });

  test("known_hosts_file is filled from what the driver reports", async () => {
    const sshd = await startSshd();
    onTestFinished(sshd.stop);
    const provider = { ssh_port: sshd.port, key_filename: sshd.keyFile, known_hosts_file: "known" };
    const { directory } = listingProject([{ name: "web", privateIps: [sshd.host] }], { provider });
    const driver = readFileSync(join(directory, "fixed.mjs"), "utf8");
    writeFiles(directory, {
      "fixed.mjs": driver.replace("list, read,", `$& hostKeys: async () => ["${sshd.hostKey}"],`),
    });
    const ran = await spindrift(["ssh", "web", "-c", directory, "--", "id -un"]);
    expect(ran.stdout, ran.stderr).toBe("root\n");
    expect(readFileSync(join(directory, "known"), "utf8")).toBe(`[127.0.0.1]:${sshd.port} ${sshd.hostKey}\n`);
  });

  test("a run that is killed leaves no ssh behind", async () => {
    const { directory, sshd } = await lab(NO_MASTER, {
      "cloud.deploy.d/install.sh": "touch /etc/begun; sleep 600",
    });
    const TMPDIR = scratch();
    const { child } = start(["cloud", "-b", "127.0.0.1", "-c", directory], { env: { TMPDIR } });
    const isLeft = () => spawnSync("pgrep", ["-f", TMPDIR]).status === 0;
    await vi.waitFor(() => expect(existsSync(join(sshd.etc, "begun"))).toBe(true), { timeout: 100_000 });
    expect(isLeft()).toBe(true);
    child.kill("SIGKILL");
    await vi.waitFor(() => expect([isLeft(), readdirSync(TMPDIR)]).toEqual([false, []]), { timeout: 60_000 });
  });

  test("-b deploys to a host that exists, and accepts the key that it uploaded", async () => {
    const { cloud, sshd, sim, directory } = await lab(NO_MASTER, {
      "cloud.deploy.d/install.sh": '#!/bin/sh\ncp "$(dirname "$0")/minion.pub" /etc\n',
    });
    const ran = await cloud("-b", "127.0.0.1", "old1", "ssh_username=admin");
    expect([ran.code, ran.json()], ran.stderr).toMatchObject([0, { deployed: true }]);
    expect(readFileSync(join(directory, "pki/minions/old1"), "utf8")).toBe(
      readFileSync(join(sshd.etc, "minion.pub"), "utf8"),
    );
    expect(sim.requests).toEqual([]);
  });
});
