import { DriverError, defineAction, type Json, type MachineAction, type Operation } from "@spindrift/core";
import * as z from "zod";
import { type Client, get } from "../../api/client.ts";
import { groupOf, idIn, RESOURCE_ID, same } from "../../api/ids.ts";
import { write } from "../../api/tasks.ts";
import { resource } from "../../api/wire.ts";
import { addressesOf, interfaceDetails } from "../../model/machine.ts";
import { tagOf, withTags } from "../../model/tags.ts";
import { describeVm, findVm, ifUnchanged, readNetwork, untilUncontested } from "../../model/vm.ts";
import { resourceName } from "../../settings.ts";
import { fromYaml } from "../../yaml.ts";
import { orSetting } from "./catalogue.ts";
import { power } from "./power.ts";
import { ensureInterface } from "./shared/interfaces.ts";
import { interfaceKeys } from "./spec.ts";

const { tags, load_balancer_backend_address_pools: pools } = interfaceKeys.shape;

export const interfaceArgs = interfaceKeys
  .partial({ location: true, resource_group: true, network: true })
  .extend({
    load_balancer_backend_address_pools: fromYaml(pools, { numbers: false }).optional(),
    tags: fromYaml(tags, { numbers: false }).default({}),
  });

/** A network that is given by id has its own group, which an argument must not contradict. */
export function requireNetworkIn(network: string, group: string | undefined, argument: string): void {
  if (group === undefined || !RESOURCE_ID.test(network) || same(groupOf(network), group)) return;
  throw new DriverError("fatal", `The network ${network} is not in the group ${group}`, {
    hint: `Leave out ${argument}=, or give network= by name.`,
  });
}

/** An interface that existed already has only the tags that it had. */
function addTags(
  client: Client,
  path: string,
  wanted: Record<string, string>,
  operation: Operation,
): Promise<void> {
  return untilUncontested(client, operation, async () => {
    const nic = await get(client, { path }, resource, operation);
    if (Object.entries(wanted).every(([name, value]) => tagOf(nic, name) === value)) return;
    const patch = ifUnchanged("PATCH", nic, { tags: withTags(nic, wanted) });
    await write(client, `the tagging of ${nic.name}`, patch, operation);
  });
}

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
  if (spec.zone && !spec.allocate_public_ip) {
    const hint = "Leave it out, or pass allocate_public_ip=True.";
    throw new DriverError("fatal", "An interface has no zone, so zone= applies only to its public address", {
      hint,
    });
  }
  requireNetworkIn(spec.network, args.network_resource_group, "network_resource_group");
  const { id } = await ensureInterface(client, { name, spec, signal, progress });
  await addTags(client, id, spec.tags, { signal, progress });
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
