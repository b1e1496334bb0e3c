// The resource ids of what a profile names.
import type { Operation } from "@spindrift/core";
import type { Client } from "../../../api/client.ts";
import type { InterfaceSpec, Spec } from "../spec.ts";

export interface InterfaceRequest extends Operation {
  readonly name: string;
  readonly spec: InterfaceSpec;
  /** Without one, what is made is the user's to keep. */
  readonly mark?: string | undefined;
}

export const subnetName = (spec: InterfaceSpec): string => spec.subnet ?? "default";

export const interfaceName = (vmName: string, spec: InterfaceSpec): string =>
  spec.iface_name ?? `${vmName}-iface0`;

/** The inline form has no field for a static private address, and Azure chooses its name. */
export const needsOwnInterface = (spec: InterfaceSpec): boolean =>
  Boolean(spec.private_ip_address ?? spec.iface_name);

type Named = InterfaceSpec & Partial<Pick<Spec, "availability_set" | "user_assigned_identities">>;

export interface SpecIds {
  readonly group: string;
  readonly network: string;
  readonly subnet: string;
  readonly securityGroup: string | undefined;
  readonly pools: string[] | undefined;
  readonly availabilitySet: string | undefined;
  readonly identities: string[] | undefined;
}

export function specIds(client: Client, spec: Named): SpecIds {
  const { resource_group: group, load_balancer_backend_address_pools: pools } = spec;
  const network = client.idIn(spec.network_resource_group ?? group, "virtualNetworks", spec.network);
  const poolsOf = ([balancer, names]: [string, string[]]): string[] =>
    names.map((name) => `${client.idIn(group, "loadBalancers", balancer)}/backendAddressPools/${name}`);
  return {
    group: client.group(group),
    network,
    subnet: `${network}/subnets/${subnetName(spec)}`,
    securityGroup: spec.security_group && client.idIn(group, "networkSecurityGroups", spec.security_group),
    pools: pools === undefined || Array.isArray(pools) ? pools : Object.entries(pools).flatMap(poolsOf),
    availabilitySet: spec.availability_set && client.idIn(group, "availabilitySets", spec.availability_set),
    identities: spec.user_assigned_identities?.map((one) =>
      client.idIn(group, "userAssignedIdentities", one),
    ),
  };
}

/** The ids of what a create of this name makes. */
export function ownIds(
  client: Client,
  { name, spec }: Pick<InterfaceRequest, "name" | "spec">,
): Record<"vmId" | "nicId" | "addressId", string> {
  const nicName = interfaceName(name, spec);
  return {
    vmId: client.idIn(spec.resource_group, "virtualMachines", name),
    nicId: client.idIn(spec.resource_group, "networkInterfaces", nicName),
    addressId: client.idIn(spec.resource_group, "publicIPAddresses", `${nicName}-ip`),
  };
}
