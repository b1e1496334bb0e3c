// What a plan says about a destroy, and whether there can be one.
import { DriverError, type Operation, type Part, type PartsRequest } from "@spindrift/core";
import type { Client } from "./client.ts";
import { atRisk, type Estate, label, readEstate, shownId } from "./fates.ts";
import { ifAnswered } from "./findings.ts";
import { groupOf, nameOf } from "./ids.ts";
import { lockOn } from "./locks.ts";
import { isHibernated } from "./machine.ts";
import { membershipsOf } from "./memberships.ts";
import { lookUp } from "./recent.ts";
import type { Spec } from "./spec.ts";
import { markOf } from "./tags.ts";
import { findOwnVm } from "./vm.ts";
import { isOwnVolume, whyUnattachable } from "./volumes.ts";
import { groupRecord } from "./wire.ts";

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
