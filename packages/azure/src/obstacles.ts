// What will still be in the way of a VM's interface once any old VM of its name has gone.
import { BlockList } from "node:net";
import type { CheckRequest, Finding } from "@spindrift/core";
import * as z from "zod";
import { type Client, find } from "./client.ts";
import { takesAlong } from "./destroy.ts";
import { error, findOldVm, ifAllowed, lookUp, share } from "./findings.ts";
import { nameOf, same } from "./ids.ts";
import { needsOwnInterface, networkId, ownIds, subnetId, subnetName, unfit } from "./interfaces.ts";
import { readAll } from "./inventory.ts";
import type { Spec } from "./spec.ts";
import { availabilityReply, type Interface, interfaceRecord, subnetRecord } from "./wire.ts";

type Request = CheckRequest<Spec>;

const KEY = "private_ip_address";
const CLEAN_UP = "Set `cleanup_interfaces: true` on the provider to delete it with the old VM";

/** What the destroy does to an interface. */
async function fateOf(
  client: Client,
  nic: Interface,
  request: Request,
): Promise<"deleted" | "freed" | "none"> {
  const vm = await findOldVm(client, nic.properties.virtualMachine?.id, request);
  if (!vm) return "none";
  return takesAlong(client, vm, nic.id) ? "deleted" : "freed";
}

async function checkName(client: Client, request: Request): Promise<Finding[]> {
  const { spec } = request;
  const nic = await find(client, { path: ownIds(client, request).nicId }, interfaceRecord, request);
  // The same run may be about to destroy the VM that has it, and a create that fails loses nothing.
  if (!nic || (nic.properties.virtualMachine && !request.replacing)) return [];
  const fate = await fateOf(client, nic, request);
  if (fate === "deleted") return [];
  const freed = { ...nic, properties: { ...nic.properties, virtualMachine: undefined } };
  const [subject, remedy] =
    fate === "freed" ? [`${nic.name}, which the old VM leaves,`, CLEAN_UP] : [nic.name, "Delete it"];
  return unfit(client, fate === "freed" ? freed : nic, spec).map(({ key, fault }) =>
    error(
      key === "iface_name" && !spec.iface_name ? KEY : key,
      `The interface ${subject} ${fault}`,
      `${remedy}, ${key === "iface_name" ? "" : `make it and ${key} agree, `}or choose another iface_name.`,
    ),
  );
}

async function findHolder(client: Client, address: string, request: Request): Promise<Interface | undefined> {
  const listed = await share(
    client,
    "interfaces",
    async (operation) => (await readAll(client, "networkInterfaces", interfaceRecord, operation)).items,
    request,
  );
  const subnet = subnetId(client, request.spec);
  return z
    .array(interfaceRecord)
    .parse(listed)
    .find((nic) =>
      nic.properties.ipConfigurations.some(
        ({ properties }) => properties.privateIPAddress === address && same(properties.subnet?.id, subnet),
      ),
    );
}

function isWithin(address: string, prefix: string): boolean {
  const [start = "", bits] = prefix.split("/");
  const range = new BlockList();
  range.addSubnet(start, Number(bits));
  return range.check(address);
}

async function checkAddress(client: Client, request: Request): Promise<Finding[]> {
  const { spec } = request;
  const address = spec.private_ip_address;
  const subnet = address && (await lookUp(client, subnetId(client, spec), subnetRecord, request))?.properties;
  if (!address || !subnet) return [];
  const prefixes = [subnet.addressPrefix ?? [], subnet.addressPrefixes]
    .flat()
    .filter((prefix) => z.cidrv4().safeParse(prefix).success);
  if (prefixes.length > 0 && !prefixes.some((prefix) => isWithin(address, prefix)))
    return [
      error(
        KEY,
        `${address} is not in the subnet ${subnetName(spec)}`,
        `Choose one in ${prefixes.join(" or ")}.`,
      ),
    ];

  const holder = await findHolder(client, address, request);
  if (holder) {
    // The create takes over the interface of its own name, and `checkName` says whether it can.
    if (same(holder.id, ownIds(client, request).nicId)) return [];
    const fate = await fateOf(client, holder, request);
    if (fate === "deleted") return [];
    const message = `${address} is held by the interface ${holder.name}`;
    return fate === "freed"
      ? [error(KEY, `${message}, which the old VM leaves`, `${CLEAN_UP}, or reuse it with iface_name.`)]
      : [error(KEY, message, "Choose another address, or free this one.")];
  }

  // Load balancers and Azure itself hold addresses too, as do interfaces that this login cannot see.
  const path = `${networkId(client, spec)}/CheckIPAddressAvailability`;
  const answer = await lookUp(client, { path, query: { ipAddress: address } }, availabilityReply, request);
  if (answer?.available !== false) return [];
  const [free] = answer.availableIPAddresses;
  const hint = `Choose another address${free ? `, such as ${free}` : ""}.`;
  return [error(KEY, `${address} is in use or reserved in the network ${nameOf(spec.network)}`, hint)];
}

export async function checkInterface(client: Client, request: Request): Promise<Finding[]> {
  if (!needsOwnInterface(request.spec)) return [];
  const findings = [ifAllowed(checkName(client, request))];
  if (request.replacing) findings.push(ifAllowed(checkAddress(client, request), KEY));
  return (await Promise.all(findings)).flat();
}
