// Tells Azure what goes with a VM. One DELETE then does it all, even if this process dies.
import type { MachineRequest } from "@spindrift/core";
import type { Client } from "../../../api/client.ts";
import { same } from "../../../api/ids.ts";
import { write } from "../../../api/tasks.ts";
import type { Interface, Vm, VmDisk } from "../../../api/wire.ts";
import { interfaceIdsOf, isHibernated } from "../../../model/machine.ts";
import { ifUnchanged, ownVm, readNetwork, untilUncontested } from "../../../model/vm.ts";
import { attachmentsOf, diskIdOf, type Fate, goes } from "../shared/destroy-plan.ts";

/** What was attached after the fates were decided stays. */
function optionFor(fates: readonly Fate[], id: string | undefined): { deleteOption: string } {
  return { deleteOption: goes(fates, id) ? "Delete" : "Detach" };
}

/** Azure has no PATCH for this, so all that was read goes back. */
function interfaceBody(nic: Interface, fates: readonly Fate[]): object {
  const ipConfigurations = nic.properties.ipConfigurations.map((ip) => {
    const id = ip.properties.publicIPAddress?.id;
    return {
      ...ip,
      properties: { ...ip.properties, publicIPAddress: id && { id, properties: optionFor(fates, id) } },
    };
  });
  return { ...nic, properties: { ...nic.properties, ipConfigurations } };
}

function storageProfile(client: Client, vm: Vm, fates: readonly Fate[]): object {
  const { osDisk, dataDisks } = vm.properties.storageProfile ?? {};
  const withOption = (disk: VmDisk): VmDisk => ({ ...disk, ...optionFor(fates, diskIdOf(client, vm, disk)) });
  return { osDisk: osDisk && withOption(osDisk), dataDisks: dataDisks?.map(withOption) };
}

function networkProfile(vm: Vm, fates: readonly Fate[]): object {
  const networkInterfaces = vm.properties.networkProfile?.networkInterfaces.map(({ id, properties }) => ({
    id,
    properties: { ...properties, ...optionFor(fates, id) },
  }));
  return { networkInterfaces };
}

export function setDeleteOptions(
  client: Client,
  fates: readonly Fate[],
  request: MachineRequest,
): Promise<void> {
  return untilUncontested(client, request, async () => {
    const vm = await ownVm(client, request);
    const network = await readNetwork(client, interfaceIdsOf(vm), request);
    const wrong = attachmentsOf(client, vm, network).filter(
      ({ id, automatic }) => automatic !== goes(fates, id),
    );
    const has = (kind: string): boolean => wrong.some((one) => one.kind === kind);
    for (const nic of network.interfaces.values()) {
      if (!goes(fates, nic.id) || !wrong.some(({ parent }) => same(parent, nic.id))) continue;
      await write(
        client,
        `the update of ${nic.name}`,
        ifUnchanged("PUT", nic, interfaceBody(nic, fates)),
        request,
      );
    }
    if (isHibernated(vm) || !(has("disk") || has("interface"))) return;
    const properties = {
      ...(has("disk") && { storageProfile: storageProfile(client, vm, fates) }),
      ...(has("interface") && { networkProfile: networkProfile(vm, fates) }),
    };
    await write(client, `the update of ${vm.name}`, ifUnchanged("PATCH", vm, { properties }), request);
  });
}
