import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { loadConfig } from "@spindrift/config";
import { createMasker, overlay, systemClock } from "@spindrift/core";
import { scratch } from "@spindrift/lab/scratch";
import { type Sshd, type SshdOptions, sshClient, startSshd } from "@spindrift/lab/sshd";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { createDeployer } from "../src/index.ts";

export const signal = new AbortController().signal;

/** Installs the uploaded files as Salt's bootstrap script does: what is already there stays. */
export const INSTALL = `#!/bin/sh
# Stands in for bootstrap-salt.
set -e
mkdir -p /etc/salt/pki/minion /etc/salt/pki/master/minions
printf '%s\\n' "$@" > /etc/salt/arguments
id -un > /etc/salt/user
put() { if [ -f "$2/$3" ] && [ ! -f "/etc/salt/$1/$3" ]; then cp "$2/$3" "/etc/salt/$1/"; fi; }
for file in minion grains master master_sign.pub; do put . "$2" $file; done
for file in minion.pem minion.pub; do put pki/minion "$2" $file; done
for file in master.pem master.pub; do put pki/master "$2" $file; done
if [ -d "$2/preseed-minion-keys" ]; then cp "$2"/preseed-minion-keys/* /etc/salt/pki/master/minions; fi
`;

export function machineNamed(name, more = {}) {
  const addresses = { publicIps: ["127.0.0.1"], privateIps: [] };
  const rest = { state: "running", status: "running", size: "", image: "", details: {} };
  return {
    scope: "lab",
    id: `id-${name}`,
    incarnation: "1",
    name,
    mark: "marked",
    ...addresses,
    ...rest,
    ...more,
  };
}

export async function newSshd(options?: SshdOptions) {
  const sshd = await startSshd(options);
  onTestFinished(sshd.stop);
  return sshd;
}

/** For a whole `describe`, whose tests only log in. */
export function sharedSshd(options: (folder: string) => SshdOptions = () => ({})) {
  let folder: string;
  let sshd: Sshd;
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "spindrift-"));
    sshd = await startSshd(options(folder));
  });
  afterAll(async () => {
    await sshd?.stop();
    rmSync(folder, { recursive: true });
  });
  return () => ({ ...sshd, own: folder });
}

export const read = (...path) => readFileSync(join(...path), "utf8");

/** A config directory, a deployer, and what the engine would hand to it. */
export async function setUp(files = {}, main = {}, env = {}) {
  const directory = scratch({
    cloud: JSON.stringify({ pki_dir: "pki", sock_dir: "sock", cachedir: "cache", ...main }),
    "cloud.deploy.d/install.sh": INSTALL,
    ...files,
  });
  const config = await loadConfig({ directory, env: { ...sshClient(), ...env } });
  const masker = createMasker();
  const warnings: string[] = [];
  const shown: string[] = [];
  const context = {
    config,
    log: { debug: () => undefined, info: () => undefined, warn: (line) => warnings.push(line) },
    clock: { ...systemClock, sleep: (ms, limit) => systemClock.sleep(Math.min(ms, 20), limit) },
    resolvePath: (path) => resolve(directory, path),
    conceal: masker.add,
    mask: masker.text,
  };

  function reach(sshd, machine, settings = {}) {
    const usual = { ssh_port: sshd.port, key_filename: sshd.keyFile, script: "install", keysize: 2048 };
    return {
      machine,
      settings: overlay(usual, { tmp_dir: join(sshd.folder, "tmp/work") }, settings),
      login: {},
      addresses: async () => machine,
    };
  }

  return {
    directory,
    context,
    warnings,
    shown,
    reach,
    /** Each call has a deployer of its own, as a later process would. */
    deploy(sshd, machine, settings = {}, more = {}) {
      const wanted = { name: machine.name, profile: "web", provider: { alias: "lab", driver: "memory" } };
      const request = { ...reach(sshd, machine, settings), wanted, signal, ...more };
      return createDeployer().deploy(context, { progress: (line) => shown.push(line), ...request });
    },
    forget: (machine, settings?) => createDeployer().forget(context, { machine, settings, provider: "lab" }),
    accepted: () =>
      existsSync(join(directory, "pki/minions")) ? readdirSync(join(directory, "pki/minions")) : [],
    /** Everything that the deployer has stored, as one text. */
    stored: () =>
      readdirSync(join(directory, "cache"), { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => read(entry.parentPath, entry.name))
        .join("\n"),
  };
}
