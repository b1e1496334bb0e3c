import { fail, suggestion } from "../errors.ts";
import { checkItems } from "../limits.ts";
import { bytes } from "../python/bytes.ts";
import {
  type Address,
  contains,
  formatAddress,
  isPrivate,
  networkOf,
  parseAddress,
  prefixOf,
  within,
} from "../python/ipaddress.ts";
import { repr } from "../python/print.ts";
import { type Builtin, builtin, table } from "../python/signature.ts";
import { asIndex, asString, Dict, defined, itemsOf, iterate, truthy, type Value } from "../python/values.ts";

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

function read(value: Value): Address | undefined {
  if (typeof value !== "string") return undefined;
  const [zone = ""] = /%[^%/]+/.exec(value.split("/", 1)[0] ?? "") ?? [];
  const address = parseAddress(value.replace(zone, ""));
  return zone ? (address?.version === 6 ? { ...address, zone } : undefined) : address;
}

/** The addresses among `items` that have the version and every kind asked for, IPv4 first. */
function select(items: readonly Value[], options: Value, version: Value): Address[] {
  // Salt passes over a misspelt kind, and so lets every address through.
  const tests = (truthy(options) ? (asString(options).match(/[^\s,]+/g) ?? []) : []).map(
    (kind) => KINDS.get(kind) ?? fail(`no option named '${kind}'${suggestion(kind, KINDS.keys())}`),
  );
  const wanted = truthy(version) ? asIndex(version) : undefined;
  return items
    .map(defined)
    .flatMap((item) => read(item) ?? [])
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

function filterByNetworks(values: Value, written: Value): Value {
  if (written === null) return values;
  const networks = iterate(written).map((text) => {
    const network = read(text);
    return network && networkOf(network).first === network.number
      ? network
      : fail(`${repr(text)} is not a network`);
  });
  let comparisons = 0;
  // As in Salt, an address appears once for each network that it is in.
  const inside = (addresses: Value): Value[] =>
    iterate(addresses).flatMap((text) => {
      const address = read(text);
      if (!address || address.prefix !== undefined) return fail(`${repr(text)} is not an address`);
      comparisons = checkItems(comparisons + networks.length);
      return networks.filter((network) => contains(network, address)).map(() => text);
    });
  return values instanceof Dict
    ? new Dict(values.entries().map(([name, own]) => [name, inside(own)]))
    : inside(values);
}

function bracketed(value: Value): Value {
  const address = read(defined(value));
  if (address?.version !== 6) return value;
  return address.prefix === undefined
    ? `[${formatAddress(address)}]`
    : fail(`${repr(value)} is not an address`);
}

function macToBytes(value: Value): Value {
  const text = asString(value);
  const digits = text.length === 17 ? text.replaceAll(text.charAt(2), "") : text;
  return /^[\da-f]{12}$/i.test(digits)
    ? bytes(Buffer.from(digits, "hex"))
    : fail(`'${text}' is not a MAC address`);
}

export const NETWORK_FILTERS = table({
  filter_by_networks: builtin("networks", filterByNetworks),
  ip_host: describe((all) => all.map((one) => formatAddress({ ...one, prefix: prefixOf(one) }))),
  ipaddr: keep(null),
  ipv4: keep(4n),
  ipv6: keep(6n),
  ipwrap: builtin("", (value) => itemsOf(value)?.map(bracketed) ?? bracketed(value)),
  is_ip: isAddress(null),
  is_ipv4: isAddress(4n),
  is_ipv6: isAddress(6n),
  mac_str_to_bytes: builtin("", macToBytes),
  network_hosts: describe((all) => {
    checkItems(Number(all.reduce((sum, one) => sum + networkOf(one).size, 0n)));
    return all.map(hosts);
  }),
  network_size: describe((all) => all.map((one) => networkOf(one).size)),
});
