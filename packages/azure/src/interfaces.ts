import { DriverError, type Leftover, type ListRequest, type Operation } from "@spindrift/core";
import { type Client, find } from "./client.ts";
import { groupOf, idIn, nameOf, same } from "./ids.ts";
import { readAll } from "./inventory.ts";
import { addressIdsOf } from "./machine.ts";
import { type Misfit, misfits } from "./misfits.ts";
import { remove, write } from "./operations.ts";
import type { InterfaceSpec } from "./spec.ts";
import { MARK_TAG, markOf } from "./tags.ts";
import { addressRecord, type Interface, interfaceRecord } from "./wire.ts";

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

const referTo = (id: string, ours: boolean): Reference => ({
  id,
  properties: { deleteOption: ours ? "Delete" : "Detach" },
});

export function ownIds(
  client: Client,
  { name, spec }: InterfaceRequest,
): { nicId: string; addressId: string } {
  const group = client.group(spec.resource_group);
  const nicName = interfaceName(name, spec);
  return {
    nicId: idIn(group, "networkInterfaces", nicName),
    addressId: idIn(group, "publicIPAddresses", `${nicName}-ip`),
  };
}

function common({ spec, mark }: InterfaceRequest): object {
  return { location: spec.location, tags: { ...spec.tags, ...(mark && { [MARK_TAG]: mark }) } };
}

async function ensureAddress(client: Client, request: InterfaceRequest): Promise<Reference> {
  const { addressId: path } = ownIds(client, request);
  const existing = await find(client, { path }, addressRecord, request);
  if (existing && markOf(existing) === undefined) return referTo(path, false);
  const body = {
    ...common(request),
    sku: { name: "Standard" },
    zones: request.spec.zone && [request.spec.zone],
    properties: { publicIPAllocationMethod: "Static" },
  };
  await write(client, `the creation of ${nameOf(path)}`, { method: "PUT", path, body }, request);
  return referTo(path, request.mark !== undefined);
}

/** Why an interface that is there already cannot serve, if so. One that we did not make is never altered. */
export function unfit(client: Client, nic: Interface, spec: InterfaceSpec): Misfit[] {
  const { virtualMachine } = nic.properties;
  if (virtualMachine) return [{ key: "iface_name", fault: `belongs to the VM ${nameOf(virtualMachine.id)}` }];
  if (markOf(nic) !== undefined) return [];
  return misfits(nic, spec, {
    network: networkId(client, spec),
    securityGroup: securityGroupId(client, spec),
    pools: poolIds(client, spec),
  });
}

/** Makes the address and the interface, or takes over those that an earlier attempt left. */
export async function ensureInterface(client: Client, request: InterfaceRequest): Promise<Reference> {
  const { spec, mark } = request;
  const { nicId: path } = ownIds(client, request);
  const existing = await find(client, { path }, interfaceRecord, request);
  const fault =
    existing &&
    unfit(client, existing, spec)
      .map((one) => one.fault)
      .join(", and ");
  if (fault) {
    throw new DriverError("fatal", `The interface ${nameOf(path)} ${fault}`, {
      hint: "Delete it, or choose another iface_name.",
    });
  }
  if (existing && markOf(existing) === undefined) return referTo(path, false);

  request.progress(`creating the interface ${nameOf(path)}`);
  const properties = interfaceProperties(client, nameOf(path), spec, {
    privateIPAddress: spec.private_ip_address,
    privateIPAllocationMethod: spec.private_ip_address ? "Static" : "Dynamic",
    publicIPAddress: spec.allocate_public_ip ? await ensureAddress(client, request) : undefined,
  });
  const body = { ...common(request), properties };
  await write(client, `the creation of ${nameOf(path)}`, { method: "PUT", path, body }, request);
  return referTo(path, mark !== undefined);
}

/** Deletes the interface or address only while it still has this mark and nothing uses it. */
async function removeIfUnused(
  client: Client,
  path: string,
  mark: string | undefined,
  operation: Operation,
): Promise<void> {
  const isInterface = same(path.split("/").at(-2), "networkInterfaces");
  const nic = isInterface ? await find(client, { path }, interfaceRecord, operation) : undefined;
  const address = isInterface ? undefined : await find(client, { path }, addressRecord, operation);
  const found = nic ?? address;
  if (
    !found ||
    markOf(found) !== mark ||
    nic?.properties.virtualMachine ||
    address?.properties.ipConfiguration
  )
    return;
  operation.progress(`removing ${nameOf(path)}`);
  await remove(client, path, operation);
}

/** Undoes `ensureInterface`. */
export async function rollBackInterface(
  client: Client,
  request: InterfaceRequest & { readonly mark: string },
): Promise<void> {
  const { nicId, addressId } = ownIds(client, request);
  for (const path of [nicId, addressId]) await removeIfUnused(client, path, request.mark, request);
}

export async function leftovers(client: Client, request: ListRequest): Promise<Leftover[]> {
  const [interfaces, addresses] = await Promise.all([
    readAll(client, "networkInterfaces", interfaceRecord, request),
    readAll(client, "publicIPAddresses", addressRecord, request),
  ]);
  const [gap] = [...interfaces.gaps, ...addresses.gaps];
  if (gap) throw new DriverError("fatal", `Cannot look for leftovers. ${gap.reason}`);
  const idle = interfaces.items.filter((nic) => markOf(nic) !== undefined && !nic.properties.virtualMachine);
  const freed = new Set(idle.flatMap(addressIdsOf).map((id) => id.toLowerCase()));
  const loose = addresses.items.filter(
    ({ id, properties }) => !properties.ipConfiguration || freed.has(id.toLowerCase()),
  );
  return [
    ...idle.map((item) => ({ kind: "interface", item })),
    ...loose.map((item) => ({ kind: "address", item })),
  ].flatMap(({ kind, item }) => {
    const mark = markOf(item);
    return mark === undefined ? [] : [{ kind, id: `${groupOf(item.id).toLowerCase()}/${item.name}`, mark }];
  });
}

export function discard(client: Client, request: Operation & { readonly leftover: Leftover }): Promise<void> {
  const { kind, id, mark } = request.leftover;
  const [group = "", name = ""] = id.split("/");
  const path = idIn(
    client.group(group),
    kind === "interface" ? "networkInterfaces" : "publicIPAddresses",
    name,
  );
  return removeIfUnused(client, path, mark, request);
}
