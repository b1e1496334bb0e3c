import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type EosFleet, startEosFleet } from "@spindrift/device-sim";

const ROOT = join(import.meta.dirname, "../../..");
export const BIN: string = join(ROOT, "apps/cli/bin/spindrift.js");
const COMMAND_TIMEOUT_MS = 600_000;

export interface Ended {
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
  readonly ms: number;
}

/** Simulated switches, a config directory that names them, and a real proxy that serves it. */
export interface Site {
  readonly fleet: EosFleet;
  readonly ids: readonly string[];
  readonly proxyPid: number;
  /** Replaces a file of the config directory in one step. */
  write(path: string, text: string): void;
  node(...args: string[]): Promise<Ended>;
  spindrift(...args: string[]): Promise<Ended>;
  close(): Promise<void>;
}

export async function openSite(count: number, files: Readonly<Record<string, string>> = {}): Promise<Site> {
  const fleet = await startEosFleet(count);
  const directory = mkdtempSync(join(tmpdir(), "spindrift-bench-"));
  const env = {
    SPINDRIFT_PYTHON: join(ROOT, ".venv/napalm/bin/python"),
    ...process.env,
    SPINDRIFT_CONFIG_DIR: directory,
    SPINDRIFT_RUNTIME_DIR: join(directory, "run"),
    XDG_CACHE_HOME: join(directory, "cache"),
  };
  function write(path: string, text: string): void {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, "draft"), text);
    renameSync(join(directory, "draft"), join(directory, path));
  }
  async function node(...args: string[]): Promise<Ended> {
    const began = performance.now();
    const child = spawn(process.execPath, args, { env, stdio: "pipe", timeout: COMMAND_TIMEOUT_MS });
    const [stdout, stderr, [code]] = await Promise.all([
      child.stdout.setEncoding("utf8").toArray(),
      child.stderr.setEncoding("utf8").toArray(),
      once(child, "close"),
    ]);
    return { code, stdout: stdout.join(""), stderr: stderr.join(""), ms: performance.now() - began };
  }

  const ids = fleet.devices.map(({ hostname }) => hostname);
  write("master", "file_roots: {base: [salt]}\npillar_roots: {base: [pillar]}\npki_dir: pki\n");
  write("pillar/top.sls", `base:\n${ids.map((id) => `  ${id}: [${id}]\n`).join("")}`);
  for (const { hostname, proxy } of fleet.devices) write(`pillar/${hostname}.sls`, JSON.stringify({ proxy }));
  for (const [path, text] of Object.entries(files)) write(path, text);

  const proxy = spawn(process.execPath, [BIN, "proxy"], { env, stdio: ["ignore", "ignore", "pipe"] });
  const ended = once(proxy, "close");
  async function close(): Promise<void> {
    proxy.kill("SIGTERM");
    await ended;
    await fleet.close();
    rmSync(directory, { recursive: true });
  }

  let log = "";
  const listening = new Promise<number | undefined>((resolve) => {
    proxy.stderr.setEncoding("utf8").on("data", (text: string) => {
      log = (log + text).slice(-10_000);
      if (log.includes("Listening on")) resolve(proxy.pid);
    });
    proxy.on("close", () => resolve(undefined));
    setTimeout(resolve, COMMAND_TIMEOUT_MS, undefined).unref();
  });
  const proxyPid = await listening;
  if (proxyPid === undefined) {
    await close();
    throw new Error(`The proxy did not start:\n${log}`);
  }
  return { fleet, ids, proxyPid, write, node, spindrift: (...args) => node(BIN, ...args), close };
}
