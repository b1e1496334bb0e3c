import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startEos } from "@spindrift/device-sim";
import { createEngine } from "@spindrift/engine";
import { pythonTool } from "@spindrift/lab/needs";
import { writeFiles } from "@spindrift/lab/scratch";
import driver from "@spindrift/napalm-proxy";

export const python = pythonTool("napalm");

/** A simulated switch as the device "r1", under an engine such as a proxy has. `pillar` is added to the device's own. */
export async function openDevice(files, { pillar = "", env = {} } = {}) {
  const sim = await startEos({ transport: "http" });
  const directory = mkdtempSync(join(tmpdir(), "spindrift-"));
  writeFiles(directory, { ...files, "pillar/r1.sls": `proxy: ${JSON.stringify(sim.proxy)}\n${pillar}` });
  const engine = await createEngine({
    directory,
    env: { ...process.env, ...env, SPINDRIFT_PYTHON: python.path, XDG_CACHE_HOME: join(directory, "cache") },
    drivers: { "napalm-proxy": driver },
    persistent: true,
  });
  async function close() {
    await engine.close();
    await sim.close();
    rmSync(directory, { recursive: true, force: true });
  }
  return { sim, directory, engine, close };
}

export type Device = Awaited<ReturnType<typeof openDevice>>;
