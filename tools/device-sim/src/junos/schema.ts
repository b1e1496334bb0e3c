import { HOST, IPV4 } from "../lines.ts";

export type Schema = Readonly<Record<string, Keyword>>;

/** With none of these, a keyword is a flag. */
interface Keyword {
  /** The keyword starts a list, and each entry has such a name. */
  readonly name?: RegExp;
  readonly value?: RegExp;
  readonly children?: Schema;
}

const whole = (pattern: string): RegExp => new RegExp(`^(?:${pattern})$`);
const leaf = (pattern = ".+"): Keyword => ({ value: whole(pattern) });
const group = (children: Schema): Keyword => ({ children });
const list = (pattern: string, children: Schema = {}): Keyword => ({ name: whole(pattern), children });

const NAME = String.raw`[\w.-]+`;
const NUMBER = leaf(String.raw`\d+`);
const ADDRESS = String.raw`${IPV4}|[\da-fA-F]*:[\da-fA-F:.]+`;
const PREFIX = String.raw`(?:${ADDRESS})(?:/\d+)?`;

const ASSOCIATION = list(HOST, {
  prefer: {},
  key: NUMBER,
  version: leaf("[1-4]"),
  "routing-instance": leaf(NAME),
});

const AUTHENTICATION = group({
  "encrypted-password": leaf(String.raw`\$\w+\$\S+|\*`),
  "ssh-rsa": list("ssh-rsa .+"),
  "ssh-dsa": list("ssh-dss .+"),
  "ssh-ecdsa": list("ecdsa-sha2-.+"),
  "ssh-ed25519": list("ssh-ed25519 .+"),
});

const PROBE_TEST = list(".{1,32}", {
  "probe-type": leaf("(?:icmp|udp)-ping(?:-timestamp)?|icmp6-ping|tcp-ping|http-(?:metadata-)?get"),
  target: group({ address: leaf(HOST), url: leaf() }),
  "source-address": leaf(ADDRESS),
  "probe-count": leaf("1[0-5]|[1-9]"),
  "probe-interval": NUMBER,
  "test-interval": NUMBER,
});

const FAMILY = group({ address: list(PREFIX) });
const UNICAST = group({ unicast: group({ "prefix-limit": group({ maximum: NUMBER }) }) });
const NEIGHBOR = {
  description: leaf(),
  "peer-as": NUMBER,
  "local-as": NUMBER,
  preference: NUMBER,
  import: leaf(),
  export: leaf(),
  "authentication-key": leaf(),
  family: group({ inet: UNICAST, inet6: UNICAST }),
};
const PROTOCOLS = group({
  bgp: group({
    group: list(".+", { ...NEIGHBOR, type: leaf("internal|external"), neighbor: list(ADDRESS, NEIGHBOR) }),
  }),
});

const leaves = (keywords: string): Schema =>
  Object.fromEntries(keywords.split(" ").map((each) => [each, leaf()]));

const TERM = {
  from: group(leaves("family protocol community local-preference route-filter-list prefix-list")),
  // biome-ignore lint/suspicious/noThenProperty: it is a keyword of junos.
  then: group({
    ...leaves("origin local-preference metric as-path-prepend next-hop"),
    community: group(leaves("set add delete")),
    accept: {},
    reject: {},
  }),
};

const FACILITIES = leaves("any authorization interactive-commands daemon kernel change-log");
const ARCHIVE = group(leaves("size files"));

/** Keywords whose list entries stand in their place, as in `interfaces ge-0/0/0`. */
export const IMPLIED: Readonly<Record<string, string>> = {
  interfaces: "interface",
  "routing-instances": "instance",
  "route-filter-list": "rf-list",
};

export const SCHEMA: Schema = {
  version: leaf(),
  system: group({
    "host-name": leaf(NAME),
    "domain-name": leaf(NAME),
    "time-zone": leaf(),
    "root-authentication": AUTHENTICATION,
    "name-server": list(ADDRESS),
    login: group({
      message: leaf(),
      class: list(NAME, leaves("permissions allow-commands deny-commands idle-timeout")),
      user: list(NAME, {
        "full-name": leaf(),
        uid: NUMBER,
        class: leaf(NAME),
        authentication: AUTHENTICATION,
      }),
    }),
    services: group({
      ssh: group({ "root-login": leaf("allow|deny|deny-password") }),
      netconf: group({ ssh: {} }),
      "web-management": group({ http: group(leaves("interface")) }),
    }),
    syslog: group({
      archive: ARCHIVE,
      host: list(HOST, FACILITIES),
      user: list(".+", FACILITIES),
      file: list(NAME, { ...FACILITIES, archive: ARCHIVE }),
    }),
    "max-configurations-on-flash": NUMBER,
    "max-configuration-rollbacks": NUMBER,
    license: group({ autoupdate: group({ url: list(".+") }) }),
    ntp: group({ server: ASSOCIATION, peer: ASSOCIATION, "source-address": leaf(ADDRESS) }),
  }),
  interfaces: group({
    interface: list(String.raw`(?:ge|xe|et)-\d+/\d+/\d+|(?:lo|fxp|em|ae)\d+|irb`, {
      description: leaf(),
      disable: {},
      mtu: NUMBER,
      unit: list(String.raw`\d+`, { description: leaf(), family: group({ inet: FAMILY, inet6: FAMILY }) }),
    }),
  }),
  snmp: group({
    name: leaf(),
    description: leaf(),
    location: leaf(),
    contact: leaf(),
    community: list(".+", {
      authorization: leaf("read-only|read-write"),
      "client-list-name": leaf(NAME),
      clients: list(PREFIX),
    }),
  }),
  "routing-options": group({
    "router-id": leaf(IPV4),
    "autonomous-system": NUMBER,
    static: group({ route: list(PREFIX, { "next-hop": leaf(ADDRESS), discard: {} }) }),
  }),
  protocols: PROTOCOLS,
  "routing-instances": group({ instance: list(NAME, { "instance-type": leaf(NAME), protocols: PROTOCOLS }) }),
  "policy-options": group({
    community: list(".+", { members: list(".+") }),
    "route-filter-list": list(".+", { "rf-list": list(PREFIX, { exact: {}, orlonger: {}, longer: {} }) }),
    "policy-statement": list(".+", { term: list(NAME, TERM), ...TERM }),
  }),
  chassis: group({ "aggregated-devices": group({ ethernet: group({ "device-count": NUMBER }) }) }),
  services: group({ rpm: group({ probe: list(".{1,32}", { test: PROBE_TEST }) }) }),
};

export const factoryConfig = (hostname: string, username: string): string => `
set system host-name ${hostname}
set system domain-name example.net
set system root-authentication encrypted-password "$6$factory$fedcba9876543210"
set system login user ${username} class super-user
set system login user ${username} authentication encrypted-password "$6$factory$0123456789abcdef"
set system services netconf ssh
set interfaces ge-0/0/0 mtu 1514
set interfaces ge-0/0/1 mtu 1514
set interfaces fxp0 unit 0 family inet address 192.0.2.10/24
`;
