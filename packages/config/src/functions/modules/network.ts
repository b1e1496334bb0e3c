import { hostname, networkInterfaces } from "node:os";
import { usageError } from "@spindrift/core";
import {
  type Address,
  contains,
  formatAddress,
  isPrivate,
  networkOf,
  parseAddress,
  prefixOf,
} from "@spindrift/jinja/python";
import { define, off, optional, type SaltFunction, type SaltModule, text, texts } from "../define.ts";

const ON_HOST = { onHost: true } as const;

function addressOf(written: string): Address {
  const address = parseAddress(written);
  if (!address) throw usageError(`"${written}" is not an IP address or network`);
  return address;
}

function isLoopback({ version, number }: Address): boolean {
  return version === 4 ? number >> 24n === 127n : number === 1n;
}

function interfaceNamed(name: string) {
  const all = networkInterfaces();
  const found = Object.hasOwn(all, name) ? all[name] : undefined;
  if (found) return found;
  throw usageError(
    `this host has no interface "${name}" with an address`,
    `There are ${Object.keys(all).join(", ")}.`,
  );
}

/** Lowest first. */
function ownAddresses(name: string | undefined, withLoopback: boolean): Address[] {
  const all = name === undefined ? Object.values(networkInterfaces()).flat() : interfaceNamed(name);
  return [...new Set(all.flatMap((each) => each?.address ?? []))]
    .map(addressOf)
    .filter((address) => withLoopback || name === "lo" || !isLoopback(address))
    .sort((a, b) => Number(a.number - b.number));
}

function listing(version: 4 | 6): SaltFunction {
  return define(
    `List this host's IPv${version} addresses.`,
    { interface: optional(text), include_loopback: off, cidr: optional(text), type: optional(text) },
    (_caller, { interface: name, include_loopback, cidr, type }) =>
      ownAddresses(name, include_loopback)
        .filter((address) => address.version === version)
        .filter((address) =>
          cidr ? contains(addressOf(cidr), address) : !type || isPrivate(address) === (type === "private"),
        )
        .map(formatAddress),
    ON_HOST,
  );
}

const hardwareAddress = define(
  "Show the MAC address of one of this host's interfaces.",
  { iface: text },
  (_caller, { iface }) => interfaceNamed(iface)[0]?.mac ?? null,
  ON_HOST,
);

export const network: SaltModule = {
  ip_in_subnet: define(
    "Say whether an address is in a subnet.",
    { ip_addr: texts, cidr: text },
    (_caller, args) => args.ip_addr.some((each) => contains(addressOf(args.cidr), addressOf(each))),
  ),
  calc_net: define(
    "Show the network that an address is in.",
    { ip_addr: text, netmask: optional(text) },
    (_caller, args) => {
      const address = addressOf([args.ip_addr, args.netmask ?? []].flat().join("/"));
      return formatAddress({ ...address, number: networkOf(address).first, prefix: prefixOf(address) });
    },
  ),
  convert_cidr: define(
    "Show the network, netmask and broadcast address of a subnet.",
    { cidr: text },
    (_caller, { cidr }) => {
      const address = addressOf(cidr);
      const { version } = address;
      const { first, size } = networkOf(address);
      const all = 1n << (version === 4 ? 32n : 128n);
      const shown = (number: bigint): string => formatAddress({ version, number });
      return { network: shown(first), netmask: shown(all - size), broadcast: shown(first + size - 1n) };
    },
  ),
  is_private: define("Say whether an address is private.", { ip_addr: text }, (_caller, { ip_addr }) =>
    isPrivate(addressOf(ip_addr)),
  ),
  is_loopback: define(
    "Say whether an address is a loopback address.",
    { ip_addr: text },
    (_caller, { ip_addr }) => isLoopback(addressOf(ip_addr)),
  ),
  reverse_ip: define(
    "Show the name of an address's PTR record.",
    { ip_addr: text },
    (_caller, { ip_addr }) => {
      const { version, number } = addressOf(ip_addr);
      const parts =
        version === 4
          ? formatAddress({ version, number }).split(".")
          : [...number.toString(16).padStart(32, "0")];
      return `${parts.reverse().join(".")}.${version === 4 ? "in-addr" : "ip6"}.arpa`;
    },
  ),
  get_hostname: define("Show this host's name.", {}, () => hostname(), ON_HOST),
  ip_addrs: listing(4),
  ipaddrs: listing(4),
  ip_addrs6: listing(6),
  ipaddrs6: listing(6),
  in_subnet: define(
    "Say whether this host has an address in a subnet.",
    { cidr: text },
    (_caller, { cidr }) =>
      ownAddresses(undefined, false).some((address) => contains(addressOf(cidr), address)),
    ON_HOST,
  ),
  interface_ip: define(
    "Show the first IPv4 address of one of this host's interfaces.",
    { iface: text },
    (_caller, { iface }) => interfaceNamed(iface).find(({ family }) => family === "IPv4")?.address ?? "",
    ON_HOST,
  ),
  hw_addr: hardwareAddress,
  hwaddr: hardwareAddress,
};
