import { DriverError, type Operation } from "@spindrift/core";
import * as z from "zod";
import { type Client, type Invocation, invoke } from "../api/client.ts";
import { communitiesIn, unreadable } from "./dialects/communities.ts";
import type { Accounts, Association, Communities, NtpKind, PresentCommunity } from "./dialects/dialect.ts";
import { dialectOf } from "./dialects/index.ts";
import { canonical, type Probes, singleSpaced } from "./values.ts";

// What a device has, with each getter's habits evened out so that it compares with what users write.

const byName = <Value>(value: z.ZodType<Value>): z.ZodType<Record<string, Value>> =>
  z.record(z.string(), value);

async function get<Reply>(
  client: Client,
  operation: Operation,
  method: string,
  schema: z.ZodType<Reply>,
  invocation?: Invocation,
): Promise<Reply> {
  const parsed = schema.safeParse(await invoke(client, operation, method, invocation));
  if (parsed.success) return parsed.data;
  throw new DriverError("fatal", `${method} returned something unexpected: ${z.prettifyError(parsed.error)}`);
}

async function show(client: Client, operation: Operation, command: string): Promise<string> {
  const texts = await get(client, operation, "cli", byName(z.string()), { args: [[command]] });
  const text = texts[command] ?? "";
  // This is how iosxr shows an empty section.
  if (/^% No such configuration item/m.test(text)) return "";
  // ios returns its refusals as output, and an empty list would be the wrong thing to make of one.
  if (/^\s*(% |Command authorization failed)/m.test(text)) {
    throw new DriverError("fatal", `The device refused "${command}": ${text.trim()}`);
  }
  return text;
}

export async function readRunning(client: Client, operation: Operation): Promise<string> {
  const reply = z.object({ running: z.string() });
  return (await get(client, operation, "get_config", reply, { kwargs: { retrieve: "running" } })).running;
}

export async function readNtp(client: Client, operation: Operation, kind: NtpKind): Promise<Association[]> {
  const command = dialectOf(client)?.ntp.command?.(kind);
  if (!command) {
    const found = await get(client, operation, `get_ntp_${kind}`, byName(z.unknown()));
    return Object.keys(found).map((address) => ({ address: canonical(address) }));
  }
  const lines = (await show(client, operation, command)).matchAll(
    /^ntp (server|peer) (?:vrf (\S+) )?(?:ip |ipv6 )?(\S+)/gm,
  );
  return [...lines]
    .filter(([, word]) => `${word}s` === kind)
    .map(([, , vrf, address = ""]) => ({ address: canonical(address), vrf }));
}

/** ios and junos have words of their own for a value that is not set. */
export function orUnset(value: string): string {
  return ["unknown", "N/A", "None"].includes(value) ? "" : value;
}

const phrase = z
  .string()
  .nullish()
  .transform((value) => singleSpaced(value ?? ""));
const setting = phrase.transform(orUnset);

// For `community NAME view V RW ACL`, a getter like that of ios gives the mode "view" and the acl "V".
const HAS_VIEW = "NAPALM cannot read the mode or acl of a community that has a view";

function communityOf({ mode, acl }: { mode: string; acl: string }): PresentCommunity {
  if (mode === "view") return { mode: "ro", acl: "", unread: HAS_VIEW };
  return { mode: ["rw", "network-admin"].includes(mode) ? "rw" : "ro", acl };
}

/** The phrases are left as read, since a user may want one of those very words. */
const snmpReply = z.object({
  location: phrase,
  contact: phrase,
  chassis_id: phrase,
  community: byName(z.object({ mode: setting, acl: setting }).transform(communityOf)).default({}),
});

export type SnmpState = Omit<z.output<typeof snmpReply>, "community"> & { readonly community: Communities };

export async function readSnmp(client: Client, operation: Operation): Promise<SnmpState> {
  const { community: reported, ...fields } = await get(client, operation, "get_snmp_information", snmpReply);
  const syntax = dialectOf(client)?.snmp.running;
  if (!syntax) return { ...fields, community: new Map(Object.entries(reported)) };
  const community = communitiesIn(await show(client, operation, syntax.command), syntax);
  // Taken for new, it would be written without its view and acls.
  if (Object.keys(reported).some((name) => !community.has(name)))
    unreadable(`that NAPALM reports is missing from "${syntax.command}"`);
  return { ...fields, community };
}

/** The junos getter gives several keys of one kind as a Python list that was turned into text. */
function splitKeys(key: string): string[] {
  return key.startsWith("[") ? [...key.matchAll(/(['"])(.*?)\1/g)].map(([, , each = ""]) => each) : [key];
}

const accountReply = z.object({
  level: z.number().default(0),
  password: setting,
  sshkeys: z
    .array(z.string())
    .default([])
    .transform((keys) => keys.flatMap(splitKeys)),
  role: z.string().optional().catch(undefined),
});

export async function readUsers(client: Client, operation: Operation): Promise<Accounts> {
  const reported = await get(client, operation, "get_users", byName(accountReply));
  const amend = dialectOf(client)?.users.amend;
  const accounts = amend ? amend.accounts(await show(client, operation, amend.command), reported) : reported;
  // With no prototype, an account called "constructor" is absent like any other.
  return Object.assign(Object.create(null), accounts);
}

const testReply = z.object({
  probe_type: setting,
  target: setting.transform(canonical),
  source: setting.transform(canonical),
  probe_count: z.number().optional().catch(undefined),
  test_interval: z.number().optional().catch(undefined),
});

export function readProbes(client: Client, operation: Operation): Promise<Probes> {
  return get(client, operation, "get_probes_config", byName(byName(testReply)));
}
