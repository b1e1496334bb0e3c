import { createHash } from "node:crypto";
import { describeWith } from "@spindrift/lab/needs";
import { describe, expect, test, vi } from "vitest";
import { startEos, startIos, startJunos } from "../src/index.ts";
import { PATIENT, python, useNapalm } from "./support.ts";

describeWith([python], "real NAPALM", () => {
  const { open, connect } = useNapalm();

  describe.concurrent("on eos", () => {
    test("sees somebody else's session, and commits beside it", async (context) => {
      const { device, call, load, servers } = await connect(context, startEos, {}, { lock_disable: true });
      device.stageOthersCandidate("ntp server 192.0.2.9");
      await expect(call("_lock")).rejects.toThrow("SessionLockedException");
      await load("ntp server 192.0.2.1");
      device.configure("ntp server 192.0.2.2");
      await call("commit_config");
      expect(await servers()).toEqual(["192.0.2.2", "192.0.2.1"]);
      expect(device.startupConfig()).toBe(device.runningConfig());
      expect(device.hasCandidate()).toBe(true);
    });

    test("undoes a timed commit by closing", async (context) => {
      const { device, call, load } = await connect(context, startEos);
      await load("ntp server 192.0.2.1");
      await call("commit_config", { revert_in: 60 });
      await call("close");
      expect(device.runningConfig()).not.toContain("ntp");
    });

    test("is locked out once its account is gone", async (context) => {
      const { device, call } = await connect(context, startEos);
      device.configure("no username admin");
      await expect(call("get_facts")).rejects.toThrow("Unauthorized");
    });

    test("meets each fault, and recovers", async (context) => {
      const { device, call, load, servers } = await connect(context, startEos, { transport: "http" });
      const { faults, commands, counts } = device;

      const accept = faults.refuse();
      await expect(servers()).rejects.toThrow("ConnectionError");
      accept();

      const resume = faults.hang(/ntp/);
      const held = servers();
      await vi.waitFor(() => expect(commands.at(-1)).toBe("show running-config | section ntp"), PATIENT);
      device.configure("ntp server 192.0.2.1");
      resume();
      expect(await held).toEqual(["192.0.2.1"]);

      const hurry = faults.latency(20);
      await load("ntp server 192.0.2.2");
      hurry();
      const allow = faults.reject(/commit$/);
      await expect(call("commit_config")).rejects.toThrow("CommandError");
      allow();
      faults.dropOn(/commit$/);
      await expect(call("commit_config")).rejects.toThrow("ConnectionError");
      expect(counts.commits).toBe(0);
      faults.loseReply(/commit$/);
      await expect(call("commit_config")).rejects.toThrow("ConnectionError");
      expect(await servers()).toEqual(["192.0.2.1", "192.0.2.2"]);
    });
  });

  describe.concurrent("on junos", () => {
    test.for([
      [false, "configuration database modified"],
      [true, "locked by"],
    ])("cannot lock over somebody else's candidate (exclusive: %s)", async ([exclusive, why], context) => {
      const { device, call, load } = await connect(context, startJunos);
      const discard = device.stageOthersCandidate("set system ntp server 192.0.2.9", { exclusive });
      await expect(load("set system ntp server 192.0.2.1")).rejects.toThrow(why);
      expect(await call("compare_config")).toContain("192.0.2.9");
      discard();
      await load("set system ntp server 192.0.2.1");
      expect(await call("compare_config")).not.toContain("192.0.2.9");
    });

    test("loses its lock and its candidate with its connection", async (context) => {
      const { device, load } = await connect(context, startJunos);
      await load("set system ntp server 192.0.2.1");
      const other = await open(device.proxy);
      await expect(other("discard_config")).rejects.toThrow("locked by");
      device.faults.dropConnections();
      await vi.waitFor(() => expect(device.hasCandidate()).toBe(false), PATIENT);
    });

    test("loads braces, with peers and probes, in a private candidate", async (context) => {
      const config = "set system ntp peer 192.0.2.9";
      const { device, call, load } = await connect(context, startJunos, { config }, { config_private: true });
      await load(`system { replace: ntp { peer 192.0.2.5 prefer; } }
        services { rpm { probe edge { test "a & b" {
          probe-type icmp-ping; target address 192.0.2.6; probe-count 3; test-interval 5;
        } } } }`);
      expect(device.hasCandidate()).toBe(false);
      await call("commit_config", { message: "probes" });
      expect(await call("get_ntp_peers")).toEqual({ "192.0.2.5": {} });
      const probe = { probe_type: "icmp-ping", target: "192.0.2.6", probe_count: 3 };
      expect(await call("get_probes_config")).toMatchObject({
        edge: { "a & b": { ...probe, test_interval: 5 } },
      });
      expect(await call("get_probes_results")).toMatchObject({ edge: { "a & b": probe } });
      expect(await call("get_lldp_neighbors_detail")).toMatchObject({
        "ge-0/0/0": [{ remote_system_name: "spine1" }],
      });
    });

    test("is warned of a missing statement, and refused a user without a class", async (context) => {
      const { call, load } = await connect(context, startJunos);
      await expect(load("delete system ntp server 192.0.2.1")).rejects.toThrow("statement not found");
      await load("set system login user ops uid 2001");
      await expect(call("commit_config")).rejects.toThrow("Missing mandatory statement");
    });
  });

  describe.concurrent("on ios", () => {
    test("enables, stores a key as its hash, and confirms a removal", async (context) => {
      const options = {
        enableSecret: "open-up",
        confirmUserRemoval: true,
        config: "username old nopassword",
      };
      const { device, call, load } = await connect(context, startIos, options);
      await load(`no username old
username ops secret 9 $9$salt$hash
ip ssh pubkey-chain
 username ops
  key-string
   AAAAB3Nz
   aC1yc2E=
  exit`);
      await call("commit_config");
      const hash = createHash("md5").update(Buffer.from("AAAAB3NzaC1yc2E=", "base64")).digest("hex");
      expect((await call("get_users")).ops).toEqual({
        level: 1,
        password: "$9$salt$hash",
        sshkeys: [`ssh-rsa ${hash.toUpperCase()}`],
      });
      expect(device.startupConfig()).not.toContain("username old");
      expect(device.commands).not.toContain("open-up");
    });

    test("keeps only the last merge, and needs the archive for a timer", async (context) => {
      const { call, load } = await connect(context, startIos, { config: "no archive" });
      await load("ntp server 192.0.2.1");
      await load("ntp peer 192.0.2.2");
      await expect(call("commit_config", { revert_in: 60 })).rejects.toThrow("archive");
      await call("commit_config");
      expect(await call("is_alive")).toEqual({ is_alive: true });
      expect(await call("get_ntp_peers")).toEqual({ "192.0.2.2": {} });
    });
  });
});

test.for([
  [startEos, "ntp peer 192.0.2.1"],
  [startEos, "ntp server 192.0.2.999"],
  [startEos, "username ops privilege 15"],
  [startEos, "username ops privilege 16 nopassword"],
  [startEos, "username ops secret sha512 $1$salt$hash"],
  [startIos, "no community s3cret"],
  [startIos, "username ops secret sha512 $6$salt$hash"],
  [startIos, "description outside any interface"],
  [startJunos, "set snmp location Rack 4"],
  [startJunos, "set snmp community s3cret authorization ro"],
  [startJunos, "system { host-name r1;"],
])("the grammar rejects line %$", async ([start, line], { onTestFinished }) => {
  const device = await start({ transport: "http" });
  onTestFinished(device.close);
  const before = device.runningConfig();
  expect(() => device.configure(line), line).toThrow(/Invalid input|Incomplete|syntax error|invalid value/);
  expect(device.runningConfig()).toBe(before);
});
