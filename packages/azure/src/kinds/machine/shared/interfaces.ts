import { DriverError, type Finding, type Operation } from "@spindrift/core";
import { type ArmRequest, type Client, find } from "../../../api/client.ts";
import { idIn, nameOf, parentOf, regionOf, same } from "../../../api/ids.ts";
import { write } from "../../../api/tasks.ts";
import {
  type Address,
  addressRecord,
  type Interface,
  interfaceRecord,
  type Resource,
} from "../../../api/wire.ts";
import { MARK_TAG, MAX_TAGS, markOf, OWNER_TAG, ownerOf, withTags } from "../../../model/tags.ts";
import { ifUnchanged, untilUncontested } from "../../../model/vm.ts";
import type { InterfaceSpec, Spec } from "../spec.ts";
import { error } from "./findings.ts";
import { type Misfit, misfits } from "./mismatches.ts";

export function networkId(client: Client, spec: InterfaceSpec): string {
  const group = client.group(spec.network_resource_group ?? spec.resource_group);
  return idIn(group, "virtualNetworks", spec.network);
}

export const subnetName = (spec: InterfaceSpec): string => spec.subnet ?? "default";

export const subnetId = (client: Client, spec: InterfaceSpec): string =>
  `${networkId(client, spec)}/subnets/${subnetName(spec)}`;

export function securityGroupId(client: Client, spec: InterfaceSpec): string | undefined {
  return (
    spec.security_group &&
    idIn(client.group(spec.resource_group), "networkSecurityGroups", spec.security_group)
  );
}

export function poolIds(client: Client, spec: InterfaceSpec): string[] | undefined {
  const pools = spec.load_balancer_backend_address_pools;
  if (pools === undefined || Array.isArray(pools)) return pools;
  return Object.entries(pools).flatMap(([balancer, names]) =>
    names.map(
      (name) =>
        `${idIn(client.group(spec.resource_group), "loadBalancers", balancer)}/backendAddressPools/${name}`,
    ),
  );
}

/** An interface's properties, in the form that an inline one and one of its own share. */
function interfaceProperties(client: Client, name: string, spec: InterfaceSpec, addressing: object): object {
  const groupId = securityGroupId(client, spec);
  const properties = {
    subnet: { id: subnetId(client, spec) },
    loadBalancerBackendAddressPools: poolIds(client, spec)?.map((id) => ({ id })),
    ...addressing,
  };
  return {
    networkSecurityGroup: groupId && { id: groupId },
    ipConfigurations: [{ name: `${name}-ip`, properties }],
  };
}

/** The kinds of address that Azure has retired, if the profile asks for one. */
export function addressFaults(spec: Spec): Finding[] {
  const granted = [
    ["public_ip_sku", "Standard"],
    ["public_ip_allocation_method", "Static"],
  ] as const;
  return granted.flatMap(([key, only]) =>
    spec.allocate_public_ip && !same(spec[key] ?? only, only)
      ? error(
          key,
          `Azure no longer grants ${spec[key]} public addresses`,
          `Remove ${key}, or set it to ${only}.`,
        )
      : [],
  );
}

const interfaceName = (vmName: string, spec: InterfaceSpec): string => spec.iface_name ?? `${vmName}-iface0`;

/** The inline form has no field for a static private address, and Azure chooses its name. */
export const needsOwnInterface = (spec: InterfaceSpec): boolean =>
  Boolean(spec.private_ip_address ?? spec.iface_name);

/** A network profile from which Azure makes the interface and address with the VM, and removes them with it. */
export function inlineNetwork(client: Client, vmName: string, spec: InterfaceSpec): object {
  const name = interfaceName(vmName, spec);
  const publicIPAddressConfiguration = {
    name: `${name}-ip`,
    sku: { name: "Standard" },
    properties: { publicIPAllocationMethod: "Static", deleteOption: "Delete" },
  };
  const shared = interfaceProperties(
    client,
    name,
    spec,
    spec.allocate_public_ip ? { publicIPAddressConfiguration } : {},
  );
  return {
    networkApiVersion: "2022-11-01",
    networkInterfaceConfigurations: [
      { name, properties: { ...shared, primary: true, deleteOption: "Delete" } },
    ],
  };
}

export interface InterfaceRequest extends Operation {
  readonly name: string;
  readonly spec: InterfaceSpec;
  /** Without one, what is made is the user's to keep. */
  readonly mark?: string | undefined;
}

export interface Reference {
  readonly id: string;
  readonly properties: { readonly deleteOption: "Delete" | "Detach" };
}

export const referTo = (id: string, ours: boolean): Reference => ({
  id,
  properties: { deleteOption: ours ? "Delete" : "Detach" },
});

export function ownIds(
  client: Client,
  { name, spec }: Pick<InterfaceRequest, "name" | "spec">,
): { nicId: string; addressId: string } {
  const group = client.group(spec.resource_group);
  const nicName = interfaceName(name, spec);
  return {
    nicId: idIn(group, "networkInterfaces", nicName),
    addressId: idIn(group, "publicIPAddresses", `${nicName}-ip`),
  };
}

function tagsFor({ name, spec, mark }: InterfaceRequest): Record<string, string> {
  if (mark === undefined) return spec.tags;
  const room = Object.keys(spec.tags).length + 2 <= MAX_TAGS;
  return { ...spec.tags, [MARK_TAG]: mark, ...(room && { [OWNER_TAG]: `${spec.resource_group}/${name}` }) };
}

export function addressBody(request: InterfaceRequest): object {
  const { location, zone } = request.spec;
  return {
    location,
    tags: tagsFor(request),
    sku: { name: "Standard" },
    zones: zone && [zone],
    properties: { publicIPAllocationMethod: "Static" },
  };
}

export function interfaceBody(
  client: Client,
  request: InterfaceRequest,
  address: Reference | undefined,
): object {
  const { name, spec } = request;
  const properties = interfaceProperties(client, interfaceName(name, spec), spec, {
    privateIPAddress: spec.private_ip_address,
    privateIPAllocationMethod: spec.private_ip_address ? "Static" : "Dynamic",
    publicIPAddress: address,
  });
  return { location: spec.location, tags: tagsFor(request), properties };
}

/** The interface, balancer or gateway that has the address. */
export function userOf({ properties }: Address): string | undefined {
  const id = properties.ipConfiguration?.id ?? properties.natGateway?.id;
  return id ? parentOf(id) : undefined;
}

/** Only a create of the machine that it was made for may take over what carries a mark. */
function whyTaken(found: Resource, { name, spec, mark }: InterfaceRequest): string | undefined {
  const [owner, home] = [ownerOf(found), regionOf(found.location)];
  if (home !== spec.location) return `is in ${home}, not ${spec.location}`;
  if (markOf(found) === undefined) return undefined;
  const ours = mark !== undefined && (owner === undefined || same(owner, `${spec.resource_group}/${name}`));
  return ours ? undefined : `was made for ${owner ? `the VM ${owner}` : "a VM"}, whose create has not ended`;
}

/** Why an address that is there already cannot serve, if so. Completes "The address NAME …". */
export function whyAddressUnfit(
  client: Client,
  address: Address,
  request: InterfaceRequest,
): string | undefined {
  const user = userOf(address);
  if (user && !same(user, ownIds(client, request).nicId)) return `is in use by ${nameOf(user)}`;
  const { zone } = request.spec;
  if (zone && address.zones?.length && !address.zones.includes(zone))
    return `is in zone ${address.zones.join(", ")}, not ${zone}`;
  return whyTaken(address, request);
}

/** Why an interface that is there already cannot serve, if so. One that we did not make is never altered. */
export function unfit(client: Client, nic: Interface, request: InterfaceRequest): Misfit[] {
  const { spec } = request;
  const { virtualMachine, privateEndpoint } = nic.properties;
  const fault =
    (virtualMachine && `belongs to the VM ${nameOf(virtualMachine.id)}`) ||
    (privateEndpoint?.id && `belongs to the private endpoint ${nameOf(privateEndpoint.id)}`) ||
    whyTaken(nic, request);
  if (fault) return [{ key: "iface_name", fault }];
  if (markOf(nic) !== undefined) return [];
  return misfits(nic, spec, {
    network: networkId(client, spec),
    securityGroup: securityGroupId(client, spec),
    pools: poolIds(client, spec),
  });
}

const ifAbsent = (path: string, body: object): ArmRequest => ({
  method: "PUT",
  path,
  body,
  headers: { "if-none-match": "*" },
});

const refusal = (message: string): DriverError =>
  new DriverError("fatal", message, { hint: "Delete it, or choose another iface_name." });

/** Makes an address one that a later run discards once nothing uses it. */
export function markAddress(client: Client, path: string, request: InterfaceRequest): Promise<void> {
  return untilUncontested(client, request, async () => {
    const address = await find(client, { path }, addressRecord, request);
    if (!address || request.mark === undefined) return;
    const patch = ifUnchanged("PATCH", address, { tags: withTags(address, { [MARK_TAG]: request.mark }) });
    await write(client, `the tagging of ${address.name}`, patch, request);
  });
}

export async function ensureAddress(client: Client, request: InterfaceRequest): Promise<Reference> {
  const { addressId: path } = ownIds(client, request);
  const existing = await find(client, { path }, addressRecord, request);
  const fault = existing && whyAddressUnfit(client, existing, request);
  if (fault) throw refusal(`The address ${nameOf(path)} ${fault}`);
  if (existing && markOf(existing) === undefined) return referTo(path, false);
  // One that an earlier attempt left keeps whatever has been set on it since, such as a DNS name.
  const call = existing
    ? ifUnchanged("PATCH", existing, { tags: withTags(existing, tagsFor(request)) })
    : ifAbsent(path, addressBody(request));
  await write(client, `the creation of ${nameOf(path)}`, call, request);
  return referTo(path, request.mark !== undefined);
}

/** Makes the address and the interface, or takes over those that an earlier attempt left. */
export function ensureInterface(client: Client, request: InterfaceRequest): Promise<Reference> {
  const { name, spec, mark } = request;
  const { nicId: path } = ownIds(client, request);
  return untilUncontested(client, request, async () => {
    const existing = await find(client, { path }, interfaceRecord, request);
    const vmId = idIn(client.group(spec.resource_group), "virtualMachines", name);
    if (mark !== undefined && same(existing?.properties.virtualMachine?.id, vmId))
      throw new DriverError("conflict", `The group ${spec.resource_group} already has a VM named ${name}`);
    const faults = existing ? unfit(client, existing, request).map(({ fault }) => fault) : [];
    if (faults.length > 0) throw refusal(`The interface ${nameOf(path)} ${faults.join(", and ")}`);
    if (existing && markOf(existing) === undefined) return referTo(path, false);

    request.progress(`creating the interface ${nameOf(path)}`);
    const address = spec.allocate_public_ip ? await ensureAddress(client, request) : undefined;
    const body = interfaceBody(client, request, address);
    const call = existing ? ifUnchanged("PUT", existing, body) : ifAbsent(path, body);
    await write(client, `the creation of ${nameOf(path)}`, call, request);
    return referTo(path, mark !== undefined);
  });
}
