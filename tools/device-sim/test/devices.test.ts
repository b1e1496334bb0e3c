import { describeWith } from "@spindrift/lab/needs";
import { describe, expect, test, vi } from "vitest";
import { startEos, startEosFleet, startIos, startJunos } from "../src/index.ts";
import { PATIENT, python, useNapalm } from "./support.ts";

const KEY = "ssh-rsa AAAAB3NzaC1yc2E= ops@example.net";

const VENDORS = [
  {
    vendor: "eos",
    start: startEos,
    ntp: (address) => `ntp server ${address}`,
    add: [
      "ntp server 192.0.2.1",
      "snmp-server location Rack 4",
      "snmp-server contact noc",
      "snmp-server community s3cret ro",
      "username ops privilege 15 secret sha512 $6$salt$hash",
      `username ops sshkey ${KEY}`,
      "interface Ethernet1\n   description uplink",
    ],
    remove: ["no ntp server 192.0.2.1", "no snmp-server community s3cret", "no username ops"],
    user: { level: 15, password: "", sshkeys: [KEY] },
    port: "Ethernet1",
    invalid: "community s3cret ro",
    badLogin: /ConnectionError|ConnectionException/,
  },
  {
    vendor: "junos",
    start: startJunos,
    ntp: (address) => `set system ntp server ${address}`,
    add: [
      "set system ntp server 192.0.2.1",
      'set snmp location "Rack 4"',
      "set snmp contact noc",
      "set snmp community s3cret authorization read-only",
      "set system login user ops class super-user",
      'set system login user ops authentication encrypted-password "$6$salt$hash"',
      `set system login user ops authentication ssh-rsa "${KEY}"`,
      "set interfaces ge-0/0/0 description uplink",
    ],
    remove: [
      "delete system ntp server 192.0.2.1",
      "delete snmp community s3cret",
      "delete system login user ops",
    ],
    user: { level: 15, password: "$6$salt$hash", sshkeys: [KEY] },
    port: "ge-0/0/0",
    invalid: "set community s3cret",
    badLogin: /ConnectAuthError/,
  },
  {
    vendor: "ios",
    start: startIos,
    ntp: (address) => `ntp server ${address}`,
    add: [
      "ntp server 192.0.2.1",
      "snmp-server location Rack 4",
      "snmp-server contact noc",
      "snmp-server community s3cret RO",
      "username ops privilege 15 secret 5 $1$salt$hash",
      "interface GigabitEthernet2\n description uplink",
    ],
    remove: ["no ntp server 192.0.2.1", "no snmp-server community s3cret", "no username ops"],
    user: { level: 15, password: "$1$salt$hash", sshkeys: [] },
    port: "GigabitEthernet2",
    invalid: "community s3cret RO",
    badLogin: /NetmikoAuthenticationException/,
  },
];

describeWith([python], "real NAPALM", () => {
  const { open, connect } = useNapalm();

  describe.for(VENDORS)("on $vendor", ({ start, ntp, ...text }) => {
    const connected = (context, options = {}) => connect(context, start, options);

    test.concurrent("reads the device", async (context) => {
      const { device, call } = await connected(context, { hostname: "edge7", serial: "ABC123" });
      expect(await call("get_facts")).toMatchObject({
        hostname: "edge7",
        fqdn: "edge7.example.net",
        serial_number: "ABC123",
      });
      expect((await call("get_interfaces"))[text.port]).toMatchObject({ is_up: true, speed: 1000 });
      expect(Object.values(await call("get_interfaces_ip"))).toMatchObject([
        { ipv4: { "192.0.2.10": { prefix_length: 24 } } },
      ]);
      expect(await call("get_arp_table")).toMatchObject([{ ip: "192.0.2.1" }]);
      expect(await call("get_lldp_neighbors")).toMatchObject({ [text.port]: [{ hostname: "spine1" }] });
      expect((await call("get_config")).running.trim()).toBe(device.runningConfig().trim());
      expect((await call("cli", { commands: ["show version"] }))["show version"]).toMatch(/version|Junos/i);
      await call("close");
      await vi.waitFor(() => expect(device.counts.openConnections).toBe(0), PATIENT);
    });

    test.concurrent("answers getters from what was committed, and converges", async (context) => {
      const { device, call, load, servers } = await connected(context);
      await load(text.add.join("\n"));
      expect(await call("compare_config")).toMatch(/^\+.*server 192\.0\.2\.1/m);
      expect(await servers()).toEqual([]);
      expect(device.hasCandidate()).toBe(true);
      await call("commit_config");
      expect(device.hasCandidate()).toBe(false);

      expect(await servers()).toEqual(["192.0.2.1"]);
      expect(await call("get_ntp_stats")).toMatchObject([{ remote: "192.0.2.1" }]);
      expect(await call("get_snmp_information")).toMatchObject({
        location: "Rack 4",
        contact: "noc",
        community: { s3cret: { mode: "ro" } },
      });
      expect((await call("get_users")).ops).toMatchObject(text.user);
      expect((await call("get_interfaces"))[text.port].description).toBe("uplink");

      await load(text.add.join("\n"));
      expect(await call("compare_config")).toBe("");
      await call("discard_config");

      await load(text.remove.join("\n"));
      await call("commit_config");
      expect(device.runningConfig()).not.toMatch(/ops|s3cret|192\.0\.2\.1\b/);
      await call("rollback");
      expect(await servers()).toEqual(["192.0.2.1"]);
      expect(device.counts.commits).toBe(2);
    });

    test.concurrent("replaces the whole config", async (context) => {
      const { device, call, servers } = await connected(context);
      const config = device.runningConfig();
      device.configure(ntp("192.0.2.9"));
      await call("load_replace_candidate", { config });
      expect(await call("compare_config")).toMatch(/^-.*server 192\.0\.2\.9/m);
      await call("commit_config");
      expect(await servers()).toEqual([]);
    });

    test.concurrent("rejects a bad line and keeps nothing of its candidate", async (context) => {
      const { device, call, load, servers } = await connected(context);
      const attempt = load(`${ntp("192.0.2.1")}\n${text.invalid}`).then(() => call("commit_config"));
      await expect(attempt).rejects.toThrow(/MergeConfigException[\s\S]*community/);
      expect(await servers()).toEqual([]);
      expect(device.counts).toMatchObject({ loads: 1, commits: 0 });
    });

    test.concurrent("reverts a timed commit unless it is confirmed", async (context) => {
      const { device, call, load, servers } = await connected(context);
      await load(ntp("192.0.2.1"));
      await call("commit_config", { revert_in: 120 });
      device.clock.advance(119_000);
      expect(await call("has_pending_commit")).toBe(true);
      await call("confirm_commit");

      await load(ntp("192.0.2.2"));
      await call("commit_config", { revert_in: 60 });
      expect(await servers()).toEqual(["192.0.2.1", "192.0.2.2"]);
      expect(device.awaitsConfirmation()).toBe(true);
      device.clock.advance(60_000);
      expect(await call("has_pending_commit")).toBe(false);
      expect(await servers()).toEqual(["192.0.2.1"]);
      expect(device.counts.commits).toBe(2);
    });

    test.concurrent("can commit and lose the reply", async (context) => {
      const { device, call, load } = await connected(context);
      await load(ntp("192.0.2.1"));
      device.faults.loseCommitReply();
      const failure = call("commit_config").then(() => undefined, String);
      await vi.waitFor(
        () => expect(device.counts).toMatchObject({ commits: 1, openConnections: 0 }),
        PATIENT,
      );
      // Netmiko waits out a fixed 90 seconds before it notices.
      if (text.vendor !== "ios") expect(await failure).toMatch(/Error/);
      expect(device.runningConfig()).toContain("server 192.0.2.1");
    });

    test.concurrent("refuses a wrong password", async ({ onTestFinished }) => {
      const device = await start();
      onTestFinished(() => device.close());
      await expect(open({ ...device.proxy, passwd: "wrong" })).rejects.toThrow(text.badLogin);
      expect(device.counts).toMatchObject({ logins: 0, refusedLogins: 1 });
    });
  });

  test("each device of a fleet answers for itself", async ({ onTestFinished }) => {
    const { devices, close } = await startEosFleet(1000);
    onTestFinished(close);
    expect(new Set(devices.map(({ serial }) => serial)).size).toBe(1000);
    for (const { proxy, hostname, serial } of [devices[0], devices[499], devices[999]]) {
      expect(await (await open(proxy))("get_facts")).toMatchObject({ hostname, serial_number: serial });
    }
  });
});
