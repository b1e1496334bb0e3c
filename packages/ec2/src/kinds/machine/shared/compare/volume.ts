// One volume against what is declared of it.
import { DriverError, type Json } from "@spindrift/core";
import type { Client, Place } from "../../../../api/client.ts";
import * as wire from "../../../../api/wire.ts";
import { type DeclaredDisk, type EBS_KEYS, fieldOf, isKeyAlias } from "./declared-disks.ts";
import { type Difference, differ, type Mend, REPLACE, type Subject, tagDifferences } from "./difference.ts";

async function encryptsByDefault(client: Client, at: Place): Promise<boolean> {
  const [reply] = await client.lookUp(at, { action: "GetEbsEncryptionByDefault" }, {});
  return wire.parse(wire.encryptionDefault, reply, "The account's encryption setting").ebsEncryptionByDefault;
}

/** What no change in place can mend. */
export async function lastingDifferences(
  client: Client,
  at: Place,
  disk: DeclaredDisk,
  volume: wire.Volume,
): Promise<Difference[]> {
  const { size, snapshot, encrypted, kmskeyid } = disk;
  const lasting = (key: keyof typeof EBS_KEYS, from: Json | undefined, to: Json | undefined): Difference[] =>
    differ(fieldOf(disk, key), from, to, REPLACE);
  // The account or the snapshot may encrypt a volume whatever was asked, and a new one would be no different.
  const forced =
    encrypted === false &&
    volume.encrypted &&
    (snapshot !== undefined || (await encryptsByDefault(client, at)));
  const sameKey = isKeyAlias(kmskeyid) || volume.kmsKeyId?.endsWith(`/${kmskeyid}`);
  return [
    ...(Number(size) < Number(volume.size) ? lasting("size", Number(volume.size), size) : []),
    ...lasting("snapshot", volume.snapshotId, snapshot),
    ...(forced ? [] : lasting("encrypted", volume.encrypted, encrypted)),
    ...(sameKey ? [] : lasting("kmskeyid", volume.kmsKeyId, kmskeyid)),
  ];
}

/** A new machine would be given the same volume. */
export function givenVolumeError({ volume_id }: DeclaredDisk, { field, from, to }: Difference): DriverError {
  return new DriverError(
    "fatal",
    `${field} is ${to}, but the volume ${volume_id} has ${from}, which cannot be changed`,
    {
      hint: "Remove that key, or name another volume.",
    },
  );
}

export async function volumeDifferences(
  subject: Subject,
  disk: DeclaredDisk,
  volume: wire.Volume,
): Promise<Difference[]> {
  const { client, at } = subject;
  const { volumeId: id, tagSet } = volume;
  const lasting = await lastingDifferences(client, at, disk, volume);
  if (disk.volume_id && lasting[0]) throw givenVolumeError(disk, lasting[0]);

  const type = disk.type?.toLowerCase();
  // One request for all, since EC2 refuses a second until the first is complete, which may take hours.
  const mend: Mend = (fields) => {
    const has = (key: keyof typeof EBS_KEYS): boolean => fields.has(fieldOf(disk, key));
    return client.ec2(at, "ModifyVolume", {
      VolumeId: id,
      Size: has("size") ? disk.size : undefined,
      VolumeType: has("type") ? type : undefined,
      Iops: has("iops") || has("type") ? disk.iops : undefined,
      Throughput: has("throughput") || has("type") ? disk.throughput : undefined,
    });
  };
  const figure = (key: "size" | "iops" | "throughput"): Difference[] =>
    differ(fieldOf(disk, key), volume[key] === undefined ? null : Number(volume[key]), disk[key], { mend });
  return [
    ...lasting,
    ...(Number(disk.size) > Number(volume.size) ? figure("size") : []),
    ...differ(fieldOf(disk, "type"), volume.volumeType, type, { mend }),
    ...figure("iops"),
    ...figure("throughput"),
    ...tagDifferences(subject, fieldOf(disk, "tags"), { id, tagSet }, disk.tags),
  ];
}
