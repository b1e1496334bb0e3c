import {
  DriverError,
  describeError,
  type Gap,
  isDriverError,
  type Listing,
  type ListRequest,
  type Machine,
  type MachineRequest,
  type MachineState,
  type Operation,
} from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { mapLimited } from "../../api/limit.ts";
import { type Domain, DomainXml, ifPresent, StatsGroup } from "../../api/rpc/index.ts";
import { parseXml, valueAt } from "../../api/xml.ts";
import { readStored } from "../../model/domain/metadata.ts";
import { isRunning } from "../../model/domain/power.ts";
import { sizeOf } from "../../model/hardware/size.ts";
import { addressesOf, type Leases, leaseReader } from "./addresses.ts";
import { domainOf, scopeOf } from "./shared/identity.ts";

/** By libvirt's number: our state, virsh's word and Salt's word. */
const STATES: readonly (readonly [MachineState, string, string])[] = [
  ["unknown", "no state", "running"],
  ["running", "running", "running"],
  ["running", "idle", "running"],
  ["paused", "paused", "paused"],
  ["pending", "in shutdown", "shutdown"],
  ["stopped", "shut off", "shutdown"],
  ["stopped", "crashed", "crashed"],
  ["paused", "pmsuspended", "unknown"],
];

export function outline(
  scope: string,
  domain: Domain,
  code: number,
  publicIps: readonly string[] = [],
): Machine {
  const [state, status, saltState] = STATES[code] ?? ["unknown", `state ${code}`, "unknown"];
  const { name, uuid: id } = domain;
  const details = { id, image: "", size: "", state: saltState, private_ips: [], public_ips: publicIps };
  return {
    scope,
    id,
    incarnation: "",
    name,
    state,
    status,
    size: "",
    image: "",
    privateIps: [],
    publicIps,
    details,
  };
}

/** Undefined if the domain has gone meanwhile. */
async function detailed(
  client: Client,
  domain: Domain,
  state: number,
  leases: Leases,
  request: Operation,
): Promise<Machine | undefined> {
  const host = client.host();
  const xml = await ifPresent(host.call("domainGetXml", { domain, flags: DomainXml.persistent }, request));
  if (xml === undefined) return undefined;
  const definition = parseXml(xml);
  const { mark, source } = readStored(definition);
  const { cpu, mem } = sizeOf(definition);
  let addresses: string[] = [];
  try {
    if (isRunning(state)) addresses = await addressesOf(host, domain, leases, request);
  } catch (error) {
    if (!isDriverError(error)) throw error;
    // A guest's broken agent must not hide the guest, or keep it from being destroyed.
    client.context.log.warn(`Cannot read the addresses of ${domain.name}: ${describeError(error)}`);
  }
  const current = { ...domain, name: valueAt(definition, "name") ?? domain.name };
  return {
    ...outline(await scopeOf(client, request), current, state, addresses),
    size: `${cpu} CPU, ${mem} MiB`,
    image: source ?? "",
    mark,
  };
}

export async function list(client: Client, request: ListRequest): Promise<Listing> {
  const host = client.host();
  const [scope, records] = await Promise.all([
    scopeOf(client, request),
    host.call("getAllDomainStats", { domains: [], groups: StatsGroup.state }, request),
  ]);
  const names = request.names && new Set(request.names);
  const wanted = records
    .filter(({ domain }) => !names || names.has(domain.name) || names.has(domain.uuid))
    .map(({ domain, stats }) => ({ domain, state: Number(stats["state.state"]) }));
  if (!request.detail)
    return { machines: wanted.map(({ domain, state }) => outline(scope, domain, state)), gaps: [], scope };

  const leases = leaseReader(host, request);
  const gaps: Gap[] = [];
  let outage: DriverError | undefined;
  const machines = await mapLimited(wanted, async ({ domain, state }) => {
    // Once the host has stopped answering, waiting for it again for each domain would take hours.
    if (outage) return [];
    try {
      return (await detailed(client, domain, state, leases, request)) ?? [];
    } catch (error) {
      if (!isDriverError(error)) throw error;
      if (error.kind === "passing") outage = error;
      else gaps.push({ reason: `Cannot read the domain ${domain.name}: ${describeError(error)}` });
      return [];
    }
  });
  if (outage) gaps.push({ reason: `Some domains were not read: ${describeError(outage)}` });
  return { machines: machines.flat(), gaps, scope };
}

async function readDomain(client: Client, domain: Domain, request: Operation): Promise<Machine | undefined> {
  const host = client.host();
  const found = await ifPresent(host.call("domainGetState", { domain }, request));
  return found && detailed(client, domain, found.state, leaseReader(host, request), request);
}

export function read(client: Client, request: MachineRequest): Promise<Machine | undefined> {
  return readDomain(client, domainOf(request.machine), request);
}

export async function readExisting(client: Client, domain: Domain, request: Operation): Promise<Machine> {
  const machine = await readDomain(client, domain, request);
  if (!machine)
    throw new DriverError("not-found", `The domain ${domain.name} is gone from ${client.host().label}`);
  return machine;
}
