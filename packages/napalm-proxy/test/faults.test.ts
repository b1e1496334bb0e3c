import { startEosFleet } from "@spindrift/device-sim";
import { describeWith } from "@spindrift/lab/needs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import driver from "../src/index.ts";
import { createHost, ntpLine, operation, python, received, vendors } from "./support.ts";

const text = "ntp server 192.0.2.1";
const proxy = { persistent: true };

describeWith([python], "faults", () => {
  const { start, connect, logged } = createHost();

  test("each device answers for itself from one worker, and a dead one stops no other", async () => {
    const fleet = await startEosFleet(60);
    onTestFinished(() => fleet.close());
    fleet.devices[0].faults.refuse();
    const routers = await Promise.all(fleet.devices.map((device) => connect(device.proxy)));
    const [dead, ...facts] = await Promise.all(routers.map(({ call }) => call("net.facts")));
    expect(dead.comment).toMatch(
      /^Cannot execute "get_facts" on 127.0.0.1:\d+ as admin. Reason: cannot connect/,
    );
    expect(facts.map(({ out }) => out.hostname)).toEqual(
      facts.map((_, i) => `eos${String(i + 2).padStart(4, "0")}`),
    );
    expect(new Set(routers.map(({ pid }) => pid())).size).toBe(1);
  });

  test("ping reaches the device each time", async () => {
    const { sim, client, call } = await start("eos");
    expect(await call("net.connected")).toEqual({ out: true });
    const mend = sim.faults.refuse();
    await expect(driver.ping(client, operation)).rejects.toMatchObject({ kind: "passing" });
    expect((await call("napalm.alive")).out).toEqual({ is_alive: false });
    mend();
    await driver.ping(client, operation);
  });

  describe.each(vendors)("on %s", (vendor) => {
    test("a read after a dropped connection reconnects", async () => {
      const { sim, call } = await start(vendor);
      await call("ntp.servers");
      sim.faults.dropConnections();
      expect(await call("ntp.servers")).toMatchObject({ result: true });
    });

    test("a refused login is tried once", async () => {
      const { sim, client, call } = await start(vendor, { proxy: { passwd: "wrong-password" } });
      await expect(driver.ping(client, operation)).rejects.toMatchObject({ kind: "denied" });
      const { refusedLogins } = sim.counts;
      expect((await call("net.facts")).comment).toContain("the login was refused");
      expect([refusedLogins, sim.counts.refusedLogins]).toEqual([1, 1]);
    });
  });

  describe.each(["eos", "junos"])("on %s", (vendor) => {
    test("a read that is cut off is repeated", async () => {
      const { sim, call } = await start(vendor, { proxy: { timeout: 10 } });
      await call("net.connected");
      sim.faults.dropOn(/ntp|get-configuration/);
      expect(await call("ntp.servers")).toMatchObject({ result: true });
    });

    test("a commit whose reply is lost is not repeated", async () => {
      const { sim, call } = await start(vendor, { proxy: { timeout: 10 } });
      sim.faults.loseCommitReply();
      const load = () => call("net.load_config", { text: ntpLine(vendor, "192.0.2.1") });
      expect(await load()).toMatchObject({
        result: false,
        comment: expect.stringContaining("outcome is unknown"),
      });
      expect(sim.counts.commits).toBe(1);
      expect(await load()).toMatchObject({ result: true, already_configured: true });
    });
  });

  test("a candidate that went with its connection is never taken for committed", async () => {
    const { sim, call } = await start("junos", { proxy: { timeout: 10 } });
    await call("net.load_config", { text: ntpLine("junos", "192.0.2.1"), commit: false }, proxy);
    sim.faults.dropConnections();
    await call("net.connected", {}, proxy);
    expect((await call("net.commit", {}, proxy)).comment).toContain("the candidate with it");
    expect(sim.counts.commits).toBe(0);
  });

  test("a timed commit that never arrived leaves no session to block the next", async () => {
    const { sim, call } = await start("eos");
    sim.faults.dropOn(/^copy startup-config/);
    expect((await call("net.load_config", { text, revert_in: 5 }, proxy)).comment).toContain(
      "outcome is unknown",
    );
    expect((await call("net.load_config", { text }, proxy)).result).toBe(true);
    expect([sim.hasCandidate(), sim.counts.commits]).toEqual([false, 1]);
  });

  test("a candidate that cannot be discarded on closing is warned of", async () => {
    const { sim, call, client } = await start("eos");
    await call("net.load_config", { text, commit: false }, proxy);
    sim.faults.refuse();
    await driver.close(client);
    expect(logged).toContainEqual(expect.stringContaining("a candidate may be left on it"));
  });

  test("a command that may write is not repeated", async () => {
    const { sim, call } = await start("eos");
    sim.faults.loseReply(/^write memory/);
    expect((await call("net.cli", { commands: ["write memory"] })).comment).toContain("outcome is unknown");
    expect([...sim.commands].filter((command) => command === "write memory")).toHaveLength(1);
  });

  test("without always_alive only a pending candidate keeps the connection", async () => {
    const { sim, call } = await start("junos", { proxy: { always_alive: false } });
    await call("net.load_config", { text: ntpLine("junos", "192.0.2.1"), commit: false }, proxy);
    expect((await call("net.commit", {}, proxy)).result).toBe(true);
    expect(sim.counts.logins).toBe(1);
    await vi.waitUntil(() => sim.counts.openConnections === 0, { timeout: 60_000 });
  });

  test("loads that arrive together each get their own diff", async () => {
    const { sim, call } = await start("eos");
    const addresses = ["192.0.2.1", "192.0.2.2", "192.0.2.3"];
    const loads = addresses.map((a) =>
      call("net.load_template", { template_source: "ntp server {{ a }}", a }),
    );
    const added = (await Promise.all(loads)).map(({ diff }) => diff.match(/^\+ntp.*/gm));
    expect(added).toEqual(addresses.map((address) => [`+ntp server ${address}`]));
    expect(sim.counts.commits).toBe(3);
  });

  test("a load that is aborted while its file is read leaves what an earlier job staged", async () => {
    const { sim, target, job, call } = await start("eos");
    await call("net.load_config", { text, commit: false }, proxy);
    const controller = new AbortController();
    const { signal } = controller;
    async function readFile() {
      controller.abort(new Error("interrupted"));
      return "ntp server 192.0.2.2";
    }
    const request = { ...operation, signal, target: { ...target, readFile }, args: { filename: "/ntp.txt" } };
    const loading = job({ ...proxy, signal }, (client) =>
      driver.functions["net.load_config"].run(client, request),
    );
    await expect(loading).rejects.toThrow("interrupted");
    await call("net.commit", {}, proxy);
    expect(sim.runningConfig()).toContain(text);
    expect(sim.runningConfig()).not.toContain("192.0.2.2");
  });

  test("an aborted job commits nothing, and the next waits for its cleanup", async () => {
    const { sim, job, target, call } = await start("eos");
    const release = sim.faults.hang(/session-config/);
    const controller = new AbortController();
    const { signal } = controller;
    const request = { ...operation, signal, target, args: { text } };
    const load = job({ signal }, (client) => driver.functions["net.load_config"].run(client, request));
    await received(sim, /^ntp server/);
    controller.abort(new Error("interrupted"));
    await expect(load).rejects.toThrow("interrupted");
    release();
    expect((await call("ntp.servers")).out).toEqual([]);
    expect(sim.hasCandidate()).toBe(false);
  });

  test("a killed worker fails only its write in flight, and its successor carries on", async () => {
    const [writer, reader, timed] = [await start("eos"), await start("eos"), await start("eos")];
    const { commit_id: jid } = await timed.call("net.load_config", { text, revert_in: 5 }, proxy);
    writer.sim.faults.hang(/^copy startup-config/);
    const releaseRead = reader.sim.faults.hang(/section ntp/);
    const write = writer.call("net.load_config", { text });
    const read = reader.call("ntp.servers");
    await Promise.all([received(writer.sim, /^copy startup-config/), received(reader.sim, /section ntp/)]);
    const pid = writer.pid();
    process.kill(pid, "SIGKILL");
    expect((await write).comment).toMatch(/worker was killed by SIGKILL. The outcome is unknown/);
    expect(writer.sim.hasCandidate()).toBe(false);
    releaseRead();
    expect((await read).result).toBe(true);
    expect((await timed.call("net.confirm_commit", { jid }, proxy)).result).toBe(true);
    expect(timed.pid()).not.toBe(pid);
  });

  test("a worker that hangs is replaced", async () => {
    const { call, pid } = await start("eos", { proxy: { timeout: 1 } });
    await vi.waitUntil(async () => (await call("net.connected")).out, { timeout: 60_000 });
    const stopped = pid();
    process.kill(stopped, "SIGSTOP");
    expect((await call("net.facts")).comment).toContain("no answer within 5 s. Nothing was committed.");
    expect(() => process.kill(stopped, 0)).toThrow("ESRCH");
    await vi.waitUntil(async () => (await call("net.connected")).out, { timeout: 60_000 });
  });

  test("a device that never answers has a deadline of its own", async () => {
    const [silent, other] = [await start("eos", { proxy: { timeout: 1 } }), await start("eos")];
    silent.sim.faults.hang();
    const [lost, found] = await Promise.all([silent.call("net.facts"), other.call("net.facts")]);
    expect([lost.result, found.result]).toEqual([false, true]);
  });
});

describe("without NAPALM", () => {
  const { connect } = createHost({ env: { XDG_DATA_HOME: "/nonexistent" } });

  test.each([undefined, "/nonexistent/python"])(
    "napalm_python %s says how to set it up",
    async (napalm_python) => {
      const { call } = await connect({ driver: "eos", host: "127.0.0.1", napalm_python });
      await expect(call("net.facts")).rejects.toMatchObject({
        hint: expect.stringContaining("spindrift drivers setup napalm-proxy"),
      });
    },
  );
});
