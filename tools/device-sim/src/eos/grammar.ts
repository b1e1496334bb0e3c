import { Rejection } from "../device.ts";
import {
  HOST,
  IPV4,
  LEVEL,
  NTP,
  type Parts,
  type Rule,
  removal,
  rule,
  saltedHash,
  TEXT,
  WORD,
} from "../lines.ts";
import { put, type Tree, valueAt } from "../tree.ts";

export const INDENT = "   ";

const ACCOUNT = String.raw`(?: privilege (?<level>${LEVEL}))?(?: role (?<role>\S+))?(?: shell (?<shell>\S+))?(?: (?<login>nopassword|secret (?:\*|5 \$1\$\S+|sha512 \$6\$\S+))| secret (?:0 )?(?<plain>\S+))?`;

export const accountParts = (tail: string | undefined): Parts =>
  new RegExp(`^${ACCOUNT}$`).exec(` ${tail}`)?.groups ?? {};

/** What the line leaves out stays as it was. */
function storeAccount(tree: Tree, key: string, parts: Parts): void {
  const old = accountParts(valueAt(tree, key));
  const { level = old.level ?? "1", role = old.role, shell = old.shell } = parts;
  const login = parts.plain ? `secret sha512 ${saltedHash("6")}` : (parts.login ?? old.login);
  if (!login) throw new Rejection("Incomplete command");
  const words = [
    key,
    level !== "1" && `privilege ${level}`,
    role && `role ${role}`,
    shell && `shell ${shell}`,
  ];
  put(tree, key, [...words, login].filter(Boolean).join(" "));
}

function storeKey(tree: Tree, key: string, { publicKey }: Parts): void {
  const [account = "", slot] = key.split(/ ssh-?key(?= secondary$|$)/);
  if (!tree.has(account)) throw new Rejection(`Unknown ${account}`);
  put(tree, `${account} ssh-key${slot}`, `${account} ssh-key${slot} ${publicKey}`);
}

function storeCommunity(tree: Tree, key: string, { view = "", mode = " ro", lists = "" }: Parts): void {
  put(tree, key, key + view + mode.toLowerCase() + lists);
}

/** Kept under its name, which `regexp` stands before. */
function storeCommunityList(tree: Tree, line: string): void {
  if (!/ (?:permit|deny) /.test(line)) throw new Rejection("Incomplete command");
  put(tree, line.replace(" regexp ", " "), line);
}

const INTERFACE = [
  rule("description", TEXT),
  rule("shutdown"),
  rule("mtu", String.raw` \d{2,4}`),
  rule("ip address", String.raw` ${IPV4}/\d\d?`),
  rule(String.raw`ipv6 address \S+`),
  rule("switchport (?:mode|access vlan|trunk allowed vlan)", WORD),
  rule("switchport"),
];

const POLICY = rule(String.raw`neighbor \S+ route-map(?: \S+)? (?:in|out)`);
const FAMILY = [POLICY, rule(String.raw`neighbor \S+ activate|network \S+`)];

const ROUTE_MAP = [
  rule("description|match (?:ipv6|ip) address prefix-list|match (?:community|source-protocol)", TEXT),
  rule("set (?:local-preference|origin|metric|as-path prepend|community|ip next-hop)", TEXT),
];

const BGP = [
  POLICY,
  rule("address-family ipv[46]", "", { mode: FAMILY }),
  rule("maximum-paths|distance bgp|graceful-restart restart-time", TEXT),
  rule("graceful-restart|bgp default ipv4-unicast"),
  rule(String.raw`neighbor \S+ (?:local-as|password)`, TEXT),
  rule(String.raw`neighbor \S+ peer[ -]group`, "(?: .+)?"),
  rule("router-id", ` ${IPV4}`),
  rule(String.raw`neighbor \S+ (?:remote-as|description|update-source|maximum-routes)`, TEXT),
  rule(String.raw`neighbor \S+ (?:shutdown|next-hop-self|send-community)`),
  rule(String.raw`network \S+`),
];

export const GRAMMAR: readonly Rule[] = [
  rule("hostname|dns domain|ip domain-name|clock timezone|ntp local-interface|ntp source", WORD),
  rule(
    String.raw`ntp server(?: vrf \S+)? (?:${HOST})`,
    String.raw`(?: (?:prefer|iburst|burst|version [1-4]|(?:key|minpoll|maxpoll) \d+|(?:source|local-interface) \S+))*`,
  ),
  ...NTP,
  rule("ntp serve all"),
  removal(String.raw`route-map \S+|ip (?:community|prefix)-list \S+`),
  rule(String.raw`route-map \S+ (?:permit|deny) \d+`, "", { mode: ROUTE_MAP }),
  rule("ip community-list .+", "", { store: storeCommunityList }),
  rule(String.raw`ip prefix-list \S+ seq \d+`, " (?:permit|deny) .+"),
  rule(String.raw`ipv6 prefix-list \S+`, "", { mode: [rule(String.raw`seq \d+`, " (?:permit|deny) .+")] }),
  rule("snmp-server (?:location|contact|chassis-id)", TEXT),
  rule(
    String.raw`snmp-server community \S+`,
    String.raw`(?<view> view \S+)?(?<mode> (?:ro|rw|RO|RW))?(?<lists>(?: ipv6 \S+)?(?: \S+)?)`,
    { store: storeCommunity },
  ),
  rule(String.raw`username \S+ ssh-?key(?: secondary)?`, String.raw` (?<publicKey>(?:ssh|ecdsa)-\S+ .+)`, {
    store: storeKey,
  }),
  rule(String.raw`username \S+`, ACCOUNT, { store: storeAccount }),
  rule(String.raw`(?:logging host|ip name-server(?: vrf \S+)?) (?:${HOST})`),
  rule(String.raw`ip route ${IPV4}/\d\d? \S+`),
  rule("ip routing"),
  rule(String.raw`interface (?:Ethernet|Management|Loopback|Vlan|Port-Channel)\d[\d/.]*`, "", {
    mode: INTERFACE,
  }),
  rule(String.raw`vlan \d{1,4}`, "", { mode: [rule("name", WORD)] }),
  rule("router bgp", String.raw` [\d.]+`, { mode: BGP }),
  rule(String.raw`ip access-list(?: standard)? \S+`, "", {
    mode: [rule(String.raw`\d+`, " (?:permit|deny) .+")],
  }),
  rule("management api http-commands", "", { mode: [rule("shutdown"), rule("protocol https?")] }),
];

export const factoryConfig = (hostname: string, username: string): string[] => [
  `hostname ${hostname}`,
  "dns domain example.net",
  `username ${username} privilege 15 role network-admin secret sha512 $6$factory$0123456789abcdef`,
  "interface Ethernet1",
  "interface Ethernet2",
  "interface Management1",
  "ip address 192.0.2.10/24",
];
