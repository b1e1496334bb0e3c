// Whether this login may make the VM, and no lock forbids it.

import { type Finding, ifPresent } from "@spindrift/core";
import { error } from "@spindrift/core/kit";
import * as z from "zod";
import { getAllCached } from "../../../api/cache.ts";
import type { Client } from "../../../api/client.ts";
import { collection, nameOf } from "../../../api/ids.ts";
import { listOf } from "../../../api/wire.ts";
import { lockOn, readLocks } from "../../../model/locks.ts";
import { markOf } from "../../../model/tags.ts";
import { type CheckContext, expectedVolumes } from "../shared/check-volumes.ts";
import { needsOwnInterface, ownIds, specIds } from "../shared/ids.ts";
import { scriptOf } from "../shared/script.ts";
import { expectedInterface } from "./interface.ts";

const roleRecord = z.object({ actions: listOf(z.string()), notActions: listOf(z.string()) });

/** An action, and the group or resource on which it is needed. */
type Permission = readonly [action: string, scope: string];

async function networkPermissions(client: Client, request: CheckContext): Promise<Permission[]> {
  const { spec } = request;
  const existing = needsOwnInterface(spec) ? await expectedInterface(client, request) : undefined;
  if (existing && markOf(existing) === undefined) return [["networkInterfaces/join/action", existing.id]];
  const { group, subnet, securityGroup, pools = [] } = specIds(client, spec);
  const made = ["networkInterfaces", ...(spec.allocate_public_ip ? ["publicIPAddresses"] : [])];
  return [
    ...made.flatMap((type): Permission[] => [
      [`${type}/write`, group],
      [`${type}/join/action`, group],
    ]),
    ["virtualNetworks/subnets/join/action", subnet],
    ...(securityGroup ? [["networkSecurityGroups/join/action", securityGroup] as const] : []),
    ...pools.map((id): Permission => ["loadBalancers/backendAddressPools/join/action", id]),
  ];
}

async function permissionsFor(client: Client, request: CheckContext): Promise<Permission[]> {
  const { spec, old } = request;
  const { group, identities = [] } = specIds(client, spec);
  const [network, volumes] = await Promise.all([
    networkPermissions(client, request),
    expectedVolumes(client, request),
  ]);
  return [
    ["Microsoft.Compute/virtualMachines/write", group],
    ...(old ? [["Microsoft.Compute/virtualMachines/delete", old.vm.id] as const] : []),
    ...(scriptOf(spec) ? [["Microsoft.Compute/virtualMachines/extensions/write", group] as const] : []),
    ...volumes.flatMap(({ disk }) => (disk ? [["Microsoft.Compute/disks/write", disk.id] as const] : [])),
    ...network.map(([action, scope]): Permission => [`Microsoft.Network/${action}`, scope]),
    ...identities.map(
      (id): Permission => ["Microsoft.ManagedIdentity/userAssignedIdentities/assign/action", id],
    ),
  ];
}

function covers(patterns: readonly string[], action: string): boolean {
  return patterns.some((pattern) => {
    const source = pattern.replace(/[^\w*]/g, "\\$&").replace(/\*+/g, ".*");
    return new RegExp(`^${source}$`, "i").test(action);
  });
}

export async function checkPermissions(client: Client, request: CheckContext): Promise<Finding[]> {
  async function check([action, scope]: Permission): Promise<Finding[]> {
    // What does not exist is another check's finding.
    const path = collection(scope, "permissions");
    const roles = await ifPresent(getAllCached(client, path, roleRecord, request));
    if (!roles || roles.some((role) => covers(role.actions, action) && !covers(role.notActions, action)))
      return [];
    const message = `This login lacks ${action} on ${nameOf(scope)}`;
    return [error(undefined, message, "Give it a role that allows that.")];
  }
  return (await Promise.all((await permissionsFor(client, request)).map(check))).flat();
}

export async function checkLocks(client: Client, request: CheckContext): Promise<Finding[]> {
  const { vmId } = ownIds(client, request);
  const ids = [vmId, ...(await expectedVolumes(client, request)).flatMap(({ disk }) => disk?.id ?? [])];
  const locks = (await readLocks(client, ids, request)).filter(({ readOnly }) => readOnly);
  const [lock] = ids.flatMap((id) => lockOn(locks, id) ?? []);
  if (!lock) return [];
  const message = `${nameOf(lock.scope)} has the read-only lock ${lock.name}`;
  return [error("resource_group", message, "Remove the lock first.")];
}
