import type { JsonObject, Operation } from "@spindrift/core";
import type { Client } from "../api/client.ts";
import type { Session } from "../api/session.ts";
import { parseXml, valueAt, type XmlElement } from "../api/xml.ts";

export async function ping(client: Client, request: Operation): Promise<void> {
  await client.host().call("connectGetLibVersion", {}, request);
}

/** libvirt writes 9.0.1 as 9000001. */
function dotted(version: number): string {
  return [Math.floor(version / 1e6), Math.floor(version / 1e3) % 1e3, version % 1e3].join(".");
}

/** What the provider's host can run. It is asked once. */
export function capabilities(client: Client, request: Operation): Promise<XmlElement> {
  return client.once("capabilities", request.signal, async () =>
    parseXml(await client.host().call("connectGetCapabilities", {}, request)),
  );
}

/** Under the names that a Salt minion on the host would use, where there is one. */
export async function grains(client: Client, request: Operation): Promise<JsonObject> {
  const host = client.host();
  const [hostname, hypervisor, version, node] = await Promise.all([
    host.call("connectGetHostname", {}, request),
    host.call("connectGetType", {}, request),
    host.call("connectGetLibVersion", {}, request),
    host.call("nodeGetInfo", {}, request),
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

/** What the host can give a domain like this one. libvirt refuses an emulator, a machine type or a hypervisor that it lacks. */
export async function readOffer(session: Session, definition: XmlElement): Promise<XmlElement> {
  return parseXml(
    await session.call("connectGetDomainCapabilities", {
      emulator: valueAt(definition, "devices/emulator"),
      arch: valueAt(definition, "os/type/@arch"),
      machine: valueAt(definition, "os/type/@machine"),
      type: definition.attributes.type,
    }),
  );
}
