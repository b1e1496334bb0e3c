// `create_network_interface`, which is both an action and a function.

import type { Json, Operation } from "@spindrift/core";
import { fromYaml } from "@spindrift/core/kit";
import type * as z from "zod";
import { type Client, get } from "../../../api/client.ts";
import { fatal } from "../../../api/errors.ts";
import { groupOf, same } from "../../../api/ids.ts";
import type { Resource } from "../../../api/wire.ts";
import { orSetting } from "../../../model/arguments.ts";
import { addressesOf, interfaceDetails, readNetwork } from "../../../model/network.ts";
import { editTags, hasTags, type Tags, withTags } from "../../../model/tags.ts";
import { RESOURCE_ID } from "../../../settings.ts";
import { ensureInterface } from "../shared/interfaces.ts";
import { interfaceKeys } from "../spec.ts";

const { tags, load_balancer_backend_address_pools: pools } = interfaceKeys.shape;

export const interfaceArgs = interfaceKeys
  .partial({ location: true, resource_group: true, network: true })
  .extend({
    load_balancer_backend_address_pools: fromYaml(pools, { booleans: true }).optional(),
    tags: fromYaml(tags, { booleans: true }).default({}),
  });

/** A network that is given by id has its own group, which an argument must not contradict. */
export function requireNetworkIn(network: string, group: string | undefined, argument: string): void {
  if (group === undefined || !RESOURCE_ID.test(network) || same(groupOf(network), group)) return;
  throw fatal(
    `The network ${network} is not in the group ${group}`,
    `Leave out ${argument}=, or give network= by name.`,
  );
}

/** Gives Salt's three values: the interface, its public addresses and its private ones. */
export async function createInterface(
  client: Client,
  name: string,
  args: z.output<typeof interfaceArgs>,
  operation: Operation,
): Promise<Json> {
  const spec = {
    ...args,
    location: orSetting(client, "location", args.location),
    resource_group: orSetting(client, "resource_group", args.resource_group),
    network: orSetting(client, "network", args.network),
  };
  if (spec.zone && !spec.allocate_public_ip)
    throw fatal(
      "An interface has no zone, so zone= applies only to its public address",
      "Leave it out, or pass allocate_public_ip=True.",
    );
  requireNetworkIn(spec.network, args.network_resource_group, "network_resource_group");
  const { id } = await ensureInterface(client, { ...operation, name, spec });
  // An interface that existed already has only the tags that it had.
  const addTags = (nic: Resource): Tags | undefined =>
    hasTags(nic, spec.tags) ? undefined : withTags(nic, spec.tags);
  await editTags(client, id, operation, addTags, get);
  const network = await readNetwork(client, [id], operation);
  const interfaces = [...network.interfaces.values()];
  const { publicIps, privateIps } = addressesOf(network);
  return [...interfaces.map((nic) => interfaceDetails(nic, network)), publicIps, privateIps];
}
