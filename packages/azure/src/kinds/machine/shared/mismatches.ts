// Where an existing interface disagrees with a profile. A key that the profile leaves out agrees with anything.
import { childName, nameOf, same } from "../../../api/ids.ts";
import type { Interface } from "../../../api/wire.ts";
import { addressIdsOf } from "../../../model/machine.ts";
import type { InterfaceSpec } from "../spec.ts";

export interface Misfit {
  readonly key: keyof InterfaceSpec;
  /** Completes "The interface NAME …". */
  readonly fault: string;
}

/** The ids of what the profile names. */
interface Wanted {
  readonly network: string;
  readonly securityGroup: string | undefined;
  readonly pools: readonly string[] | undefined;
}

/** Names are easier to read, but two groups can hold the same one. */
function contrast(actual: string, wanted: string): string {
  return same(nameOf(actual), nameOf(wanted))
    ? `${actual}, not ${wanted}`
    : `${nameOf(actual)}, not ${nameOf(wanted)}`;
}

export function misfits(nic: Interface, spec: InterfaceSpec, wanted: Wanted): Misfit[] {
  const found: Misfit[] = [];
  const add = (key: Misfit["key"], fault: string): void => void found.push({ key, fault });
  const ips = nic.properties.ipConfigurations.map(({ properties }) => properties);

  const address = spec.private_ip_address;
  if (address && !ips.some(({ privateIPAddress }) => privateIPAddress === address))
    add("private_ip_address", `exists without the address ${address}`);

  const [publicId] = addressIdsOf(nic);
  if (spec.allocate_public_ip && !publicId) add("allocate_public_ip", "exists without a public address");
  if (spec.allocate_public_ip === false && publicId)
    add("allocate_public_ip", `has the public address ${nameOf(publicId)}`);

  // Azure keeps all of an interface's addresses in one subnet.
  const [network, subnet] = ips[0]?.subnet?.id.split(/\/subnets\//i) ?? [];
  if (network && !same(network, wanted.network))
    add("network", `is in the network ${contrast(network, wanted.network)}`);
  else if (subnet && spec.subnet && !same(subnet, spec.subnet))
    add("subnet", `is in the subnet ${subnet}, not ${spec.subnet}`);

  const group = nic.properties.networkSecurityGroup?.id;
  if (wanted.securityGroup && !same(group, wanted.securityGroup)) {
    add(
      "security_group",
      group
        ? `has the security group ${contrast(group, wanted.securityGroup)}`
        : `exists without the security group ${nameOf(wanted.securityGroup)}`,
    );
  }

  if (wanted.pools) {
    const joined = ips.flatMap((ip) => ip.loadBalancerBackendAddressPools ?? []).map(({ id }) => id);
    const beyond = (these: readonly string[], those: readonly string[]): string[] =>
      these.filter((id) => !those.some((other) => same(id, other))).map(childName);
    const faults = [
      ...beyond(wanted.pools, joined).map((pool) => `is not in the pool ${pool}`),
      ...beyond(joined, wanted.pools).map((pool) => `is in the unlisted pool ${pool}`),
    ];
    if (faults.length > 0) add("load_balancer_backend_address_pools", faults.join(" and "));
  }
  return found;
}
