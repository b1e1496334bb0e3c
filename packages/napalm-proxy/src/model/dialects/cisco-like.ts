import { unsupported } from "../../api/errors.ts";
import type { Community } from "../values.ts";
import { type Dialect, ntpWord, type PresentCommunity, type SnmpField, words } from "./dialect.ts";

// What eos, ios, nxos and iosxr spell alike.

export const ntp: Dialect["ntp"] = {
  set: (kind, { address, vrf }) => [words("ntp", ntpWord(kind), vrf && `vrf ${vrf}`, address)],
  delete: (kind, association) => ntp.set(kind, association).map((line) => `no ${line}`),
};

/** These are typed at a prompt, where a question mark asks for help. */
export function typed(text: string): string {
  return text.includes("?") ? unsupported(`A question mark cannot be typed into the device: ${text}`) : text;
}

const keyword = (field: SnmpField): string => `snmp-server ${field.replace("_", "-")}`;

/** `owner` and `ipv4` are iosxr's alone, and it prints `ipv6` as `IPv6`. */
const COMMUNITY =
  /^(?<view> view \S+)?(?: (?<mode>ro|rw))?(?<owner> (?:SDR|System)Owner)?(?: ipv4 (?<ipv4>\S+))?(?<ipv6> ipv6 \S+)?(?: (?<acl>\S+))?$/i;

function readCommunity([line = "", ...more]: readonly string[]): PresentCommunity | undefined {
  const parts = COMMUNITY.exec(line)?.groups;
  // With two IPv4 lists there is no telling which of them `acl` means.
  if (!parts || more.length > 0 || (parts.ipv4 && parts.acl)) return undefined;
  return {
    mode: parts.mode?.toLowerCase() === "rw" ? "rw" : "ro",
    acl: parts.ipv4 ?? parts.acl ?? "",
    kept: parts,
  };
}

/** The line is replaced whole, so it repeats what is to stay. `mode` is as the vendor spells it. */
export function communityLine(
  name: string,
  mode: string,
  acl: Community["acl"],
  current: PresentCommunity | undefined,
): string {
  const { view = "", owner = "", ipv4, ipv6 = "" } = current?.kept ?? {};
  const labelled = ipv4 || ipv6.startsWith(" IPv6");
  const lists = !acl ? ipv6 : labelled ? ` IPv4 ${acl}${ipv6}` : `${ipv6} ${acl}`;
  return `snmp-server community ${name}${view} ${mode}${owner}${lists}`;
}

export const snmp = {
  set: (field, value) => [`${keyword(field)} ${typed(value)}`],
  delete: (field) => [`no ${keyword(field)}`],
  setCommunity: (name, { mode, acl }, current) => [communityLine(name, mode.toUpperCase(), acl, current)],
  deleteCommunity: (name) => [`no snmp-server community ${name}`],
  running: { command: "show running-config | include snmp-server", read: readCommunity },
} satisfies Dialect["snmp"];

export const deleteUser = (name: string): string[] => [`no username ${name}`];
