// What must hold before a machine is destroyed for another. A plain create can afford to find these out by failing.

import { DriverError, type Finding, isDriverError, type Machine } from "@spindrift/core";
import { ErrorCode, hasCode } from "../../../api/rpc/index.ts";
import type { Session } from "../../../api/session.ts";
import { findAll, valueAt, type XmlElement } from "../../../api/xml.ts";
import { doomedFiles, planRemoval, type Removal } from "../../../model/domain/removal.ts";
import { ceilingOf, sizeOf } from "../../../model/hardware/size.ts";
import { readOffer } from "../../../model/host.ts";
import type { VolumeFacts } from "../../../model/pool/read.ts";
import type { DomainRecord } from "../../../model/usage/refs.ts";
import { chainOf } from "../../../model/usage/scan.ts";
import { IMAGE_PREFIX } from "../../../model/volume/image-file.ts";
import type { Plan, PlannedDisk } from "../shared/plan.ts";

const MIB = 2 ** 20;

const refusal = (message: string, hint: string): DriverError => new DriverError("fatal", message, { hint });

const sourcesOf = (document: XmlElement | undefined, key: string): string[] =>
  findAll(document, "devices/interface/source").flatMap(({ attributes }) => attributes[key] ?? []);

async function requireHardware(session: Session, definition: XmlElement, { record }: Removal): Promise<void> {
  const [offered, node] = await Promise.all([
    readOffer(session, definition),
    session.call("nodeGetInfo", {}),
  ]);
  const [{ cpu }, { mem }] = [ceilingOf(definition), sizeOf(definition)];
  const most = Number(valueAt(offered, "vcpu/@max") ?? Infinity);
  if (cpu > most) throw refusal(`The host cannot give a machine ${cpu} CPUs`, `Set cpu to ${most} or less.`);
  const installed = Math.floor(node.memoryKiB / 1024);
  // A host that overcommits has shown how far it goes.
  if (mem > Math.max(installed, record.live ? sizeOf(record.live).mem : 0))
    throw refusal(`The host has only ${installed} MiB of memory, not ${mem}`, "Lower mem.");
  const firmware = findAll(offered, "os/enum").find(({ attributes }) => attributes.name === "firmware");
  const hasEfi = findAll(firmware, "value").some((value) => valueAt(value, "") === "efi");
  if (valueAt(definition, "os/@firmware") === "efi" && firmware && !hasEfi)
    throw refusal("The host has no UEFI firmware", "Install OVMF there, or leave efi out.");
}

export async function requireNetworks(session: Session, definition: XmlElement): Promise<void> {
  for (const name of sourcesOf(definition, "network")) {
    const network = await session.call("networkLookupByName", { name });
    if (!(await session.call("networkIsActive", { network })))
      throw refusal(`The network ${name} is not running`, "Start it with virsh net-start.");
  }
}

/** Not every host lets libvirt look a bridge up. */
async function checkBridge(session: Session, name: string): Promise<Finding[]> {
  try {
    await session.call("interfaceLookupByName", { name });
    return [];
  } catch (error) {
    if (hasCode(error, ErrorCode.noInterface))
      throw refusal(
        `There is no bridge ${name} on ${session.host.label}`,
        "Correct bridge, or make it there.",
      );
    if (!isDriverError(error, "fatal", "unsupported", "denied")) throw error;
    const message = `libvirt cannot say whether the bridge ${name} exists: ${error.message}`;
    return [{ severity: "warning", key: "bridge", message }];
  }
}

/** A bridge exists if a running domain is on it. */
export async function checkBridges(
  session: Session,
  definition: XmlElement,
  records: readonly DomainRecord[],
): Promise<Finding[]> {
  const inUse = records.flatMap(({ live }) => sourcesOf(live, "bridge"));
  const unknown = sourcesOf(definition, "bridge").filter((bridge) => !inUse.includes(bridge));
  return (await Promise.all(unknown.map((name) => checkBridge(session, name)))).flat();
}

function bytesFor({ from, storage, overlay, capacity }: PlannedDisk, { survey }: Removal): number {
  if (storage.holds === "block") return capacity;
  if (!("volume" in from)) {
    const isCopy = ({ volume, physical }: VolumeFacts): boolean =>
      volume.pool === storage.pool.name && volume.name.startsWith(IMAGE_PREFIX) && physical === from.size;
    return ([...survey.volumes.values()].some(isCopy) ? 0 : from.size) + (overlay ? 0 : from.size);
  }
  if (overlay) return 0;
  const used = chainOf(survey, [from.path]).map((layer) => survey.volumes.get(layer)?.allocation ?? 0);
  return Math.min(from.capacity, sum(used));
}

const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);

async function requireRoom(session: Session, { disks }: Plan, old: Removal): Promise<void> {
  const doomed = doomedFiles(old).flatMap((location) => old.survey.volumes.get(location) ?? []);
  for (const [name, pool] of new Map(disks.map(({ storage }) => [storage.pool.name, storage.pool]))) {
    const needed = sum(disks.map((disk) => (disk.storage.pool.name === name ? bytesFor(disk, old) : 0)));
    const freed = sum(doomed.map(({ volume, allocation }) => (volume.pool === name ? allocation : 0)));
    const room = (await session.call("poolGetInfo", { pool })).available + freed;
    if (needed <= room) continue;
    throw refusal(
      `The pool ${name} has room for ${Math.floor(room / MIB)} MiB, and the new disks take ${Math.ceil(needed / MIB)}`,
      "Make room, and run virsh pool-refresh.",
    );
  }
}

/** Throws if the plan cannot be carried out, or its machine started, once `predecessor` is gone. */
export async function proveReplacement(
  session: Session,
  plan: Plan,
  predecessor: Machine,
): Promise<Finding[]> {
  const { name } = predecessor;
  const old = await planRemoval(session, predecessor.id, "made");
  if (!old) return [];
  const sources = plan.disks.flatMap(({ from }) => ("volume" in from ? from.path : []));
  const lost = chainOf(old.survey, sources).find((layer) => doomedFiles(old).includes(layer));
  if (lost)
    throw refusal(`The new machine is made from ${lost}, which goes with ${name}`, "Copy that volume first.");
  await requireHardware(session, plan.definition, old);
  await requireNetworks(session, plan.definition);
  await requireRoom(session, plan, old);
  return checkBridges(session, plan.definition, old.survey.records);
}
