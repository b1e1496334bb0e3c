// Interfaces and addresses that a create made and marked, and that no VM has.

import type { Leftover, ListRequest, Operation } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { fatal } from "../../api/errors.ts";
import { groupOf } from "../../api/ids.ts";
import { breaksIn, listAll } from "../../api/lists.ts";
import { addressRecord, interfaceRecord } from "../../api/wire.ts";
import { addressIdsOf, removeIfUnused, userOf } from "../../model/network.ts";
import { markOf } from "../../model/tags.ts";
import { pathOf } from "../../model/vm.ts";
import { regionOf } from "../../settings.ts";

export async function leftovers(client: Client, request: ListRequest): Promise<Leftover[]> {
  const [interfaces, addresses] = await Promise.all([
    listAll(client, "networkInterfaces", interfaceRecord, request),
    listAll(client, "publicIPAddresses", addressRecord, request),
  ]);
  const [gap] = breaksIn(interfaces, addresses);
  if (gap) throw fatal(`Cannot look for leftovers. ${gap.reason}`);
  const idle = interfaces.items.filter((nic) => markOf(nic) !== undefined && !nic.properties.virtualMachine);
  const freed = new Set(idle.flatMap(addressIdsOf).map((id) => id.toLowerCase()));
  const loose = addresses.items.filter((address) => !userOf(address) || freed.has(address.id.toLowerCase()));
  return [
    ...idle.map((item) => ({ kind: "interface", item })),
    ...loose.map((item) => ({ kind: "address", item })),
  ].flatMap(({ kind, item }) => {
    const mark = markOf(item);
    const place = { resource_group: groupOf(item.id).toLowerCase(), location: regionOf(item.location) };
    return mark === undefined ? [] : [{ kind, id: `${place.resource_group}/${item.name}`, mark, place }];
  });
}

export function discard(client: Client, request: Operation & { readonly leftover: Leftover }): Promise<void> {
  const { kind, id, mark } = request.leftover;
  const path = pathOf(client, id, kind === "interface" ? "networkInterfaces" : "publicIPAddresses");
  return removeIfUnused(client, path, mark, request);
}
