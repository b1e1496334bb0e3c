import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pythonTool } from "@spindrift/lab/needs";
import { afterAll, beforeAll } from "vitest";

export const python = pythonTool("napalm");

export const PATIENT = { timeout: 60_000 };

/** One Python process for the suite. `open(proxy)` gives `call(method, kwargs)`. */
export function useNapalm() {
  const waiting = new Map();
  let child: ChildProcessWithoutNullStreams;
  let ids = 0;

  beforeAll(() => {
    child = spawn(python.path, [join(import.meta.dirname, "napalm_client.py")], {
      stdio: ["pipe", "pipe", "inherit"],
    });
    createInterface(child.stdout).on("line", (line) => {
      const { id, value, error } = JSON.parse(line);
      if (error) waiting.get(id).reject(new Error(error));
      else waiting.get(id).resolve(value);
    });
  });
  afterAll(() => void child.kill("SIGKILL"));

  const send = (request) =>
    new Promise((resolve, reject) => {
      waiting.set(++ids, { resolve, reject });
      child.stdin.write(`${JSON.stringify({ id: ids, ...request })}\n`);
    });

  async function open(proxy) {
    const connection = ++ids;
    await send({ connection, proxy, method: "open", kwargs: {} });
    return (method, kwargs = {}) => send({ connection, method, kwargs });
  }

  /** A new device for the length of the test, with NAPALM connected to it. */
  async function connect({ onTestFinished }, start, options = {}, optionalArgs = {}) {
    const device = await start(options);
    onTestFinished(() => device.close());
    const call = await open({
      ...device.proxy,
      optional_args: { ...device.proxy.optional_args, ...optionalArgs },
    });
    const load = (config) => call("load_merge_candidate", { config });
    const servers = async () => Object.keys(await call("get_ntp_servers"));
    return { device, call, load, servers };
  }

  return { open, connect };
}
