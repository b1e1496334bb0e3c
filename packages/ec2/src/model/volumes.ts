import { createHash } from "node:crypto";
import { DriverError, type JsonObject, type MachineRequest, waitFor } from "@spindrift/core";
import { type Client, callOnNew, type Place, type Write } from "../api/client.ts";
import { type Params, type Tags, tagsOnCreation } from "../api/params.ts";
import * as wire from "../api/wire.ts";
import { bareDevice, type Spec, type VolumeSpec } from "../kinds/machine/spec.ts";
import { type Disk, mayBeUnasked } from "./disks.ts";
import { type Observed, STATE_CHANGE_MS, watchInstance } from "./instances.ts";
import {
  disown,
  findVolume,
  holdersOf,
  isClaimed,
  leaveToUser,
  onceFreed,
  ownerTags,
  volumesMadeFor,
} from "./ownership.ts";
import { DELETE_TAG, SLOT_TAG, setTags } from "./tags.ts";

type VolumeKeys = Omit<VolumeSpec, "device" | "volume_id">;

export function volumeParams(volume: VolumeKeys, zone: string | undefined, tags: Tags = {}): Params {
  return {
    AvailabilityZone: zone,
    Size: volume.size,
    SnapshotId: volume.snapshot,
    VolumeType: volume.type,
    Iops: volume.iops,
    Throughput: volume.throughput,
    Encrypted: volume.encrypted,
    KmsKeyId: volume.kmskeyid,
    TagSpecification: tagsOnCreation("volume", { ...volume.tags, ...tags }),
  };
}

export function createVolume(
  client: Client,
  at: Place,
  volume: VolumeKeys,
  { zone, token, tags }: { readonly zone: string | undefined; readonly token: string; readonly tags?: Tags },
): Promise<JsonObject> {
  return client.ec2(at, "CreateVolume", { ClientToken: token, ...volumeParams(volume, zone, tags) });
}

function watchVolume(
  client: Client,
  at: Place,
  id: string,
  goal: string,
  ready: (volume: wire.Volume) => boolean,
): Promise<wire.Volume> {
  let looks = 0;
  async function look(): Promise<wire.Volume | undefined> {
    const volume = await findVolume(client, at, id, looks++ > 0);
    if (volume && /^(error|delet)/.test(volume.status)) {
      throw new DriverError("fatal", `The volume ${id} cannot be used: its state is "${volume.status}"`, {
        hint: "If it is encrypted, check the right to use its KMS key.",
      });
    }
    return volume && ready(volume) ? volume : undefined;
  }
  const { clock } = client.context;
  return waitFor(look, {
    what: `${id} ${goal}`,
    clock,
    signal: at.signal,
    timeoutMs: STATE_CHANGE_MS,
    intervalMs: 0,
  });
}

interface Attachment {
  readonly instanceId: string;
  readonly id: string;
  readonly device: string;
}

/** Attaches a volume that the user named, perhaps the one that a predecessor has just left. */
export async function attachGiven(client: Client, at: Place, attachment: Attachment): Promise<JsonObject> {
  const { id } = attachment;
  const volume = await onceFreed(client, at, id, () => findVolume(client, at, id), holdersOf);
  // First, so that it is never in use and a leftover at once.
  if (volume && isClaimed(volume)) await disown(client, at, id);
  return attachVolume(client, at, attachment);
}

async function attachVolume(
  client: Client,
  at: Place,
  { instanceId, id, device }: Attachment,
): Promise<JsonObject> {
  const reply = await client.ec2(at, "AttachVolume", {
    VolumeId: id,
    InstanceId: instanceId,
    Device: device,
  });
  await attached(client, at, instanceId, id);
  return reply;
}

async function attached(client: Client, at: Place, instanceId: string, id: string): Promise<void> {
  await watchVolume(client, at, id, "to be attached", ({ attachmentSet }) =>
    attachmentSet.some((item) => item.instanceId === instanceId && item.status === "attached"),
  );
}

/** Leaves the volume to the user, and returns once its device is free. */
export async function detachVolume(client: Client, at: Place, InstanceId: string, id: string): Promise<void> {
  await leaveToUser(client, at, id);
  await client.ec2(at, "DetachVolume", { VolumeId: id, InstanceId });
  await watchVolume(client, at, id, "to be detached", (volume) => !holdersOf(volume).includes(InstanceId));
}

/** The instance, once its own record has caught up with these attachments. */
export function withVolumes(
  client: Client,
  request: MachineRequest,
  volumes: readonly VolumeSpec[],
): Promise<Observed> {
  return watchInstance(client, request, "to show its volumes", (instance) =>
    volumes.every(({ device }) => volumeAt(instance, device)),
  );
}

export function volumeAt(
  { blockDeviceMapping }: wire.Instance,
  device: string | undefined,
): wire.Ebs | undefined {
  return (
    blockDeviceMapping.find(({ deviceName }) => bareDevice(deviceName) === bareDevice(device ?? ""))?.ebs ??
    undefined
  );
}

export function fateWrite(
  InstanceId: string,
  devices: readonly string[],
  DeleteOnTermination: boolean,
): Write {
  const BlockDeviceMapping = devices.map(
    (DeviceName): Params => ({ DeviceName, Ebs: { DeleteOnTermination } }),
  );
  return { action: "ModifyInstanceAttribute", params: { InstanceId, BlockDeviceMapping } };
}

export async function setDeleteOnTermination(
  client: Client,
  at: Place,
  instanceId: string,
  devices: readonly string[],
  DeleteOnTermination: boolean,
): Promise<void> {
  if (devices.length === 0) return;
  const { action, params } = fateWrite(instanceId, devices, DeleteOnTermination);
  await callOnNew(client, at, action, params);
}

/** Decides whether these disks go with the instance, for EC2 and for a destroy alike. */
export async function setFate(
  client: Client,
  at: Place,
  instance: Observed,
  disks: readonly Disk[],
  goes: boolean,
): Promise<void> {
  await setDeleteOnTermination(
    client,
    at,
    instance.instanceId,
    disks.map(({ device }) => device),
    goes,
  );
  for (const disk of disks.filter(({ root }) => !root)) {
    if (!goes) await leaveToUser(client, at, disk.volumeId);
    else if (mayBeUnasked(instance, disk)) await setTags(client, at, disk.volumeId, { [DELETE_TAG]: "1" });
  }
}

/** How a volume plainly differs from the declared one. It may have been enlarged since. */
function mismatch(actual: wire.Volume, { size, encrypted, snapshot, type }: VolumeSpec): string | undefined {
  if (size && Number(actual.size) < size) return `has ${actual.size} GiB, not ${size}`;
  if (encrypted && !actual.encrypted) return "is not encrypted";
  if (snapshot && actual.snapshotId !== snapshot) return `was not made from ${snapshot}`;
  if (type && actual.volumeType && actual.volumeType !== type.toLowerCase())
    return `has the type ${actual.volumeType}, not ${type}`;
  return undefined;
}

/** A finished volume has none of our tags, so only its properties tell it from one that the launch made. */
async function checkPresent(
  client: Client,
  at: Place,
  instance: Observed,
  volume: VolumeSpec,
  { present, expected }: { readonly present: string; readonly expected: string | undefined },
): Promise<void> {
  async function fault(): Promise<string | undefined> {
    if (expected) return present === expected ? undefined : `is not ${expected}`;
    if (present === volumeAt(instance, instance.rootDeviceName)?.volumeId) return "is the root volume";
    return mismatch(await watchVolume(client, at, present, "to be listed", () => true), volume);
  }
  const found = await fault();
  if (!found) return;
  throw new DriverError(
    "fatal",
    `The device ${volume.device} of ${instance.machine.name} is taken by ${present}, which ${found}`,
    { hint: "Give the volume another device, or detach that one." },
  );
}

export interface VolumePlan {
  readonly volumes: readonly VolumeSpec[];
  readonly deleteOnTermination: boolean | undefined;
  /** Requests with the same occasion, instance and device make one volume between them. */
  readonly occasion: string;
}

export function finishPlan({ volumes = [], del_all_vols_on_destroy }: Spec): VolumePlan {
  return { volumes, deleteOnTermination: del_all_vols_on_destroy, occasion: "finish" };
}

export async function makeVolume(
  client: Client,
  at: Place,
  instance: Observed,
  volume: VolumeSpec,
  plan: VolumePlan,
): Promise<string> {
  const reply = await createVolume(client, at, volume, {
    zone: instance.placement?.availabilityZone,
    token: createHash("sha256")
      .update([plan.occasion, instance.instanceId, volume.device].join())
      .digest("hex"),
    tags: { ...ownerTags(instance, volume.device), ...(plan.deleteOnTermination && { [DELETE_TAG]: "1" }) },
  });
  const { volumeId } = wire.parse(wire.volume, reply, "The new volume");
  await watchVolume(client, at, volumeId, "to be made", ({ status }) => status !== "creating");
  return volumeId;
}

/** Makes and attaches whichever of the volumes are missing. Returns their ids, in order. */
export async function ensureVolumes(
  client: Client,
  at: Place,
  instance: Observed,
  plan: VolumePlan,
): Promise<string[]> {
  const { instanceId } = instance;
  const unfinished = await volumesMadeFor(client, at, instanceId);

  const ids: string[] = [];
  for (const volume of plan.volumes) {
    const { device } = volume;
    const present = volumeAt(instance, device)?.volumeId;
    const begun = unfinished.find(({ tagSet }) => tagSet.get(SLOT_TAG) === device);
    if (begun)
      await watchVolume(client, at, begun.volumeId, "to be made", ({ status }) => status !== "creating");
    const expected = volume.volume_id ?? begun?.volumeId;
    if (present) await checkPresent(client, at, instance, volume, { present, expected });
    const id = expected ?? present ?? (await makeVolume(client, at, instance, volume, plan));
    ids.push(id);
    if (present === id && !begun) continue;

    if (volume.volume_id) {
      if (!present) await attachGiven(client, at, { instanceId, id, device });
      continue;
    }
    if (begun?.attachmentSet.some((item) => item.instanceId === instanceId))
      await attached(client, at, instanceId, id);
    else await attachVolume(client, at, { instanceId, id, device });
    if (plan.deleteOnTermination) await setDeleteOnTermination(client, at, instanceId, [device], true);
    // From here on it may hold data, and only DeleteOnTermination decides its fate.
    await disown(client, at, id);
  }
  return ids;
}
