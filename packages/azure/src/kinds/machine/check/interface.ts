// What will still be in the way of a VM's interface once any old VM of its name has gone.

import { BlockList } from "node:net";
import type { Finding } from "@spindrift/core";
import { error, MARK_TAG } from "@spindrift/core/kit";
import * as z from "zod";
import { findCached, listCached } from "../../../api/cache.ts";
import { type Client, find } from "../../../api/client.ts";
import { ifAllowed } from "../../../api/errors.ts";
import { nameOf, same } from "../../../api/ids.ts";
import {
  addressRecord,
  availabilityReply,
  type Interface,
  interfaceRecord,
  subnetRecord,
} from "../../../api/wire.ts";
import { ipsOf, userOf } from "../../../model/network.ts";
import { markOf, withoutTags } from "../../../model/tags.ts";
import type { CheckContext } from "../shared/check-volumes.ts";
import { goes } from "../shared/destroy-plan.ts";
import { needsOwnInterface, ownIds, specIds, subnetName } from "../shared/ids.ts";
import { interfaceMismatches, TAKEN_HINT, whyAddressUnusable } from "../shared/mismatches.ts";

const KEY = "private_ip_address";
const CLEAN_UP = "Set `cleanup_interfaces: true` on the provider to delete it with the old VM";

/** What the destroy does to an interface or address. */
function fateOf(id: string | undefined, { old }: CheckContext): "deleted" | "freed" | "none" {
  if (!old?.parts.some((part) => same(part.id, id))) return "none";
  return goes(old.parts, id) ? "deleted" : "freed";
}

/** The interface of the VM's own name, as the create will find it. */
export async function expectedInterface(
  client: Client,
  request: CheckContext,
): Promise<Interface | undefined> {
  const { nicId } = ownIds(client, request);
  const fate = fateOf(nicId, request);
  const nic = fate === "deleted" ? undefined : await find(client, nicId, interfaceRecord, request);
  if (!nic || fate === "none") return nic;
  return {
    ...nic,
    tags: withoutTags(nic, [MARK_TAG]),
    properties: { ...nic.properties, virtualMachine: undefined },
  };
}

async function checkPublicAddress(client: Client, request: CheckContext): Promise<Finding[]> {
  const { addressId } = ownIds(client, request);
  const address = await find(client, addressId, addressRecord, request);
  if (!address || fateOf(addressId, request) === "deleted") return [];
  const freed = fateOf(userOf(address), request) === "deleted";
  const properties = { ...address.properties, ...(freed && { ipConfiguration: undefined }) };
  const fault = whyAddressUnusable(client, { ...address, properties }, { ...request, mark: "" });
  return fault ? [error("allocate_public_ip", `The address ${address.name} ${fault}`, TAKEN_HINT)] : [];
}

async function checkName(client: Client, request: CheckContext): Promise<Finding[]> {
  const { spec, replacing } = request;
  const nic = await expectedInterface(client, request);
  // The same run may be about to destroy the VM that has it, and a create that fails loses nothing.
  if (!replacing && nic?.properties.virtualMachine) return [];
  const [subject, advice] =
    fateOf(nic?.id, request) === "freed"
      ? [`${nic?.name}, which the old VM leaves,`, CLEAN_UP]
      : [nic?.name, "Delete it"];
  const findings = (nic ? interfaceMismatches(client, nic, { ...request, mark: "" }) : []).map(
    ({ key, fault }) =>
      error(
        key === "iface_name" && !spec.iface_name ? KEY : key,
        `The interface ${subject} ${fault}`,
        `${advice}, ${key === "iface_name" ? "" : `make it and ${key} agree, `}or choose another iface_name.`,
      ),
  );
  const reused = nic && markOf(nic) === undefined;
  return findings.length > 0 || reused || !spec.allocate_public_ip
    ? findings
    : checkPublicAddress(client, request);
}

function isWithin(address: string, prefix: string): boolean {
  const [start = "", bits] = prefix.split("/");
  const range = new BlockList();
  range.addSubnet(start, Number(bits));
  return range.check(address);
}

async function checkAddress(client: Client, request: CheckContext): Promise<Finding[]> {
  const { spec } = request;
  const address = spec.private_ip_address;
  const ids = specIds(client, spec);
  const subnet = address && (await findCached(client, ids.subnet, subnetRecord, request))?.properties;
  if (!address || !subnet) return [];
  const prefixes = [subnet.addressPrefix ?? [], subnet.addressPrefixes]
    .flat()
    .filter((prefix) => z.cidrv4().safeParse(prefix).success);
  if (prefixes.length > 0 && !prefixes.some((prefix) => isWithin(address, prefix))) {
    const hint = `Choose one in ${prefixes.join(" or ")}.`;
    return [error(KEY, `${address} is not in the subnet ${subnetName(spec)}`, hint)];
  }

  const user = (await listCached(client, "networkInterfaces", interfaceRecord, request)).find((nic) =>
    ipsOf(nic).some((ip) => ip.privateIPAddress === address && same(ip.subnet?.id, ids.subnet)),
  );
  if (user) {
    // The create takes over the interface of its own name, and `checkName` says whether it can.
    if (same(user.id, ownIds(client, request).nicId)) return [];
    const fate = fateOf(user.id, request);
    if (fate === "deleted") return [];
    const message = `${address} is held by the interface ${user.name}`;
    return fate === "freed"
      ? [error(KEY, `${message}, which the old VM leaves`, `${CLEAN_UP}, or reuse it with iface_name.`)]
      : [error(KEY, message, "Choose another address, or free this one.")];
  }

  // Load balancers and Azure itself hold addresses too, as do interfaces that this login cannot see.
  const path = `${ids.network}/CheckIPAddressAvailability`;
  const query = { ipAddress: address };
  const answer = await findCached(client, { path, query }, availabilityReply, request);
  if (answer?.available !== false) return [];
  const [free] = answer.availableIPAddresses;
  const hint = `Choose another address${free ? `, such as ${free}` : ""}.`;
  return [error(KEY, `${address} is in use or reserved in the network ${nameOf(spec.network)}`, hint)];
}

export async function checkInterface(client: Client, request: CheckContext): Promise<Finding[]> {
  if (!needsOwnInterface(request.spec)) return [];
  const findings = [ifAllowed(checkName(client, request))];
  if (request.replacing) findings.push(ifAllowed(checkAddress(client, request), KEY));
  return (await Promise.all(findings)).flat();
}
