// How a VM's primary interface differs from its profile.

import type { Change, MachineSpecRequest } from "@spindrift/core";
import { compare } from "@spindrift/core/kit";
import type { Client } from "../../../api/client.ts";
import { childName, groupOf, nameOf, parentOf, same } from "../../../api/ids.ts";
import { isDelete, primaryOf } from "../../../model/network.ts";
import {
  asWritten,
  compareNoCase,
  type Reported,
  type ReportedInterface,
  reportedOf,
  sorted,
} from "../../../model/reported.ts";
import { describeVm, ownVm } from "../../../model/vm.ts";
import { specIds } from "../shared/ids.ts";
import { IN_INTERFACE, type Spec } from "../spec.ts";

const INTERFACE_KEYS = [...IN_INTERFACE, "public_ip_sku", "public_ip_allocation_method"] as const;

function interfaceOf({ network_profile: profile }: Reported): ReportedInterface | undefined {
  return primaryOf(profile.network_interfaces, ({ primary }) => primary);
}

/** A listing's join can miss an interface or an address. */
function isWhole(nic: ReportedInterface | undefined): boolean {
  const ips = nic?.ip_configurations ?? [];
  return ips.length > 0 && ips.every(({ public_ip_address: address }) => !address || address.name);
}

function publicChanges({ ip_configurations: ips }: ReportedInterface, spec: Spec): Change[] {
  const addresses = ips.flatMap((ip) => ip.public_ip_address ?? []);
  const [first] = addresses;
  const changes = compare("allocate_public_ip", first !== undefined, spec.allocate_public_ip);
  if (spec.allocate_public_ip === false) {
    const outcomes = addresses.map(({ id, ip_address, delete_option }) => ({
      field: `allocate_public_ip.${nameOf(id)}`,
      from: ip_address ?? nameOf(id),
      to: isDelete(delete_option) ? "released" : "detached and kept",
    }));
    return [...changes, ...outcomes];
  }
  if (!first) return changes;
  const method = spec.public_ip_allocation_method;
  const needs = same(method, "Static") ? undefined : "replace";
  return [
    ...compareNoCase("public_ip_sku", first.sku?.name ?? "Basic", spec.public_ip_sku, "replace"),
    ...compareNoCase("public_ip_allocation_method", first.public_ip_allocation_method, method, needs),
  ];
}

function placeChanges(client: Client, subnetId: string, spec: Spec): Change[] {
  const actual = parentOf(subnetId);
  const { group, network: wanted } = specIds(client, spec);
  if (same(actual, wanted)) return compareNoCase("subnet", nameOf(subnetId), spec.subnet, "restart");
  if (spec.network_resource_group && same(nameOf(actual), spec.network))
    return compareNoCase("network_resource_group", groupOf(actual), spec.network_resource_group, "replace");
  return compareNoCase("network", asWritten(group, actual), asWritten(group, wanted), "replace");
}

export async function networkChanges(
  client: Client,
  current: Reported,
  request: MachineSpecRequest<Spec>,
): Promise<Change[]> {
  const { spec } = request;
  const declared = INTERFACE_KEYS.some((key) => spec[key] !== undefined);
  let nic = interfaceOf(current);
  if (declared && !isWhole(nic))
    nic = interfaceOf(reportedOf(await describeVm(client, await ownVm(client, request), request)));
  const renamed = compareNoCase("iface_name", nic && nameOf(nic.id), spec.iface_name, "replace");
  const ip = primaryOf(nic?.ip_configurations ?? [], ({ primary }) => primary);
  if (!nic || !ip)
    return [...renamed, ...(declared ? compare("network", null, spec.network, "replace") : [])];

  const { group, ...wanted } = specIds(client, spec);
  const shown = (id: string | undefined): string | undefined => id && asWritten(group, id);
  const pools = (ids: readonly string[] | undefined): string[] | undefined =>
    ids && sorted(ids.map((id) => asWritten(group, id, childName)));
  const place = ip.subnet?.id ? placeChanges(client, ip.subnet.id, spec) : [];
  const address = ip.private_ip_address;
  const from = address && same(ip.private_ip_allocation_method, "Dynamic") ? `${address} (dynamic)` : address;
  // Azure restarts a VM whose address changes.
  const moves = place.length > 0 || address !== spec.private_ip_address;
  return [
    ...renamed,
    ...place,
    ...compare("private_ip_address", from, spec.private_ip_address, moves ? "restart" : undefined),
    ...compareNoCase("security_group", shown(nic.network_security_group?.id), shown(wanted.securityGroup)),
    ...compareNoCase(
      "load_balancer_backend_address_pools",
      pools(ip.load_balancer_backend_address_pools.map(({ id }) => id)),
      pools(wanted.pools),
    ),
    ...publicChanges(nic, spec),
  ];
}
