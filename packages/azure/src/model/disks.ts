// Managed disks: who has them, their tags, and the changes of size and type that keep their data.

import { describeError, isDriverError, type Operation } from "@spindrift/core";
import { cached } from "../api/cache.ts";
import { type Client, find } from "../api/client.ts";
import { fatal } from "../api/errors.ts";
import { byId, isAmong, nameOf, same } from "../api/ids.ts";
import { listAll } from "../api/lists.ts";
import { write } from "../api/tasks.ts";
import { type Disk, diskRecord, type Vm } from "../api/wire.ts";
import { ATTACHED_TAG, OWNER_TAG, tagOf, withTags } from "./tags.ts";
import { machineIdOf } from "./vm.ts";

export const findDisk = (client: Client, path: string, operation: Operation): Promise<Disk | undefined> =>
  find(client, path, diskRecord, operation);

/** The ids of the VMs that have the disk. */
export function attachedVms({ managedBy, managedByExtended }: Disk, except?: Vm): string[] {
  const ids = managedByExtended.length > 0 || !managedBy ? managedByExtended : [managedBy];
  return ids.filter((id) => !same(id, except?.id));
}

export const isShared = (disk: Disk): boolean => (disk.properties?.maxShares ?? 1) > 1;

export const attachersOf = (disk: Disk): string[] => tagOf(disk, ATTACHED_TAG)?.split(",") ?? [];

export const dataDiskIds = (vm: Vm): string[] =>
  vm.properties.storageProfile?.dataDisks.flatMap(({ managedDisk }) => managedDisk?.id ?? []) ?? [];

/** Salt tags nothing, but names a volume after its VM. */
export const isNamedAfter = (disk: Disk, vmName: string): boolean =>
  disk.name.toLowerCase().startsWith(`${vmName.toLowerCase()}-`);

/** The cache's key for the subscription's disks, which the machines of one listing share. */
export const DISKS_BY_ID = "disks by id";

/** One that the list lacks is read by itself. */
export async function listedDisk(
  client: Client,
  id: string,
  operation: Operation,
): Promise<Disk | undefined> {
  const listed = await cached(client, DISKS_BY_ID, operation, async (shared) =>
    byId((await listAll(client, "disks", diskRecord, shared)).items),
  );
  return listed.get(id.toLowerCase()) ?? findDisk(client, id, operation);
}

/** Takes a disk that has been written to off that list. */
async function forgetDisk({ cache }: Client, id: string): Promise<void> {
  const [listed] = await Promise.allSettled([cache.peek(DISKS_BY_ID)]);
  if (listed.status === "fulfilled" && listed.value instanceof Map) listed.value.delete(id.toLowerCase());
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
  const json = { tags: withTags(disk, { [name]: valueFor(disk) }) };
  await write(client, `the tagging of ${disk.name}`, { method: "PATCH", path, json }, operation);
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
  client.cache.forget("disks");
}

/** A shared disk's other machines stay listed for as long as they have it. */
function attachersWith(disk: Disk, vm: Vm): string {
  const others = attachedVms(disk, vm).map((id) => machineIdOf({ id, name: nameOf(id) }));
  const kept = attachersOf(disk).filter((id) => isAmong(id, others));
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

/** From this size on a disk takes no cache, and an attached one cannot be grown across it. */
export const LARGE_DISK_GB = 4096;

export interface SizeAndType {
  readonly sizeGb?: number | undefined;
  readonly storageType?: string | undefined;
}

export function isConvertible({ sku, zones }: Disk, to: string): boolean {
  const from = sku?.name ?? "";
  if (/^(Ultra|PremiumV2)/i.test(from) || /^Ultra/i.test(to)) return false;
  // A disk can be neither tied to a zone nor freed from one.
  return /_ZRS$/i.test(from) ? /_ZRS$/i.test(to) : !/_ZRS$/i.test(to) || zones.length === 0;
}

function lacking(disk: Disk, { sizeGb, storageType }: SizeAndType): SizeAndType | undefined {
  const shape = {
    sizeGb: sizeGb === disk.properties?.diskSizeGB ? undefined : sizeGb,
    storageType: same(storageType, disk.sku?.name) ? undefined : storageType,
  };
  return (shape.sizeGb ?? shape.storageType) === undefined ? undefined : shape;
}

/** Why a disk that exists cannot be made what its volume declares. Completes "The disk NAME …". */
export function whyUnmodifiable(
  disk: Disk,
  volume: SizeAndType,
  users = attachedVms(disk),
): string | undefined {
  const shape = lacking(disk, volume);
  if (!shape) return undefined;
  const actual = disk.properties?.diskSizeGB ?? 0;
  if (shape.sizeGb && shape.sizeGb < actual) return `has ${actual} GB, and cannot shrink to ${shape.sizeGb}`;
  if (shape.storageType && !isConvertible(disk, shape.storageType))
    return `is ${disk.sku?.name}, and cannot become ${shape.storageType}`;
  const [user] = users;
  return user && `has another size or type, and is in use by the VM ${nameOf(user)}`;
}

export const UNMODIFIABLE_HINT = "Declare the size and type that it has, or give the volume another name.";

export async function modifyDisk(
  client: Client,
  path: string,
  { sizeGb, storageType }: SizeAndType,
  operation: Operation,
): Promise<void> {
  const json = { sku: storageType && { name: storageType }, properties: sizeGb && { diskSizeGB: sizeGb } };
  operation.progress(`changing the disk ${nameOf(path)}`);
  try {
    await write(client, `the change of ${nameOf(path)}`, { method: "PATCH", path, json }, operation);
  } finally {
    await forgetDisk(client, path);
  }
}

/** Gives disks that are about to be attached the size and type that their volumes declare. */
export async function modifyVolumes(
  client: Client,
  volumes: readonly (SizeAndType & { readonly disk?: Disk | undefined })[],
  operation: Operation,
): Promise<void> {
  for (const { disk, ...volume } of volumes) {
    const fault = disk && whyUnmodifiable(disk, volume);
    if (fault) throw fatal(`The disk ${disk.name} ${fault}`, UNMODIFIABLE_HINT);
  }
  for (const { disk, ...volume } of volumes) {
    const shape = disk && lacking(disk, volume);
    if (shape) await modifyDisk(client, disk.id, shape, operation);
  }
}
