import { fail, suggestion } from "../errors.ts";
import { checkItems } from "../limits.ts";
import {
  type Address,
  contains,
  formatAddress,
  networkOf,
  parseAddress,
  prefixOf,
} from "../python/ipaddress.ts";
import { type Builtin, builtin, table } from "../python/signature.ts";
import { asIndex, asString, defined, itemsOf, truthy, type Value } from "../python/values.ts";

const within =
  (networks: string) =>
  (address: Address): boolean =>
    networks
      .split(/\s+/)
      .map(parseAddress)
      .some((network) => network && contains(network, address));

const isPrivate = within(`0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/29
  192.0.0.170/31 192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4
  ::/127 ::ffff:0:0/96 100::/64 2001::/23 2001:db8::/32 fc00::/7 fe80::/10`);

/** What `options` can ask of an address, under each of Salt's spellings. */
const KINDS = new Map(
  Object.entries({
    "global public": (address: Address) => !isPrivate(address),
    private: isPrivate,
    "link-local linklocal link_local ll": within("169.254.0.0/16 fe80::/10"),
    "site-local site_local sl": within("fec0::/10"),
    "loopback lo": within("127.0.0.0/8 ::1"),
    multicast: within("224.0.0.0/4 ff00::/8"),
    reserved: within("240.0.0.0/4 ::/3 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5 f800::/6 fe00::/9"),
    unspecified: within("0.0.0.0 ::"),
  }).flatMap(([names, test]) => names.split(" ").map((name) => [name, test] as const)),
);

/** The addresses among `items` that have the version and every kind asked for, IPv4 first. */
function select(items: readonly Value[], options: Value, version: Value): Address[] {
  // Salt passes over a misspelt kind, and so lets every address through.
  const tests = (truthy(options) ? (asString(options).match(/[^\s,]+/g) ?? []) : []).map(
    (kind) => KINDS.get(kind) ?? fail(`no option named '${kind}'${suggestion(kind, KINDS.keys())}`),
  );
  const wanted = truthy(version) ? asIndex(version) : undefined;
  return items
    .map(defined)
    .flatMap((item) => (typeof item === "string" && parseAddress(item)) || [])
    .filter((address) => address.version === (wanted ?? address.version))
    .filter((address) => tests.every((test) => test(address)))
    .sort((a, b) => a.version - b.version);
}

const isAddress = (version: Value): Builtin =>
  builtin("options?", (value, options = null) => select([value], options, version).length > 0);

const keep = (version: Value): Builtin =>
  builtin("options?", (value, options = null) => {
    const kept = select(itemsOf(value) ?? [value], options, version).map(formatAddress);
    return itemsOf(value) ? kept : (kept[0] ?? null);
  });

/** One answer for an address, a list for a list, and None when there is no address. */
const describe = (answer: (addresses: readonly Address[]) => Value[]): Builtin =>
  builtin("options? version?", (value, options = null, version = null) => {
    const answers = answer(select(itemsOf(value) ?? [value], options, version));
    return itemsOf(value) && answers.length > 0 ? answers : (answers[0] ?? null);
  });

function hosts(address: Address): string[] {
  const { first, size } = networkOf(address);
  // The first address is the network's and, in IPv4, the last is for broadcasts. A link of two has neither.
  const [skipped, reserved] = size <= 2n ? [0n, 0n] : [1n, address.version === 4 ? 2n : 1n];
  return Array.from({ length: Number(size - reserved) }, (_, index) =>
    formatAddress({ version: address.version, number: first + skipped + BigInt(index) }),
  );
}

export const NETWORK_FILTERS = table({
  ip_host: describe((all) => all.map((one) => formatAddress({ ...one, prefix: prefixOf(one) }))),
  ipaddr: keep(null),
  ipv4: keep(4n),
  ipv6: keep(6n),
  is_ip: isAddress(null),
  is_ipv4: isAddress(4n),
  is_ipv6: isAddress(6n),
  network_hosts: describe((all) => {
    checkItems(Number(all.reduce((sum, one) => sum + networkOf(one).size, 0n)));
    return all.map(hosts);
  }),
  network_size: describe((all) => all.map((one) => networkOf(one).size)),
});
