// The rest of a create. The settings may have been corrected since an earlier run defined the machine.
import { DriverError, isDriverError, type Machine, type MachineSpecRequest } from "@spindrift/core";
import { type Client, type Domain, openSession, type Session } from "../../api/index.ts";
import { find, remove, valueAt, type XmlElement } from "../../api/xml.ts";
import { growFirstDisk } from "../../model/disk/first.ts";
import { redefine, requireChangeable } from "../../model/domain/define.ts";
import { readMetadata } from "../../model/domain/metadata.ts";
import { ensureRunning, shutDown } from "../../model/domain/power.ts";
import { findDomain, readDefinition } from "../../model/domain/read.ts";
import { edited } from "../../model/edit.ts";
import { domainOf, requireMachine } from "../../model/machine.ts";
import { closeEntry } from "../../model/volume/journal.ts";
import { editHardware, interfaceFor, plugLike } from "./shared/definition.ts";
import { type Spec, sourceOf } from "./spec.ts";

type Request = MachineSpecRequest<Spec> & { readonly start: boolean };
type Edit = (definition: XmlElement) => void;

/** The edit that connects a machine whose spec names no network. Taking a wrong key out is a correction too. */
async function reconnection(session: Session, definition: XmlElement, spec: Spec): Promise<Edit | undefined> {
  // Another source says nothing about this machine's network, and takes a new machine anyway.
  if (readMetadata(definition).source !== sourceOf(spec).value) return undefined;
  if (!spec.base_domain) return (xml) => plugLike(xml, interfaceFor({ network: "default" }));
  const base = await findDomain(session, spec.base_domain);
  if (!base) return undefined;
  const model = find(await readDefinition(session, base), "devices/interface");
  return (xml) => (model ? plugLike(xml, model) : remove(xml, "devices/interface"));
}

async function correct(session: Session, domain: Domain, spec: Spec): Promise<void> {
  const definition = await readDefinition(session, domain);
  if (spec.disk_size) await growFirstDisk(session, domain, definition, spec.disk_size);
  const reconnect = spec.network || spec.bridge ? undefined : await reconnection(session, definition, spec);
  const edit: Edit = (xml) => {
    reconnect?.(xml);
    editHardware(xml, spec);
  };
  const { document, changed } = edited(definition, { edit });
  if (changed.length === 0) return;

  const network = valueAt(document, "devices/interface/source/@network");
  if (network) await session.call("networkLookupByName", { name: network });
  await requireChangeable(session, domain);
  session.progress("applying the corrected settings");
  // First, or a run that was killed in between would leave it running with what only looks corrected.
  await shutDown(session, domain);
  await redefine(session, domain, edit);
}

async function start(session: Session, domain: Domain): Promise<void> {
  try {
    await ensureRunning(session, domain);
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
  const session = openSession(client, request);
  const domain = domainOf(request.machine);
  await closeEntry(session, domain.uuid);
  await correct(session, domain, request.spec);
  if (request.start) await start(session, domain);
  return requireMachine(session, domain);
}
