import { type CheckRequest, type Finding, isDriverError, suggest } from "@spindrift/core";
import * as z from "zod";
import { lookUp } from "../../api/cache.ts";
import type { Client } from "../../api/client.ts";
import { collection, nameOf, same } from "../../api/ids.ts";
import { named, type SecurityGroup, securityGroupRecord, subnetRecord } from "../../api/wire.ts";
import { type Inspection, inspect } from "./check/context.ts";
import { dryRun } from "./check/dry-run.ts";
import { checkInterface } from "./check/interface.ts";
import { checkLocks, checkPermissions } from "./check/permissions.ts";
import { checkReferences } from "./check/references.ts";
import { checkSku, findSku, shortQuotas } from "./shared/capacity.ts";
import { checkDisks } from "./shared/check-volumes.ts";
import { error, ifAllowed, ifAnswered, ifServed, warning } from "./shared/findings.ts";
import { guestFaults, isWindows, readPublicKey } from "./shared/guest.ts";
import { addressFaults, securityGroupId, subnetId, subnetName } from "./shared/interfaces.ts";
import type { Spec } from "./spec.ts";

type Request = CheckRequest<Spec>;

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
      const from = (sources: string[]): boolean =>
        sources.some((source) => same(source, rule.sourceAddressPrefix));
      return (
        same(rule.direction, "Inbound") &&
        /^(tcp|\*)$/i.test(rule.protocol) &&
        ranges.some((range) => covers(range, port)) &&
        (same(rule.access, "Allow") ? !from(others) : from(everyone))
      );
    });
  return decisive ? same(decisive.access, "Allow") : !fromInternet;
}

function checkInbound(spec: Spec, groups: readonly SecurityGroup[]): Finding[] {
  const port = spec.ssh_port;
  const overInternet = spec.allocate_public_ip === true && spec.bootstrap_interface !== "private";
  const findings = groups
    .filter((group) => !mayAdmit(group, port, overInternet))
    .map(({ name }) =>
      warning(
        "security_group",
        `SSH cannot reach the VM: the security group ${name} does not allow port ${port}`,
        "Add an inbound rule for it.",
      ),
    );
  if (overInternet && groups.length === 0) {
    const message =
      "SSH cannot reach the VM: a Standard public address is closed until a security group opens it";
    findings.push(
      warning("allocate_public_ip", message, `Set security_group to one that allows port ${port}.`),
    );
  }
  if (!spec.allocate_public_ip && spec.bootstrap_interface !== "private") {
    const hint =
      "Set `allocate_public_ip: true`, or `bootstrap_interface: private` if this host can reach that network.";
    findings.push(warning("bootstrap_interface", "The VM gets no public address for SSH", hint));
  }
  return findings;
}

async function checkNetwork(client: Client, request: Request): Promise<Finding[]> {
  const { spec } = request;
  const subnet = (await lookUp(client, subnetId(client, spec), subnetRecord, request))?.properties;
  if (!subnet) {
    const group = spec.network_resource_group ?? spec.resource_group;
    const message = `There is no subnet ${subnetName(spec)} in the network ${spec.network} of the group ${group}`;
    return [
      error("subnet", message, "The functions list_virtual_networks and list_subnets show what there is."),
    ];
  }
  const findings: Finding[] = [];
  const groups: SecurityGroup[] = [];
  for (const id of [securityGroupId(client, spec), subnet.networkSecurityGroup?.id]) {
    const group = id && (await lookUp(client, id, securityGroupRecord, request));
    if (group) groups.push(group);
    else if (id) return [error("security_group", `There is no security group ${nameOf(id)}`)];
  }
  if (spec.deploy && !isWindows(spec)) findings.push(...checkInbound(spec, groups));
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

async function checkGroup(client: Client, request: Request): Promise<Finding[]> {
  const name = request.spec.resource_group;
  const group = await lookUp(client, client.group(name), named, request);
  return group ? [] : [error("resource_group", `There is no resource group ${name}`, "Create it first.")];
}

async function checkSize(client: Client, request: Request): Promise<Finding[]> {
  const { size, location } = request.spec;
  const path = `${collection(client.subscription, "locations")}/${location}/vmSizes`;
  const names = (await lookUp(client, path, z.object({ value: z.array(named) }), request))?.value.map(
    ({ name }) => name,
  );
  if (!names || names.some((name) => same(name, size))) return [];
  // This list can lag behind what Azure sells, so a replacement goes by the fuller one.
  const proof =
    request.predecessor && (await ifAnswered(client, "the sizes", findSku(client, size, request)));
  const finding = request.predecessor ? error : warning;
  return proof ? [] : [finding("size", `Azure lists no size ${size} in ${location}`, suggest(size, names))];
}

function checkLocally(client: Client, { name, spec }: Request): Finding[] {
  const findings = [...guestFaults(name, spec), ...addressFaults(spec)];
  try {
    readPublicKey(client, spec);
  } catch (cause) {
    if (!isDriverError(cause)) throw cause;
    findings.push(error("ssh_publickeyfile", cause.message, cause.hint));
  }
  return findings;
}

/** What Azure would otherwise refuse only after the old VM had gone. */
function proofs(client: Client, request: Inspection): Promise<Finding[]>[] {
  return [
    ifServed(checkSku(client, request), "size"),
    ifServed(shortQuotas(client, request, request.old?.vm), "size", "The quota"),
    ifServed(checkPermissions(client, request), undefined, "This login's permissions"),
    ifServed(checkLocks(client, request), undefined, "The locks"),
  ];
}

const hasError = (findings: readonly Finding[]): boolean =>
  findings.some(({ severity }) => severity === "error");

export async function check(client: Client, asked: CheckRequest<Spec>): Promise<Finding[]> {
  const local = checkLocally(client, asked);
  // Such a name must not reach a URL.
  if (local.some(({ key }) => key === "name")) return local;
  const request = await inspect(client, asked);
  if ("severity" in request) return [...local, request];
  const checks = [checkGroup, checkSize, checkNetwork, checkDisks, checkInterface];
  if (request.replacing) checks.push(checkReferences);
  const findings = [
    ...local,
    ...(await Promise.all(checks.map((one) => ifAllowed(one(client, request))))).flat(),
  ];
  // Each round takes for granted what the one before has checked.
  if (!request.predecessor || hasError(findings)) return findings;
  findings.push(...(await Promise.all(proofs(client, request))).flat());
  if (hasError(findings)) return findings;
  return [...findings, ...(await ifServed(dryRun(client, request), undefined, "The dry run"))];
}
