import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { systemClock } from "@spindrift/core";
import { createDeployer } from "@spindrift/deploy";
import { createEngine } from "@spindrift/engine";
import { scratch, writeFiles } from "@spindrift/lab/scratch";
import { type Sshd, sshClient } from "@spindrift/lab/sshd";
import { onTestFinished } from "vitest";
import saltify from "../src/index.ts";

const INSTALL = `#!/bin/sh
# Stands in for bootstrap-salt.
set -e
echo deploy >> /etc/calls
test ! -e /etc/broken
mkdir -p /etc/salt/pki/minion
cp "$2/minion" /etc/salt/
cp "$2/minion.pem" "$2/minion.pub" /etc/salt/pki/minion/
`;

/** Makes the host as new, with a systemctl and a shutdown that only note their arguments. */
export function resetHost({ etc, bin, folder }: Sshd): void {
  for (const path of ["salt", "spindrift", "calls", "broken"])
    rmSync(join(etc, path), { recursive: true, force: true });
  mkdirSync(join(folder, "run/systemd/system"), { recursive: true });
  for (const program of ["systemctl", "shutdown"]) {
    writeFileSync(join(bin, program), `#!/bin/sh\n[ "$1" = cat ] || echo "${program} $*" >> /etc/calls\n`);
    chmodSync(join(bin, program), 0o755);
  }
}

export const filesIn = (folder: string): string[] =>
  existsSync(folder)
    ? readdirSync(folder, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => join(entry.parentPath, entry.name).slice(folder.length + 1))
        .sort()
    : [];

/** A machine that runs spindrift, with its own master and records. The address of `web1` is in the map alone. */
export function controller(sshd: Sshd, { profile = {}, entry = {}, env = {} } = {}) {
  const login = { key_filename: sshd.keyFile, tmp_dir: join(sshd.folder, "tmp/work") };
  const mapWith = (more) =>
    JSON.stringify({ metal: [{ web1: { ssh_host: sshd.host, ssh_port: sshd.port, ...more } }] });
  const directory = scratch({
    cloud: "{pki_dir: pki, sock_dir: sock, cachedir: cache}",
    master: "cachedir: master-cache",
    "cloud.providers": "rack: {driver: saltify, minion: {master: salt.example.com}}",
    "cloud.profiles": JSON.stringify({
      metal: { provider: "rack", script: "install", keysize: 2048, ...login, ...profile },
    }),
    "cloud.deploy.d/install.sh": INSTALL,
    map: mapWith(entry),
  });
  const source = { map: join(directory, "map") };
  const clock = {
    ...systemClock,
    sleep: (ms, signal) => systemClock.sleep(ms > 60_000 ? ms : Math.min(ms, 20), signal),
  };

  async function open() {
    const engine = await createEngine({
      directory,
      clock,
      env: { ...sshClient(), XDG_STATE_HOME: join(directory, "state"), ...env },
      drivers: { saltify },
      deployer: createDeployer(),
    });
    onTestFinished(() => engine.close());
    return engine;
  }

  return {
    directory,
    source,
    open,
    write: (files) => writeFiles(directory, files),
    edit: (more) => writeFiles(directory, { map: mapWith(more) }),
    plan: async (options = {}) => (await open()).plan(source, options),
    async apply(options = {}) {
      const engine = await open();
      return (await engine.apply(await engine.plan(source, options))).results;
    },
    async destroy(options = {}) {
      const engine = await open();
      const plan = await engine.planDestroy({ selectors: ["web1"] }, options);
      return { ...plan.steps[0], ...(await engine.apply(plan)).results[0] };
    },
    accepted: () => filesIn(join(directory, "pki/minions")),
    calls: () =>
      existsSync(join(sshd.etc, "calls"))
        ? readFileSync(join(sshd.etc, "calls"), "utf8").trim().split("\n")
        : [],
  };
}
