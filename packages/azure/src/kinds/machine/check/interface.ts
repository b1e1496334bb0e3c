// What will still be in the way of a VM's interface once any old VM of its name has gone.
import { BlockList } from "node:net";
import type { Finding } from "@spindrift/core";
import * as z from "zod";
import { lookUp, share } from "../../../api/cache.ts";
import { type Client, find } from "../../../api/client.ts";
import { nameOf, same } from "../../../api/ids.ts";
import { readAll } from "../../../api/lists.ts";
import {
  addressRecord,
  availabilityReply,
  type Interface,
  interfaceRecord,
  subnetRecord,
} from "../../../api/wire.ts";
import { MARK_TAG, markOf, withoutTags } from "../../../model/tags.ts";
import { goes } from "../shared/destroy-plan.ts";
import { error, ifAllowed } from "../shared/findings.ts";
import {
  needsOwnInterface,
  networkId,
  ownIds,
  subnetId,
  subnetName,
  unfit,
  userOf,
  whyAddressUnfit,
} from "../shared/interfaces.ts";
import type { Inspection } from "./context.ts";

const KEY = "private_ip_address";
const CLEAN_UP = "Set `cleanup_interfaces: true` on the provider to delete it with the old VM";

/** What the destroy does to an interface or address. */
function fateOf(id: string | undefined, { old }: Inspection): "deleted" | "freed" | "none" {
  if (!old?.fates.some((fate) => same(fate.id, id))) return "none";
  return goes(old.fates, id) ? "deleted" : "freed";
}

/** The interface of the VM's own name, as the create will find it. */
export async function comingInterface(client: Client, request: Inspection): Promise<Interface | undefined> {
  const { nicId } = ownIds(client, request);
  const fate = fateOf(nicId, request);
  const nic = fate === "deleted" ? undefined : await find(client, { path: nicId }, interfaceRecord, request);
  if (!nic || fate === "none") return nic;
  return {
    ...nic,
    tags: withoutTags(nic, [MARK_TAG]),
    properties: { ...nic.properties, virtualMachine: undefined },
  };
}

async function checkPublicAddress(client: Client, request: Inspection): Promise<Finding[]> {
  const { addressId } = ownIds(client, request);
  const address = await find(client, { path: addressId }, addressRecord, request);
  if (!address || fateOf(addressId, request) === "deleted") return [];
  const freed = fateOf(userOf(address), request) === "deleted";
  const properties = { ...address.properties, ...(freed && { ipConfiguration: undefined }) };
  const fault = whyAddressUnfit(client, { ...address, properties }, { ...request, mark: "" });
  const hint = "Delete it, or choose another iface_name.";
  return fault ? [error("allocate_public_ip", `The address ${address.name} ${fault}`, hint)] : [];
}

async function checkName(client: Client, request: Inspection): Promise<Finding[]> {
  const { spec, replacing } = request;
  const nic = await comingInterface(client, request);
  // The same run may be about to destroy the VM that has it, and a create that fails loses nothing.
  if (!replacing && nic?.properties.virtualMachine) return [];
  const [subject, remedy] =
    fateOf(nic?.id, request) === "freed"
      ? [`${nic?.name}, which the old VM leaves,`, CLEAN_UP]
      : [nic?.name, "Delete it"];
  const findings = (nic ? unfit(client, nic, { ...request, mark: "" }) : []).map(({ key, fault }) =>
    error(
      key === "iface_name" && !spec.iface_name ? KEY : key,
      `The interface ${subject} ${fault}`,
      `${remedy}, ${key === "iface_name" ? "" : `make it and ${key} agree, `}or choose another iface_name.`,
    ),
  );
  const reused = nic && markOf(nic) === undefined;
  return findings.length > 0 || reused || !spec.allocate_public_ip
    ? findings
    : checkPublicAddress(client, request);
}

async function findHolder(
  client: Client,
  address: string,
  request: Inspection,
): Promise<Interface | undefined> {
  const listed = await share(
    client,
    "interfaces",
    async (operation) => (await readAll(client, "networkInterfaces", interfaceRecord, operation)).items,
    z.array(interfaceRecord),
    request,
  );
  const subnet = subnetId(client, request.spec);
  return listed.find((nic) =>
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

async function checkAddress(client: Client, request: Inspection): Promise<Finding[]> {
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
    const fate = fateOf(holder.id, request);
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

export async function checkInterface(client: Client, request: Inspection): Promise<Finding[]> {
  if (!needsOwnInterface(request.spec)) return [];
  const findings = [ifAllowed(checkName(client, request))];
  if (request.replacing) findings.push(ifAllowed(checkAddress(client, request), KEY));
  return (await Promise.all(findings)).flat();
}
