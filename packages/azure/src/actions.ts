import { defineAction, type Json, type MachineAction, type Operation } from "@spindrift/core";
import * as z from "zod";
import { orSetting } from "./catalogue.ts";
import type { Client } from "./client.ts";
import { idIn } from "./ids.ts";
import { ensureInterface } from "./interfaces.ts";
import { addressesOf, interfaceDetails } from "./machine.ts";
import { power } from "./power.ts";
import { resourceName } from "./settings.ts";
import { interfaceKeys } from "./spec.ts";
import { describeVm, findVm, readNetwork } from "./vm.ts";
import { fromYaml } from "./yaml.ts";

const { tags, load_balancer_backend_address_pools: pools } = interfaceKeys.shape;

export const interfaceArgs = interfaceKeys
  .partial({ location: true, resource_group: true, network: true })
  .extend({
    load_balancer_backend_address_pools: fromYaml(pools).optional(),
    tags: fromYaml(tags).default({}),
  });

/** Gives Salt's three values: the interface, its public addresses and its private ones. */
export async function createInterface(
  client: Client,
  name: string,
  args: z.output<typeof interfaceArgs>,
  { signal, progress }: Operation,
): Promise<Json> {
  const spec = {
    ...args,
    location: orSetting(client, "location", args.location),
    resource_group: orSetting(client, "resource_group", args.resource_group),
    network: orSetting(client, "network", args.network),
  };
  const { id } = await ensureInterface(client, { name, spec, signal, progress });
  const network = await readNetwork(client, [id], { signal, progress });
  const interfaces = [...network.interfaces.values()];
  const { publicIps, privateIps } = addressesOf(interfaces, network);
  return [...interfaces.map((nic) => interfaceDetails(nic, network)), publicIps, privateIps];
}

function powerAction(action: "start" | "stop", doc: string): MachineAction<Client> {
  return {
    doc,
    args: z.object({}),
    readOnly: false,
    async run(client, request) {
      await power(client, { ...request, action });
      return true;
    },
  };
}

export const actions: Readonly<Record<string, MachineAction<Client>>> = {
  start: powerAction("start", "Starts the VM."),
  stop: powerAction("stop", "Deallocates the VM, which ends its compute charges."),
  create_network_interface: defineAction({
    doc: "Creates an interface, not attached to the VM, and gives it with its public and private addresses.",
    args: interfaceArgs,
    readOnly: false,
    run: (client: Client, request) => createInterface(client, request.machine.name, request.args, request),
  }),
  show_instance_in_resource_group: defineAction({
    doc: "Shows the VM of this name in a resource group, or nothing if there is none.",
    args: z.object({ resource_group: resourceName.optional() }),
    readOnly: true,
    async run(client: Client, request) {
      const group = client.group(orSetting(client, "resource_group", request.args.resource_group));
      const vm = await findVm(client, idIn(group, "virtualMachines", request.machine.name), request);
      return vm ? (await describeVm(client, vm, request)).details : {};
    },
  }),
};
