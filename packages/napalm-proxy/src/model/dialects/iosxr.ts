import { unsupported } from "../../api/errors.ts";
import { deleteUser, ntp, snmp } from "./cisco-like.ts";
import { type Account, type Dialect, hashKind, levelOfClass } from "./dialect.ts";
import { captured } from "./usernames.ts";

const PROBE_TYPES = new Map([
  ["icmp-ping", "icmp echo"],
  ["udp-ping", "udp echo"],
]);

function group(level: number): string | undefined {
  if (level >= 15) return "root-system";
  if (level >= 5) return "operator";
  return level >= 2 ? "serviceadmin" : level === 1 ? "sysadmin" : undefined;
}

/** As NAPALM maps them. */
const LEVELS = new Map(
  Object.entries({ "root-system": 15, "root-lr": 15, operator: 5, serviceadmin: 1, sysadmin: 1 }),
);

/** Groups add up, so a level holds only once the others are gone. */
function groupLines(name: string, level: number, current: Account | undefined): string[] {
  const wanted = group(level);
  if (level >= 15 && current?.level === 15) return [];
  const others = current?.roles?.filter((each) => each !== wanted) ?? [];
  if (wanted && current?.roles?.includes(wanted) && LEVELS.get(wanted) === current.level) return [];
  const custom = others.find((each) => !LEVELS.has(each));
  if (custom)
    unsupported(`${name} is in the group ${custom}, which has no level: change it with netconfig.managed`);
  return [...others.map((each) => `no group ${each}`), ...(wanted ? [`group ${wanted}`] : [])];
}

function read(name: string, text: string): Partial<Account> {
  const block = text.split(/^username /m).find((each) => each.split(/\s/, 1)[0] === name);
  if (block === undefined) return {};
  const lines = block.split("\n");
  const roles = captured(lines, /^ group (\S+)/);
  return {
    level: Math.max(0, ...roles.map((each) => LEVELS.get(each) ?? 0)),
    password: captured(lines, /^ secret \d+ (\S+)/)[0] ?? "",
    roles,
  };
}

/** The device keeps no name for a probe, so any other would never be found again. */
function operation(probe: string): string {
  if (/^[1-9]\d*$/.test(probe)) return `operation ${probe}`;
  return unsupported(`On iosxr a probe is named by its operation number, so "${probe}" cannot be used`);
}

const indented = (depth: number, lines: readonly (string | false | undefined)[]): string[] =>
  lines.flatMap((line) => (line ? " ".repeat(depth) + line : []));

export const iosxr: Dialect = {
  ntp,
  snmp: { ...snmp, running: { ...snmp.running, command: "show running-config snmp-server community" } },
  users: {
    set(name, { level, password, sshkeys }, current) {
      if (sshkeys) unsupported(`${name}: SSH keys cannot be read or revoked on iosxr, so leave sshkeys out`);
      const secret =
        password && `secret ${hashKind("iosxr", password, { 1: "5", 6: "10", 8: "8", 9: "9" })} ${password}`;
      const lines = [...(level === undefined ? [] : groupLines(name, level, current)), secret];
      return [`username ${name}`, ...indented(1, lines), "!"];
    },
    delete: deleteUser,
    levelAsRead: levelOfClass,
    hidesKeys: true,
    // NAPALM's getter misses `secret`, and every group but the first.
    amend: {
      command: "show running-config username",
      accounts: (text, reported) =>
        Object.fromEntries(
          Object.entries(reported).map(([name, each]) => [name, { ...each, ...read(name, text) }]),
        ),
    },
  },
  probes: {
    set(probe, tests) {
      if (Object.keys(tests).length > 1)
        unsupported(`On iosxr a probe holds one test, and ${probe} has more`);
      return Object.entries(tests).flatMap(([name, { probe_type = "icmp-ping", ...test }]) => [
        "ipsla",
        // An operation cannot be edited while it is scheduled.
        ` no schedule ${operation(probe)}`,
        ` ${operation(probe)}`,
        `  type ${PROBE_TYPES.get(probe_type) ?? unsupported(`iosxr has no probes of the type ${probe_type}`)}`,
        ...indented(3, [
          `tag ${name}`,
          test.target && `destination address ${test.target}`,
          test.source && `source address ${test.source}`,
          test.test_interval !== undefined && `frequency ${test.test_interval}`,
          ...(test.probe_count ? ["history", " lives 1", " filter all", ` buckets ${test.probe_count}`] : []),
        ]),
        "!",
      ]);
    },
    delete: (probe) => ["ipsla", ` no schedule ${operation(probe)}`, ` no ${operation(probe)}`, "!"],
    schedule: (probe) => [
      "ipsla",
      ` schedule ${operation(probe)}`,
      "  start-time now",
      "  life forever",
      "!",
    ],
  },
};
