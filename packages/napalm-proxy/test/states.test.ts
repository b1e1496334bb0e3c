import { describeWith } from "@spindrift/lab/needs";
import { describe, expect, test } from "vitest";
import { createHost, ntpLine, python, vendors } from "./support.ts";

const OLD_HASH = "$1$salt$0123456789abcdefghijk.";
const NEW_HASH = "$1$pepper$0123456789abcdefghijk/";
const KEY = "ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAAAgQC4pFn+shPwTb2yELO4L7NtQrKO ops@example.net";
const OTHER_KEY = "ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAAAgQDDpFn+shPwTb2yELO4L7NtQrKP new@example.net";

/** Runs a state dry, for real and again, and returns its changes. */
async function converges({ sim, state }, name, args) {
  const before = sim.runningConfig();
  const { commits, loads } = sim.counts;
  const dry = await state(name, args, { test: true });
  expect(dry.result, dry.comment).toBe(null);
  expect(sim.counts.commits).toBe(commits);
  expect(sim.runningConfig().replace("file prompt quiet\n", "")).toBe(
    before.replace("file prompt quiet\n", ""),
  );
  expect(sim.hasCandidate()).toBe(false);

  const applied = await state(name, args);
  expect(applied.result, applied.comment).toBe(true);
  expect(sim.counts.commits).toBe(commits + 1);
  if (name !== "netconfig.managed") {
    expect(sim.counts.loads).toBe(loads + 1);
    expect(applied.changes).toEqual(dry.changes);
  }

  const again = await state(name, args);
  expect([again.result, again.changes], again.comment).toEqual([true, {}]);
  expect(sim.counts.commits).toBe(commits + 1);
  return applied.changes;
}

describeWith([python], "states", () => {
  const { start, connect } = createHost();

  describe.each(vendors)("on %s", (vendor) => {
    test("netconfig.managed converges, and never removes the account that logs in", async () => {
      const router = await start(vendor);
      const args = { template_source: ntpLine(vendor, "{{ server }}"), server: "192.0.2.7" };
      expect((await converges(router, "netconfig.managed", args)).diff).toContain("192.0.2.7");
      expect(router.sim.runningConfig()).toContain("192.0.2.7");

      const { sim, state } = router;
      const managed = (args, mode) => state("netconfig.managed", args, mode);
      const [removal, without, password] =
        vendor === "junos"
          ? [
              "delete system login user admin",
              "system { host-name r1; }",
              `set system login user admin authentication encrypted-password "${NEW_HASH}"`,
            ]
          : [
              "no username admin",
              "hostname r1\nend",
              `no username admin\nusername admin privilege 15 secret 5 ${NEW_HASH}`,
            ];
      const refused = { result: false, comment: expect.stringContaining("Refusing to remove admin") };
      expect(await managed({ template_source: removal })).toMatchObject(refused);
      expect(await managed({ template_source: without, replace: true }, { test: true })).toMatchObject(
        refused,
      );
      expect([sim.counts.commits, sim.hasCandidate()]).toEqual([1, false]);
      // A load on ios takes a second, and the table of removals has its case.
      if (vendor === "ios") return;
      expect(await managed({ template_source: password }, { test: true })).toMatchObject({ result: null });
    });

    test("netntp.managed adds and removes in one commit", async () => {
      const router = await start(vendor, { device: { config: ntpLine(vendor, "192.0.2.1") } });
      const peers = vendor === "eos" ? [] : ["192.0.2.1"];
      expect(
        await converges(router, "netntp.managed", { servers: ["192.0.2.2", "2001:DB8:0::1"], peers }),
      ).toEqual({
        servers: { added: ["192.0.2.2", "2001:db8::1"], removed: ["192.0.2.1"] },
        ...(vendor !== "eos" && { peers: { added: peers } }),
      });
    });

    test("netsnmp.managed adds, updates and removes", async () => {
      const router = await start(vendor);
      const config = { location: "Rack 4, row B", contact: "noc@example.net", community: ["north", "south"] };
      expect((await router.state("netsnmp.managed", { config })).result).toBe(true);
      const next = { location: "Rack 5", community: { north: { mode: "read-write" }, east: null } };
      expect(await converges(router, "netsnmp.managed", { config: next })).toEqual({
        added: { community: { east: { mode: "ro" } } },
        updated: { location: "Rack 5", community: { north: { mode: "rw" } } },
        removed: { contact: "noc@example.net", community: { south: { mode: "ro", acl: "" } } },
      });
    });

    test("netsnmp.managed converges on the words that getters use for no value", async () => {
      const config = { location: "unknown", contact: "N/A", community: "north" };
      await converges(await start(vendor), "netsnmp.managed", { config });
    });

    test("netusers.managed keeps the account that logs in", async () => {
      const router = await start(vendor);
      const users = { ops: { level: 15, password: OLD_HASH, sshkeys: [KEY] }, old: { password: OLD_HASH } };
      const first = await router.state("netusers.managed", { users });
      expect(first).toMatchObject({ result: true, comment: expect.stringContaining("admin is not listed") });
      const next = {
        ops: { level: 7, password: NEW_HASH, sshkeys: [OTHER_KEY] },
        fresh: { password: NEW_HASH },
      };
      const changes = await converges(router, "netusers.managed", { users: next });
      expect(changes).toMatchObject({ added: { fresh: next.fresh }, updated: { ops: next.ops } });
      expect(Object.keys(changes.removed)).toEqual(["old"]);
      expect(Object.keys((await router.call("users.config")).out)).toContain("admin");
    });
  });

  test("probes.managed on junos, with each layer of defaults", async () => {
    const router = await start("junos");
    const defaults = { probe_type: "icmp-ping", probe_count: 3, test_interval: 10 };
    const first = {
      edge: { a: { target: "192.0.2.1" }, b: { target: "192.0.2.2" } },
      gone: { c: { target: "192.0.2.3" } },
    };
    expect((await router.state("probes.managed", { probes: first, defaults })).result).toBe(true);
    const probes = {
      edge: { defaults: { probe_count: 5 }, a: { defaults: { test_interval: 20 }, target: "192.0.2.9" } },
    };
    const changes = await converges(router, "probes.managed", { probes, defaults });
    const a = { probe_type: "icmp-ping", probe_count: 5, test_interval: 20, target: "192.0.2.9" };
    expect(changes.updated).toEqual({ edge: { a } });
    expect((await router.call("probes.config")).out).toEqual({ edge: { a: { ...a, source: "" } } });
  });

  test("a community keeps its acl when only the mode changes", async () => {
    const router = await start("eos", { device: { config: "snmp-server community north ro MGMT" } });
    await converges(router, "netsnmp.managed", { config: { community: { north: { mode: "rw" } } } });
    expect(router.sim.runningConfig()).toContain("snmp-server community north rw MGMT");
  });

  test("an ios community with a view is never taken for read-only, and can be removed", async () => {
    const router = await start("ios", { device: { config: "snmp-server community north view ALL RW MGMT" } });
    const dry = await router.state("netsnmp.managed", { config: { community: "north" } }, { test: true });
    expect(dry.changes).toEqual({ updated: { community: { north: { mode: "ro", acl: "MGMT" } } } });
    await converges(router, "netsnmp.managed", { config: { community: "south" } });
  });

  test("an ios account is removed although the device asks first", async () => {
    const config = `username old privilege 1 secret 5 ${OLD_HASH}`;
    const { sim, state } = await start("ios", { device: { config, confirmUserRemoval: true } });
    const outcome = await state("netusers.managed", { users: { admin: { level: 15 } } });
    expect(outcome.result, outcome.comment).toBe(true);
    expect(sim.runningConfig()).not.toContain("username old");
  });

  test("the account that logs in is kept under another case, or when its name is not known", async () => {
    const { sim, state } = await start("eos", {
      device: { config: "username ADMIN privilege 1 nopassword" },
    });
    const outcome = await state("netusers.managed", { users: { admin: { level: 15 } } });
    expect(outcome.comment).toContain("ADMIN is not listed, and is kept");
    const nameless = await connect({ ...sim.proxy, username: undefined });
    const removal = await nameless.call("users.delete_users", { users: ["admin"] });
    expect(removal.comment).toContain("the login may be among them");
    expect(sim.counts.commits).toBe(0);
  });

  test("a timed commit whose reply is lost can be confirmed from the state's comment", async () => {
    const { sim, state, call } = await start("junos");
    sim.faults.loseCommitReply();
    const args = { template_source: ntpLine("junos", "192.0.2.1"), revert_in: 5 };
    const { result, comment } = await state("netconfig.managed", args);
    const jid = /outcome is unknown.*net\.confirm_commit (\S+)/s.exec(comment)?.[1];
    expect([result, jid], comment).toEqual([false, expect.any(String)]);
    expect((await call("net.confirm_commit", { jid })).result).toBe(true);
  });

  test("a dry run on eos runs nothing that follows the candidate's end", async () => {
    const { sim, state } = await start("eos");
    const dry = (template_source) => state("netconfig.managed", { template_source }, { test: true });
    expect((await dry("ntp server 192.0.2.1\nend\nclear counters")).comment).toContain("which has ended");
    expect([...sim.commands]).not.toContain("clear counters");
    expect((await dry("ntp server 192.0.2.1\nend\n!\n")).result).toBe(null);
  });

  test("an NTP server is removed from its VRF", async () => {
    const router = await start("eos", { device: { config: "ntp server vrf mgmt 192.0.2.1" } });
    await converges(router, "netntp.managed", { servers: ["192.0.2.2"] });
    expect(router.sim.runningConfig()).toContain("ntp server vrf mgmt 192.0.2.2");
  });

  test("what a vendor lacks, and a failed read, fail even a dry run", async () => {
    const { sim, state } = await start("eos");
    const dry = { test: true };
    expect(await state("netntp.managed", { peers: ["192.0.2.1"] }, dry)).toMatchObject({
      result: false,
      comment: expect.stringContaining("eos has no NTP peers"),
    });
    expect((await state("probes.managed", { probes: {} }, dry)).comment).toContain("not implemented");
    sim.faults.reject(/section ntp/);
    expect(await state("netntp.managed", { servers: [] }, dry)).toMatchObject({
      result: false,
      comment: expect.stringContaining("Cannot retrieve the NTP configuration"),
    });
  });

  test("two dry runs in a row on one ios switch commit nothing", async () => {
    const { sim, state } = await start("ios");
    for (const address of ["192.0.2.1", "192.0.2.2"]) {
      const dry = await state(
        "netconfig.managed",
        { template_source: ntpLine("ios", address) },
        { test: true },
      );
      expect(dry.comment).toBe(`Configuration discarded.\n\nConfiguration diff:\n\n+ntp server ${address}`);
    }
    expect(sim.counts.commits).toBe(0);
  });

  test.each([{}, { lock_disable: true }])("someone else's junos edits survive, with %o", async (extra) => {
    const { sim } = await start("junos");
    const router = await connect({ ...sim.proxy, optional_args: { ...sim.proxy.optional_args, ...extra } });
    sim.stageOthersCandidate("set snmp location theirs");
    expect((await router.state("netntp.managed", { servers: ["192.0.2.1"] })).result).toBe(false);
    expect([sim.hasCandidate(), sim.counts.commits]).toEqual([true, 0]);
  });

  test("a candidate that commit=False left is neither committed nor discarded", async () => {
    const { sim, call, state } = await start("eos");
    const proxy = { persistent: true };
    await call("net.load_config", { text: "ntp server 192.0.2.1", commit: false }, proxy);
    for (const mode of [proxy, { ...proxy, test: true }]) {
      const outcome = await state("netconfig.managed", { template_source: "ntp server 192.0.2.2" }, mode);
      expect(outcome).toMatchObject({ result: false, comment: expect.stringContaining("still pending") });
    }
    expect((await state("netntp.managed", { servers: ["192.0.2.2"] }, proxy)).result).toBe(false);
    expect([sim.hasCandidate(), sim.counts.commits]).toEqual([true, 0]);
  });
});
