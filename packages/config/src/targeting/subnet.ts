import { type Address, contains, networkOf, parseAddress } from "@spindrift/jinja/python";
import { targetError } from "./expression.ts";
import type { Test } from "./patterns.ts";

/** An address, or a subnet with its length, its netmask or its host mask. Throws a `ConfigError`. */
export function readSubnet(pattern: string): { family: "ipv4" | "ipv6"; holds: Test } {
  const subnet = withoutZone(pattern);
  if (!subnet) {
    throw targetError(`"${pattern}" is not an address or a subnet`, "Write it as 10.0.0.0/24.");
  }
  // Salt matches nothing for 10.0.0.5/24, and it could mean the address or the subnet.
  if (networkOf(subnet).first !== subnet.number) {
    throw targetError(
      `"${pattern}" has host bits set`,
      "Give the subnet's own address, or an address alone.",
    );
  }
  const holds: Test = (text) => {
    const address = withoutZone(text);
    return address !== undefined && address.prefix === undefined && contains(subnet, address);
  };
  return { family: `ipv${subnet.version}`, holds };
}

/** An IPv6 address may name its interface, as `fe80::1%eth0` does. */
function withoutZone(text: string): Address | undefined {
  return parseAddress(text.replace(/^([\da-f.]*:[\da-f.:]*)%[\w.:-]+/i, "$1"));
}
