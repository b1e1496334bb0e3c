// What a plan says about a destroy, and whether there can be one.
import { DriverError, type Operation, type Part, type PartsRequest } from "@spindrift/core";
import { lookUp } from "../../api/cache.ts";
import type { Client } from "../../api/client.ts";
import { groupOf, nameOf } from "../../api/ids.ts";
import { groupRecord } from "../../api/wire.ts";
import { lockOn } from "../../model/locks.ts";
import { isHibernated } from "../../model/machine.ts";
import { markOf } from "../../model/tags.ts";
import { findOwnVm } from "../../model/vm.ts";
import { membershipsOf } from "./parts/memberships.ts";
import { atRisk, type Estate, label, readEstate, shownId } from "./shared/destroy-plan.ts";
import { ifAnswered } from "./shared/findings.ts";
import { isOwnVolume, whyUnattachable } from "./shared/volumes.ts";
import type { Spec } from "./spec.ts";

export async function requireDestroyable(
  client: Client,
  { vm, locks, fates }: Estate,
  operation: Operation,
): Promise<void> {
  const lock = lockOn(locks, vm.id);
  if (lock) {
    const message = `${vm.name} cannot be destroyed: ${nameOf(lock.scope)} has the lock ${lock.name}`;
    throw new DriverError("fatal", message, { code: "ScopeLocked", hint: "Remove the lock first." });
  }
  const risked = atRisk(fates, fates).filter(({ kind }) => kind !== "address");
  if (isHibernated(vm) && risked.length > 0) {
    const message = `${vm.name} is hibernated, so Azure cannot be told to spare its ${risked.map(label).join(", ")}`;
    throw new DriverError("fatal", message, { hint: "Start the VM first." });
  }
  if (markOf(vm) !== undefined) return;
  const name = groupOf(vm.id);
  const group = await ifAnswered(
    client,
    `the group ${name}`,
    lookUp(client, client.group(name), groupRecord, operation),
  );
  if (group?.managedBy) {
    throw new DriverError("fatal", `${vm.name} is in a group that ${group.managedBy} manages`, {
      hint: "Remove the VM through that service, or adopt it first with --adopt.",
    });
  }
}

/** Throws if a volume that stays is one that the successor declares and cannot have. */
function requireAttachable(client: Client, { vm, fates }: Estate, successor: Spec): void {
  for (const { disk, goes } of fates) {
    if (!disk || goes || !isOwnVolume(client, vm, successor, disk.id)) continue;
    // `check` asks this too, but without the destroy's arguments, which may keep more.
    const fault = whyUnattachable(disk, successor);
    if (fault) {
      throw new DriverError("fatal", `The new VM cannot have the disk ${disk.name}, which ${fault}`, {
        hint: "Keep the VM where its disk is, or give the volume another name.",
      });
    }
  }
}

export async function parts(client: Client, request: PartsRequest<Spec>): Promise<Part[]> {
  const vm = await findOwnVm(client, request);
  if (!vm) return [];
  const estate = await readEstate(client, vm, request);
  await requireDestroyable(client, estate, request);
  if (request.successor) requireAttachable(client, estate, request.successor);
  const held = estate.fates.map(
    (fate): Part => ({
      kind: fate.kind,
      id: shownId(vm, fate),
      fate: fate.goes ? "goes" : "stays",
      note: fate.note,
    }),
  );
  return [...held, ...(await membershipsOf(client, estate, request))];
}
