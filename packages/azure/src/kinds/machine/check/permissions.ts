// Whether this login may make the VM, and no lock forbids it.
import { type Finding, ifPresent } from "@spindrift/core";
import * as z from "zod";
import { lookUpAll } from "../../../api/cache.ts";
import type { Client } from "../../../api/client.ts";
import { collection, idIn, nameOf } from "../../../api/ids.ts";
import { list } from "../../../api/wire.ts";
import { lockOn, readLocks } from "../../../model/locks.ts";
import { markOf } from "../../../model/tags.ts";
import { comingVolumes } from "../shared/check-volumes.ts";
import { error } from "../shared/findings.ts";
import { needsOwnInterface, poolIds, securityGroupId, subnetId } from "../shared/interfaces.ts";
import { scriptOf } from "../shared/script.ts";
import type { Inspection } from "./context.ts";
import { comingInterface } from "./interface.ts";

const permission = z.object({ actions: list(z.string()), notActions: list(z.string()) });

/** An action, and the group or resource on which it is needed. */
type Need = readonly [action: string, scope: string];

async function networkNeeds(client: Client, request: Inspection): Promise<Need[]> {
  const { spec } = request;
  const existing = needsOwnInterface(spec) ? await comingInterface(client, request) : undefined;
  if (existing && markOf(existing) === undefined) return [["networkInterfaces/join/action", existing.id]];
  const group = client.group(spec.resource_group);
  const made = ["networkInterfaces", ...(spec.allocate_public_ip ? ["publicIPAddresses"] : [])];
  const securityGroup = securityGroupId(client, spec);
  return [
    ...made.flatMap((type): Need[] => [
      [`${type}/write`, group],
      [`${type}/join/action`, group],
    ]),
    ["virtualNetworks/subnets/join/action", subnetId(client, spec)],
    ...(securityGroup ? [["networkSecurityGroups/join/action", securityGroup] as const] : []),
    ...(poolIds(client, spec) ?? []).map((id): Need => ["loadBalancers/backendAddressPools/join/action", id]),
  ];
}

async function needsOf(client: Client, request: Inspection): Promise<Need[]> {
  const { spec, old } = request;
  const group = client.group(spec.resource_group);
  const [network, volumes] = await Promise.all([
    networkNeeds(client, request),
    comingVolumes(client, request),
  ]);
  return [
    ["Microsoft.Compute/virtualMachines/write", group],
    ...(old ? [["Microsoft.Compute/virtualMachines/delete", old.vm.id] as const] : []),
    ...(scriptOf(spec) ? [["Microsoft.Compute/virtualMachines/extensions/write", group] as const] : []),
    ...volumes.flatMap(({ disk }): Need[] => (disk ? [["Microsoft.Compute/disks/write", disk.id]] : [])),
    ...network.map(([action, scope]): Need => [`Microsoft.Network/${action}`, scope]),
    ...(spec.user_assigned_identities ?? []).map(
      (name): Need => [
        "Microsoft.ManagedIdentity/userAssignedIdentities/assign/action",
        idIn(group, "userAssignedIdentities", name),
      ],
    ),
  ];
}

function covers(patterns: readonly string[], action: string): boolean {
  return patterns.some((pattern) => {
    const source = pattern.replace(/[^\w*]/g, "\\$&").replace(/\*+/g, ".*");
    return new RegExp(`^${source}$`, "i").test(action);
  });
}

export async function checkPermissions(client: Client, request: Inspection): Promise<Finding[]> {
  async function check([action, scope]: Need): Promise<Finding[]> {
    // What does not exist is another check's finding.
    const roles = await ifPresent(lookUpAll(client, collection(scope, "permissions"), permission, request));
    if (!roles || roles.some((role) => covers(role.actions, action) && !covers(role.notActions, action)))
      return [];
    return [
      {
        severity: "error",
        message: `This login lacks ${action} on ${nameOf(scope)}`,
        hint: "Give it a role that allows that.",
      },
    ];
  }
  return (await Promise.all((await needsOf(client, request)).map(check))).flat();
}

export async function checkLocks(client: Client, request: Inspection): Promise<Finding[]> {
  const vmId = idIn(client.group(request.spec.resource_group), "virtualMachines", request.name);
  const ids = [vmId, ...(await comingVolumes(client, request)).flatMap(({ disk }) => disk?.id ?? [])];
  const locks = (await readLocks(client, ids, request)).filter(({ readOnly }) => readOnly);
  const [lock] = ids.flatMap((id) => lockOn(locks, id) ?? []);
  return lock
    ? [
        error(
          "resource_group",
          `${nameOf(lock.scope)} has the read-only lock ${lock.name}`,
          "Remove the lock first.",
        ),
      ]
    : [];
}
