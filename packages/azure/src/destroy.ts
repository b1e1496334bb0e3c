import {
  type Destroyed,
  DriverError,
  describeError,
  flag,
  isDriverError,
  type JsonObject,
  type MachineRequest,
} from "@spindrift/core";
import * as z from "zod";
import { type Client, find } from "./client.ts";
import { groupOf, nameOf, same } from "./ids.ts";
import { interfaceIdsOf, type Network } from "./machine.ts";
import { remove, write } from "./operations.ts";
import { findOwnVm, ifUnchanged, ownVm, readNetwork, untilUncontested } from "./vm.ts";
import { type Interface, provisioned, type Vm, type VmDisk } from "./wire.ts";

export const destroyArgs = z.object({ delete_vhd: flag.optional(), delete_data_disks: flag.optional() });

/** Something that a VM holds. Interfaces come before their addresses. */
interface Part {
  readonly kind: "disk" | "interface" | "address";
  readonly id: string;
  /** Whether Azure, as things stand, would delete it with the VM. */
  readonly automatic: boolean;
  readonly goes: boolean;
}

const isDelete = (option: string | null | undefined): boolean => same(option, "Delete");

const label = ({ kind, id }: Part): string => `${kind} ${nameOf(id)}`;

function disksOf({ properties: { storageProfile } }: Vm): VmDisk[] {
  return [storageProfile?.osDisk ?? [], storageProfile?.dataDisks ?? []].flat();
}

function partsOf({ settings }: Client, vm: Vm, network: Network, args: z.output<typeof destroyArgs>): Part[] {
  const disks = disksOf(vm).flatMap((disk): Part[] => {
    const id = disk.managedDisk?.id;
    // An ephemeral disk lives on the host and ends with the VM.
    if (!id || disk.diffDiskSettings) return [];
    const [asked, cleanup] =
      disk === vm.properties.storageProfile?.osDisk
        ? [args.delete_vhd, settings.cleanup_vhds]
        : [args.delete_data_disks, settings.cleanup_data_disks && !same(disk.createOption, "Attach")];
    const automatic = isDelete(disk.deleteOption);
    const goes = asked !== false && (automatic || (settings.cleanup_disks && (asked ?? cleanup ?? false)));
    return [{ kind: "disk", id, automatic, goes }];
  });
  const interfaces = (vm.properties.networkProfile?.networkInterfaces ?? []).flatMap(
    ({ id, properties }): Part[] => {
      const automatic = isDelete(properties?.deleteOption);
      const goes = automatic || settings.cleanup_interfaces;
      const ips = network.interfaces.get(id.toLowerCase())?.properties.ipConfigurations ?? [];
      const addresses = ips.flatMap(({ name, properties: { publicIPAddress: address } }): Part[] => {
        if (!address) return [];
        const armed = isDelete(address.properties?.deleteOption);
        // Salt names an address after its IP configuration, and deletes no other: one reserved by hand stays.
        const cleanup = settings.cleanup_interfaces && same(name, nameOf(address.id));
        return [{ kind: "address", id: address.id, automatic: armed, goes: goes && (armed || cleanup) }];
      });
      return [{ kind: "interface", id, automatic, goes }, ...addresses];
    },
  );
  return [...disks, ...interfaces];
}

/** Whether a destroy with no arguments would delete this disk or interface with the VM. */
export function takesAlong(client: Client, vm: Vm, id: string): boolean {
  const parts = partsOf(client, vm, { interfaces: new Map(), addresses: new Map() }, {});
  return parts.some((part) => part.goes && same(part.id, id));
}

function optionFor(parts: readonly Part[], id: string | null | undefined): { deleteOption?: string } {
  const part = parts.find((one) => same(one.id, id));
  return part ? { deleteOption: part.goes ? "Delete" : "Detach" } : {};
}

function armedInterface(nic: Interface, parts: readonly Part[]): object {
  const ipConfigurations = nic.properties.ipConfigurations.map((ip) => {
    const id = ip.properties.publicIPAddress?.id;
    return {
      ...ip,
      properties: { ...ip.properties, publicIPAddress: id && { id, properties: optionFor(parts, id) } },
    };
  });
  return { ...nic, properties: { ...nic.properties, ipConfigurations } };
}

function armedVm({ properties: { storageProfile, networkProfile } }: Vm, parts: readonly Part[]): object {
  const differs = (kind: Part["kind"]): boolean =>
    parts.some((part) => part.kind === kind && part.automatic !== part.goes);
  const armed = (disk: VmDisk): VmDisk => ({ ...disk, ...optionFor(parts, disk.managedDisk?.id) });
  const { osDisk, dataDisks } = storageProfile ?? {};
  const networkInterfaces = networkProfile?.networkInterfaces.map(({ id, properties }) => ({
    id,
    properties: { ...properties, ...optionFor(parts, id) },
  }));
  return {
    properties: {
      ...(differs("disk") && {
        storageProfile: { osDisk: osDisk && armed(osDisk), dataDisks: dataDisks?.map(armed) },
      }),
      ...(differs("interface") && { networkProfile: { networkInterfaces } }),
    },
  };
}

/** Tells Azure what goes with the VM. One DELETE then does it all, even if this process dies. */
async function arm(
  client: Client,
  network: Network,
  parts: readonly Part[],
  request: MachineRequest,
): Promise<void> {
  const changed = parts.filter(({ automatic, goes }) => automatic !== goes);
  for (const nic of network.interfaces.values()) {
    const holds = (id: string): boolean =>
      nic.properties.ipConfigurations.some((ip) => same(ip.properties.publicIPAddress?.id, id));
    if (!changed.some(({ id, goes }) => goes && holds(id))) continue;
    await write(
      client,
      `the update of ${nic.name}`,
      ifUnchanged("PUT", nic, armedInterface(nic, parts)),
      request,
    );
  }
  if (changed.every(({ kind }) => kind === "address")) return;
  await untilUncontested(client, request, async () => {
    const vm = await ownVm(client, request);
    await write(client, `the update of ${vm.name}`, ifUnchanged("PATCH", vm, armedVm(vm, parts)), request);
  });
}

/** Looks at what outlived the VM, deletes what should not have, and names the rest. */
async function sweep(client: Client, parts: readonly Part[], request: MachineRequest): Promise<string[]> {
  const kept: string[] = [];
  const failures: string[] = [];
  for (const part of parts) {
    try {
      if (!(await find(client, { path: part.id }, provisioned, request))) continue;
      if (part.goes) await remove(client, part.id, request);
      else kept.push(label(part));
    } catch (error) {
      if (!isDriverError(error) || request.signal.aborted) throw error;
      if (part.goes) failures.push(`${label(part)} (${describeError(error)})`);
      else kept.push(label(part));
    }
  }
  if (failures.length === 0) return kept;
  throw new DriverError(
    "fatal",
    `${request.machine.name} is gone, but these may stay: ${failures.join("; ")}`,
    {
      hint: "Delete them with the functions delete_managed_disk and delete_interface.",
    },
  );
}

/** What `salt-cloud -d` reports about its cleanup. */
function saltReport({ settings }: Client, vm: Vm, parts: readonly Part[]): JsonObject {
  const gone = parts.filter(({ goes }) => goes);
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

export async function destroy(
  client: Client,
  request: MachineRequest & { readonly args: JsonObject },
): Promise<Destroyed> {
  const args = destroyArgs.safeParse(request.args);
  if (!args.success) throw new DriverError("fatal", "delete_vhd and delete_data_disks are true or false");
  const vm = await findOwnVm(client, request);
  if (!vm) return {};
  const network = await readNetwork(client, interfaceIdsOf(vm), request);
  const parts = partsOf(client, vm, network, args.data);

  try {
    await arm(client, network, parts, request);
  } catch (error) {
    // A broken or dying VM refuses updates and must still be removable, though never with a disk meant to stay.
    const wouldLose = parts.some(({ kind, automatic, goes }) => kind === "disk" && automatic && !goes);
    if (wouldLose || !isDriverError(error, "fatal", "denied") || request.signal.aborted) throw error;
    const names = parts.filter(({ automatic, goes }) => goes && !automatic).map(label);
    client.context.log.warn(
      `${names.join(", ")} will be deleted only after ${vm.name}: ${describeError(error)}`,
    );
  }

  request.progress("deleting the VM");
  await remove(client, vm.id, request);
  const blobs = disksOf(vm).flatMap(({ vhd }) => (vhd?.uri ? [`blob ${vhd.uri}`] : []));
  const kept = [...(await sweep(client, parts, request)), ...blobs];
  return { kept, details: { [vm.name]: saltReport(client, vm, parts) } };
}
