import {
  type Destroyed,
  type DestroyRequest,
  DriverError,
  describeError,
  isDriverError,
  type JsonObject,
  type Operation,
} from "@spindrift/core";
import * as z from "zod";
import { type Client, find } from "../../api/client.ts";
import { groupOf, nameOf, same } from "../../api/ids.ts";
import { lacksRights } from "../../api/lists.ts";
import { remove } from "../../api/tasks.ts";
import type { Vm } from "../../api/wire.ts";
import { lockOn } from "../../model/locks.ts";
import { interfaceIdsOf } from "../../model/machine.ts";
import { findOwnVm, readNetwork } from "../../model/vm.ts";
import { setDeleteOptions } from "./destroy/delete-options.ts";
import { unmark } from "./leftovers.ts";
import { requireDestroyable } from "./parts.ts";
import {
  atRisk,
  attachmentsOf,
  type Estate,
  type Fate,
  goes,
  label,
  readEstate,
} from "./shared/destroy-plan.ts";
import { claimDisk, handOver, isOwnVolume } from "./shared/volumes.ts";
import type { Spec } from "./spec.ts";

/** So that a later create knows the volumes that stay, and no later run takes the rest for leftovers. */
async function tagKept(
  client: Client,
  { vm, locks, fates }: Estate,
  request: DestroyRequest<Spec>,
): Promise<void> {
  const { successor } = request;
  const frozen = locks.filter(({ readOnly }) => readOnly);
  for (const { kind, id, entry, disk } of fates.filter((fate) => !fate.goes && !lockOn(frozen, fate.id))) {
    if (kind === "interface" || kind === "address") await unmark(client, id, request);
    if (!disk || entry === vm.properties.storageProfile?.osDisk) continue;
    if (successor && isOwnVolume(client, vm, successor, id) && !same(groupOf(id), successor.resource_group))
      await handOver(client, id, `${successor.resource_group.toLowerCase()}/${vm.name}`, request);
    else if (!same(entry?.createOption, "Attach") && same(disk.managedBy, vm.id))
      await claimDisk(client, vm, id, request);
  }
}

/** Ends with a VM whose deletion takes nothing that is to stay, or throws. False if it has gone meanwhile. */
async function prepare(client: Client, { fates }: Estate, request: DestroyRequest): Promise<boolean> {
  let refusal: DriverError | undefined;
  try {
    if (fates.some((fate) => fate.automatic !== fate.goes)) await setDeleteOptions(client, fates, request);
  } catch (error) {
    // A broken or dying VM refuses updates and must still be removable, so what counts is how it stands now.
    if (!isDriverError(error, "fatal", "denied", "not-found") || request.signal.aborted) throw error;
    refusal = error;
  }
  const vm = await findOwnVm(client, request);
  if (!vm) return false;
  const attachments = attachmentsOf(client, vm, await readNetwork(client, interfaceIdsOf(vm), request));
  const risked = atRisk(attachments, fates).map(label);
  const why = refusal ? `: ${refusal.message}` : "";
  if (risked.length > 0) {
    const message = `${vm.name} was not destroyed, since Azure would delete its ${risked.join(", ")} with it${why}`;
    const hint = refusal?.hint ?? "Run this again, or detach them first.";
    throw new DriverError(refusal?.kind ?? "fatal", message, { code: refusal?.code, hint, cause: refusal });
  }
  const late = attachments.filter(({ id, automatic }) => !automatic && goes(fates, id)).map(label);
  if (late.length > 0)
    client.context.log.warn(`${late.join(", ")} will be deleted only after ${vm.name}${why}`);
  return true;
}

const guid = z.string().nullish();
const incarnation = z.object({ properties: z.object({ uniqueId: guid, resourceGuid: guid }).nullish() });

/** Looks at what outlived the VM, deletes what should not have, and names the rest. */
async function sweep(
  client: Client,
  { vm, network, fates }: Estate,
  operation: Operation,
): Promise<string[]> {
  async function isThere({ kind, id, disk }: Fate): Promise<boolean> {
    if (kind === "blob") return true;
    const now = await find(client, { path: id }, incarnation, operation);
    const record = network.interfaces.get(id.toLowerCase()) ?? network.addresses.get(id.toLowerCase());
    const before = disk?.properties?.uniqueId ?? record?.properties.resourceGuid;
    // A successor may already have made a new one of this name.
    return (
      now !== undefined && (!before || before === (now.properties?.uniqueId ?? now.properties?.resourceGuid))
    );
  }
  const kept: string[] = [];
  const failures: string[] = [];
  for (const fate of fates) {
    try {
      if (!(await isThere(fate))) continue;
      if (fate.goes) await remove(client, fate.id, operation);
      else kept.push(label(fate));
    } catch (error) {
      if (!isDriverError(error) || operation.signal.aborted) throw error;
      if (!fate.goes) kept.push(label(fate));
      // Azure was told to delete it, and this login only cannot look.
      else if (!(fate.automatic && lacksRights(error)))
        failures.push(`${label(fate)} (${describeError(error)})`);
    }
  }
  if (failures.length === 0) return kept;
  throw new DriverError("fatal", `${vm.name} is gone, but these may stay: ${failures.join("; ")}`, {
    hint: "Delete them with the functions delete_managed_disk and delete_interface.",
  });
}

/** What `salt-cloud -d` reports about its cleanup. */
function saltReport({ settings }: Client, vm: Vm, fates: readonly Fate[]): JsonObject {
  const gone = fates.filter(({ goes, entry }) => goes && !entry?.diffDiskSettings);
  const disks = gone.filter(({ kind }) => kind === "disk").map(({ id }) => id);
  const osDisk = disks.find((id) => same(id, vm.properties.storageProfile?.osDisk?.managedDisk?.id));
  const dataDisks = disks.filter((id) => id !== osDisk);
  const entry = (id: string): JsonObject => ({
    delete_disks: true,
    delete_vhd: osDisk !== undefined,
    container: "disks",
    blob: nameOf(id),
  });
  const interfaces: Record<string, string[]>[] = [];
  for (const { kind, id } of gone) {
    if (kind === "interface") interfaces.push({ [nameOf(id)]: [] });
    if (kind === "address") Object.values(interfaces.at(-1) ?? {})[0]?.push(nameOf(id));
  }
  const cleanupNetwork = { cleanup_interfaces: true, resource_group: groupOf(vm.id), data: interfaces };
  return {
    ...(settings.cleanup_disks && osDisk && { delete_disk: entry(osDisk), data: true }),
    ...(settings.cleanup_disks &&
      dataDisks.length > 0 && {
        data_disks: Object.fromEntries(dataDisks.map((id) => [nameOf(id), entry(id)])),
      }),
    ...(settings.cleanup_interfaces && { cleanup_network: cleanupNetwork }),
  };
}

export async function destroy(client: Client, request: DestroyRequest<Spec>): Promise<Destroyed> {
  const vm = await findOwnVm(client, request);
  if (!vm) return {};
  const estate = await readEstate(client, vm, request);
  await requireDestroyable(client, estate, request);
  await tagKept(client, estate, request);
  if (await prepare(client, estate, request)) {
    request.progress("deleting the VM");
    await remove(client, vm.id, request);
  }
  const kept = await sweep(client, estate, request);
  // The clearing up after a failed create has no plan to name them.
  if (!request.keep && kept.length > 0)
    client.context.log.warn(`${vm.name} is gone, and these stay: ${kept.join(", ")}`);
  return { kept, details: { [vm.name]: saltReport(client, vm, estate.fates) } };
}
