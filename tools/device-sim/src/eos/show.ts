import type { Commands } from "../commands.ts";
import { uptimeSeconds } from "../device.ts";
import { difference, ntpAssociations, type Port, ports, render } from "../lines.ts";
import { named, type Tree, valueAt } from "../tree.ts";
import { accountParts, INDENT } from "./grammar.ts";
import { candidate, type Eos, onFlash } from "./state.ts";

export const VERSION = "4.30.1F";

function version({ chassis }: Eos): object {
  return {
    mfgName: "Arista",
    modelName: chassis.model,
    serialNumber: chassis.serial,
    version: VERSION,
    internalVersion: `${VERSION}-32308478.4301F`,
    bootupTimestamp: chassis.bootedAt / 1000,
    uptime: uptimeSeconds(chassis),
  };
}

function names({ running }: Eos): { hostname: string; fqdn: string } {
  const hostname = valueAt(running, "hostname") ?? "localhost";
  const domain = valueAt(running, "dns domain") ?? valueAt(running, "ip domain-name");
  return { hostname, fqdn: domain ? `${hostname}.${domain}` : hostname };
}

function portStatus({ name, index, description, enabled, mtu }: Port): [string, object] {
  const status = {
    name,
    description,
    mtu,
    lineProtocolStatus: enabled ? "up" : "down",
    interfaceStatus: enabled ? "connected" : "disabled",
    bandwidth: 1e9,
    physicalAddress: `00:00:5e:00:53:${(index % 256).toString(16).padStart(2, "0")}`,
  };
  return [name, status];
}

function addresses({ running }: Eos): object {
  const entries = ports(running).flatMap(({ name, address }) =>
    address
      ? [[name, { interfaceAddress: { primaryIp: { address: address.ip, maskLen: address.prefix } } }]]
      : [],
  );
  return { interfaces: Object.fromEntries(entries) };
}

/** As in the recorded replies, there is no `secret`. */
function accounts({ running }: Eos): object {
  const entries = named(running, "username")
    .filter(([name]) => !name.includes(" "))
    .map(([username]) => {
      const { level = 1, role = "" } = accountParts(valueAt(running, `username ${username}`));
      const sshAuthorizedKey = valueAt(running, `username ${username} ssh-key`);
      return [username, { username, privLevel: Number(level), role, sshAuthorizedKey }];
    });
  return { users: Object.fromEntries(entries) };
}

function sessions({ sessions, timer, chassis }: Eos): object {
  const states = new Map<string, object>([...sessions.keys()].map((name) => [name, { state: "pending" }]));
  if (timer) {
    states.set(timer.session, {
      state: "pendingCommitTimer",
      commitBy: (timer.due - chassis.bootedAt) / 1000,
    });
  }
  return { sessions: Object.fromEntries(states) };
}

function vlans({ running }: Eos): object {
  const entries = named(running, "vlan").map(([id, { children }]) => [
    id,
    { name: valueAt(children, "name") ?? `VLAN${id.padStart(4, "0")}`, interfaces: {} },
  ]);
  return { vlans: { 1: { name: "default", interfaces: {} }, ...Object.fromEntries(entries) } };
}

/** No session ever comes up. */
function bgpSummary({ running }: Eos): object {
  const asn = valueAt(running, "router bgp");
  return { vrfs: asn ? { default: { vrf: "default", asn, peers: {} } } : {} };
}

const snmp = ({ running }: Eos, key: string): string => valueAt(running, `snmp-server ${key}`) ?? "";

const NEIGHBOR = { port: "Ethernet1", neighborDevice: "spine1", neighborPort: "Ethernet7" };
const NEIGHBOR_DETAIL = {
  systemName: NEIGHBOR.neighborDevice,
  chassisIdType: "macAddress",
  chassisId: "0000.5e00.53fe",
  systemCapabilities: { router: true },
  neighborInterfaceInfo: { interfaceId: NEIGHBOR.neighborPort },
};
const GATEWAY = { interface: "Management1", address: "192.0.2.1", hwAddress: "0000.5e00.53ff", age: 0 };

export const JSON_SHOWS: Commands<Eos, object> = [
  [/^show version$/, version],
  [/^show hostname$/, names],
  [
    /^show interfaces$/,
    ({ running }) => ({ interfaces: Object.fromEntries(ports(running).map(portStatus)) }),
  ],
  [/^show ip interface$/, addresses],
  [/^show ipv6 interface$/, () => ({ interfaces: {} })],
  [/^show users accounts$/, accounts],
  [/^show configuration sessions(?: detail)?$/, sessions],
  [/^show vlan$/, vlans],
  [/^show (?:ip|ipv6) bgp summary vrf \S+$/, bgpSummary],
  [/^clear (?:ip )?bgp(?: \*)? soft$/, () => ({})],
  [/^show snmp v2-mib chassis$/, (eos) => ({ chassisId: snmp(eos, "chassis-id") })],
  [/^show snmp v2-mib (location|contact)$/, (eos, key) => ({ [key]: snmp(eos, key) })],
  [/^show lldp neighbors$/, () => ({ lldpNeighbors: [NEIGHBOR] })],
  [
    /^show lldp neighbors detail$/,
    () => ({ lldpNeighbors: { Ethernet1: { lldpNeighborInfo: [NEIGHBOR_DETAIL] } } }),
  ],
  [/^show arp vrf all$/, () => ({ vrfs: { default: { ipV4Neighbors: [GATEWAY] } } })],
];

function configText(config: Tree, sanitized: string): string {
  const text = render(config, INDENT);
  return sanitized ? text.replace(/(secret \S+|community) \S+/g, "$1 <removed>") : text;
}

function sessionDiff(eos: Eos, name: string): string {
  const lines = difference(eos.running, candidate(eos, name), INDENT);
  if (lines.length === 0) return "";
  return `--- system:/running-config\n+++ session:/${name}-session-config\n${lines.join("\n")}\n`;
}

function associations({ running }: Eos): string {
  const rows = ntpAssociations(running).map(
    (remote) => ` ${remote} 192.0.2.123 2 u 10 64 377 1.000 0.100 0.010\n`,
  );
  return `remote refid st t when poll reach delay offset jitter\n${"=".repeat(78)}\n${rows.join("")}`;
}

export const TEXT_SHOWS: Commands<Eos, string> = [
  [
    /^show run(?:ning-config)?(?: all)?( sanitized)?$/,
    (eos, sanitized) => configText(eos.running, sanitized),
  ],
  [/^show startup-config$/, (eos) => configText(eos.startup, "")],
  [/^more flash:(\S+)$/, (eos, file) => configText(onFlash(eos, file), "")],
  [/^show session-config named (\S+) diffs$/, sessionDiff],
  [
    /^show session-config named (\S+)( sanitized)?$/,
    (eos, name, sanitized) => configText(candidate(eos, name), sanitized),
  ],
  [
    /^show version$/,
    ({ chassis }) =>
      `Arista ${chassis.model}\nSerial number: ${chassis.serial}\n\nSoftware image version: ${VERSION}\n`,
  ],
  [/^show hostname$/, (eos) => `Hostname: ${names(eos).hostname}\nFQDN:     ${names(eos).fqdn}\n`],
  [/^show clock$/, ({ chassis }) => `${new Date(chassis.clock.now()).toUTCString()}\n`],
  [/^show ntp associations$/, associations],
  [/^show (?:ip|ipv6) bgp neighbors vrf all$|^clear (?:ip )?bgp(?: \*)? soft$/, () => ""],
];
