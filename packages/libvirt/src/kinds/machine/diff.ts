import { type Change, DriverError, type MachineSpecRequest } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { DomainXml } from "../../api/rpc/index.ts";
import { openSession, type Session } from "../../api/session.ts";
import { findAll, parseXml, valueAt, type XmlElement } from "../../api/xml.ts";
import { redefine, requireAwake, requireChangeable } from "../../model/domain/define.ts";
import { readDefinition } from "../../model/domain/power.ts";
import { ceilingOf, resize, sizeOf } from "../../model/hardware/size.ts";
import { readOffer } from "../../model/host.ts";
import { requireNoClones } from "../../model/usage/bases.ts";
import { readRecords } from "../../model/usage/refs.ts";
import { checkBridges, requireNetworks } from "./check/replacement.ts";
import { diskChanges, growFirstDisk } from "./diff/disk.ts";
import { sourceChanges } from "./diff/source.ts";
import { connectInterface, hasEfi, setHypervisor } from "./shared/definition.ts";
import { domainOf } from "./shared/identity.ts";
import type { Spec } from "./spec.ts";

type Request = MachineSpecRequest<Spec>;

/** The keys that `update` writes to the definition. */
const HARDWARE = ["cpu", "mem", "network", "bridge", "vm_type"] as const;
type Hardware = Pick<Spec, (typeof HARDWARE)[number]>;

function hardwareOf(document: XmlElement): Record<keyof Hardware, string | number | null> {
  const [first] = findAll(document, "devices/interface");
  const network = valueAt(first, "source/@network") ?? null;
  // A running interface on a network also shows that network's bridge.
  const bridge = network ? null : (valueAt(first, "source/@bridge") ?? null);
  return { ...sizeOf(document), network, bridge, vm_type: document.attributes.type ?? null };
}

function editHardware(definition: XmlElement, wanted: Hardware): void {
  resize(definition, wanted);
  connectInterface(definition, wanted);
  setHypervisor(definition, wanted.vm_type);
}

/** Each is reported until the machine runs with it. */
function hardwareChanges(definition: XmlElement, live: XmlElement | undefined, spec: Spec): Change[] {
  const defined = hardwareOf(definition);
  const running = hardwareOf(live ?? definition);
  // The balloon moves a guest's current memory about, so only a different ceiling shows that a restart is due.
  if (live && ceilingOf(live).mem === ceilingOf(definition).mem) running.mem = defined.mem;
  return HARDWARE.flatMap((field) => {
    const to = spec[field];
    const from = defined[field] === to ? running[field] : defined[field];
    return to === undefined || from === to ? [] : [{ field, from, to, ...(live && { needs: "restart" }) }];
  });
}

/** Refuses now what would otherwise fail after the machine had been stopped for it. */
async function proveHardware(
  session: Session,
  edited: XmlElement,
  changes: readonly Change[],
  active: boolean,
): Promise<void> {
  for (const { field, to } of changes) {
    if (field === "vm_type") await readOffer(session, edited);
    if (field === "network") await session.call("networkLookupByName", { name: String(to) });
    if (field === "network" && active) await requireNetworks(session, edited);
    if (field === "bridge" && active)
      for (const { message } of await checkBridges(session, edited, await readRecords(session)))
        session.context.log.warn(message);
  }
  if (active) await requireNoClones(session, edited);
}

export async function diff(client: Client, request: Request): Promise<Change[]> {
  const session = openSession(client, request);
  const { spec } = request;
  const domain = domainOf(request.machine);
  const current = parseXml(await session.call("domainGetXml", { domain }));
  // Only a running domain has an id, and a second document.
  const live = current.attributes.id === undefined ? undefined : current;
  const definition = live
    ? parseXml(await session.call("domainGetXml", { domain, flags: DomainXml.persistent }))
    : current;

  const hardware = hardwareChanges(definition, live, spec);
  const changes = [
    ...hardware,
    ...(await sourceChanges(session, definition, spec)),
    ...(await diskChanges(session, domain, definition, spec)),
  ];
  // The guest's disk was prepared for one kind of firmware, and would not boot with the other.
  if (spec.efi !== undefined && spec.efi !== hasEfi(definition))
    changes.push({ field: "efi", from: !spec.efi, to: spec.efi, needs: "replace" });

  editHardware(definition, spec);
  if (changes.length === 0 || changes.some(({ needs }) => needs === "replace")) return changes;
  await (hardware.length > 0 ? requireChangeable : requireAwake)(session.host, domain, request);
  if (hardware.length > 0) await proveHardware(session, definition, hardware, live !== undefined);
  return changes;
}

export async function update(
  client: Client,
  request: Request & { readonly changes: readonly Change[] },
): Promise<void> {
  const domain = domainOf(request.machine);
  const wanted: Hardware = {};
  let gibibytes: number | undefined;
  for (const { field, to } of request.changes) {
    if (field === "cpu" || field === "mem") wanted[field] = Number(to);
    else if (field === "network" || field === "bridge") wanted[field] = String(to);
    else if (field === "vm_type") wanted[field] = to === "kvm" ? to : "qemu";
    else if (field === "disk_size") gibibytes = Number(to);
    else throw new DriverError("unsupported", `Changing ${field} takes a new machine`);
  }
  await redefine(client, domain, request, (definition) => editHardware(definition, wanted));
  if (gibibytes === undefined) return;
  const definition = await readDefinition(client.host(), domain, request);
  await growFirstDisk(openSession(client, request), domain, definition, gibibytes);
}
