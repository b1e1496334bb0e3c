// A host that each test finds empty but for `base`, and ways to put files and domains on it by hand.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { ifPresent } from "@spindrift/core";
import { afterEach, beforeAll } from "vitest";
import { machines } from "../src/kinds/machine/index.ts";
import { addQuickBase, bareDomain, createRequest, fileDisk, operation } from "./support.ts";
import { useHost } from "./virt/harness.ts";

export const quick = { base_domain: "base", clone_strategy: "quick" };

export function useScene() {
  const host = useHost();
  const scene = { host, pool: "", outside: "", image, overlay, define, make, sources };

  beforeAll(async () => {
    scene.pool = (await addQuickBase(host.lab.daemon)).pool;
    scene.outside = `${host.lab.daemon.folder}/outside`;
    mkdirSync(scene.outside);
  });

  afterEach(async () => {
    host.lab.recorder.intercept(undefined);
    const call = (name, args = {}) => host.lab.client.host().call(name, args, operation);
    for (const domain of await call("listAllDomains")) {
      if (domain.name === "base") continue;
      if (domain.id >= 0) await call("domainDestroy", { domain });
      await ifPresent(call("domainUndefine", { domain, flags: 7 }));
    }
    for (const pool of await call("listAllPools")) {
      if (pool.name === "disks") continue;
      if (pool.name.startsWith("spindrift-")) throw new Error(`the pool ${pool.name} was left behind`);
      if (await call("poolIsActive", { pool })) await call("poolDestroy", { pool });
      await call("poolUndefine", { pool });
    }
  });

  function image(path, format = "qcow2") {
    execFileSync("qemu-img", ["create", "-q", "-f", format, path, "1M"]);
    return path;
  }

  function overlay(path, backing) {
    execFileSync("qemu-img", ["create", "-q", "-f", "qcow2", "-F", "qcow2", "-b", backing, path]);
    return path;
  }

  function define(name, ...disks) {
    const devices = disks.map((disk, index) => fileDisk(disk, `vd${"abc"[index]}`, "qcow2"));
    return host.lab.daemon.define(bareDomain(name, devices.join("")));
  }

  function sources(name) {
    return host.values(name, "devices/disk/source", "@file");
  }

  async function make(name, keys = {}, mark = undefined) {
    const request = createRequest(name, { ...quick, ...keys });
    const machine = await machines.create(host.lab.client, { ...request, mark: mark ?? request.mark });
    const ask = (verb, more) => machines[verb](host.lab.client, { ...operation, machine, args: {}, ...more });
    const [disk, seed] = await sources(name);
    return {
      machine,
      disk,
      seed,
      parts: (more = {}) => ask("parts", more),
      destroy: async (more = {}) => (await ask("destroy", more)).kept,
    };
  }

  return scene;
}
