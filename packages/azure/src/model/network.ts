// Interfaces and public addresses.

import type { Addresses, JsonObject, Operation } from "@spindrift/core";
import { MARK_TAG } from "@spindrift/core/kit";
import type * as z from "zod";
import { type Client, find } from "../api/client.ts";
import { byId, nameOf, parentOf, same } from "../api/ids.ts";
import { remove } from "../api/tasks.ts";
import { type Address, addressRecord, type Interface, interfaceRecord } from "../api/wire.ts";
import { saltShape } from "./salt-shape.ts";
import { editTags, markOf, OWNER_TAG, withoutTags } from "./tags.ts";

/** Both by lower-cased id. */
export interface Network {
  readonly interfaces: ReadonlyMap<string, Interface>;
  readonly addresses: ReadonlyMap<string, Address>;
}

export interface Reference {
  readonly id: string;
  readonly properties: { readonly deleteOption: "Delete" | "Detach" };
}

export const referTo = (id: string, ours: boolean): Reference => ({
  id,
  properties: { deleteOption: ours ? "Delete" : "Detach" },
});

/** The only interface of a VM, or the only address of an interface, need not say that it is the primary one. */
export function primaryOf<Item>(
  items: readonly Item[],
  isPrimary: (item: Item) => boolean | null | undefined,
): Item | undefined {
  return items.find(isPrimary) ?? items[0];
}

type Ip = Interface["properties"]["ipConfigurations"][number]["properties"];

export const ipsOf = ({ properties }: Interface): Ip[] =>
  properties.ipConfigurations.map((ip) => ip.properties);

/** The interface with what `edit` gives merged into each of its IP configurations. */
export function withIps(nic: Interface, edit: (ip: Ip) => object): Interface {
  const ipConfigurations = nic.properties.ipConfigurations.map((ip) => ({
    ...ip,
    properties: { ...ip.properties, ...edit(ip.properties) },
  }));
  return { ...nic, properties: { ...nic.properties, ipConfigurations } };
}

export const addressIdsOf = (nic: Interface): string[] =>
  ipsOf(nic).flatMap((ip) => ip.publicIPAddress?.id ?? []);

export const isDelete = (option: string | null | undefined): boolean => same(option, "Delete");

/** The interface, balancer or gateway that has the address. */
export function userOf({ properties }: Address): string | undefined {
  const id = properties.ipConfiguration?.id ?? properties.natGateway?.id;
  return id ? parentOf(id) : undefined;
}

export function addressesOf(network: Network, interfaces = [...network.interfaces.values()]): Addresses {
  return {
    privateIps: interfaces.flatMap(ipsOf).flatMap((ip) => ip.privateIPAddress ?? []),
    publicIps: interfaces
      .flatMap(addressIdsOf)
      .flatMap((id) => network.addresses.get(id.toLowerCase())?.properties.ipAddress ?? []),
  };
}

/** An interface with each public address's whole record in place of its id, as Salt shows it. */
export function interfaceDetails(nic: Interface, { addresses }: Network): JsonObject {
  const whole = withIps(nic, ({ publicIPAddress: reference }) => {
    const address = addresses.get(reference?.id.toLowerCase() ?? "");
    // Only the reference says whether the address goes with the interface.
    const properties = { ...address?.properties, deleteOption: reference?.properties?.deleteOption };
    return { publicIPAddress: address ? { ...address, properties } : reference };
  });
  return saltShape(whole);
}

export async function readNetwork(
  client: Client,
  interfaceIds: readonly string[],
  operation: Operation,
): Promise<Network> {
  async function findAll<Found>(ids: readonly string[], schema: z.ZodType<Found>): Promise<Found[]> {
    const found = await Promise.all(ids.map((id) => find(client, id, schema, operation)));
    return found.filter((one) => one !== undefined);
  }
  const interfaces = await findAll(interfaceIds, interfaceRecord);
  const addresses = await findAll(interfaces.flatMap(addressIdsOf), addressRecord);
  return { interfaces: byId(interfaces), addresses: byId(addresses) };
}

/** Deletes the interface or address only while it still has this mark and nothing uses it. */
export async function removeIfUnused(
  client: Client,
  path: string,
  mark: string | undefined,
  operation: Operation,
): Promise<void> {
  const isInterface = same(path.split("/").at(-2), "networkInterfaces");
  const nic = isInterface ? await find(client, path, interfaceRecord, operation) : undefined;
  const address = isInterface ? undefined : await find(client, path, addressRecord, operation);
  const found = nic ?? address;
  if (!found || markOf(found) !== mark || nic?.properties.virtualMachine || (address && userOf(address)))
    return;
  operation.progress(`removing ${nameOf(path)}`);
  await remove(client, path, operation);
}

/** Makes an interface or address the user's own. */
export function unmark(client: Client, path: string, operation: Operation): Promise<void> {
  return editTags(client, path, operation, (found) =>
    markOf(found) === undefined ? undefined : withoutTags(found, [MARK_TAG, OWNER_TAG]),
  );
}
