// What must hold before a machine is destroyed for another. A plain create can afford to find these out by failing.
import type { Finding, Machine } from "@spindrift/core";
import { fatal, type Session } from "../../../api/index.ts";
import { findAll, valueAt, type XmlElement } from "../../../api/xml.ts";
import { filesToDelete, planRemoval, type Removal } from "../../../model/domain/removal.ts";
import { ceilingOf, sizeOf } from "../../../model/hardware/size.ts";
import { readDomainCapabilities } from "../../../model/host.ts";
import { checkBridges, requireNetworks } from "../../../model/network/checks.ts";
import { chainOf } from "../../../model/usage/scan.ts";
import { MIB } from "../../../model/values.ts";
import { IMAGE_PREFIX } from "../../../model/volume/image-file.ts";
import type { VolumeInfo } from "../../../model/volume/read.ts";
import type { CreatePlan, PlannedDisk } from "../shared/plan.ts";

async function requireHardware(session: Session, definition: XmlElement, { record }: Removal): Promise<void> {
  const [offered, node] = await Promise.all([
    readDomainCapabilities(session, definition),
    session.call("nodeGetInfo", {}),
  ]);
  const [{ cpu }, { mem }] = [ceilingOf(definition), sizeOf(definition)];
  const most = Number(valueAt(offered, "vcpu/@max") ?? Infinity);
  if (cpu > most) throw fatal(`The host cannot give a machine ${cpu} CPUs`, `Set cpu to ${most} or less.`);
  const installed = Math.floor(node.memoryKiB / 1024);
  // A host that overcommits has shown how far it goes.
  if (mem > Math.max(installed, record.live ? sizeOf(record.live).mem : 0))
    throw fatal(`The host has only ${installed} MiB of memory, not ${mem}`, "Lower mem.");
  const firmware = findAll(offered, "os/enum").find(({ attributes }) => attributes.name === "firmware");
  const hasEfi = findAll(firmware, "value").some((value) => valueAt(value, "") === "efi");
  if (valueAt(definition, "os/@firmware") === "efi" && firmware && !hasEfi)
    throw fatal("The host has no UEFI firmware", "Install OVMF there, or leave efi out.");
}

function bytesFor({ from, target, overlay, capacity }: PlannedDisk, { scan }: Removal): number {
  if (target.volumeType === "block") return capacity;
  if (!("volume" in from)) {
    const isCopy = ({ volume, physical }: VolumeInfo): boolean =>
      volume.pool === target.pool.name && volume.name.startsWith(IMAGE_PREFIX) && physical === from.size;
    return ([...scan.volumes.values()].some(isCopy) ? 0 : from.size) + (overlay ? 0 : from.size);
  }
  if (overlay) return 0;
  const used = chainOf(scan, [from.path]).map((layer) => scan.volumes.get(layer)?.allocation ?? 0);
  return Math.min(from.capacity, sum(used));
}

const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);

async function requireRoom(session: Session, { disks }: CreatePlan, old: Removal): Promise<void> {
  const doomed = filesToDelete(old).flatMap((location) => old.scan.volumes.get(location) ?? []);
  for (const [name, pool] of new Map(disks.map(({ target }) => [target.pool.name, target.pool]))) {
    const needed = sum(disks.map((disk) => (disk.target.pool.name === name ? bytesFor(disk, old) : 0)));
    const freed = sum(doomed.map(({ volume, allocation }) => (volume.pool === name ? allocation : 0)));
    const room = (await session.call("poolGetInfo", { pool })).available + freed;
    if (needed <= room) continue;
    throw fatal(
      `The pool ${name} has room for ${Math.floor(room / MIB)} MiB, and the new disks take ${Math.ceil(needed / MIB)}`,
      "Make room, and run virsh pool-refresh.",
    );
  }
}

/** Throws if the plan cannot be carried out, or its machine started, once `predecessor` is gone. */
export async function verifyReplacement(
  session: Session,
  plan: CreatePlan,
  predecessor: Machine,
): Promise<Finding[]> {
  const { name } = predecessor;
  const old = await planRemoval(session, predecessor.id, "made");
  if (!old) return [];
  const sources = plan.disks.flatMap(({ from }) => ("volume" in from ? from.path : []));
  const lost = chainOf(old.scan, sources).find((layer) => filesToDelete(old).includes(layer));
  if (lost)
    throw fatal(`The new machine is made from ${lost}, which goes with ${name}`, "Copy that volume first.");
  await requireHardware(session, plan.definition, old);
  await requireNetworks(session, plan.definition);
  await requireRoom(session, plan, old);
  return checkBridges(session, plan.definition, old.scan.records);
}
