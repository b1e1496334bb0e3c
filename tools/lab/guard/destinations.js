import { BlockList, isIP } from "node:net";

/**
 * Whether a test may connect to `host`: loopback, or one of `networks`, the comma-separated CIDR
 * ranges of a network namespace that the test made.
 */
export function isAllowed(host, networks = "") {
  if (host === "localhost") return true;
  if (!isIP(host)) return false;
  const allowed = new BlockList();
  for (const range of ["127.0.0.0/8", "::1/128", ...networks.split(",").filter(Boolean)]) {
    const [address, bits] = range.split("/");
    allowed.addSubnet(address, Number(bits), `ipv${isIP(address)}`);
  }
  return allowed.check(host, `ipv${isIP(host)}`);
}
