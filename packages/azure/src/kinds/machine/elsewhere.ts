// Where a VM is: its group, region and network. A namesake in another place is another machine.

import { type JsonObject, type Machine, type Operation, text } from "@spindrift/core";
import * as z from "zod";
import type { Client } from "../../api/client.ts";
import { fatal } from "../../api/errors.ts";
import { groupOf, nameOf, parentOf, same } from "../../api/ids.ts";
import { listOf } from "../../api/wire.ts";
import { describeVm, findOwnVm } from "../../model/vm.ts";
import { regionOf } from "../../settings.ts";

const optional = text.nullish();
const placeKeys = z.object({
  resource_group: optional,
  location: optional,
  network: optional,
  network_resource_group: optional,
});
type Place = z.output<typeof placeKeys>;

const interfaces = listOf(
  z.object({ ip_configurations: listOf(z.object({ subnet: z.object({ id: z.string() }).optional() })) }),
);
const details = z.object({
  location: z.string().optional(),
  network_profile: z
    .object({ network_interfaces: interfaces, network_interface_configurations: interfaces })
    .optional(),
});

/** Azure keeps all of a VM's interfaces in one network. */
function placeOf(machine: Machine): { location: string | undefined; network: string | undefined } {
  const { location, network_profile: profile } = details.parse(machine.details);
  const subnet = Object.values(profile ?? {})
    .flat()
    .flatMap((nic) => nic.ip_configurations)
    .find((ip) => ip.subnet)?.subnet;
  return { location, network: subnet && parentOf(subnet.id) };
}

function otherNetwork(client: Client, actual: string, place: Place): string | undefined {
  if (!place.network) return undefined;
  const group = place.network_resource_group ?? place.resource_group ?? groupOf(actual);
  const wanted = client.idIn(group, "virtualNetworks", place.network);
  if (same(actual, wanted)) return undefined;
  const spellings = [nameOf, (id: string): string => `${groupOf(id)}/${nameOf(id)}`];
  const spell = spellings.find((one) => !same(one(actual), one(wanted))) ?? String;
  return `the network ${spell(actual)}, not ${spell(wanted)}`;
}

export async function otherPlace(
  client: Client,
  machine: Machine,
  place: Place,
  operation: Operation,
): Promise<string | undefined> {
  const [group] = machine.id.split("/");
  if (place.resource_group && !same(group, place.resource_group))
    return `the resource group ${group}, not ${place.resource_group}`;
  let found = placeOf(machine);
  if (!found.network) {
    // A listing's join can miss an interface.
    const vm = await findOwnVm(client, { ...operation, machine });
    if (vm) found = placeOf(await describeVm(client, vm, operation));
  }
  const [actual, wanted] = [regionOf(found.location), regionOf(place.location)];
  if (actual && wanted && actual !== wanted) return `${actual}, not ${wanted}`;
  return found.network && otherNetwork(client, found.network, place);
}

export async function elsewhere(
  machine: Machine,
  settings: JsonObject,
  { client, ...operation }: Operation & { readonly client: Client },
): Promise<string | undefined> {
  const { data: given, error } = placeKeys.safeParse(settings);
  if (!given) {
    const message = `Cannot tell whether ${machine.id} is the map's VM: ${error.issues[0]?.path.join(".")} is not text`;
    throw fatal(message, "Correct it in the profile or map.");
  }
  const place = {
    ...given,
    resource_group: given.resource_group ?? client.settings.resource_group,
    location: given.location ?? client.settings.location,
    network: given.network ?? client.settings.network,
  };
  return otherPlace(client, machine, place, operation);
}
