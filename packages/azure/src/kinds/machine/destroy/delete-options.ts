// Tells Azure what goes with a VM. One DELETE then does it all, even if this process dies.

import type { MachineRequest } from "@spindrift/core";
import type { Client } from "../../../api/client.ts";
import { ifUnchanged, retryOnConflict } from "../../../api/edit.ts";
import { same } from "../../../api/ids.ts";
import { write } from "../../../api/tasks.ts";
import type { Vm, VmDisk } from "../../../api/wire.ts";
import { referTo, withIps } from "../../../model/network.ts";
import { isHibernated, networkOf, ownVm } from "../../../model/vm.ts";
import { attachmentsOf, diskIdOf, goes, type Parts } from "../shared/destroy-plan.ts";

/** What was attached after the plan was made stays. */
function optionFor(parts: Parts, id: string | undefined): { deleteOption: string } {
  return { deleteOption: goes(parts, id) ? "Delete" : "Detach" };
}

function storageProfile(client: Client, vm: Vm, parts: Parts): object {
  const { osDisk, dataDisks } = vm.properties.storageProfile ?? {};
  const withOption = (disk: VmDisk): VmDisk => ({ ...disk, ...optionFor(parts, diskIdOf(client, vm, disk)) });
  return { osDisk: osDisk && withOption(osDisk), dataDisks: dataDisks?.map(withOption) };
}

function networkProfile(vm: Vm, parts: Parts): object {
  const networkInterfaces = vm.properties.networkProfile?.networkInterfaces.map(({ id, properties }) => ({
    id,
    properties: { ...properties, ...optionFor(parts, id) },
  }));
  return { networkInterfaces };
}

export function setDeleteOptions(client: Client, parts: Parts, request: MachineRequest): Promise<void> {
  return retryOnConflict(client, request, async () => {
    const vm = await ownVm(client, request);
    const network = await networkOf(client, vm, request);
    const wrong = attachmentsOf(client, vm, network).filter(
      ({ id, automatic }) => automatic !== goes(parts, id),
    );
    const has = (kind: string): boolean => wrong.some((one) => one.kind === kind);
    for (const nic of network.interfaces.values()) {
      if (!goes(parts, nic.id) || !wrong.some(({ parent }) => same(parent, nic.id))) continue;
      // Azure has no PATCH for this, so all that was read goes back.
      const body = withIps(nic, ({ publicIPAddress: address }) => ({
        publicIPAddress: address?.id && referTo(address.id, goes(parts, address.id)),
      }));
      await write(client, `the update of ${nic.name}`, ifUnchanged("PUT", nic, body), request);
    }
    if (isHibernated(vm) || !(has("disk") || has("interface"))) return;
    const properties = {
      ...(has("disk") && { storageProfile: storageProfile(client, vm, parts) }),
      ...(has("interface") && { networkProfile: networkProfile(vm, parts) }),
    };
    await write(client, `the update of ${vm.name}`, ifUnchanged("PATCH", vm, { properties }), request);
  });
}
