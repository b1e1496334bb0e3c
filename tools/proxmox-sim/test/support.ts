import { request } from "node:https";
import { expect, onTestFinished } from "vitest";
import { startProxmoxSim } from "../src/index.ts";

export async function start(options = {}) {
  const sim = await startProxmoxSim({ speed: 0, ...options });
  onTestFinished(() => sim.close());
  const auth = { Authorization: `PVEAPIToken=${sim.user}!${sim.token}` };

  function call(signature, params = {}, headers = auth) {
    const [method, path] = signature.split(" ");
    const form = new URLSearchParams(params).toString();
    const inBody = method === "POST" || method === "PUT";
    const url = `${sim.url}/api2/json${path}${inBody ? "" : `?${form}`}`;
    return new Promise((resolve, reject) => {
      request(url, { method, headers, ca: sim.ca }, async (response) => {
        const text = Buffer.concat(await response.toArray()).toString();
        const json = text.startsWith("{") ? JSON.parse(text) : {};
        resolve({ status: response.statusCode, reason: response.statusMessage, ...json });
      })
        .on("error", reject)
        .end(inBody ? form : undefined);
    });
  }

  async function data(signature, params = {}) {
    const reply = await call(signature, params);
    expect(reply, JSON.stringify(reply)).toMatchObject({ status: 200 });
    return reply.data;
  }

  async function finish(upid) {
    sim.clock.advance(70_000);
    return (await data(`GET /nodes/${upid.split(":")[1]}/tasks/${encodeURIComponent(upid)}/status`))
      .exitstatus;
  }

  const run = async (signature, params = {}) => finish(await data(signature, params));
  const row = async (vmid) => (await data("GET /cluster/resources")).find((each) => each.vmid === vmid);
  return { sim, auth, call, data, finish, run, row };
}
