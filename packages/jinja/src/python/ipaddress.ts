import { isIP } from "node:net";

/** An address, as Python's `ipaddress` reads it. `prefix` is there only if one was written. */
export interface Address {
  readonly version: 4 | 6;
  readonly number: bigint;
  readonly prefix?: number;
  /** What follows an IPv6 address to name its link, such as `%eth0`. `parseAddress` reads none. */
  readonly zone?: string;
}

const BITS = { 4: 32, 6: 128 } as const;

/** The URL parser shortens an IPv6 address as Python does. */
const shortened = (ipv6: string): string => new URL(`http://[${ipv6}]`).hostname.slice(1, -1);

function parseHost(text: string): Address | undefined {
  const fold = (parts: readonly string[], radix: number, bits: bigint): bigint =>
    parts.reduce((sum, part) => (sum << bits) + BigInt(Number.parseInt(part, radix)), 0n);
  if (isIP(text) === 4) return { version: 4, number: fold(text.split("."), 10, 8n) };
  if (isIP(text) !== 6 || text.includes("%")) return undefined;
  const [head = [], tail = []] = shortened(text)
    .split("::")
    .map((half) => half.split(":").filter(Boolean));
  const zeros = Array<string>(8 - head.length - tail.length).fill("0");
  return { version: 6, number: fold([...head, ...zeros, ...tail], 16, 16n) };
}

/** A length, or for IPv4 a netmask or its inverse. */
function parsePrefix(text: string, version: 4 | 6): number | undefined {
  if (/^\d+$/.test(text)) return Number(text) <= BITS[version] ? Number(text) : undefined;
  const mask = parseHost(text);
  if (version !== 4 || mask?.version !== 4) return undefined;
  const bits = mask.number.toString(2).padStart(32, "0");
  return (/^(1*)0*$/.exec(bits) ?? /^(0*)1*$/.exec(bits))?.[1]?.length;
}

export function parseAddress(text: string): Address | undefined {
  const [host = "", mask, surplus] = text.split("/", 3);
  const address = surplus === undefined ? parseHost(host) : undefined;
  if (!address || mask === undefined) return address;
  const prefix = parsePrefix(mask, address.version);
  return prefix === undefined ? undefined : { ...address, prefix };
}

export function formatAddress({ version, number, prefix, zone = "" }: Address): string {
  const host =
    version === 4
      ? [24n, 16n, 8n, 0n].map((shift) => (number >> shift) & 255n).join(".")
      : shortened(
          number
            .toString(16)
            .padStart(32, "0")
            .replace(/.{4}(?!$)/g, "$&:"),
        );
  return prefix === undefined ? host + zone : `${host}${zone}/${prefix}`;
}

export const prefixOf = ({ version, prefix }: Address): number => prefix ?? BITS[version];

/** The first address of the network that this one is in, and how many it has. */
export function networkOf(address: Address): { first: bigint; size: bigint } {
  const size = 1n << BigInt(BITS[address.version] - prefixOf(address));
  return { first: address.number - (address.number % size), size };
}

export function contains(network: Address, { version, number }: Address): boolean {
  const { first, size } = networkOf(network);
  return version === network.version && number >= first && number < first + size;
}

/** A test for some networks, set apart by spaces. */
export const within =
  (networks: string) =>
  (address: Address): boolean =>
    networks
      .split(/\s+/)
      .map(parseAddress)
      .some((network) => network && contains(network, address));

export const isPrivate = within(`0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/29
  192.0.0.170/31 192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4
  ::/127 ::ffff:0:0/96 100::/64 2001::/23 2001:db8::/32 fc00::/7 fe80::/10`);
