import { unsupported } from "../../api/errors.ts";
import { deleteUser, ntp, snmp, typed } from "./cisco-like.ts";
import { type Account, type Dialect, hashKind, type PresentCommunity, words } from "./dialect.ts";
import { removedByText } from "./removals.ts";
import { accountsIn, captured } from "./usernames.ts";

/** The two built-in roles, as NAPALM maps them. `priv-N` roles need `feature privilege`. */
function role(level: number): string {
  return level === 15 ? "network-admin" : level === 5 ? "network-operator" : `priv-${level}`;
}

function levelOf(name: string): number {
  return [15, 5].find((level) => role(level) === name) ?? Number(/^priv-(\d+)$/.exec(name)?.[1] ?? 0);
}

function readAccount(lines: readonly string[]): Account {
  const roles = captured(lines, /^(?!sshkey )(?:.* )?role (\S+)/);
  return {
    level: Math.max(0, ...roles.map(levelOf)),
    password: captured(lines, /^password \d+ (\S+)/)[0] ?? "",
    sshkeys: captured(lines, /^sshkey (.+)/),
    roles,
  };
}

const COMMUNITY = /^( (group|use-(ipv[46])?acl) \S+)*$/;

function readCommunity(lines: readonly string[]): PresentCommunity | undefined {
  const text = lines.join("");
  if (!COMMUNITY.test(text)) return undefined;
  const group = / group (\S+)/.exec(text)?.[1] ?? "network-operator";
  const [, keyword, acl = ""] = / (use-(?:ipv4)?acl) (\S+)/.exec(text) ?? [];
  const builtIn = /^(network|vdc)-(admin|operator)$/.test(group);
  return {
    mode: builtIn && group.endsWith("admin") ? "rw" : "ro",
    acl,
    kept: { group, keyword, ipv6: / (use-ipv6acl \S+)/.exec(text)?.[1] },
    ...(!builtIn && { unread: `A community is in the group ${group}, which is neither ro nor rw` }),
  };
}

/** NX-OS runs whatever follows a semicolon as another command. */
function oneCommand(text: string): string {
  return text.includes(";") ? unsupported(`A semicolon would end the command on nxos: ${text}`) : typed(text);
}

export const nxos: Dialect = {
  ntp,
  snmp: {
    ...snmp,
    set: (field, value) =>
      field === "chassis_id"
        ? unsupported("nxos has no SNMP chassis id")
        : snmp.set(field, oneCommand(value)),
    setCommunity(name, { mode, acl }, current) {
      const { group, keyword = "use-ipv4acl", ipv6 } = current?.kept ?? {};
      const byMode = mode === "rw" ? "network-admin" : "network-operator";
      const lists = words(acl && `${keyword} ${acl}`, ipv6);
      return [
        `snmp-server community ${name} group ${(mode === current?.mode && group) || byMode}`,
        ...(lists ? [`snmp-server community ${name} ${lists}`] : []),
      ];
    },
    running: { ...snmp.running, read: readCommunity },
  },
  users: {
    set(name, { level, password, sshkeys }, current) {
      const lines: string[] = [];
      if (!current || level !== undefined || password) {
        const secret = password && `password ${hashKind("nxos", password, { 1: "5", 5: "5" })} ${password}`;
        lines.push(words("username", name, secret, level !== undefined && `role ${role(level)}`));
      }
      // Roles add up, and the highest counts.
      const higher = current?.roles?.filter((each) => level !== undefined && levelOf(each) > level) ?? [];
      lines.push(...higher.map((each) => `no username ${name} role ${each}`));
      if (sshkeys && sshkeys.length > 1) unsupported(`${name}: nxos keeps one key for each account`);
      if (sshkeys?.[0]) lines.push(`username ${name} sshkey ${oneCommand(sshkeys[0])}`);
      else if (sshkeys && current?.sshkeys.length) lines.push(`no username ${name} sshkey`);
      return lines;
    },
    delete: deleteUser,
    removedBy: (staged) => removedByText(staged, (rest) => /^(role|priv-lvl|expire|shelltype)\b/i.test(rest)),
    // NAPALM's getter gives every account the keys of all of them, and misses one that has no role.
    amend: {
      command: "show running-config | include username",
      accounts: (text, reported) => accountsIn(text, reported, readAccount),
    },
  },
};
