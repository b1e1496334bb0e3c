import type { JsonObject } from "@spindrift/core";
import type { Client } from "../../../api/client.ts";
import { groupOf, nameOf, same } from "../../../api/ids.ts";
import type { DestroyPlan } from "../shared/destroy-plan.ts";

/** What `salt-cloud -d` reports about its cleanup. */
export function saltReport({ settings }: Client, { vm, parts }: DestroyPlan): JsonObject {
  const gone = parts.filter(({ goes, entry }) => goes && !entry?.diffDiskSettings);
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
  const entries = dataDisks.map((id) => [nameOf(id), entry(id)] as const);
  const cleanupNetwork = { cleanup_interfaces: true, resource_group: groupOf(vm.id), data: interfaces };
  return {
    ...(settings.cleanup_disks && osDisk && { delete_disk: entry(osDisk), data: true }),
    ...(settings.cleanup_disks && dataDisks.length > 0 && { data_disks: Object.fromEntries(entries) }),
    ...(settings.cleanup_interfaces && { cleanup_network: cleanupNetwork }),
  };
}
