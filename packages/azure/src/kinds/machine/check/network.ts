// Whether the subnet and security groups exist, and let a deploy in and the VM out.

import type { Finding } from "@spindrift/core";
import { error, warning } from "@spindrift/core/kit";
import { findCached } from "../../../api/cache.ts";
import type { Client } from "../../../api/client.ts";
import { isAmong, nameOf, same } from "../../../api/ids.ts";
import { type SecurityGroup, securityGroupRecord, subnetRecord } from "../../../api/wire.ts";
import type { CheckContext } from "../shared/check-volumes.ts";
import { isWindows } from "../shared/guest.ts";
import { specIds, subnetName } from "../shared/ids.ts";
import type { Spec } from "../spec.ts";

function covers(range: string, port: number): boolean {
  const [low, high = low] = range.split("-");
  return range === "*" || (Number(low) <= port && port <= Number(high));
}

/** Our own address is unknown, so a rule for some addresses may let us in, and only one for all keeps us out. */
function mayAdmit({ properties }: SecurityGroup, port: number, fromInternet: boolean): boolean {
  const everyone = ["*", "0.0.0.0/0", fromInternet ? "Internet" : "VirtualNetwork"];
  const others = ["AzureLoadBalancer", fromInternet ? "VirtualNetwork" : "Internet"];
  const decisive = properties.securityRules
    .map((rule) => rule.properties)
    .sort((a, b) => a.priority - b.priority)
    .find((rule) => {
      const ranges = [rule.destinationPortRange ?? [], rule.destinationPortRanges].flat();
      const from = (sources: string[]): boolean => isAmong(rule.sourceAddressPrefix, sources);
      return (
        same(rule.direction, "Inbound") &&
        /^(tcp|\*)$/i.test(rule.protocol) &&
        ranges.some((range) => covers(range, port)) &&
        (same(rule.access, "Allow") ? !from(others) : from(everyone))
      );
    });
  return decisive ? same(decisive.access, "Allow") : !fromInternet;
}

function* checkInbound(spec: Spec, groups: readonly SecurityGroup[]): Generator<Finding> {
  const port = spec.ssh_port;
  const overInternet = spec.allocate_public_ip === true && spec.bootstrap_interface !== "private";
  for (const { name } of groups.filter((group) => !mayAdmit(group, port, overInternet))) {
    const message = `SSH cannot reach the VM: the security group ${name} does not allow port ${port}`;
    yield warning("security_group", message, "Add an inbound rule for it.");
  }
  if (overInternet && groups.length === 0) {
    const message =
      "SSH cannot reach the VM: a Standard public address is closed until a security group opens it";
    yield warning("allocate_public_ip", message, `Set security_group to one that allows port ${port}.`);
  }
  if (!spec.allocate_public_ip && spec.bootstrap_interface !== "private") {
    const hint =
      "Set `allocate_public_ip: true`, or `bootstrap_interface: private` if this host can reach that network.";
    yield warning("bootstrap_interface", "The VM gets no public address for SSH", hint);
  }
}

export async function checkNetwork(client: Client, request: CheckContext): Promise<Finding[]> {
  const { spec } = request;
  const ids = specIds(client, spec);
  const subnet = (await findCached(client, ids.subnet, subnetRecord, request))?.properties;
  if (!subnet) {
    const group = spec.network_resource_group ?? spec.resource_group;
    const message = `There is no subnet ${subnetName(spec)} in the network ${spec.network} of the group ${group}`;
    const hint = "The functions list_virtual_networks and list_subnets show what there is.";
    return [error("subnet", message, hint)];
  }
  const groups: SecurityGroup[] = [];
  for (const id of [ids.securityGroup, subnet.networkSecurityGroup?.id]) {
    const group = id && (await findCached(client, id, securityGroupRecord, request));
    if (group) groups.push(group);
    else if (id) return [error("security_group", `There is no security group ${nameOf(id)}`)];
  }
  const findings = spec.deploy && !isWindows(spec) ? [...checkInbound(spec, groups)] : [];
  const wayOut =
    spec.allocate_public_ip ||
    subnet.natGateway ||
    subnet.routeTable ||
    spec.load_balancer_backend_address_pools;
  if (subnet.defaultOutboundAccess === false && !wayOut && (spec.deploy || spec.userdata_file)) {
    const message = `The subnet ${subnetName(spec)} has no outbound access, so the VM cannot download anything from the internet`;
    findings.push(
      warning("subnet", message, "Give the subnet a NAT gateway, or set `allocate_public_ip: true`."),
    );
  }
  return findings;
}
