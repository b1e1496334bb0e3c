// Growing a disk and changing its type, both of which keep its data.

import type { Operation } from "@spindrift/core";
import type { Client } from "../api/client.ts";
import { fatal } from "../api/errors.ts";
import { nameOf, same } from "../api/ids.ts";
import { write } from "../api/tasks.ts";
import type { Disk } from "../api/wire.ts";
import { attachedVms, forgetDisk } from "./disks.ts";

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
