import {
  describeError,
  type Gap,
  isDriverError,
  type Listing,
  type ListRequest,
  type Machine,
  type Operation,
} from "@spindrift/core";
import type * as z from "zod";
import type { Client } from "../../api/client.ts";
import { byId, collection, same } from "../../api/ids.ts";
import { type Inventory, lacksRights, orGap, readAll, readList } from "../../api/lists.ts";
import { addressRecord, interfaceRecord, type Resource, statusRecord, vmRecord } from "../../api/wire.ts";
import { forgetDisks } from "../../model/disks.ts";
import { addressIdsOf, interfaceIdsOf, machineIdOf, toMachine } from "../../model/machine.ts";
import { describeVm, findVm } from "../../model/vm.ts";
import { rememberVms } from "./check/context.ts";

/** Power states come only from a list of the whole subscription. `refused` if this login may not read it. */
async function readStatuses(
  client: Client,
  operation: Operation,
): Promise<Inventory<z.output<typeof statusRecord>> & { readonly refused?: true }> {
  const request = { path: collection(client.subscription, "virtualMachines"), query: { statusOnly: true } };
  const reading = readList(client, request, statusRecord, operation);
  const [outcome] = await Promise.allSettled([reading]);
  const refused = outcome.status === "rejected" && lacksRights(outcome.reason);
  return refused
    ? { items: [], unreadable: [], gaps: [], refused }
    : orGap("power states", reading, operation);
}

/** Joins four lists, read side by side. They are not one snapshot, so any join may miss. */
export async function list(client: Client, request: ListRequest): Promise<Listing> {
  const [vms, statuses, interfaces, addresses] = await Promise.all([
    readAll(client, "virtualMachines", vmRecord, request),
    readStatuses(client, request),
    orGap("network interfaces", readAll(client, "networkInterfaces", interfaceRecord, request), request),
    orGap("public addresses", readAll(client, "publicIPAddresses", addressRecord, request), request),
  ]);

  rememberVms(client, vms.items);
  forgetDisks(client);
  const names = request.names && new Set(request.names.map((name) => name.toLowerCase()));
  const wanted = (vm: Resource): boolean =>
    !names || names.has(vm.name.toLowerCase()) || names.has(machineIdOf(vm).toLowerCase());
  const network = { interfaces: byId(interfaces.items), addresses: byId(addresses.items) };
  const [vmById, statusById] = [byId(vms.items), byId(statuses.items)];
  const gaps: Gap[] = [vms, statuses, interfaces, addresses].flatMap((inventory) => inventory.gaps);
  gaps.push(...vms.unreadable.map(({ reason }) => ({ reason })));

  async function orNothing(id: string, describe: () => Promise<Machine | undefined>): Promise<Machine[]> {
    try {
      const machine = await describe();
      return machine ? [machine] : [];
    } catch (error) {
      if (!isDriverError(error) || request.signal.aborted) throw error;
      gaps.push({ reason: `Cannot read ${id}: ${describeError(error)}` });
      return [];
    }
  }

  const listed = [...vmById.values()].filter(wanted);
  const joined = listed.map((vm) =>
    orNothing(vm.id, async () => {
      const status = statuses.refused
        ? await findVm(client, vm.id, request)
        : statusById.get(vm.id.toLowerCase());
      if (statuses.refused && !status) return undefined;
      const properties = { ...vm.properties, instanceView: status?.properties?.instanceView };
      return toMachine(client.scope, { ...vm, properties }, network);
    }),
  );
  const whole = vms.gaps.length === 0 && vms.unreadable.length === 0;
  // A VM that only the status list has was made, or removed, between the two.
  const latecomers = [...statusById]
    .filter(([id, status]) => whole && !vmById.has(id) && wanted(status))
    .map(([, { id }]) =>
      orNothing(id, async () => {
        const vm = await findVm(client, id, request);
        return vm && describeVm(client, vm, request);
      }),
    );
  const machines = (await Promise.all([...joined, ...latecomers])).flat();

  // A bad interface or address matters only when one of these machines has it.
  const nicIds = listed.flatMap(interfaceIdsOf);
  const usedIds = [
    ...nicIds,
    ...nicIds.flatMap((id) => network.interfaces.get(id.toLowerCase()) ?? []).flatMap(addressIdsOf),
  ];
  for (const { id, reason } of [...interfaces.unreadable, ...addresses.unreadable]) {
    if (usedIds.some((used) => same(used, id))) gaps.push({ reason });
  }
  return { machines, gaps, scope: client.scope };
}
