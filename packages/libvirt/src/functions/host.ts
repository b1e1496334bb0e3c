// The functions that describe the host, in Salt's shapes, and its grains.
import type { JsonObject, Operation } from "@spindrift/core";
import { type Client, ListDomains, openSession, readEach, type Session } from "../api/index.ts";
import { listDomains } from "../model/domain/read.ts";
import { type Functions, query } from "./define.ts";
import { vmInfo } from "./domain-info.ts";

/** What Salt sets aside for the host itself. */
const HOST_MIB = 256;

/** libvirt writes 9.0.1 as 9000001. */
function dotted(version: number): string {
  return [Math.floor(version / 1e6), Math.floor(version / 1e3) % 1e3, version % 1e3].join(".");
}

/** Under the names that a Salt minion on the host would use, where there is one. */
export async function grains(client: Client, request: Operation): Promise<JsonObject> {
  const session = openSession(client, request);
  const [hostname, hypervisor, version, node] = await Promise.all([
    session.call("connectGetHostname", {}),
    session.call("connectGetType", {}),
    session.call("connectGetLibVersion", {}),
    session.call("nodeGetInfo", {}),
  ]);
  return {
    host: hostname.split(".")[0] ?? hostname,
    fqdn: hostname,
    cpuarch: node.model,
    num_cpus: node.cpus,
    mem_total: Math.floor(node.memoryKiB / 1024),
    hypervisor,
    libvirt_version: dotted(version),
  };
}

async function nodeInfo(session: Session): Promise<JsonObject> {
  const node = await session.call("nodeGetInfo", {});
  return {
    cpus: node.cpus,
    cpucores: node.cores,
    cputhreads: node.threads,
    cpumhz: node.mhz,
    cpumodel: node.model,
    sockets: node.sockets,
    numanodes: node.nodes,
    phymemory: Math.floor(node.memoryKiB / 1024),
  };
}

async function spare(session: Session): Promise<{ freecpu: number; freemem: number }> {
  const node = await session.call("nodeGetInfo", {});
  // Domain 0 is Xen's own host.
  const guests = (await listDomains(session, ListDomains.active)).filter(({ id }) => id > 0);
  const used = await readEach(guests, (domain) => session.call("domainGetInfo", { domain }));
  const left = { freecpu: node.cpus, freemem: Math.floor(node.memoryKiB / 1024) - HOST_MIB };
  for (const { vcpus, memoryKiB } of used) {
    left.freecpu -= vcpus;
    left.freemem -= memoryKiB / 1024;
  }
  return left;
}

const free = (doc: string, key: "freecpu" | "freemem"): Functions[string] =>
  query(doc, {}, async (session) => (await spare(session))[key]);

export const hostFunctions: Functions = {
  "virt.node_info": query("Describes the host's CPUs and memory.", {}, nodeInfo),
  "virt.freemem": free("Gives the MiB of memory that no running domain has.", "freemem"),
  "virt.freecpu": free("Gives the number of CPUs that no running domain has.", "freecpu"),
  "virt.full_info": query("Gives freecpu, freemem, node_info and vm_info together.", {}, async (session) => ({
    ...(await spare(session)),
    node_info: await nodeInfo(session),
    vm_info: await vmInfo(session),
  })),
};
