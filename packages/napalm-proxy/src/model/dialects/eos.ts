import { unsupported } from "../../api/errors.ts";
import type { User } from "../values.ts";
import { communityLine, deleteUser, ntp, snmp } from "./cisco-like.ts";
import { type Account, type Dialect, hashKind, words } from "./dialect.ts";
import { accountsIn, captured } from "./usernames.ts";

const noPeers = (): never => unsupported("eos has no NTP peers, only servers");

/** Anything else, such as `secret sha512 <removed>`, could not be typed back. */
const LOGIN = /(?:^| )(nopassword|secret (?:\*|\w+ \$\S+))(?= |$)/;
const ANY_LOGIN = /(?:^| )(?:nopassword|secret (?:\*|\w+ \S+))(?= |$)/;
const PRIVILEGE = /(?:^| )privilege (\d+)/;
const KEY = /^ssh-?key (?:secondary )?(.+)/;

/** The account's own line, as against those of its keys. */
const ownLine = (lines: readonly string[] = []): string | undefined =>
  lines.find((line) => !line.startsWith("ssh"));

function read(lines: readonly string[]): Partial<Account> {
  const line = ownLine(lines) ?? "";
  const level = PRIVILEGE.exec(line)?.[1];
  const password = LOGIN.exec(line)?.[1]?.split(" ")[2];
  return {
    ...(level && { level: Number(level) }),
    ...(password && { password }),
    sshkeys: captured(lines, KEY),
    lines,
  };
}

function login(name: string, password: string | undefined, current: Account | undefined): string {
  if (password) return `secret ${hashKind("eos", password, { 1: "5", 6: "sha512" })} ${password}`;
  // No password matches this, whereas `nopassword` lets anyone in.
  if (!current) return "secret *";
  return (
    LOGIN.exec(ownLine(current.lines) ?? "")?.[1] ??
    unsupported(`The running configuration does not show how ${name} logs in: give its password hash too`)
  );
}

/** The line is replaced whole, so it repeats what is to stay. */
function accountLine(name: string, { level, password }: User, current: Account | undefined): string {
  const line = ownLine(current?.lines);
  const rest =
    line?.replace(ANY_LOGIN, "").replace(PRIVILEGE, "").trim() ?? (current?.role && `role ${current.role}`);
  return words(
    "username",
    name,
    "privilege",
    level ?? current?.level ?? 1,
    rest,
    login(name, password, current),
  );
}

function keyLines(name: string, keys: readonly string[], current: Account | undefined): string[] {
  const [first, second, third] = new Set(keys);
  if (third) unsupported(`${name}: eos keeps at most two keys for each account`);
  const has = (pattern: RegExp): boolean => current?.lines?.some((line) => pattern.test(line)) === true;
  return [
    !second && has(/^ssh-?key secondary /) && `no username ${name} ssh-key secondary`,
    !first && has(/^ssh-?key (?!secondary )/) && `no username ${name} ssh-key`,
    first && `username ${name} ssh-key ${first}`,
    second && `username ${name} ssh-key secondary ${second}`,
  ].flatMap((line) => line || []);
}

export const eos: Dialect = {
  ntp: {
    set: (kind, each) => (kind === "peers" ? noPeers() : ntp.set(kind, each)),
    delete: ntp.delete,
    // NAPALM's getter takes any `ntp` line for a server, and crashes on short ones.
    command: () => "show running-config | section ntp",
  },
  snmp: {
    ...snmp,
    setCommunity: (name, { mode, acl }, current) => [communityLine(name, mode, acl, current)],
  },
  users: {
    set: (name, user, current) => [
      ...(!current || user.level !== undefined || user.password ? [accountLine(name, user, current)] : []),
      ...(user.sshkeys ? keyLines(name, user.sshkeys, current) : []),
    ],
    delete: deleteUser,
    // NAPALM's getter may have no hash, and has only a first key that is RSA or DSA.
    amend: {
      command: "show running-config | section username",
      accounts: (text, reported) => accountsIn(text, reported, read),
    },
  },
};
