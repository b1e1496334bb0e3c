import { isIP } from "node:net";
import { unsupported } from "../../api/errors.ts";
import { type Accounts, type Dialect, levelOfClass, ntpWord, type SnmpField } from "./dialect.ts";
import { removedInJunosDiff } from "./removals.ts";

const KEY_KINDS: readonly (readonly [RegExp, string])[] = [
  [/^ssh-rsa /, "ssh-rsa"],
  [/^ssh-dss /, "ssh-dsa"],
  [/^ecdsa-/, "ssh-ecdsa"],
  [/^ssh-ed25519 /, "ssh-ed25519"],
];

const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&")}"`;
const named = (name: string): string => (/^[\w.-]+$/.test(name) ? name : quoted(name));

function snmpPath(field: SnmpField): string {
  return field === "chassis_id" ? unsupported("junos has no SNMP chassis id") : `snmp ${field}`;
}

function loginClass(level: number): string {
  return level >= 15 ? "super-user" : level >= 5 ? "operator" : level >= 1 ? "read-only" : "unauthorized";
}

function keyPath(key: string): string {
  const kind = KEY_KINDS.find(([pattern]) => pattern.test(key))?.[1];
  if (!kind)
    unsupported(`${key.split(" ")[0]} keys cannot be managed on junos, only RSA, DSA, ECDSA and Ed25519`);
  return `${kind} ${quoted(key)}`;
}

const KEY_LINE =
  /^set (?:groups (\S+) )?system (?:root-authentication|login user "?([^\s"]+)"? authentication) ssh-\w+ "((?:[^"\\\n]|\\.)*)"/gm;

/** A key from a group counts, so that revoking it fails at the device rather than pass for done. */
function withAllKeys(text: string, reported: Accounts): Accounts {
  const applied = new Set([...text.matchAll(/ apply-groups (\S+)/g)].map(([, group]) => group));
  const accounts = new Map(Object.entries(reported));
  for (const [, group, name = "root", key = ""] of text.matchAll(KEY_LINE)) {
    const account = accounts.get(name) ?? (name === "root" && { level: 20, password: "", sshkeys: [] });
    if (!account || (group && !applied.has(group))) continue;
    const sshkeys = new Set([...account.sshkeys, key.replace(/\\(.)/g, "$1")]);
    accounts.set(name, { ...account, sshkeys: [...sshkeys] });
  }
  return Object.fromEntries(accounts);
}

export const junos: Dialect = {
  ntp: {
    set(kind, { address }) {
      if (!isIP(address))
        unsupported(`NAPALM cannot read NTP host names back from junos: give ${address} as an address`);
      return [`set system ntp ${ntpWord(kind)} ${address}`];
    },
    delete: (kind, { address }) => [`delete system ntp ${ntpWord(kind)} ${address}`],
  },
  snmp: {
    set: (field, value) => [`set ${snmpPath(field)} ${quoted(value)}`],
    delete: (field) => [`delete ${snmpPath(field)}`],
    setCommunity(name, { mode, acl }) {
      if (acl)
        unsupported("NAPALM cannot read a community's acl back from junos: set it with netconfig.managed");
      return [
        `set snmp community ${named(name)} authorization ${mode === "rw" ? "read-write" : "read-only"}`,
      ];
    },
    deleteCommunity: (name) => [`delete snmp community ${named(name)}`],
  },
  users: {
    set(name, { level, password, sshkeys }, current) {
      const path = `system login user ${named(name)}`;
      const authentication = name === "root" ? "system root-authentication" : `${path} authentication`;
      const present = current?.sshkeys ?? [];
      const needsClass = name !== "root" && (level !== undefined || !current);
      return [
        ...(needsClass ? [`set ${path} class ${loginClass(level ?? 0)}`] : []),
        ...(password ? [`set ${authentication} encrypted-password ${quoted(password)}`] : []),
        ...present
          .filter((key) => sshkeys?.includes(key) === false)
          .map((key) => `delete ${authentication} ${keyPath(key)}`),
        ...(sshkeys ?? [])
          .filter((key) => !present.includes(key))
          .map((key) => `set ${authentication} ${keyPath(key)}`),
      ];
    },
    delete: (name) => [`delete system login user ${named(name)}`],
    removedBy: async ({ diff }, login) => removedInJunosDiff(diff, login),
    permanent: ["root"],
    // NAPALM's getter misses Ed25519 keys, and may miss a root that has only keys.
    amend: { command: "show configuration | display set", accounts: withAllKeys },
    levelAsRead: (level, name) => (name === "root" ? 20 : levelOfClass(level)),
  },
  probes: {
    set: (probe, tests) =>
      Object.entries(tests).flatMap(([name, test]) =>
        Object.entries({
          "probe-type": test.probe_type,
          "target address": test.target,
          "source-address": test.source,
          "probe-count": test.probe_count,
          "test-interval": test.test_interval,
        })
          .filter(([, value]) => value !== undefined)
          .map(
            ([key, value]) =>
              `set services rpm probe ${named(probe)} test ${named(name)} ${key} ${named(String(value))}`,
          ),
      ),
    delete(probe, tests) {
      const path = `delete services rpm probe ${named(probe)}`;
      return tests.length > 0 ? tests.map((test) => `${path} test ${named(test)}`) : [path];
    },
    schedule: () => [],
  },
};
