import { describeWith } from "@spindrift/lab/needs";
import { scratch } from "@spindrift/lab/scratch";
import { describe, expect, test } from "vitest";
import driver from "../src/index.ts";
import { createHost, ntpLine, operation, python, vendors } from "./support.ts";

const proxy = { persistent: true };

describeWith([python], "functions", () => {
  const { start, connect } = createHost();

  describe.each(vendors)("on %s", (vendor) => {
    const text = ntpLine(vendor, "192.0.2.1");

    test("ping, grains and getters work outside a job, on one login", async () => {
      const { sim, client, target } = await start(vendor, { device: { hostname: "edge1", config: text } });
      await driver.ping(client, operation);
      expect(await driver.grains(client, operation)).toMatchObject({
        os: vendor,
        hostname: "edge1",
        username: "admin",
      });
      const servers = await driver.functions["napalm_ntp.servers"].run(client, {
        ...operation,
        target,
        args: {},
      });
      expect(servers).toEqual({ out: ["192.0.2.1"], result: true, comment: "" });
      if (vendor !== "eos") expect(sim.counts.logins).toBe(1);
    });

    test("two loads with commit=False add up, and net.commit commits them", async () => {
      const { sim, call } = await start(vendor);
      for (const address of ["192.0.2.1", "192.0.2.2"]) {
        const staged = await call("ntp.set_servers", { addresses: [address], commit: false }, proxy);
        expect(staged).toMatchObject({ result: true, comment: "" });
      }
      expect(await call("net.config_changed", {}, proxy)).toEqual([true, ""]);
      expect(sim.counts.commits).toBe(0);
      expect(await call("net.commit", {}, proxy)).toEqual({ out: null, result: true, comment: "" });
      expect((await call("ntp.servers")).out).toEqual(["192.0.2.1", "192.0.2.2"]);
    });

    test("revert_in uses the device's timer, which can be cancelled or confirmed", async () => {
      const { sim, call } = await start(vendor, {
        device: vendor === "ios" ? { config: "archive\n path flash:archive" } : {},
      });
      const first = await call("net.load_config", { text, revert_in: "5m" }, proxy);
      expect(sim.awaitsConfirmation(), first.comment).toBe(true);
      expect((await call("net.confirm_commit", { jid: "1" }, proxy)).comment).toBe(
        "Unable to find commit #1.",
      );
      expect((await call("net.load_config", { text: ntpLine(vendor, "192.0.2.2") }, proxy)).result).toBe(
        false,
      );
      expect((await call("net.cancel_commit", { jid: first.commit_id }, proxy)).comment).toMatch(
        /cancelled\.$/,
      );
      expect(sim.runningConfig()).not.toMatch(/192.0.2.1\b/);

      const second = await call("net.load_config", { text, revert_in: 5 }, proxy);
      expect((await call("net.confirm_commit", { jid: second.commit_id }, proxy)).comment).toMatch(
        /confirmed\.$/,
      );
      expect((await call("net.cancel_commit", { jid: second.commit_id }, proxy)).result).toBe(false);
      sim.clock.advance(600_000);
      expect(sim.runningConfig()).toMatch(/192.0.2.1\b/);
    });

    test("a rejected line leaves nothing behind", async () => {
      const { sim, call } = await start(vendor);
      const outcome = await call("net.load_config", {
        text: `${text}\n${vendor === "junos" ? "set " : ""}nonsense here`,
      });
      expect(outcome).toMatchObject({ result: false, comment: expect.stringMatching(/^Cannot execute "/) });
      expect(sim.runningConfig()).not.toMatch(/192.0.2.1\b/);
      expect(sim.hasCandidate()).toBe(false);
    });
  });

  test("net.load_config returns Salt's envelope in each case", async () => {
    const { call } = await start("eos");
    const filename = `${scratch({ "ntp.conf": "ntp server 192.0.2.1\n" })}/ntp.conf`;
    const changed = {
      result: true,
      already_configured: false,
      loaded_config: "",
      diff: expect.stringContaining("+ntp"),
    };
    expect(await call("net.load_config", { filename, test: true })).toEqual({
      ...changed,
      comment: "Configuration discarded.",
    });
    expect(await call("net.load_config", { filename })).toEqual({ ...changed, comment: "" });
    expect(await call("net.load_config", { filename, debug: true })).toEqual({
      result: true,
      already_configured: true,
      comment: "Already configured.",
      loaded_config: "ntp server 192.0.2.1\n",
      diff: "",
    });
    expect(await call("net.load_config", { filename: `${filename}.gone` })).toMatchObject({
      result: false,
      out: null,
    });
    expect(await call("net.config_control")).toEqual([false, "Configuration was not changed on the device."]);
  });

  test.each([
    [{ commit_in: 5 }, "would not survive a restart"],
    [{ commit_at: "1am" }, "would not survive a restart"],
    [{ commit: false }, "spindrift proxy"],
    [{ revert_in: 5 }, "spindrift proxy"],
    [{ revert_in: "soon" }, "is not a time"],
    [{ text: " ", replace: true }, "with nothing"],
    [{ text: "ntp server 192.0.2.1\ncommit", test: true }, "outside the candidate"],
  ])("a load with %o is refused", async (args, reason) => {
    const { sim, call } = await start("eos");
    const outcome = await call("net.load_config", { text: "ntp server 192.0.2.1", ...args });
    expect(outcome).toMatchObject({ result: false, comment: expect.stringContaining(reason) });
    expect(sim.counts.loads).toBe(0);
  });

  test("a timed junos commit is confirmed by a later command, and by nothing else", async () => {
    const { sim, call, client } = await start("junos");
    const { commit_id: jid } = await call("net.load_config", {
      text: ntpLine("junos", "192.0.2.1"),
      revert_in: 5,
    });
    await driver.close(client);
    const stranger = await connect(sim.proxy, { id: "r2" });
    expect((await stranger.call("net.confirm_commit", { jid })).result).toBe(false);
    expect((await stranger.call("ntp.set_servers", { addresses: ["192.0.2.2"] })).comment).toContain(
      "awaits confirmation",
    );
    expect(sim.awaitsConfirmation()).toBe(true);
    expect((await (await connect(sim.proxy)).call("net.confirm_commit", { jid })).result).toBe(true);
    expect(sim.awaitsConfirmation()).toBe(false);
  });

  test("a timer that ran out frees the device, and closing does not cut one short", async () => {
    const { sim, call, client } = await start("eos");
    const load = () => call("net.load_config", { text: "ntp server 192.0.2.1", revert_in: 1 }, proxy);
    const { commit_id: jid } = await load();
    sim.clock.advance(61_000);
    expect((await call("net.confirm_commit", { jid }, proxy)).result).toBe(false);
    expect((await load()).result).toBe(true);
    await driver.close(client);
    expect(sim.awaitsConfirmation()).toBe(true);
  });

  test("in test mode the worker refuses whatever may write", async () => {
    const { sim, call } = await start("eos");
    const dry = { test: true };
    expect((await call("net.cli", { commands: ["show version"] }, dry)).result).toBe(true);
    for (const [name, args] of [
      ["net.cli", { commands: ["show version", "write memory"] }],
      ["net.cli", { commands: ["show version > flash:x"] }],
      ["net.rollback", {}],
      ["napalm.call", { method: "commit_config" }],
      ["napalm.call", { method: "ping", destination: "192.0.2.1\nwrite memory" }],
    ]) {
      expect((await call(name, args, dry)).comment).toContain("this is test mode");
    }
    await call(
      "napalm.call",
      { method: "load_merge_candidate", config: "ntp server 192.0.2.1" },
      { ...dry, ...proxy },
    );
    expect([sim.counts.loads, sim.counts.commits, sim.hasCandidate()]).toEqual([1, 0, false]);
  });

  test("test mode neither adds to a pending candidate nor discards it", async () => {
    const { sim, call } = await start("eos");
    await call("net.load_config", { text: "ntp server 192.0.2.1", commit: false }, proxy);
    const dry = { ...proxy, test: true };
    const load = { method: "load_merge_candidate", config: "ntp server 192.0.2.2" };
    expect((await call("napalm.call", load, dry)).comment).toContain("must leave it as it is");
    expect((await call("net.discard_config", {}, dry)).result).toBe(false);
    expect((await call("net.compare_config", {}, proxy)).out.match(/^\+ntp.*/gm)).toEqual([
      "+ntp server 192.0.2.1",
    ]);
    expect((await call("net.discard_config", {}, proxy)).result).toBe(true);
    expect(sim.hasCandidate()).toBe(false);
  });

  test("setters, a rollback, and the driver's own templates", async () => {
    const { call } = await start("eos");
    await call("net.load_template", {
      template_name: "set_ntp_servers",
      servers: ["192.0.2.1", "192.0.2.2"],
    });
    await call("ntp.delete_servers", { addresses: ["192.0.2.1"] });
    expect((await call("ntp.servers")).out).toEqual(["192.0.2.2"]);
    await call("net.rollback");
    expect((await call("ntp.servers")).out).toHaveLength(2);
    await call("snmp.update_config", { location: "Here", community: "north" });
    await call("snmp.remove_config", { location: "Here" });
    expect((await call("snmp.config")).out).toMatchObject({
      location: "",
      community: { north: { mode: "ro" } },
    });
    await call("users.set_users", { users: { ops: { level: 3 } } });
    expect((await call("users.config")).out.ops.level).toBe(3);
    expect((await call("users.delete_users", { users: ["ops", "admin"] })).comment).toContain(
      "Refusing to remove admin",
    );
    await call("users.delete_users", { users: { ops: {} } });
    expect(Object.keys((await call("users.config")).out)).toEqual(["admin"]);
  });

  test.each(["eos", "ios"])("snmp.update_config on %s keeps an acl until told to drop it", async (vendor) => {
    const { call } = await start(vendor, { device: { config: "snmp-server community north ro MGMT" } });
    const north = async () => (await call("snmp.config")).out.community.north;
    await call("snmp.update_config", { community: { north: { mode: "rw" } } });
    expect(await north()).toEqual({ mode: "rw", acl: "MGMT" });
    await call("snmp.update_config", { community: { north: { mode: "rw", acl: "" } } });
    expect(await north()).toEqual({ mode: "rw", acl: vendor === "ios" ? "N/A" : "" });
  });

  test("a community driver falls back to its templates, in one load", async () => {
    const { sim } = await start("eos", { device: { config: "ntp server 192.0.2.1" } });
    const { state } = await connect({ ...sim.proxy, driver: "napalm.eos" });
    const outcome = await state("netntp.managed", { servers: ["192.0.2.2"] });
    expect(outcome.result, outcome.comment).toBe(true);
    expect([sim.counts.loads, sim.counts.commits]).toEqual([1, 1]);
  });

  test("an unsupported getter, compliance and reconnecting", async () => {
    const { call } = await start("eos", { device: { hostname: "edge1" } });
    expect(await call("ntp.peers")).toMatchObject({
      out: {},
      result: false,
      comment: "get_ntp_peers is not implemented for the NAPALM eos driver!",
    });
    const report = (string) => call("napalm.compliance_report", { string });
    expect((await report("- get_facts: {hostname: edge1}")).out.complies).toBe(true);
    expect((await report("- get_facts: {hostname: edge2}")).out.complies).toBe(false);
    expect((await report("- rollback: {}")).comment).toContain("may only read");
    expect((await call("napalm.reconnect")).comment).toBe("Already alive.");
    expect((await call("napalm.reconnect", { force: true })).comment).toBe("Connection restarted!");
  });
});
