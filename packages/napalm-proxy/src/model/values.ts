import { isIPv6, SocketAddress } from "node:net";
import { integer, text } from "@spindrift/core";
import * as z from "zod";

export const noArgs = z.object({});

// Everything below ends up in configuration text, where a line break would start a command of its own.

export const line: z.ZodType<string> = text.pipe(
  z.string().regex(/^[^\p{Cc}\u2028\u2029]*$/u, "must not hold a newline or another control character"),
);

const matching = (pattern: RegExp, error: string): z.ZodType<string> =>
  line.pipe(z.string().regex(pattern, error));

export const word = matching(/^[^\s"\\;?|]+$/, 'must be one word, without any of " \\ ; ? |');

/** Devices print IPv6 addresses in their shortest form, whatever was typed. */
export function canonical(host: string): string {
  return isIPv6(host) ? new SocketAddress({ address: host, family: "ipv6" }).address : host;
}

export const address = matching(/^[\w:][\w.:-]*$/, "must be an IP address or a domain name").transform(
  canonical,
);

function byName<Value>(schema: z.ZodType<Value>): z.ZodType<Record<string, Value>> {
  // YAML reads a key with nothing under it as null.
  const orEmpty = z.preprocess((value) => value ?? {}, schema);
  return z.record(z.string(), orEmpty).superRefine((record, context) => {
    for (const name of Object.keys(record)) {
      const message = word.safeParse(name).error?.issues[0]?.message;
      if (message)
        context.addIssue({ code: "custom", message: `the name ${JSON.stringify(name)} ${message}` });
    }
  });
}

const mode = matching(/^(r[ow]|read(-only|-write)?|write)$/i, "must be ro or rw").transform((mode) =>
  /w/i.test(mode) ? "rw" : "ro",
);

const communityUpdate = z.strictObject({ mode: mode.optional(), acl: word.or(z.literal("")).optional() });
const community = communityUpdate.extend({ mode: mode.default("ro") });

export type Community = z.output<typeof community>;
export type CommunityUpdate = z.output<typeof communityUpdate>;

/** A name, a mapping by name, or a list of either. */
function communitiesOf<Value>(schema: z.ZodType<Value>): z.ZodOptional<z.ZodType<Record<string, Value>>> {
  const communities = z.preprocess((value) => {
    const items: unknown[] = Array.isArray(value) ? value : [value];
    return Object.assign(
      {},
      ...items.map((item) => (typeof item === "object" ? item : { [String(item)]: {} })),
    );
  }, byName(schema));
  return communities.optional().describe("A name, or each name's mode (ro or rw) and acl");
}

export const singleSpaced = (text: string): string => text.trim().replace(/\s+/g, " ");

const phrase = line.transform(singleSpaced);

export const snmp = z.strictObject({
  chassis_id: phrase.optional().describe("The chassis id"),
  community: communitiesOf(community),
  contact: phrase.optional().describe("Whom to contact"),
  location: phrase.optional().describe("Where the device is"),
});

export type Snmp = z.output<typeof snmp>;

/** As `snmp`, where a mode that is left out is not taken for read-only. */
export const snmpUpdate = snmp.extend({ community: communitiesOf(communityUpdate) });
export type SnmpUpdate = z.output<typeof snmpUpdate>;

const publicKey = z
  .string()
  .trim()
  .regex(/^[\w@.-]+ \S+/, "must be a public key");

const user = z.strictObject({
  level: integer.pipe(z.int().min(0).max(20)).optional(),
  password: matching(/^(\$\w+\$[\w$./=+-]+)?$/, "must be a hash such as $6$..., not the password").optional(),
  sshkeys: z.array(line.pipe(publicKey)).optional(),
});

export type User = z.output<typeof user>;
export const users = byName(user);

const positive = integer.pipe(z.int().positive());

export const probeTest = z.strictObject({
  probe_type: word.optional(),
  target: address.optional(),
  source: address.optional(),
  probe_count: positive.optional(),
  test_interval: positive.optional(),
});

export type ProbeTest = z.output<typeof probeTest>;
export type Probes = Readonly<Record<string, Readonly<Record<string, ProbeTest>>>>;

export const probes = byName(byName(probeTest));

/** Where only the names matter, so that what `probes.config` returned can be passed back. */
export const probeNames: z.ZodType<Probes> = byName(byName(z.object({})));

/** As `probes`, where a probe or a test may also have `defaults`. */
export const probesWithDefaults = byName(byName(probeTest.extend({ defaults: probeTest.optional() })));
