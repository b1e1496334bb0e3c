// Growing a disk and changing its type, both of which keep its data.
import { DriverError, type Operation } from "@spindrift/core";
import type { Client } from "../api/client.ts";
import { nameOf, same } from "../api/ids.ts";
import { write } from "../api/tasks.ts";
import type { Disk } from "../api/wire.ts";
import { type DiskShape, holdersOf, type Volume } from "../kinds/machine/shared/volumes.ts";
import { forgetDisk } from "./disks.ts";

export function isConvertible({ sku, zones }: Disk, to: string): boolean {
  const from = sku?.name ?? "";
  if (/^(Ultra|PremiumV2)/i.test(from) || /^Ultra/i.test(to)) return false;
  // A disk can be neither tied to a zone nor freed from one.
  return /_ZRS$/i.test(from) ? /_ZRS$/i.test(to) : !/_ZRS$/i.test(to) || zones.length === 0;
}

function lacking(disk: Disk, { sizeGb, storageType }: DiskShape): DiskShape | undefined {
  const shape = {
    sizeGb: sizeGb === disk.properties?.diskSizeGB ? undefined : sizeGb,
    storageType: same(storageType, disk.sku?.name) ? undefined : storageType,
  };
  return (shape.sizeGb ?? shape.storageType) === undefined ? undefined : shape;
}

/** Why a disk that exists cannot be made what its volume declares. Completes "The disk NAME …". */
export function whyMisshapen(disk: Disk, volume: DiskShape, holders = holdersOf(disk)): string | undefined {
  const shape = lacking(disk, volume);
  if (!shape) return undefined;
  const actual = disk.properties?.diskSizeGB ?? 0;
  if (shape.sizeGb && shape.sizeGb < actual) return `has ${actual} GB, and cannot shrink to ${shape.sizeGb}`;
  if (shape.storageType && !isConvertible(disk, shape.storageType))
    return `is ${disk.sku?.name}, and cannot become ${shape.storageType}`;
  const [holder] = holders;
  return holder && `has another size or type, and is in use by the VM ${nameOf(holder)}`;
}

export const MISSHAPEN_HINT = "Declare the size and type that it has, or give the volume another name.";

export async function reshape(
  client: Client,
  path: string,
  { sizeGb, storageType }: DiskShape,
  operation: Operation,
): Promise<void> {
  const body = { sku: storageType && { name: storageType }, properties: sizeGb && { diskSizeGB: sizeGb } };
  operation.progress(`changing the disk ${nameOf(path)}`);
  try {
    await write(client, `the change of ${nameOf(path)}`, { method: "PATCH", path, body }, operation);
  } finally {
    await forgetDisk(client, path);
  }
}

/** Gives disks that are about to be attached the size and type that their volumes declare. */
export async function fitVolumes(
  client: Client,
  volumes: readonly Volume[],
  operation: Operation,
): Promise<void> {
  const found = volumes.flatMap(({ disk, ...volume }) => (disk ? [{ disk, volume }] : []));
  for (const { disk, volume } of found) {
    const fault = whyMisshapen(disk, volume);
    if (fault) throw new DriverError("fatal", `The disk ${disk.name} ${fault}`, { hint: MISSHAPEN_HINT });
  }
  for (const { disk, volume } of found) {
    const shape = lacking(disk, volume);
    if (shape) await reshape(client, disk.id, shape, operation);
  }
}
