import type { Commands } from "../commands.ts";
import { uptimeSeconds } from "../device.ts";
import { ntpAssociations, type Port, ports, render } from "../lines.ts";
import { valueAt } from "../tree.ts";
import { NO_TIMER } from "./files.ts";
import { INDENT } from "./grammar.ts";
import { hasArchive, hostname, type Ios } from "./state.ts";

function version(ios: Ios): string {
  const minutes = Math.floor(uptimeSeconds(ios.chassis) / 60);
  return `Cisco IOS Software, CSR1000V Software (X86_64_LINUX_IOSD-UNIVERSALK9-M), Version 16.9.5, RELEASE SOFTWARE (fc1)

${hostname(ios)} uptime is ${Math.floor(minutes / 60)} hours, ${minutes % 60} minutes

cisco ${ios.chassis.model} (VXE) processor (revision VXE) with 2190795K/3075K bytes of memory.
Processor board ID ${ios.chassis.serial}
`;
}

const status = ({ name, enabled }: Port): string =>
  `${name} is ${enabled ? "up" : "administratively down"}, line protocol is ${enabled ? "up" : "down"}\n`;

const addressLine = ({ address }: Port): string =>
  address ? `  Internet address is ${address.ip}/${address.prefix}\n` : "";

function details(port: Port): string {
  const mac = `0000.5e00.53${(port.index % 256).toString(16).padStart(2, "0")}`;
  return [
    status(port),
    `  Hardware is CSR vNIC, address is ${mac} (bia ${mac})\n`,
    port.description && `  Description: ${port.description}\n`,
    addressLine(port),
    `  MTU ${port.mtu} bytes, BW 1000000 Kbit/sec, DLY 10 usec,\n`,
  ].join("");
}

const briefRow = ({ name, address, enabled }: Port): string =>
  `${name.padEnd(22)} ${(address?.ip ?? "unassigned").padEnd(15)} YES NVRAM  ${enabled ? "up  up" : "administratively down  down"}\n`;

const eachPort = ({ running }: Ios, text: (port: Port) => string): string =>
  ports(running).map(text).join("");

function associations({ running }: Ios): string {
  const rows = ntpAssociations(running).map(
    (remote) => ` ~${remote} 192.0.2.123 2 10 64 377 1.000 0.100 0.010\n`,
  );
  if (rows.length === 0) return "";
  return `\n  address  ref clock  st  when  poll reach  delay  offset  disp\n${rows.join("")} * sys.peer, ~ configured\n`;
}

function runningConfig({ running }: Ios): string {
  const text = render(running, INDENT);
  return `Building configuration...\n\nCurrent configuration : ${text.length} bytes\n${text}`;
}

/** Such as `22:50:48 UTC Sat Feb 21 2009`. */
function dateTime(ms: number, fraction = ""): string {
  const [weekday, day, month, year, time] = new Date(ms).toUTCString().split(/,? /);
  return `${time}${fraction} UTC ${weekday} ${month} ${Number(day)} ${year}`;
}

function rollbackTimer({ timer, timerSetAt, chassis }: Ios): string {
  if (!timer) return NO_TIMER;
  return `Time configured(or reconfigured): ${dateTime(timerSetAt)}
Timer type: absolute timer
Timer value: ${timer.minutes} min
User: ${chassis.username}
`;
}

const domain = ({ running }: Ios): string =>
  valueAt(running, "ip domain name") ?? valueAt(running, "ip domain-name") ?? "not set";

const ARP = `Protocol  Address    Age (min)  Hardware Addr   Type   Interface
Internet  192.0.2.1          0   0000.5e00.53ff  ARPA   GigabitEthernet1
`;

const NEIGHBORS = `------------------------------------------------
Local Intf: Gi2
Chassis id: 0000.5e00.53fe
Port id: Ethernet7
Port Description: downlink
System Name: spine1

System Description:
Arista Networks EOS

Time remaining: 100 seconds
System Capabilities: B,R
Enabled Capabilities: R

Total entries displayed: 1
`;

export const SHOWS: Commands<Ios, string> = [
  [/^show version$/, version],
  [/^show hosts$/, (ios) => `Default domain is ${domain(ios)}\n`],
  [/^show clock$/, ({ chassis }) => `*${dateTime(chassis.clock.now(), ".000")}\n`],
  [/^show run(?:ning-config)?(?: all)?$/, runningConfig],
  [/^show startup-config$/, ({ startup }) => render(startup, INDENT)],
  [/^show interfaces$/, (ios) => eachPort(ios, details)],
  [/^show ip interface$/, (ios) => eachPort(ios, (port) => status(port) + addressLine(port))],
  [
    /^show ip interface brief$/,
    (ios) => `Interface              IP-Address      OK? Method Status  Protocol\n${eachPort(ios, briefRow)}`,
  ],
  [/^show ipv6 interface$/, () => ""],
  [
    /^ping (\S+)(?: .*)?$/,
    (_, host) =>
      `Sending 5, 100-byte ICMP Echos to ${host}, timeout is 2 seconds:\n!!!!!\nSuccess rate is 100 percent (5/5), round-trip min/avg/max = 1/1/4 ms\n`,
  ],
  [/^show arp$/, () => ARP],
  [/^show lldp neighbors detail$/, () => NEIGHBORS],
  [/^show ntp associations$/, associations],
  [
    /^show snmp chassis$/,
    ({ running, chassis }) => `${valueAt(running, "snmp-server chassis-id") ?? chassis.serial}\n`,
  ],
  [
    /^show archive$/,
    (ios) =>
      hasArchive(ios)
        ? "The maximum archive configurations allowed is 10.\n"
        : " Archive feature not enabled\n",
  ],
  [/^show archive config rollback timer$/, rollbackTimer],
];
