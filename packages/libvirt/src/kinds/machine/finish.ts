// The rest of a create. The settings may have been corrected since an earlier run defined the machine.
import { DriverError, isDriverError, type Machine, type MachineSpecRequest } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import type { Domain, Host } from "../../api/rpc/index.ts";
import { openSession } from "../../api/session.ts";
import { find, remove, serializeXml, valueAt, type XmlElement } from "../../api/xml.ts";
import { redefine, requireChangeable } from "../../model/domain/define.ts";
import { readStored } from "../../model/domain/metadata.ts";
import { ensureRunning, findDomain, readDefinition, shutDown } from "../../model/domain/power.ts";
import { resize } from "../../model/hardware/size.ts";
import { closeEntry } from "../../model/volume/journal.ts";
import { growFirstDisk } from "./diff/disk.ts";
import { readExisting } from "./list.ts";
import { connectInterface, interfaceFor, plugLike, setHypervisor } from "./shared/definition.ts";
import { domainOf } from "./shared/identity.ts";
import { type Spec, sourceOf } from "./spec.ts";

type Request = MachineSpecRequest<Spec> & { readonly start: boolean };
type Edit = (definition: XmlElement) => void;

/** The edit that connects a machine as a create would now. Taking a wrong key out is a correction too. */
async function reconnection(host: Host, definition: XmlElement, request: Request): Promise<Edit> {
  const { spec } = request;
  if (spec.network || spec.bridge) return (edited) => connectInterface(edited, spec);
  // Another source says nothing about this machine's network, and takes a new machine anyway.
  if (readStored(definition).source !== sourceOf(spec).value) return () => undefined;
  if (!spec.base_domain) return (edited) => plugLike(edited, interfaceFor({ network: "default" }));
  const base = await findDomain(host, spec.base_domain, request);
  if (!base) return () => undefined;
  const model = find(await readDefinition(host, base, request), "devices/interface");
  return (edited) => (model ? plugLike(edited, model) : remove(edited, "devices/interface"));
}

async function correct(client: Client, domain: Domain, request: Request): Promise<void> {
  const host = client.host();
  const definition = await readDefinition(host, domain, request);
  const { disk_size } = request.spec;
  if (disk_size) await growFirstDisk(openSession(client, request), domain, definition, disk_size);
  const reconnect = await reconnection(host, definition, request);
  const edit: Edit = (edited) => {
    reconnect(edited);
    resize(edited, request.spec);
    setHypervisor(edited, request.spec.vm_type);
  };
  const before = serializeXml(definition);
  edit(definition);
  if (serializeXml(definition) === before) return;

  const network = valueAt(definition, "devices/interface/source/@network");
  if (network) await host.call("networkLookupByName", { name: network }, request);
  await requireChangeable(host, domain, request);
  request.progress("applying the corrected settings");
  // First, or a run that was killed in between would leave it running with what only looks corrected.
  await shutDown(host, domain, request);
  await redefine(client, domain, request, edit);
}

async function start(host: Host, domain: Domain, request: Request): Promise<void> {
  try {
    await ensureRunning(host, domain, request);
  } catch (cause) {
    if (!isDriverError(cause, "fatal", "not-found", "unsupported") || cause.hint) throw cause;
    throw new DriverError(cause.kind, `${domain.name} did not start: ${cause.message}`, {
      code: cause.code,
      hint: `Correct the host, or network, bridge, vm_type, cpu or mem, and run this again. Any other setting takes --replace ${domain.name}.`,
      cause,
    });
  }
}

export async function finish(client: Client, request: Request): Promise<Machine> {
  const host = client.host();
  const domain = domainOf(request.machine);
  await closeEntry(host, domain.uuid, request);
  await correct(client, domain, request);
  if (request.start) await start(host, domain, request);
  return readExisting(client, domain, request);
}
