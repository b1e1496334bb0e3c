// A guest's place in HA.

import type { Change, Operation } from "@spindrift/core";
import { compare, error } from "@spindrift/core/kit";
import type { Client } from "../../../api/client.ts";
import { fatal } from "../../../api/errors.ts";
import { perform } from "../../../api/tasks.ts";
import * as wire from "../../../api/wire.ts";
import { type Guest, haId } from "../../../model/guests.ts";
import { pveVersion } from "../../../model/permissions.ts";
import type { Spec } from "../spec.ts";
import type { Comparison } from "./moves.ts";

const PATH = "/cluster/ha/resources";

export const NO_GROUPS = error(
  "ha_group",
  "Proxmox VE 9 has HA rules in place of groups",
  "Remove `ha_group`, and set `ha: true`.",
);

async function groupOf(client: Client, guest: Guest, signal: AbortSignal): Promise<string | undefined> {
  return (await client.recent(PATH, wire.haGroups, signal)).find(({ sid }) => sid === haId(guest))?.group;
}

export async function haChanges(client: Client, { guest, spec, signal }: Comparison): Promise<Change[]> {
  const { ha = guest.haManaged, haGroup } = spec;
  const changes = compare("ha", guest.haManaged, ha);
  if (!ha || haGroup === undefined) return changes;
  const group = await groupOf(client, guest, signal);
  if (group === haGroup) return changes;
  if (((await pveVersion(client, signal)) ?? 0) >= 9) throw fatal(NO_GROUPS.message, NO_GROUPS.hint);
  // A guest that joins HA joins its group in the same call.
  return guest.haManaged ? compare("ha_group", group, haGroup) : changes;
}

/** The manager is asked to keep the guest as it is now, running or stopped. */
export async function setHa(
  client: Client,
  request: Operation,
  guest: Guest,
  wanted: Pick<Spec, "ha" | "haGroup">,
): Promise<void> {
  const { ha = guest.haManaged, haGroup: group } = wanted;
  const sid = haId(guest);
  const path = `${PATH}/${sid}`;
  if (ha && !guest.haManaged) {
    const parameters = { sid, state: guest.status === "stopped" ? "stopped" : "started", group };
    await perform(client, request, { what: `putting ${guest.name} under HA`, path: PATH, parameters });
  } else if (!ha && guest.haManaged) {
    await perform(client, request, { what: `taking ${guest.name} out of HA`, method: "DELETE", path });
  } else if (ha && group !== undefined && group !== (await groupOf(client, guest, request.signal))) {
    const what = `putting ${guest.name} in HA group ${group}`;
    await perform(client, request, { what, method: "PUT", path, parameters: { group } });
  }
}
