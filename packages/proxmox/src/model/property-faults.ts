// What Proxmox is sure to refuse in a property string. A name that is not known here may be a later version's.

import { isIP } from "node:net";
import type { ByType, GuestType } from "../api/wire.ts";
import { cidrVersion } from "./addresses.ts";
import { defaultKey, familyOf, NIC_MODEL, parseProperties } from "./properties.ts";

/** The settings in which every value is named, each with an example. */
const ALL_NAMED: Readonly<Record<string, string>> = {
  ipconfig: "ip=192.0.2.5/24,gw=192.0.2.1",
  cicustom: "user=local:snippets/user.yaml",
  features: "nesting=1",
  audio: "device=AC97",
  ivshmem: "size=32",
  numa: "cpus=0-1",
  smbios: "serial=1234",
  spice_enhancements: "foldersharing=1",
};
const CONTAINER_NIC = "name=eth0,bridge=vmbr0,ip=dhcp";
const ONE_UNNAMED =
  /^(agent|boot|cpu|machine|rootfs|vga|watchdog|(net|ide|sata|scsi|virtio|efidisk|tpmstate|mp|dev|usb|hostpci|rng|virtiofs)\d+)$/;

function isPropertyString(setting: string): boolean {
  // With no number, `numa` is a switch.
  return ONE_UNNAMED.test(setting) || (setting !== "numa" && Object.hasOwn(ALL_NAMED, familyOf(setting)));
}

/** Proxmox takes a space after a comma for part of the next name. */
export function tidyProperties(setting: string, value: string): string {
  return isPropertyString(setting) ? value.trim().replace(/\s*,\s*/g, ",") : value;
}

const VALUES: readonly (readonly [names: RegExp, expected: string, accepts: (value: string) => boolean])[] = [
  [
    /^ip$/,
    "dhcp, manual or an IPv4 address with its prefix, such as 192.0.2.5/24",
    (value) => ["dhcp", "manual"].includes(value) || cidrVersion(value) === 4,
  ],
  [
    /^ip6$/,
    "auto, dhcp, manual or an IPv6 address with its prefix, such as 2001:db8::5/64",
    (value) => ["auto", "dhcp", "manual"].includes(value) || cidrVersion(value) === 6,
  ],
  [/^gw$/, "an IPv4 address with no prefix", (value) => isIP(value) === 4],
  [/^gw6$/, "an IPv6 address with no prefix", (value) => isIP(value) === 6],
  [
    /^(macaddr|hwaddr)$/,
    "a unicast MAC address such as BC:24:11:00:00:01",
    (value) => /^[\da-f][02468ace](:[\da-f]{2}){5}$/i.test(value),
  ],
  [/^tag$/, "a VLAN from 1 to 4094", (value) => /^\+?\d+$/.test(value) && +value >= 1 && +value <= 4094],
  [/^(mtu|queues)$/, "a whole number", (value) => /^\+?\d+$/.test(value)],
  [/^rate$/, "a number of MB/s", (value) => Number.isFinite(Number(value))],
  [
    /^(enabled|firewall|link_down|backup|iothread|replicate|ro|shared|ssd|nesting|keyctl|fuse|mknod)$/,
    "1 or 0",
    (value) => /^(1|on|yes|true|0|off|no|false)$/i.test(value),
  ],
];

/** `type` is undefined when the files do not say, as on a clone. */
export function propertyFault(
  setting: string,
  value: string,
  type: GuestType | undefined,
): string | undefined {
  if (!isPropertyString(setting)) return undefined;
  const family = familyOf(setting);
  const example = family === "net" && type === "lxc" ? CONTAINER_NIC : ALL_NAMED[family];
  const seen = new Set<string>();
  for (const part of tidyProperties(setting, value).split(",").filter(Boolean)) {
    if (/^=|^[^=]*=$/.test(part)) return `"${part}" lacks a name or a value. Write NAME=VALUE`;
    const named = part.includes("=");
    if (!named && example) return `"${part}" has no name. Write NAME=VALUE, as in ${example}`;
    if (!named && seen.has(defaultKey(setting))) return `"${part}" has no name. Write NAME=VALUE`;
    if (!named && family === "net" && !NIC_MODEL.test(part))
      return `"${part}" is no model of interface. Write the model and NAME=VALUE, as in virtio,bridge=vmbr0`;
    for (const [name, given] of parseProperties(setting, part)) {
      if (seen.has(name)) return `${name} is given twice. Keep one`;
      seen.add(name);
      const rule = VALUES.find(([names]) => names.test(name));
      if (rule && !rule[2](given)) return `${name} cannot be "${given}": expected ${rule[1]}`;
    }
  }
  return undefined;
}

const NIC = ["bridge", "firewall", "link_down", "mtu", "rate", "tag", "trunks"];
const ADDRESSING = ["ip", "ip6", "gw", "gw6"];
/** Every name that Proxmox VE 9.1 takes in a setting, where they are listed here. */
export const KNOWN_NAMES: ByType<Readonly<Record<string, readonly string[]>>> = {
  qemu: { net: [...NIC, "model", "macaddr", "queues"], ipconfig: ADDRESSING },
  lxc: { net: [...NIC, ...ADDRESSING, "name", "hwaddr", "type", "host-managed"] },
};

/** The property that a new device cannot do without, and an example of it. */
export const REQUIRED: ByType<Readonly<Record<string, readonly [name: string, example: string]>>> = {
  qemu: { net: ["model", "model=virtio"] },
  lxc: { net: ["name", "name=eth0"], mp: ["mp", "mp=/data"] },
};
