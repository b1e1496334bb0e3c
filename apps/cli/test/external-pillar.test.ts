import { execFileSync } from "node:child_process";
import { createEngine } from "@spindrift/engine";
import { describeWith, program } from "@spindrift/lab/needs";
import { scratch, writeFiles } from "@spindrift/lab/scratch";
import driver from "@spindrift/napalm-proxy";
import { expect, onTestFinished, test } from "vitest";
import { python } from "./napalm-support.ts";

const MODULE = `
import sites
__virtualname__ = "inventory"

def ext_pillar(minion_id, pillar, unit="none"):
    if minion_id == "r2":
        raise LookupError("no such router")
    pillar["asn"] += 1
    return {"found": [minion_id, unit, sites.NAME, __opts__["inventory_url"], __salt__["test.echo"]("hi")]}
`;

describeWith([python, program("git", "git")], "an engine that stays up", () => {
  test("runs a Python pillar from gitfs, and fetches for each call", async () => {
    const folder = scratch({ "_pillar/own.py": MODULE, "_utils/sites.py": "NAME = 'ams'" });
    const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null" };
    const script =
      "git init -b master && git add . && git -c user.name=a -c user.email=a@example.com commit -m x";
    const commit = () => execFileSync("sh", ["-c", script], { cwd: folder, env, stdio: "pipe" });
    commit();
    const directory = scratch({
      master: `{fileserver_backend: [gitfs], gitfs_remotes: ["file://${folder}"], pillar_roots: {base: [pillar]}, pki_dir: pki,
        ext_pillar: [inventory: {unit: core}], inventory_url: here}`,
      "pillar/top.sls": "base: {r1: [all], r2: [all]}",
      "pillar/all.sls":
        "asn: 1\nproxy: {proxytype: napalm, driver: eos, host: 127.0.0.1, username: a, passwd: unused}",
    });
    const engine = await createEngine({
      directory,
      env: { ...env, SPINDRIFT_PYTHON: python.path, XDG_CACHE_HOME: scratch({}) },
      drivers: { "napalm-proxy": driver },
      persistent: true,
    });
    onTestFinished(() => engine.close());
    async function call() {
      const { results } = await engine.call({ target: "r*" }, "pillar.item", {
        positional: ["asn", "found"],
      });
      return results.map(({ result, error }) => result ?? error.message);
    }
    expect(await call()).toEqual([
      { asn: 2, found: ["r1", "core", "ams", "here", "hi"] },
      expect.stringMatching(/ext_pillar \(inventory\) failed for r2: LookupError: no such router \(line 7\)/),
    ]);
    writeFiles(folder, { "_utils/sites.py": "NAME = 'fra'" });
    commit();
    expect((await call())[0].found).toContain("fra");
  });
});
