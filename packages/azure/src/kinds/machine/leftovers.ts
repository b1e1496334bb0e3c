// Interfaces and addresses that a create made and marked, and that no VM has.
import { DriverError, type Leftover, type ListRequest, type Operation } from "@spindrift/core";
import { type Client, find } from "../../api/client.ts";
import { groupOf, idIn, nameOf, regionOf, same } from "../../api/ids.ts";
import { readAll } from "../../api/lists.ts";
import { remove, write } from "../../api/tasks.ts";
import { addressRecord, interfaceRecord, resource } from "../../api/wire.ts";
import { addressIdsOf } from "../../model/machine.ts";
import { MARK_TAG, markOf, OWNER_TAG, withoutTags } from "../../model/tags.ts";
import { ifUnchanged, untilUncontested } from "../../model/vm.ts";
import { type InterfaceRequest, ownIds, userOf } from "./shared/interfaces.ts";

/** Deletes the interface or address only while it still has this mark and nothing uses it. */
export async function removeIfUnused(
  client: Client,
  path: string,
  mark: string | undefined,
  operation: Operation,
): Promise<void> {
  const isInterface = same(path.split("/").at(-2), "networkInterfaces");
  const nic = isInterface ? await find(client, { path }, interfaceRecord, operation) : undefined;
  const address = isInterface ? undefined : await find(client, { path }, addressRecord, operation);
  const found = nic ?? address;
  if (!found || markOf(found) !== mark || nic?.properties.virtualMachine || (address && userOf(address)))
    return;
  operation.progress(`removing ${nameOf(path)}`);
  await remove(client, path, operation);
}

/** Undoes `ensureInterface`. */
export async function rollBackInterface(
  client: Client,
  request: InterfaceRequest & { readonly mark: string },
): Promise<void> {
  const { nicId, addressId } = ownIds(client, request);
  for (const path of [nicId, addressId]) await removeIfUnused(client, path, request.mark, request);
}

export async function leftovers(client: Client, request: ListRequest): Promise<Leftover[]> {
  const [interfaces, addresses] = await Promise.all([
    readAll(client, "networkInterfaces", interfaceRecord, request),
    readAll(client, "publicIPAddresses", addressRecord, request),
  ]);
  const [gap] = [...interfaces.gaps, ...addresses.gaps];
  if (gap) throw new DriverError("fatal", `Cannot look for leftovers. ${gap.reason}`);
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
  const [group = "", name = ""] = id.split("/");
  const path = idIn(
    client.group(group),
    kind === "interface" ? "networkInterfaces" : "publicIPAddresses",
    name,
  );
  return removeIfUnused(client, path, mark, request);
}

/** Makes an interface or address the user's own. */
export function unmark(client: Client, path: string, operation: Operation): Promise<void> {
  return untilUncontested(client, operation, async () => {
    const found = await find(client, { path }, resource, operation);
    if (!found || markOf(found) === undefined) return;
    const patch = ifUnchanged("PATCH", found, { tags: withoutTags(found, [MARK_TAG, OWNER_TAG]) });
    await write(client, `the tagging of ${found.name}`, patch, operation);
  });
}
