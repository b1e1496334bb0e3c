import { describe, expect, test } from "vitest";
import { grainsOfSettings } from "../src/functions/grains.ts";
import driver from "../src/index.ts";
import { revertMinutes } from "../src/model/config/options.ts";
import { linesOf } from "../src/model/edits.ts";

const associations = [{ address: "192.0.2.1" }];
const snmp = { location: "Rack 4", community: { north: { mode: "rw", acl: "MGMT" } } };
const current = { ops: { level: 15, password: "", sshkeys: [], roles: ["root-system"] } };
const setUser = (ops, roles = current.ops.roles) => ({
  do: "setUsers",
  users: { ops },
  current: { ops: { ...current.ops, roles } },
});
const probes = {
  7: { edge: { target: "192.0.2.1", source: "192.0.2.9", probe_count: 5, test_interval: 30 } },
};

describe("configuration text", () => {
  test.each([
    ["nxos", { do: "setNtp", kind: "peers", associations }, "ntp peer 192.0.2.1"],
    ["nxos_ssh", { do: "deleteNtp", kind: "servers", associations }, "no ntp server 192.0.2.1"],
    [
      "nxos",
      { do: "setSnmp", snmp },
      "snmp-server location Rack 4|snmp-server community north group network-admin|snmp-server community north use-ipv4acl MGMT",
    ],
    ["nxos", { do: "deleteSnmp", snmp }, "no snmp-server location|no snmp-server community north"],
    [
      "nxos",
      setUser({ level: 3, password: "$5$a$b", sshkeys: ["ssh-rsa AAAA"] }, ["network-admin"]),
      "username ops password 5 $5$a$b role priv-3|no username ops role network-admin|username ops sshkey ssh-rsa AAAA",
    ],
    ["nxos", { do: "deleteUsers", names: ["ops"] }, "no username ops"],
    ["iosxr", { do: "setNtp", kind: "servers", associations }, "ntp server 192.0.2.1"],
    ["iosxr", { do: "deleteNtp", kind: "peers", associations }, "no ntp peer 192.0.2.1"],
    ["iosxr", { do: "setSnmp", snmp }, "snmp-server location Rack 4|snmp-server community north RW MGMT"],
    ["iosxr", { do: "deleteSnmp", snmp: { chassis_id: "x" } }, "no snmp-server chassis-id"],
    [
      "iosxr",
      setUser({ level: 5, password: "$1$a$b" }),
      "username ops| no group root-system| group operator| secret 5 $1$a$b|!",
    ],
    ["iosxr", { do: "deleteUsers", names: ["ops"] }, "no username ops"],
    [
      "iosxr",
      { do: "setProbes", probes },
      "ipsla| no schedule operation 7| operation 7|  type icmp echo|   tag edge|   destination address 192.0.2.1|   source address 192.0.2.9|   frequency 30|   history|    lives 1|    filter all|    buckets 5|!",
    ],
    [
      "iosxr",
      { do: "scheduleProbes", probes },
      "ipsla| schedule operation 7|  start-time now|  life forever|!",
    ],
    ["iosxr", { do: "deleteProbes", probes }, "ipsla| no schedule operation 7| no operation 7|!"],
    ["junos", { do: "setSnmp", snmp: { location: 'a "b"; \\' } }, 'set snmp location "a \\"b\\"; \\\\"'],
  ])("%s %j", (vendor, edit, lines) => {
    expect(linesOf(vendor, edit)).toEqual(lines.split("|"));
  });

  test.each([
    ["nxos", { do: "setSnmp", snmp: { chassis_id: "x" } }, "no SNMP chassis id"],
    ["nxos", { do: "setSnmp", snmp: { location: "Rack 4 ; no feature ssh" } }, "semicolon"],
    ["nxos", setUser({ sshkeys: ["ssh-rsa AAAA ; no feature ssh"] }), "semicolon"],
    ["nxos", { do: "setProbes", probes }, "not on nxos"],
    ["iosxr", { do: "setProbes", probes: { edge: probes[7] } }, "operation number"],
    ["iosxr", setUser({ sshkeys: ["ssh-rsa AAAA"] }), "SSH keys"],
    ["iosxr", setUser({ sshkeys: [] }), "SSH keys"],
    ["eos", setUser({ password: "$9$a$b" }), "$1$, $6$"],
    ["ios", { do: "setUsers", users: { fresh: {} }, current }, "needs a password hash"],
    [
      "junos",
      { do: "setNtp", kind: "servers", associations: [{ address: "ntp.example.net" }] },
      "as an address",
    ],
  ])("%s refuses %j", (vendor, edit, reason) => {
    expect(() => linesOf(vendor, edit)).toThrow(reason);
  });
});

describe("arguments", () => {
  const smuggled = "x\nusername intruder nopassword";

  test.each([
    ["netntp.managed", { servers: [smuggled] }, "newline"],
    ["netsnmp.managed", { config: { location: smuggled, community: "a" } }, "newline"],
    ["netsnmp.managed", { config: { community: smuggled } }, "newline"],
    ["netsnmp.managed", { config: { community: { a: { acl: smuggled } } } }, "newline"],
    ["netusers.managed", { users: { [smuggled]: {} } }, "newline"],
    ["netusers.managed", { users: { ops: { sshkeys: [`ssh-rsa ${smuggled}`] } } }, "newline"],
    ["probes.managed", { probes: { a: { [smuggled]: { target: "192.0.2.1" } } } }, "newline"],
    ["net.cli", { commands: [smuggled] }, "newline"],
    ["net.ping", { destination: smuggled }, "newline"],
    ["netusers.managed", { users: { ops: { password: "hunter2" } } }, "must be a hash"],
    ["probes.managed", { probes: { a: { b: {} } } }, "needs a target"],
  ])("%s refuses %j", (name, args, reason) => {
    const { error } = (driver.states[name] ?? driver.functions[name]).args.safeParse(args);
    expect(error?.message).toContain(reason);
  });

  test.each([
    [{ revert_in: "5" }, 5],
    [{ revert_in: "2h" }, 120],
    [{ revert_in: "1h30m" }, 90],
    [{ revert_at: "1320" }, 80],
    [{ revert_at: "13h20" }, 80],
    [{ revert_at: "1:20pm" }, 80],
    [{ revert_at: "12am" }, 720],
    [{ revert_at: "11am" }, 1380],
  ])("at noon %j is %i minutes", (timers, minutes) => {
    expect(revertMinutes(timers, new Date(2026, 0, 15, 12).getTime())).toBe(minutes);
  });

  test("settings take Salt's aliases, and grains leave out secrets", () => {
    const optional_args = { port: 830, secret: "s", enable_password: "e" };
    const settings = driver.settings.parse({
      os: "ios",
      host: "",
      fqdn: "r1",
      user: "ops",
      pass: 1234,
      optional_args,
    });
    expect(settings.password).toBe("1234");
    expect(grainsOfSettings(settings)).toEqual({
      os: "ios",
      host: "r1",
      username: "ops",
      optional_args: { port: 830, config_lock: false, keepalive: 5 },
    });
    expect(driver.settings.safeParse({ driver: "eos" }).error.message).toContain("host");
  });
});
