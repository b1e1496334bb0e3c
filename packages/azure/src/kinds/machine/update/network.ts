// Brings a VM's primary interface, and its public address, to the profile.
import { DriverError, isDriverError, type MachineSpecRequest } from "@spindrift/core";
import { type Client, get } from "../../../api/client.ts";
import { nameOf, same } from "../../../api/ids.ts";
import { remove, write } from "../../../api/tasks.ts";
import { addressRecord, type Interface, interfaceRecord, type Vm } from "../../../api/wire.ts";
import { addressIdsOf, primaryOf } from "../../../model/machine.ts";
import { ifUnchanged, untilUncontested } from "../../../model/vm.ts";
import { removeIfUnused, unmark } from "../leftovers.ts";
import {
  ensureAddress,
  type InterfaceRequest,
  markAddress,
  poolIds,
  type Reference,
  securityGroupId,
  subnetId,
} from "../shared/interfaces.ts";
import type { Spec } from "../spec.ts";

type Asked = ReadonlySet<string>;

const IN_INTERFACE = [
  "subnet",
  "private_ip_address",
  "security_group",
  "load_balancer_backend_address_pools",
  "allocate_public_ip",
];

/** Azure has no PATCH for these, so all that was read goes back. */
function bodyFor(client: Client, nic: Interface, spec: Spec, asked: Asked, address?: Reference): object {
  const { ipConfigurations: ips } = nic.properties;
  const primary = primaryOf(ips, ({ properties }) => properties.primary);
  const ofPrimary = {
    ...((asked.has("subnet") || asked.has("private_ip_address")) && {
      privateIPAddress: spec.private_ip_address,
      privateIPAllocationMethod: spec.private_ip_address ? "Static" : "Dynamic",
    }),
    ...(asked.has("load_balancer_backend_address_pools") && {
      loadBalancerBackendAddressPools: poolIds(client, spec)?.map((id) => ({ id })),
    }),
    ...(address && { publicIPAddress: address }),
  };
  const ofAll = {
    ...(asked.has("subnet") && { subnet: { id: subnetId(client, spec) } }),
    ...(asked.has("allocate_public_ip") && !address && { publicIPAddress: undefined }),
  };
  const properties = {
    ...nic.properties,
    ...(asked.has("security_group") && { networkSecurityGroup: { id: securityGroupId(client, spec) } }),
    ipConfigurations: ips.map((ip) => ({
      ...ip,
      properties: { ...ip.properties, ...ofAll, ...(ip === primary && ofPrimary) },
    })),
  };
  return { ...nic, properties };
}

type Rewrite = (address?: Reference) => Promise<void>;

async function openAddress(client: Client, rewrite: Rewrite, request: InterfaceRequest): Promise<void> {
  const address = await untilUncontested(client, request, () => ensureAddress(client, request));
  try {
    await rewrite(address);
  } catch (error) {
    const isOurs = address.properties.deleteOption === "Delete";
    if (isOurs && isDriverError(error, "fatal", "denied", "not-found") && !request.signal.aborted)
      await removeIfUnused(client, address.id, request.mark, request);
    throw error;
  }
}

/** An address that would go with the VM is released. It is marked first, so that a later run finds it if this one dies. */
async function closeAddresses(
  client: Client,
  nic: Interface,
  rewrite: Rewrite,
  request: InterfaceRequest,
): Promise<void> {
  const addresses = nic.properties.ipConfigurations.flatMap((ip) => ip.properties.publicIPAddress ?? []);
  const released = addresses.filter(({ properties }) => same(properties?.deleteOption, "Delete"));
  for (const one of addresses)
    await (released.includes(one) ? markAddress(client, one.id, request) : unmark(client, one.id, request));
  await rewrite();
  for (const { id } of released) {
    await remove(client, id, request).catch((cause: unknown) => {
      if (!isDriverError(cause) || request.signal.aborted) throw cause;
      const message = `The address ${nameOf(id)} is detached, but could not be released: ${cause.message}`;
      const hint = `It is billed until you delete it in Azure, or destroy ${request.name}.`;
      throw new DriverError("fatal", message, { code: cause.code, hint, cause });
    });
  }
}

function makeStatic(client: Client, path: string, request: InterfaceRequest): Promise<void> {
  return untilUncontested(client, request, async () => {
    const address = await get(client, { path }, addressRecord, request);
    const body = { ...address, properties: { ...address.properties, publicIPAllocationMethod: "Static" } };
    await write(client, `the update of ${address.name}`, ifUnchanged("PUT", address, body), request);
  });
}

export async function updateNetwork(
  client: Client,
  vm: Vm,
  asked: Asked,
  { machine, spec, signal, progress }: MachineSpecRequest<Spec>,
): Promise<void> {
  const rewrites = IN_INTERFACE.some((field) => asked.has(field));
  if (!rewrites && !asked.has("public_ip_allocation_method")) return;
  const references = vm.properties.networkProfile?.networkInterfaces ?? [];
  const path = primaryOf(references, ({ properties }) => properties?.primary)?.id;
  if (!path)
    throw new DriverError("fatal", `${vm.name} has no interface`, { hint: `Use --replace ${vm.name}.` });
  // A new address goes where the VM is, even if the profile's zone waits for a replacement.
  const request = {
    name: vm.name,
    spec: { ...spec, zone: vm.zones?.[0] },
    mark: machine.mark,
    signal,
    progress,
  };
  const read = (): Promise<Interface> => get(client, { path }, interfaceRecord, request);
  const rewrite: Rewrite = (address) =>
    untilUncontested(client, request, async () => {
      const nic = await read();
      const put = ifUnchanged("PUT", nic, bodyFor(client, nic, spec, asked, address));
      await write(client, `the update of ${nic.name}`, put, request);
    });

  if (asked.has("public_ip_allocation_method"))
    for (const id of addressIdsOf(await read())) await makeStatic(client, id, request);
  if (!rewrites) return;
  if (!asked.has("allocate_public_ip")) await rewrite();
  else if (spec.allocate_public_ip) await openAddress(client, rewrite, request);
  else await closeAddresses(client, await read(), rewrite, request);
}
