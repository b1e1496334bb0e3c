import type { Addresses, MachineRequest, Operation } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { mapLimited } from "../../api/limit.ts";
import {
  AddressSource,
  type Domain,
  ErrorCode,
  type Host,
  hasCode,
  ifPresent,
  type Lease,
  ListPools,
} from "../../api/rpc/index.ts";
import { findAll, parseXml, valueAt, type XmlElement } from "../../api/xml.ts";
import { isRunning, stateOf } from "../../model/domain/power.ts";
import { domainOf } from "./shared/identity.ts";
import type { Spec } from "./spec.ts";

const IPV4 = 0;
/** A guest gives itself one of these when DHCP has not answered. */
const isSelfAssigned = (address: string): boolean => address.startsWith("169.254.");

export type Leases = () => Promise<readonly (Lease & { readonly network: string })[]>;

/** Reads every network's leases when first asked, so that a listing does it once. */
export function leaseReader(host: Host, request: Operation): Leases {
  const read: Leases = async () => {
    const networks = await host.call("listAllNetworks", { flags: ListPools.active }, request);
    const leases = await mapLimited(networks, async (network) => {
      try {
        const found = await host.call("networkGetDhcpLeases", { network }, request);
        return found.map((lease) => ({ ...lease, network: network.name }));
      } catch (error) {
        if (hasCode(error, ErrorCode.noNetwork, ErrorCode.notSupported)) return [];
        throw error;
      }
    });
    return leases.flat();
  };
  let leases: ReturnType<Leases> | undefined;
  return () => {
    leases ??= read();
    return leases;
  };
}

const macOf = (nic: XmlElement): string | undefined => valueAt(nic, "mac/@address")?.toLowerCase();

/** Leases outlive their holders, so only the newest that each interface has on its present network counts. */
async function leased(nics: readonly XmlElement[], leases: Leases): Promise<string[]> {
  const all = await leases();
  return nics.flatMap((nic) => {
    const own = all.filter(({ family, mac, network, bridge }) => {
      const here = network === valueAt(nic, "source/@network") || bridge === valueAt(nic, "source/@bridge");
      return here && family === IPV4 && mac?.toLowerCase() === macOf(nic);
    });
    return own.sort((a, b) => b.expiry - a.expiry)[0]?.address ?? [];
  });
}

/** Only on the domain's own interfaces: the agent also lists loopback and the bridges of containers. */
async function reported(
  host: Host,
  domain: Domain,
  nics: readonly XmlElement[],
  request: Operation,
): Promise<string[]> {
  try {
    const interfaces = await host.call(
      "domainInterfaceAddresses",
      { domain, source: AddressSource.agent },
      request,
    );
    return nics
      .flatMap((nic) => interfaces.filter(({ mac }) => mac?.toLowerCase() === macOf(nic)))
      .flatMap(({ addresses }) => addresses)
      .filter(({ family, address }) => family === IPV4 && !isSelfAssigned(address))
      .map(({ address }) => address);
  } catch (error) {
    const { agentSilent, timeout, wrongState, noDomain } = ErrorCode;
    if (hasCode(error, agentSilent, timeout, wrongState, noDomain)) return [];
    throw error;
  }
}

/** The IPv4 addresses of a running domain. */
export async function addressesOf(
  host: Host,
  domain: Domain,
  leases: Leases | undefined,
  request: Operation,
): Promise<string[]> {
  const xml = await ifPresent(host.call("domainGetXml", { domain }, request));
  const live = xml === undefined ? undefined : parseXml(xml);
  const nics = findAll(live, "devices/interface");
  if (nics.length === 0) return [];
  const found = leases ? await leased(nics, leases) : [];
  const hasAgent = findAll(live, "devices/channel/target").some(
    ({ attributes: { name, state } }) => name === "org.qemu.guest_agent.0" && state === "connected",
  );
  return found.length === 0 && hasAgent ? reported(host, domain, nics, request) : found;
}

/** Salt calls every address of a libvirt machine public, and users' `ssh_interface` relies on that. */
export async function addresses(
  client: Client,
  request: MachineRequest & { readonly spec?: Spec },
): Promise<Addresses> {
  const host = client.host();
  const domain = domainOf(request.machine);
  const leases = request.spec?.ip_source === "qemu-agent" ? undefined : leaseReader(host, request);
  const running = isRunning(await stateOf(host, domain, request));
  return { privateIps: [], publicIps: running ? await addressesOf(host, domain, leases, request) : [] };
}
