import {
  type Destroyed,
  type DestroyRequest,
  DriverError,
  describeError,
  flag,
  isDriverError,
} from "@spindrift/core";
import * as z from "zod";
import { findCached } from "../../api/cache.ts";
import { type Client, find, ifAnswered } from "../../api/client.ts";
import { fatal, lacksRights } from "../../api/errors.ts";
import { groupOf, nameOf, same } from "../../api/ids.ts";
import { remove } from "../../api/tasks.ts";
import { groupRecord, optionalText } from "../../api/wire.ts";
import { claimDisk, handOver } from "../../model/disks.ts";
import { lockOn } from "../../model/locks.ts";
import { unmark } from "../../model/network.ts";
import { markOf } from "../../model/tags.ts";
import { findOwnVm, isHibernated, networkOf } from "../../model/vm.ts";
import { setDeleteOptions } from "./destroy/delete-options.ts";
import { saltReport } from "./destroy/salt-report.ts";
import {
  atRisk,
  attachmentsOf,
  type DestroyPlan,
  describePart,
  goes,
  type PlannedPart,
  planDestroy,
} from "./shared/destroy-plan.ts";
import { isOwnVolume } from "./shared/volumes.ts";
import type { Spec } from "./spec.ts";

export const destroyArgs = z.object({ delete_vhd: flag.optional(), delete_data_disks: flag.optional() });

async function requireDestroyable(client: Client, plan: DestroyPlan): Promise<void> {
  const { vm, locks, parts } = plan;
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
  const reading = findCached(client, client.group(name), groupRecord, plan);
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
  await requireDestroyable(client, plan);
  return plan;
}

/** So that a later create knows the volumes that stay, and no later run takes the rest for leftovers. */
async function tagKept(client: Client, plan: DestroyPlan): Promise<void> {
  const { vm, locks, parts, successor } = plan;
  const frozen = locks.filter(({ readOnly }) => readOnly);
  for (const { kind, id, entry, disk } of parts.filter((part) => !part.goes && !lockOn(frozen, part.id))) {
    if (kind === "interface" || kind === "address") await unmark(client, id, plan);
    if (!disk || entry === vm.properties.storageProfile?.osDisk) continue;
    if (successor && isOwnVolume(client, vm, successor, id) && !same(groupOf(id), successor.resource_group))
      await handOver(client, id, `${successor.resource_group.toLowerCase()}/${vm.name}`, plan);
    else if (!same(entry?.createOption, "Attach") && same(disk.managedBy, vm.id))
      await claimDisk(client, vm, id, plan);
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
  const attachments = attachmentsOf(client, vm, await networkOf(client, vm, request));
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

const incarnation = z.object({
  properties: z.object({ uniqueId: optionalText, resourceGuid: optionalText }).nullish(),
});

/** Looks at what outlived the VM, deletes what should not have, and names the rest. */
async function cleanUp(client: Client, plan: DestroyPlan): Promise<string[]> {
  const { vm, network, parts, signal } = plan;
  async function isThere({ kind, id, disk }: PlannedPart): Promise<boolean> {
    if (kind === "blob") return true;
    const now = await find(client, id, incarnation, plan);
    const record = network.interfaces.get(id.toLowerCase()) ?? network.addresses.get(id.toLowerCase());
    const before = disk?.properties?.uniqueId ?? record?.properties.resourceGuid;
    // A successor may already have made a new one of this name.
    return (
      now !== undefined && (!before || before === (now.properties?.uniqueId ?? now.properties?.resourceGuid))
    );
  }
  const kept: string[] = [];
  const failures: string[] = [];
  for (const part of parts) {
    try {
      if (!(await isThere(part))) continue;
      if (part.goes) await remove(client, part.id, plan);
      else kept.push(describePart(part));
    } catch (error) {
      if (!isDriverError(error) || signal.aborted) throw error;
      if (!part.goes) kept.push(describePart(part));
      // Azure was told to delete it, and this login only cannot look.
      else if (!(part.automatic && lacksRights(error)))
        failures.push(`${describePart(part)} (${describeError(error)})`);
    }
  }
  if (failures.length === 0) return kept;
  throw fatal(
    `${vm.name} is gone, but these may stay: ${failures.join("; ")}`,
    "Delete them with the functions delete_managed_disk and delete_interface.",
  );
}

export async function destroy(client: Client, request: DestroyRequest<Spec>): Promise<Destroyed> {
  const plan = await findDestroyPlan(client, request);
  if (!plan) return {};
  const { vm } = plan;
  await tagKept(client, plan);
  if (await prepare(client, plan, request)) {
    request.progress("deleting the VM");
    await remove(client, vm.id, request);
  }
  const kept = await cleanUp(client, plan);
  // The clearing up after a failed create has no plan to name them.
  if (!request.keep && kept.length > 0)
    client.context.log.warn(`${vm.name} is gone, and these stay: ${kept.join(", ")}`);
  return { kept, details: { [vm.name]: saltReport(client, plan) } };
}
