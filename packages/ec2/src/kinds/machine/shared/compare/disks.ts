// Which disks an instance has, and which of them go with it.
import { randomUUID } from "node:crypto";
import { DriverError } from "@spindrift/core";
import type * as wire from "../../../../api/wire.ts";
import { type Disk, disksOf, mayBeUnasked } from "../../../../model/disks.ts";
import { findVolume, holdersOf } from "../../../../model/ownership.ts";
import { DELETE_TAG } from "../../../../model/tags.ts";
import { attachGiven, detachVolume, ensureVolumes, setFate } from "../../../../model/volumes.ts";
import { bareDevice } from "../../spec.ts";
import {
  type DeclaredDisk,
  type DiskSettings,
  declaredDisks,
  mappingField,
  unreportedParams,
} from "./declared-disks.ts";
import { type Difference, differ, REPLACE, type Subject } from "./difference.ts";
import { attachedVolume, imageOf } from "./related.ts";
import { givenVolumeError, lastingDifferences, volumeDifferences } from "./volume.ts";

export const sameDevice = (a: { readonly device: string }, b: { readonly device: string }): boolean =>
  bareDevice(a.device) === bareDevice(b.device);

async function volumeOf(subject: Subject, { volumeId }: Disk): Promise<wire.Volume> {
  const volume =
    (await attachedVolume(subject, volumeId)) ?? (await findVolume(subject.client, subject.at, volumeId));
  if (volume) return volume;
  throw new DriverError(
    "passing",
    `EC2 does not list ${volumeId}, which ${subject.instance.machine.name} has`,
  );
}

async function requireAttachable(
  { client, at, instance }: Subject,
  disk: DeclaredDisk,
  id: string,
): Promise<void> {
  const volume = await findVolume(client, at, id);
  if (!volume) throw new DriverError("fatal", `There is no volume "${id}" in ${at.region}`);
  const holder = holdersOf(volume).find((one) => one !== instance.instanceId);
  if (holder && !volume.multiAttachEnabled)
    throw new DriverError("fatal", `The volume ${id} is attached to ${holder}`, {
      hint: "Detach it there first.",
    });
  const zone = instance.placement?.availabilityZone;
  if (volume.availabilityZone !== zone) {
    throw new DriverError(
      "fatal",
      `The volume ${id} is in ${volume.availabilityZone}, and ${instance.machine.name} in ${zone}`,
      {
        hint: "Use a snapshot of the volume, or replace the machine.",
      },
    );
  }
  const [fault] = await lastingDifferences(client, at, disk, volume);
  if (fault) throw givenVolumeError(disk, fault);
}

/** The volume that it displaces is detached and kept, and only from a stopped guest. */
function attachment(
  subject: Subject,
  disk: DeclaredDisk,
  id: string,
  present: Disk | undefined,
): Difference[] {
  const { client, at, instance } = subject;
  const { instanceId } = instance;
  const { field, device } = disk;
  const from = present?.volumeId;
  if (disksOf(instance).some(({ volumeId }) => volumeId === id)) return differ(field, from, id, REPLACE);
  return differ(field, from, id, {
    needs: present && "restart",
    verify: () => requireAttachable(subject, disk, id),
    async mend() {
      if (from) await detachVolume(client, at, instanceId, from);
      await attachGiven(client, at, { instanceId, id, device });
    },
  });
}

function addition(
  { client, at, instance }: Subject,
  disk: DeclaredDisk,
  settings: DiskSettings,
): Difference[] {
  const { field, mapping, size, snapshot } = disk;
  const to = size === undefined ? (snapshot ?? "as the image has it") : `${size} GiB`;
  if (!(size ?? snapshot) || (mapping && unreportedParams(mapping).length > 0))
    return differ(field, null, to, REPLACE);
  // A token that had been used would bring back a volume that has since been detached.
  const plan = {
    volumes: [disk],
    deleteOnTermination: disk.goes ?? settings.del_all_vols_on_destroy,
    occasion: randomUUID(),
  };
  return differ(field, null, to, { mend: () => ensureVolumes(client, at, instance, plan) });
}

async function declaredDifferences(
  subject: Subject,
  disk: DeclaredDisk,
  settings: DiskSettings,
): Promise<Difference[]> {
  const present = disksOf(subject.instance).find((one) => sameDevice(one, disk));
  const mapped = declaredDisks(settings).some((one) => one.mapping && sameDevice(one, disk));
  if (!disk.mapping && (present?.root || mapped)) {
    const by = mapped ? "block_device_mappings" : "the root volume";
    throw new DriverError("fatal", `The device ${disk.device} in volumes is taken by ${by}`, {
      hint: "Choose another device, or describe that disk in block_device_mappings alone.",
    });
  }
  if (disk.volume_id && disk.volume_id !== present?.volumeId)
    return attachment(subject, disk, disk.volume_id, present);
  if (!present) return addition(subject, disk, settings);
  const { size, type, iops, throughput, snapshot, encrypted, kmskeyid, tags } = disk;
  if ((size ?? type ?? iops ?? throughput ?? snapshot ?? encrypted ?? kmskeyid ?? tags) === undefined)
    return [];
  return volumeDifferences(subject, disk, await volumeOf(subject, present));
}

/** The field that decides whether the disk goes with the instance, and what it says. */
async function declaredFate(
  subject: Subject,
  disk: Disk,
  settings: DiskSettings,
): Promise<[string, boolean | undefined]> {
  const { del_root_vol_on_destroy: root, del_all_vols_on_destroy: all } = settings;
  const declared = declaredDisks(settings).find((one) => sameDevice(one, disk));
  if (disk.root && root !== undefined) return ["del_root_vol_on_destroy", root];
  if (disk.root || declared?.goes !== undefined)
    return [`${declared?.field}.Ebs.DeleteOnTermination`, declared?.goes];
  const field = `del_all_vols_on_destroy.${bareDevice(disk.device)}`;
  if (declared) return [field, declared.volume_id ? undefined : all];
  if (!disk.launchData || settings.instance_id) return [field, undefined];
  if (!all || disk.deleteOnTermination) return [field, all ? undefined : all];
  // A volume that was attached by hand must never be set to go, and the time of attachment proves too little.
  const fromImage = (await imageOf(subject))?.blockDeviceMapping.some(
    ({ deviceName: device, ebs }) => ebs && sameDevice({ device }, disk),
  );
  return [field, fromImage || undefined];
}

async function fateDifferences(subject: Subject, disk: Disk, settings: DiskSettings): Promise<Difference[]> {
  const { client, at, instance } = subject;
  const [field, wanted] = await declaredFate(subject, disk, settings);
  if (wanted === undefined) return [];
  const doubted = wanted && disk.deleteOnTermination && mayBeUnasked(instance, disk);
  const goes = doubted ? (await volumeOf(subject, disk)).tagSet.has(DELETE_TAG) : disk.deleteOnTermination;
  return differ(field, goes, wanted, { mend: () => setFate(client, at, instance, [disk], wanted) });
}

/** A disk that nothing declares stays attached. */
export async function diskDifferences(subject: Subject, settings: DiskSettings): Promise<Difference[]> {
  const [disks, declared] = [disksOf(subject.instance), declaredDisks(settings)];
  const suppressed = (settings.block_device_mappings ?? [])
    .filter((mapping) => "NoDevice" in mapping.params && !declared.some((one) => sameDevice(one, mapping)))
    .flatMap((mapping) => {
      const present = disks.find((disk) => disk.launchData && sameDevice(disk, mapping));
      return present ? differ(mappingField(mapping), present.volumeId, null, REPLACE) : [];
    });
  const found = await Promise.all([
    ...declared.map((disk) => declaredDifferences(subject, disk, settings)),
    ...disks.map((disk) => fateDifferences(subject, disk, settings)),
  ]);
  return [...found.flat(), ...suppressed];
}
