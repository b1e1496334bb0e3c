// A move to another group, where the name is free, can make the new VM before the old one goes.
import type { Machine, MachineRequest, MachineSpecRequest, Part } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { operationError } from "../../api/errors.ts";
import { groupOf, same } from "../../api/ids.ts";
import { failureOf, interfaceIdsOf } from "../../model/machine.ts";
import { describeVm, findOwnVm, idleVm } from "../../model/vm.ts";
import { destroy } from "./destroy.ts";
import { shortQuotas } from "./shared/capacity.ts";
import { shownId } from "./shared/destroy-plan.ts";
import { ifAnswered } from "./shared/findings.ts";
import { needsOwnInterface, ownIds } from "./shared/interfaces.ts";
import { findVolumes, holdersOf } from "./shared/volumes.ts";
import type { Spec } from "./spec.ts";

export async function overlaps(client: Client, request: MachineSpecRequest<Spec>): Promise<boolean> {
  const { machine, spec } = request;
  const vm = await findOwnVm(client, request);
  if (!vm || same(groupOf(vm.id), spec.resource_group)) return false;
  const creation = { ...request, name: machine.name, predecessor: machine };
  const { nicId } = ownIds(client, creation);
  if (needsOwnInterface(spec) && interfaceIdsOf(vm).some((id) => same(id, nicId))) return false;
  if (machine.privateIps.some((address) => address === spec.private_ip_address)) return false;
  const volumes = await findVolumes(client, creation, vm);
  if (volumes.some(({ disk }) => disk && holdersOf(disk).some((id) => same(id, vm.id)))) return false;
  return !(await ifAnswered(client, "the quotas", shortQuotas(client, creation, undefined)))?.length;
}

/** Azure accepts a VM before it has found room for it. One that fails is removed, with the empty disks made for it. */
export async function confirmProvisioned(client: Client, request: MachineRequest): Promise<Machine> {
  const vm = await idleVm(client, request);
  const failure = failureOf(vm);
  if (!failure) return describeVm(client, vm, request);
  const keep = (vm.properties.storageProfile?.dataDisks ?? []).flatMap(
    ({ createOption, managedDisk }): Part[] =>
      same(createOption, "Attach") && managedDisk?.id
        ? [{ kind: "disk", id: shownId(vm, { kind: "disk", id: managedDisk.id }), fate: "stays" }]
        : [],
  );
  await destroy(client, {
    ...request,
    args: { delete_vhd: true, delete_data_disks: true },
    keep: keep.length > 0 ? keep : undefined,
  });
  throw operationError(`The provisioning of the new ${vm.name}`, failure);
}
