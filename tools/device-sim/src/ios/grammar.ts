import { md5, Rejection } from "../device.ts";
import { HOST, IPV4, LEVEL, NTP, type Parts, type Rule, rule, saltedHash, TEXT, WORD } from "../lines.ts";
import { put, type Tree, valueAt } from "../tree.ts";

export const INDENT = " ";

const ACCOUNT = String.raw`(?: privilege (?<level>${LEVEL}))?(?: (?<login>nopassword|secret (?:5 \$1|8 \$8|9 \$9)\$\S+|password [07] \S+)| secret (?:0 )?(?<plain>\S+))?`;

/** What the line leaves out stays as it was. */
function storeAccount(tree: Tree, key: string, parts: Parts): void {
  const old = new RegExp(`^${ACCOUNT}$`).exec(` ${valueAt(tree, key)}`)?.groups ?? {};
  const level = parts.level ?? old.level ?? "1";
  const login = parts.plain ? `secret 9 ${saltedHash("9")}` : (parts.login ?? old.login);
  put(tree, key, [key, level !== "1" && `privilege ${level}`, login].filter(Boolean).join(" "));
}

function storeCommunity(tree: Tree, key: string, { view = "", mode = " RO", lists = "" }: Parts): void {
  put(tree, key, key + view + mode.toUpperCase() + lists);
}

/** The device keeps only a key's hash. */
function storeKey(tree: Tree, lines: readonly string[]): void {
  const [, data, comment = ""] = /^(?:ssh-rsa ?)?(AAAA[\w+/=]+)( .*)?$/.exec(lines.join("")) ?? [];
  if (!data) throw new Rejection("%SSH: Failed to decode the Key Value", "key-string");
  const key = `key-hash ssh-rsa ${md5(Buffer.from(data, "base64")).toUpperCase()}`;
  put(tree, key, key + comment);
}

const KEYS = [
  rule("key-hash ssh-rsa [0-9A-Fa-f]{32}", "(?: .+)?"),
  rule("key-string", "", { block: storeKey }),
];

const POLICING = [rule("police", TEXT, { mode: [rule("(?:conform|exceed)-action", TEXT)] })];

const INTERFACE = [
  rule("service-policy (?:input|output)", WORD),
  rule("description", TEXT),
  rule("shutdown"),
  rule("mtu", String.raw` \d{2,4}`),
  rule("ip address", ` ${IPV4} ${IPV4}`),
  rule(String.raw`ipv6 address \S+`),
];

const BGP = [
  rule("bgp router-id", ` ${IPV4}`),
  rule(String.raw`neighbor \S+ (?:remote-as|description|update-source)`, TEXT),
  rule(String.raw`neighbor \S+ (?:shutdown|next-hop-self|send-community)`),
  rule(`network ${IPV4}(?: mask ${IPV4})?`),
];

export const GRAMMAR: readonly Rule[] = [
  rule("hostname|version|ip domain[ -]name|ntp source", WORD),
  rule("file prompt quiet|ip scp server enable|ip routing|service password-encryption"),
  rule(
    String.raw`ntp (?:server|peer)(?: vrf \S+)? (?:${HOST})`,
    String.raw`(?: (?:prefer|iburst|burst|version [1-4]|(?:key|minpoll|maxpoll) \d+|source \S+))*`,
  ),
  ...NTP,
  rule(String.raw`class-map(?: match-a(?:ll|ny))? \S+`, "", { mode: [rule("match .+")] }),
  rule(String.raw`policy-map \S+`, "", { mode: [rule(String.raw`class \S+`, "", { mode: POLICING })] }),
  rule("snmp-server (?:location|contact|chassis-id)", TEXT),
  rule(
    String.raw`snmp-server community \S+`,
    String.raw`(?<view> view \S+)?(?<mode> (?:ro|rw|RO|RW))?(?<lists>(?: ipv6 \S+)?(?: \S+)?)`,
    { store: storeCommunity },
  ),
  rule(String.raw`username \S+`, ACCOUNT, { store: storeAccount }),
  rule("ip ssh pubkey-chain", "", { mode: [rule(String.raw`username \S+`, "", { mode: KEYS })] }),
  rule(`(?:logging host|ip name-server) (?:${HOST})`),
  rule(String.raw`ip route ${IPV4} ${IPV4} \S+`),
  rule(String.raw`access-list \d+ (?:permit|deny) .+`),
  rule(String.raw`interface (?:(?:Ten)?GigabitEthernet|Loopback|Vlan|Port-channel)\d[\d/.]*`, "", {
    mode: INTERFACE,
  }),
  rule(String.raw`vlan \d{1,4}`, "", { mode: [rule("name", WORD)] }),
  rule("router bgp", String.raw` [\d.]+`, { mode: BGP }),
  rule("archive", "", { mode: [rule("path", WORD), rule("write-memory")] }),
];

export const factoryConfig = (hostname: string, username: string): string[] => [
  `hostname ${hostname}`,
  "ip domain name example.net",
  `username ${username} privilege 15 secret 9 $9$factory$0123456789abcdef`,
  "archive",
  "path flash:archive",
  "interface GigabitEthernet1",
  "ip address 192.0.2.10 255.255.255.0",
  "interface GigabitEthernet2",
  "interface GigabitEthernet3",
  "ip scp server enable",
];
