// The requests that make an interface and its address, with the VM or before it.
import type { Finding, Operation } from "@spindrift/core";
import { error, MARK_TAG } from "@spindrift/core/kit";
import type { Client } from "../../../api/client.ts";
import { same } from "../../../api/ids.ts";
import type { Reference } from "../../../model/network.ts";
import { MAX_TAGS, OWNER_TAG } from "../../../model/tags.ts";
import type { InterfaceSpec, Spec } from "../spec.ts";
import { interfaceName, specIds } from "./ids.ts";

export interface InterfaceRequest extends Operation {
  readonly name: string;
  readonly spec: InterfaceSpec;
  /** Without one, what is made is the user's to keep. */
  readonly mark?: string | undefined;
}

/** The kinds of address that Azure has retired, if the profile asks for one. */
export function addressFaults(spec: Spec): Finding[] {
  const granted = [
    ["public_ip_sku", "Standard"],
    ["public_ip_allocation_method", "Static"],
  ] as const;
  return granted
    .filter(([key, only]) => spec.allocate_public_ip && !same(spec[key] ?? only, only))
    .map(([key, only]) =>
      error(
        key,
        `Azure no longer grants ${spec[key]} public addresses`,
        `Remove ${key}, or set it to ${only}.`,
      ),
    );
}

/** The inline form has no field for a static private address, and Azure chooses its name. */
export const needsOwnInterface = (spec: InterfaceSpec): boolean =>
  Boolean(spec.private_ip_address ?? spec.iface_name);

/** An interface's properties, in the form that an inline one and one of its own share. */
function interfaceProperties(client: Client, name: string, spec: InterfaceSpec, addressing: object): object {
  const { subnet, pools, securityGroup } = specIds(client, spec);
  const properties = {
    subnet: { id: subnet },
    loadBalancerBackendAddressPools: pools?.map((id) => ({ id })),
    ...addressing,
  };
  return {
    networkSecurityGroup: securityGroup && { id: securityGroup },
    ipConfigurations: [{ name: `${name}-ip`, properties }],
  };
}

/** A network profile from which Azure makes the interface and address with the VM, and removes them with it. */
export function inlineNetwork(client: Client, vmName: string, spec: InterfaceSpec): object {
  const name = interfaceName(vmName, spec);
  const publicIPAddressConfiguration = {
    name: `${name}-ip`,
    sku: { name: "Standard" },
    properties: { publicIPAllocationMethod: "Static", deleteOption: "Delete" },
  };
  const addressing = spec.allocate_public_ip ? { publicIPAddressConfiguration } : {};
  const shared = interfaceProperties(client, name, spec, addressing);
  return {
    networkApiVersion: "2022-11-01",
    networkInterfaceConfigurations: [
      { name, properties: { ...shared, primary: true, deleteOption: "Delete" } },
    ],
  };
}

export function tagsFor({ name, spec, mark }: InterfaceRequest): Record<string, string> {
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
