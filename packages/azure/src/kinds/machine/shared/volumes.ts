// A profile's volumes outlive their VM. A create attaches those that exist, and makes only the rest.
import {
  describeError,
  isDriverError,
  type Machine,
  type Operation,
  type SpecRequest,
} from "@spindrift/core";
import * as z from "zod";
import { share } from "../../../api/cache.ts";
import { type Client, find } from "../../../api/client.ts";
import { idIn, nameOf, regionOf, same } from "../../../api/ids.ts";
import { readAll } from "../../../api/lists.ts";
import { write } from "../../../api/tasks.ts";
import { type Disk, diskRecord, type Vm } from "../../../api/wire.ts";
import { forgetDisk } from "../../../model/disks.ts";
import { machineIdOf } from "../../../model/machine.ts";
import { ATTACHED_TAG, OWNER_TAG, ownerOf, tagOf, withTags } from "../../../model/tags.ts";
import type { Spec } from "../spec.ts";
import { ifAnswered } from "./findings.ts";

const TAGGED_DISKS = "tagged disks";

/** From this size on a disk takes no cache, and an attached one cannot be grown across it. */
export const LARGE_DISK_GB = 4096;

export interface DiskShape {
  readonly sizeGb?: number | undefined;
  readonly storageType?: string | undefined;
}

export interface Volume extends DiskShape {
  readonly lun: number;
  readonly name: string;
  /** The disk to attach, or else the one to make. */
  readonly id: string;
  /** Whether the profile says that the disk exists already. */
  readonly attach: boolean;
  readonly fromImage: boolean;
  readonly caching: string;
  /** Which of these the profile gives. The others are defaults, and are not compared. */
  readonly declared: Readonly<Record<"name" | "lun" | "caching", boolean>>;
  /** The disk, once it has been looked for and found. */
  readonly disk?: Disk | undefined;
}

type Request = SpecRequest<Spec> & { readonly predecessor?: Machine | undefined };

export function volumesOf(client: Client, vmName: string, spec: Spec): Volume[] {
  const { volumes = [] } = spec;
  const taken = new Set(volumes.flatMap(({ lun }) => lun ?? []));
  let next = 0;
  return volumes.map((volume) => {
    while (taken.has(next)) next++;
    const lun = volume.lun ?? next++;
    const given = typeof volume.attach === "string" ? volume.attach : volume.name;
    const id = idIn(client.group(spec.resource_group), "disks", given ?? `${vmName}-datadisk${lun}`);
    const caching = volume.caching ?? volume.host_caching;
    const sizeGb = volume.disk_size_gb ?? volume.logical_disk_size_in_gb ?? volume.size;
    return {
      lun,
      name: nameOf(id),
      id,
      attach: Boolean(volume.attach),
      fromImage: Boolean(volume.image),
      caching: caching ?? ((sizeGb ?? 0) < LARGE_DISK_GB ? "ReadOnly" : "None"),
      declared: { name: given !== undefined, lun: volume.lun !== undefined, caching: caching !== undefined },
      sizeGb,
      storageType: volume.storage_account_type ?? volume.managed_disk?.storage_account_type,
    };
  });
}

export const findDisk = (client: Client, path: string, operation: Operation): Promise<Disk | undefined> =>
  find(client, { path }, diskRecord, operation);

export function holdersOf({ managedBy, managedByExtended }: Disk): string[] {
  return managedByExtended.length > 0 || !managedBy ? managedByExtended : [managedBy];
}

const dataDiskIds = (vm: Vm): string[] =>
  vm.properties.storageProfile?.dataDisks.flatMap(({ managedDisk }) => managedDisk?.id ?? []) ?? [];

export const isShared = (disk: Disk): boolean => (disk.properties?.maxShares ?? 1) > 1;

/** Whether the disk is tagged as a volume of the machine to be made, or of the one that it replaces. */
export function isInherited(disk: Pick<Disk, "tags">, { name, spec, predecessor }: Request): boolean {
  const owner = ownerOf(disk);
  return (
    owner !== undefined && (same(owner, `${spec.resource_group}/${name}`) || same(owner, predecessor?.id))
  );
}

/** A volume stays in its old group when its machine moves to another. */
async function findMoved(
  client: Client,
  { name }: Volume,
  request: Request,
  old: Vm | undefined,
): Promise<Disk | undefined> {
  const held = old && dataDiskIds(old).find((id) => same(nameOf(id), name));
  if (held) return findDisk(client, held, request);
  async function read(shared: Operation): Promise<Disk[]> {
    const { items, gaps } = await readAll(client, "disks", diskRecord, shared);
    for (const { reason } of gaps)
      client.context.log.warn(`A volume in another group may be missed. ${reason}`);
    return items.filter((disk) => ownerOf(disk) !== undefined);
  }
  const tagged = await ifAnswered(
    client,
    "the disks of other groups",
    share(client, TAGGED_DISKS, read, z.array(diskRecord), request),
  );
  const moved = tagged?.find(
    (disk) => same(disk.name, name) && same(ownerOf(disk), `${request.spec.resource_group}/${request.name}`),
  );
  return moved && findDisk(client, moved.id, request);
}

/** The volume with its disk, if there is one. `old` is a VM that has yet to hand its volumes over. */
export async function locateVolume(
  client: Client,
  volume: Volume,
  request: Request,
  old?: Vm,
): Promise<Volume> {
  const here = await findDisk(client, volume.id, request);
  return {
    ...volume,
    disk: here ?? (volume.attach ? undefined : await findMoved(client, volume, request, old)),
  };
}

export function findVolumes(client: Client, request: Request, old?: Vm): Promise<Volume[]> {
  const volumes = volumesOf(client, request.name, request.spec);
  return Promise.all(volumes.map((volume) => locateVolume(client, volume, request, old)));
}

/** Why Azure would not attach this disk to such a VM even if it were free. Completes "The disk NAME …". */
export function whyUnattachable(disk: Disk, { location, zone }: Spec): string | undefined {
  if (regionOf(disk.location) !== location) return `is in ${regionOf(disk.location)}, not ${location}`;
  const spell = (one: string | undefined): string => (one ? `zone ${one}` : "no zone");
  const zoneRedundant = /_ZRS$/i.test(disk.sku?.name ?? "");
  if (!zoneRedundant && disk.zones[0] !== zone) return `is in ${spell(disk.zones[0])}, not ${spell(zone)}`;
  return /SAS|Upload/i.test(disk.properties?.diskState ?? "") ? "is being exported or uploaded" : undefined;
}

/** Why a disk that merely has a volume's name must not be taken for it. Completes "The disk NAME …". */
export function whyForeign(disk: Disk, request: Request): string | undefined {
  const [holder] = holdersOf(disk);
  if (holder) return `is attached to the VM ${nameOf(holder)}`;
  const owner = ownerOf(disk);
  return owner === undefined || isInherited(disk, request) ? undefined : `belongs to the VM ${owner}`;
}

async function setTag(
  client: Client,
  path: string,
  name: string,
  valueFor: (disk: Disk) => string,
  operation: Operation,
): Promise<void> {
  const disk = await findDisk(client, path, operation);
  if (!disk || same(tagOf(disk, name), valueFor(disk))) return;
  const body = { tags: withTags(disk, { [name]: valueFor(disk) }) };
  await write(client, `the tagging of ${disk.name}`, { method: "PATCH", path, body }, operation);
  await forgetDisk(client, path);
}

/** Makes a disk a volume of the machine that replaces its own in another group. */
export async function handOver(
  client: Client,
  path: string,
  owner: string,
  operation: Operation,
): Promise<void> {
  await setTag(client, path, OWNER_TAG, () => owner, operation);
  client.recent.delete(TAGGED_DISKS);
}

export const attachersOf = (disk: Disk): string[] => tagOf(disk, ATTACHED_TAG)?.split(",") ?? [];

/** A shared disk's other machines stay listed for as long as they have it. */
function attachersWith(disk: Disk, vm: Vm): string {
  const others = holdersOf(disk)
    .filter((id) => !same(id, vm.id))
    .map((id) => machineIdOf({ id, name: nameOf(id) }));
  const kept = attachersOf(disk).filter((id) => others.some((other) => same(id, other)));
  return [...kept, machineIdOf(vm)].sort().join();
}

/** Tags a disk as a volume of this VM. A failure loses nothing: at worst a later plan asks for `attach`. */
export async function claimDisk(
  client: Client,
  vm: Vm,
  path: string,
  operation: Operation,
  { attach = false } = {},
): Promise<void> {
  try {
    await (attach
      ? setTag(client, path, ATTACHED_TAG, (disk) => attachersWith(disk, vm), operation)
      : setTag(client, path, OWNER_TAG, () => machineIdOf(vm), operation));
  } catch (error) {
    if (!isDriverError(error, "fatal", "denied") || operation.signal.aborted) throw error;
    client.context.log.warn(
      `The disk ${nameOf(path)} could not be tagged as a volume of ${vm.name}: ${describeError(error)}`,
    );
  }
}

/** Whether a disk has the name of one of the volumes that the profile would make. */
export function isOwnVolume(client: Client, vm: Vm, spec: Spec, id: string): boolean {
  return volumesOf(client, vm.name, spec).some(({ attach, name }) => !attach && same(name, nameOf(id)));
}

/** Tags the disks of the profile's volumes now, since the VM may end without a destroy, or the profile drop one. */
export async function claimVolumes(
  client: Client,
  vm: Vm,
  request: Operation & { readonly spec: Spec },
): Promise<void> {
  const volumes = volumesOf(client, vm.name, request.spec);
  for (const id of dataDiskIds(vm)) {
    const volume = volumes.find((one) => (one.attach ? same(one.id, id) : same(one.name, nameOf(id))));
    if (volume) await claimDisk(client, vm, id, request, volume);
  }
}
