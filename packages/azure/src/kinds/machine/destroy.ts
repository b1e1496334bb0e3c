import {
  type Destroyed,
  type DestroyRequest,
  DriverError,
  flag,
  isDriverError,
  type Operation,
} from "@spindrift/core";
import * as z from "zod";
import { findCached } from "../../api/cache.ts";
import { type Client, ifAnswered } from "../../api/client.ts";
import { fatal } from "../../api/errors.ts";
import { groupOf, nameOf, same } from "../../api/ids.ts";
import { remove } from "../../api/tasks.ts";
import { groupRecord } from "../../api/wire.ts";
import { claimDisk, handOver } from "../../model/disks.ts";
import { lockOn } from "../../model/locks.ts";
import { interfaceIdsOf, isHibernated } from "../../model/machine.ts";
import { readNetwork, unmark } from "../../model/network.ts";
import { markOf } from "../../model/tags.ts";
import { findOwnVm } from "../../model/vm.ts";
import { cleanUp } from "./destroy/clean-up.ts";
import { setDeleteOptions } from "./destroy/delete-options.ts";
import { saltReport } from "./destroy/salt-report.ts";
import {
  atRisk,
  attachmentsOf,
  type DestroyPlan,
  describePart,
  goes,
  planDestroy,
} from "./shared/destroy-plan.ts";
import { isOwnVolume } from "./shared/volumes.ts";
import type { Spec } from "./spec.ts";

export const destroyArgs = z.object({ delete_vhd: flag.optional(), delete_data_disks: flag.optional() });

async function requireDestroyable(
  client: Client,
  { vm, locks, parts }: DestroyPlan,
  operation: Operation,
): Promise<void> {
  const lock = lockOn(locks, vm.id);
  if (lock) {
    const message = `${vm.name} cannot be destroyed: ${nameOf(lock.scope)} has the lock ${lock.name}`;
    throw new DriverError("fatal", message, { code: "ScopeLocked", hint: "Remove the lock first." });
  }
  const risked = atRisk(parts, parts).filter(({ kind }) => kind !== "address");
  if (isHibernated(vm) && risked.length > 0) {
    const message = `${vm.name} is hibernated, so Azure cannot be told to spare its ${risked.map(describePart).join(", ")}`;
    throw fatal(message, "Start the VM first.");
  }
  if (markOf(vm) !== undefined) return;
  const name = groupOf(vm.id);
  const reading = findCached(client, client.group(name), groupRecord, operation);
  const group = await ifAnswered(client, `the group ${name}`, reading);
  if (group?.managedBy)
    throw fatal(
      `${vm.name} is in a group that ${group.managedBy} manages`,
      "Remove the VM through that service, or adopt it first with --adopt.",
    );
}

/** What a destroy would do, unless the VM has gone. Throws if it cannot be destroyed. */
export async function findDestroyPlan(
  client: Client,
  request: DestroyRequest<Spec>,
): Promise<DestroyPlan | undefined> {
  const vm = await findOwnVm(client, request);
  if (!vm) return undefined;
  const { data: args } = destroyArgs.safeParse(request.args);
  if (!args) throw fatal("delete_vhd and delete_data_disks are true or false");
  const plan = await planDestroy(client, vm, { ...request, args });
  await requireDestroyable(client, plan, request);
  return plan;
}

/** So that a later create knows the volumes that stay, and no later run takes the rest for leftovers. */
async function tagKept(
  client: Client,
  { vm, locks, parts }: DestroyPlan,
  request: DestroyRequest<Spec>,
): Promise<void> {
  const { successor } = request;
  const frozen = locks.filter(({ readOnly }) => readOnly);
  for (const { kind, id, entry, disk } of parts.filter((part) => !part.goes && !lockOn(frozen, part.id))) {
    if (kind === "interface" || kind === "address") await unmark(client, id, request);
    if (!disk || entry === vm.properties.storageProfile?.osDisk) continue;
    if (successor && isOwnVolume(client, vm, successor, id) && !same(groupOf(id), successor.resource_group))
      await handOver(client, id, `${successor.resource_group.toLowerCase()}/${vm.name}`, request);
    else if (!same(entry?.createOption, "Attach") && same(disk.managedBy, vm.id))
      await claimDisk(client, vm, id, request);
  }
}

/** Ends with a VM whose deletion takes nothing that is to stay, or throws. False if it has gone meanwhile. */
async function prepare(client: Client, { parts }: DestroyPlan, request: DestroyRequest): Promise<boolean> {
  let refusal: DriverError | undefined;
  try {
    if (parts.some((part) => part.automatic !== part.goes)) await setDeleteOptions(client, parts, request);
  } catch (error) {
    // A broken or dying VM refuses updates and must still be removable, so what counts is how it stands now.
    if (!isDriverError(error, "fatal", "denied", "not-found") || request.signal.aborted) throw error;
    refusal = error;
  }
  const vm = await findOwnVm(client, request);
  if (!vm) return false;
  const attachments = attachmentsOf(client, vm, await readNetwork(client, interfaceIdsOf(vm), request));
  const risked = atRisk(attachments, parts).map(describePart);
  const why = refusal ? `: ${refusal.message}` : "";
  if (risked.length > 0) {
    const message = `${vm.name} was not destroyed, since Azure would delete its ${risked.join(", ")} with it${why}`;
    const hint = refusal?.hint ?? "Run this again, or detach them first.";
    throw new DriverError(refusal?.kind ?? "fatal", message, { code: refusal?.code, hint, cause: refusal });
  }
  const late = attachments.filter(({ id, automatic }) => !automatic && goes(parts, id)).map(describePart);
  if (late.length > 0)
    client.context.log.warn(`${late.join(", ")} will be deleted only after ${vm.name}${why}`);
  return true;
}

export async function destroy(client: Client, request: DestroyRequest<Spec>): Promise<Destroyed> {
  const plan = await findDestroyPlan(client, request);
  if (!plan) return {};
  const { vm } = plan;
  await tagKept(client, plan, request);
  if (await prepare(client, plan, request)) {
    request.progress("deleting the VM");
    await remove(client, vm.id, request);
  }
  const kept = await cleanUp(client, plan, request);
  // The clearing up after a failed create has no plan to name them.
  if (!request.keep && kept.length > 0)
    client.context.log.warn(`${vm.name} is gone, and these stay: ${kept.join(", ")}`);
  return { kept, details: { [vm.name]: saltReport(client, vm, plan.parts) } };
}
