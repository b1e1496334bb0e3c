import * as z from "zod";
import { communityChange } from "../model/dialects/communities.ts";
import { SNMP_FIELDS } from "../model/dialects/dialect.ts";
import { orUnset, readSnmp, type SnmpState } from "../model/read.ts";
import { type Community, type Snmp, snmp } from "../model/values.ts";
import { asJson, isBlank, managed, type Plan, TESTING, unlessBlank, withoutEmpty } from "./managed.ts";

function compare(wanted: Snmp, present: SnmpState): Plan {
  const parts: Record<"added" | "updated" | "removed", Snmp> = { added: {}, updated: {}, removed: {} };
  const note = (part: Snmp, name: string, community: Community): void => {
    part.community = { ...part.community, [name]: community };
  };
  for (const field of SNMP_FIELDS) {
    const [want, have] = [wanted[field] ?? "", orUnset(present[field])];
    if (want === present[field]) continue;
    // With none configured, devices report their serial number as the chassis id.
    if (want === have || (field === "chassis_id" && !want)) continue;
    if (want) parts[have ? "updated" : "added"][field] = want;
    else parts.removed[field] = have;
  }

  const recreated: Snmp = {};
  const communities = new Map(present.community);
  for (const [name, want] of Object.entries(wanted.community ?? {})) {
    const have = communities.get(name);
    communities.delete(name);
    const { next, recreate } = communityChange(want, have);
    if (have?.mode === next.mode && have.acl === (next.acl ?? "")) continue;
    note(have ? parts.updated : parts.added, name, next);
    if (recreate) note(recreated, name, next);
  }
  for (const [name, { mode, acl }] of communities) note(parts.removed, name, { mode, acl });

  return {
    changes: asJson(withoutEmpty(parts)),
    edits: [
      { do: "deleteSnmp", snmp: parts.removed },
      { do: "deleteSnmp", snmp: recreated },
      { do: "setSnmp", snmp: parts.added },
      { do: "setSnmp", snmp: parts.updated, current: present.community },
    ],
  };
}

export const netsnmp = managed({
  doc: "Makes the SNMP location, contact and communities exactly those given.",
  args: z
    .object({
      config: unlessBlank(snmp).describe("location, contact, chassis_id and community"),
      defaults: unlessBlank(snmp).describe("Values for the keys that `config` leaves out"),
    })
    .transform(({ config, defaults }): Snmp => ({ ...defaults, ...config })),
  lacks: ({ community }) => isBlank(community) && "Must specify at least a community",
  comments: {
    converged: "SNMP already configured as needed.",
    pending: TESTING,
    applied: "Configuration updated!",
    cannotRead: "Cannot retrieve SNMP config from the device",
    cannotWrite: "Cannot push new SNMP config",
  },
  plan: async (client, operation, wanted) => compare(wanted, await readSnmp(client, operation)),
});
