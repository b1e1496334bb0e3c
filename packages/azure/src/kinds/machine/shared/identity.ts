// A VM's managed identities, which carry its roles.
import type { Change } from "@spindrift/core";
import type { Client } from "../../../api/client.ts";
import { idIn, same } from "../../../api/ids.ts";
import { asWritten, compare, type Reported, sorted } from "../../../model/reported.ts";
import type { Spec } from "../spec.ts";

export type IdentityKeys = Pick<Spec, "identity_type" | "user_assigned_identities">;

interface Identities {
  readonly type: string;
  readonly assigned: readonly string[];
}

function heldBy({ identity }: Pick<Reported, "identity">): Identities {
  const type = (identity?.type ?? "None").replace(/, ?/, ", ");
  return { type, assigned: Object.keys(identity?.user_assigned_identities ?? {}) };
}

/** What a key that is left out would decide stays as it is. */
function wantedFor(group: string, held: Identities, keys: IdentityKeys): Identities {
  const type = keys.identity_type ?? held.type;
  const listed = keys.user_assigned_identities?.map((name) => idIn(group, "userAssignedIdentities", name));
  const hasAssigned = listed ? listed.length > 0 : /UserAssigned/i.test(type);
  const kinds = [/SystemAssigned/i.test(type) && "SystemAssigned", hasAssigned && "UserAssigned"];
  return {
    type: kinds.filter(Boolean).join(", ") || "None",
    assigned: listed ?? (hasAssigned ? held.assigned : []),
  };
}

export function identityChanges(client: Client, current: Reported, spec: Spec): Change[] {
  const group = client.group(spec.resource_group);
  const held = heldBy(current);
  const wanted = wantedFor(group, held, spec);
  const names = ({ assigned }: Identities): string[] => sorted(assigned.map((id) => asWritten(group, id)));
  return [
    ...compare("identity_type", held.type, spec.identity_type && wanted.type),
    ...compare("user_assigned_identities", names(held), spec.user_assigned_identities && names(wanted)),
  ];
}

/** The `identity` of a request, for a new VM or for one that has `current`. */
export function identityBody(
  group: string,
  keys: IdentityKeys,
  current: Pick<Reported, "identity"> = {},
): object | undefined {
  if (keys.identity_type === undefined && keys.user_assigned_identities === undefined) return undefined;
  const held = heldBy(current);
  const { type, assigned } = wantedFor(group, held, keys);
  if (assigned.length === 0) return { type };
  // Azure merges these with those that the VM has, and null takes one away.
  const dropped = held.assigned.filter((id) => !assigned.some((other) => same(id, other)));
  const entries = [...assigned.map((id) => [id, {}]), ...dropped.map((id) => [id, null])];
  return { type, userAssignedIdentities: Object.fromEntries(entries) };
}
