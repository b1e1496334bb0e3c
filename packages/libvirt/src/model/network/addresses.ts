// IP addresses, as numbers for comparing and as the text that libvirt writes back.
import { isIP, SocketAddress } from "node:net";
import type * as z from "zod";
import { converted } from "../values.ts";

export type Family = "ipv4" | "ipv6";

export interface Subnet {
  readonly family: Family;
  readonly base: bigint;
  readonly prefix: number;
}

const BITS = { ipv4: 32, ipv6: 128 } as const;

function canonical(written: string): string | undefined {
  const version = isIP(written);
  if (version === 0) return undefined;
  return new SocketAddress({ address: written, family: version === 4 ? "ipv4" : "ipv6" }).address;
}

export function toNumber(address: string): bigint {
  if (isIP(address) === 4) return address.split(".").reduce((sum, part) => (sum << 8n) + BigInt(part), 0n);
  // A URL spells a trailing dotted quad in hexadecimal too.
  const halves = new URL(`http://[${address}]`).hostname.slice(1, -1).split("::");
  const [head = [], tail = []] = halves.map((half) => half.split(":").filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill("0"), ...tail];
  return groups.reduce((sum, group) => (sum << 16n) + BigInt(`0x${group}`), 0n);
}

/** The subnet that an address lies in. */
export function subnetOf(address: string, prefix: number): Subnet {
  const family = isIP(address) === 4 ? "ipv4" : "ipv6";
  const hostBits = BigInt(BITS[family] - prefix);
  return { family, base: (toNumber(address) >> hostBits) << hostBits, prefix };
}

export function prefixOf(netmask: string): number {
  return toNumber(netmask).toString(2).replaceAll("0", "").length;
}

/** The usable addresses. Only IPv4 gives its last one to broadcasts. */
export function hostsOf({ family, base, prefix }: Subnet): { readonly first: bigint; readonly last: bigint } {
  const size = 1n << BigInt(BITS[family] - prefix);
  return { first: base + 1n, last: base + size - (family === "ipv4" ? 2n : 1n) };
}

export function toAddress(number: bigint, family: Family): string {
  const digits = number.toString(16).padStart(BITS[family] / 4, "0");
  if (family === "ipv4") return Buffer.from(digits, "hex").join(".");
  return new SocketAddress({ address: digits.replace(/.{4}(?!$)/g, "$&:"), family }).address;
}

export const ipAddress: z.ZodType<string> = converted("an IP address", canonical);

export function cidr(family: Family): z.ZodType<Subnet> {
  const example = family === "ipv4" ? "192.168.100.0/24" : "2001:db8::/64";
  return converted(`a network such as ${example}, with no host bits set`, (written) => {
    const [, start = "", prefix] = /^(.+)\/(\d+)$/.exec(written) ?? [];
    const address = canonical(start);
    if (!address || Number(prefix) >= BITS[family]) return undefined;
    const subnet = subnetOf(address, Number(prefix));
    return subnet.family === family && subnet.base === toNumber(address) ? subnet : undefined;
  });
}
