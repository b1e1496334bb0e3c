// The functions that describe domains and their host, in Salt's shapes.
import type { Json, JsonObject } from "@spindrift/core";
import * as z from "zod";
import { type Domain, DomainXml, ListDomains, StatsFlag, StatsGroup } from "../api/rpc/index.ts";
import { find, findAll, parseXml, valueAt, type XmlElement } from "../api/xml.ts";
import { listDomains, requireDomain } from "../model/domain/read.ts";
import type { Declared } from "../model/edit.ts";
import { macOf } from "../model/hardware/interfaces.ts";
import { findVolumeAt, listPools, locate, type PoolFacts, readEach } from "../model/pool/read.ts";
import { name } from "../model/values.ts";
import { connectionArgs, type Functions, type Hypervisor, query } from "./define.ts";

/** By libvirt's number. */
const STATE_NAMES = [
  "running",
  "running",
  "running",
  "paused",
  "shutdown",
  "shutdown",
  "crashed",
  "suspended",
];
/** What Salt sets aside for the host itself. */
const HOST_MIB = 256;

async function readXml(hypervisor: Hypervisor, domain: Domain, flags = 0): Promise<XmlElement> {
  return parseXml(await hypervisor.call("domainGetXml", { domain, flags }));
}

async function disksOf(
  hypervisor: Hypervisor,
  document: XmlElement,
  pools: readonly PoolFacts[],
): Promise<JsonObject> {
  const disks: Record<string, Json> = {};
  for (const drive of findAll(document, "devices/disk")) {
    const location = locate(find(drive, "source"), pools);
    if (!location) continue;
    const found = await findVolumeAt(hypervisor, location);
    const pool = found?.volume.pool ?? valueAt(drive, "source/@pool");
    const volume = found?.volume.name ?? valueAt(drive, "source/@volume");
    const format = valueAt(drive, "driver/@type");
    disks[valueAt(drive, "target/@dev") ?? location] = {
      file: pool && volume ? `${pool}/${volume}` : location,
      type: drive.attributes.device ?? "disk",
      ...(format && { "file format": format }),
      ...(found && { "virtual size": found.capacity, "disk size": found.allocation }),
      ...(found?.backing && {
        "backing file": { file: found.backing.path, "file format": found.backing.format ?? null },
      }),
    };
  }
  return disks;
}

function nicsOf(definition: XmlElement): JsonObject {
  const describe = (found: XmlElement): JsonObject => {
    const values = { type: "@type", mac: "mac/@address", model: "model/@type", target: "target/@dev" };
    const entries = [
      ...Object.entries(values).map(([key, path]) => [key, valueAt(found, path)]),
      ...["source", "driver", "address", "virtualport"].map((key) => [key, find(found, key)?.attributes]),
    ];
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  };
  return Object.fromEntries(
    findAll(definition, "devices/interface").map((found) => [macOf(found), describe(found)]),
  );
}

function graphicsOf(document: XmlElement): JsonObject {
  const gaps = { autoport: "None", keymap: "None", listen: "None", port: "None", type: "None" };
  return { ...gaps, ...findAll(document, "devices/graphics").at(-1)?.attributes };
}

async function vmInfo(hypervisor: Hypervisor, only?: Declared<string>): Promise<JsonObject> {
  const domains = only ? [await requireDomain(hypervisor, only)] : await listDomains(hypervisor);
  const pools = await listPools(hypervisor);
  const entries = await readEach(domains, async (domain): Promise<[string, JsonObject]> => {
    const [info, document, definition] = await Promise.all([
      hypervisor.call("domainGetInfo", { domain }),
      readXml(hypervisor, domain),
      domain.id < 0 ? undefined : readXml(hypervisor, domain, DomainXml.persistent),
    ]);
    const events = ["on_crash", "on_reboot", "on_poweroff"].map((key) => [key, valueAt(document, key) ?? ""]);
    const facts = {
      cpu: info.vcpus,
      cputime: info.cpuTimeNs,
      mem: info.memoryKiB,
      maxMem: info.maxMemoryKiB,
      state: STATE_NAMES[info.state] ?? "unknown",
      uuid: domain.uuid,
      disks: await disksOf(hypervisor, document, pools),
      nics: nicsOf(definition ?? document),
      graphics: graphicsOf(document),
      loader: { path: valueAt(document, "os/loader") || "None", ...find(document, "os/loader")?.attributes },
    };
    return [domain.name, { ...facts, ...Object.fromEntries(events) }];
  });
  return Object.fromEntries(entries);
}

async function vmState(hypervisor: Hypervisor, only: Declared<string>): Promise<JsonObject> {
  const domains = only ? [await requireDomain(hypervisor, only)] : [];
  const records = await hypervisor.call("getAllDomainStats", {
    domains,
    groups: StatsGroup.state,
    flags: StatsFlag.noWait,
  });
  return Object.fromEntries(
    records
      .toSorted((a, b) => (a.domain.name < b.domain.name ? -1 : 1))
      .map(({ domain, stats }) => [domain.name, STATE_NAMES[Number(stats["state.state"])] ?? "unknown"]),
  );
}

async function nodeInfo(hypervisor: Hypervisor): Promise<JsonObject> {
  const node = await hypervisor.call("nodeGetInfo", {});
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

async function spare(hypervisor: Hypervisor): Promise<{ freecpu: number; freemem: number }> {
  const node = await hypervisor.call("nodeGetInfo", {});
  // Domain 0 is Xen's own host.
  const guests = (await listDomains(hypervisor, ListDomains.active)).filter(({ id }) => id > 0);
  const used = await readEach(guests, (domain) => hypervisor.call("domainGetInfo", { domain }));
  return {
    freecpu: used.reduce((left, { vcpus }) => left - vcpus, node.cpus),
    freemem: used.reduce(
      (left, { memoryKiB }) => left - memoryKiB / 1024,
      Math.floor(node.memoryKiB / 1024) - HOST_MIB,
    ),
  };
}

const onHost = z.object(connectionArgs);
const oneOrAll = z.object({ vm_: name.nullish(), ...connectionArgs });

const names = (doc: string, flags: number): Functions[string] =>
  query(doc, onHost, async (hypervisor) =>
    (await listDomains(hypervisor, flags)).map((domain) => domain.name),
  );

const about = (
  doc: string,
  describe: (hypervisor: Hypervisor, domain: Domain) => Promise<Json>,
): Functions[string] =>
  query(doc, z.object({ vm_: name, ...connectionArgs }), async (hypervisor, { vm_ }) =>
    describe(hypervisor, await requireDomain(hypervisor, vm_)),
  );

export const domainQueries: Functions = {
  "virt.list_domains": names("Lists all domains.", 0),
  "virt.list_active_vms": names("Lists the domains that are running or paused.", ListDomains.active),
  "virt.list_inactive_vms": names("Lists the domains that are off.", ListDomains.inactive),
  "virt.vm_state": {
    ...query("Gives the state of one domain, or of all.", oneOrAll, (hypervisor, { vm_ }) =>
      vmState(hypervisor, vm_),
    ),
    verbatim: true,
  },
  "virt.vm_info": query("Describes one domain, or all.", oneOrAll, (hypervisor, { vm_ }) =>
    vmInfo(hypervisor, vm_),
  ),
  "virt.get_xml": about("Gives a domain's XML, without its passwords.", (hypervisor, domain) =>
    hypervisor.call("domainGetXml", { domain }),
  ),
  "virt.get_disks": about("Describes a domain's disks, by target.", async (hypervisor, domain) =>
    disksOf(hypervisor, await readXml(hypervisor, domain), await listPools(hypervisor)),
  ),
  "virt.get_nics": about("Describes a domain's interfaces, by MAC address.", async (hypervisor, domain) =>
    nicsOf(await readXml(hypervisor, domain, DomainXml.persistent)),
  ),
  "virt.get_macs": about("Lists a domain's MAC addresses.", async (hypervisor, domain) =>
    Object.keys(nicsOf(await readXml(hypervisor, domain))),
  ),
  "virt.get_graphics": about("Describes a domain's display.", async (hypervisor, domain) =>
    graphicsOf(await readXml(hypervisor, domain)),
  ),
  "virt.node_info": query("Describes the host's CPUs and memory.", onHost, nodeInfo),
  "virt.freemem": query(
    "Gives the MiB of memory that no running domain has.",
    onHost,
    async (hypervisor) => (await spare(hypervisor)).freemem,
  ),
  "virt.freecpu": query(
    "Gives the number of CPUs that no running domain has.",
    onHost,
    async (hypervisor) => (await spare(hypervisor)).freecpu,
  ),
  "virt.full_info": query(
    "Gives freecpu, freemem, node_info and vm_info together.",
    onHost,
    async (hypervisor) => ({
      ...(await spare(hypervisor)),
      node_info: await nodeInfo(hypervisor),
      vm_info: await vmInfo(hypervisor),
    }),
  ),
};
