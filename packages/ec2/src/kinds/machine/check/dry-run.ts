// Asks EC2 whether it would accept the writes of a replacement, without making them.
import { describeError, type Finding, isDriverError } from "@spindrift/core";
import { dryRun, type Place, type Write } from "../../../api/client.ts";
import { hasCode } from "../../../api/errors.ts";
import { type Params, tagList, tagsOnCreation } from "../../../api/params.ts";
import { disksOf } from "../../../model/disks.ts";
import { INSTANCES, isGone, type Observed, regionOf } from "../../../model/instances.ts";
import { availableZones } from "../../../model/lookups.ts";
import { disownWrite } from "../../../model/ownership.ts";
import { MARK_TAG, OWNER_TAG } from "../../../model/tags.ts";
import { fateWrite, volumeParams } from "../../../model/volumes.ts";
import { destroyWrites } from "../destroy.ts";
import { launchParams } from "../shared/launch.ts";
import { givenAddress, zoneOf } from "../shared/network.ts";
import type { Replacement } from "./handover.ts";

interface Trial extends Write {
  readonly at: Place;
  /** What it names is still in use, or stands in for what does not exist yet. Only a denial tells anything. */
  readonly early?: boolean;
}

/** The old instance has these until it goes, and other checks have found that it will free them. */
const IN_USE = ["InvalidIPAddress.InUse", "InvalidNetworkInterface.InUse"];

/** Stands in for an address that has yet to be allocated. */
const NO_ADDRESS = "eipalloc-00000000000000000";

/** The launch and what `finish` makes, with the parameters that they will have. */
async function creations({ client, at, name, spec, old }: Replacement): Promise<Write[]> {
  const mark = old?.instance?.machine.mark ?? "dry-run";
  const tags = { [MARK_TAG]: mark, [OWNER_TAG]: old?.instance?.instanceId ?? "dry-run" };
  const writes: Write[] = [];
  if (!spec.instance_id)
    writes.push({ action: "RunInstances", params: await launchParams(client, at, { name, spec, mark }) });
  const sameRegion = old?.instance && regionOf(old.instance.machine) === at.region;
  const oldZone = sameRegion ? old.instance?.placement?.availabilityZone : undefined;
  for (const volume of spec.volumes?.filter(({ volume_id }) => !volume_id) ?? []) {
    const zone = (await zoneOf(client, at, spec)) ?? oldZone ?? (await availableZones(client, at))[0];
    writes.push({ action: "CreateVolume", params: volumeParams(volume, zone, tags) });
  }
  if (spec.network_interfaces?.some((nic) => nic.allocate_new_eip || nic.allocate_new_eips)) {
    const params = { Domain: "vpc", TagSpecification: tagsOnCreation("elastic-ip", tags) };
    writes.push({ action: "AllocateAddress", params });
  }
  return writes;
}

/** What `finish` and the mark will do to the new instance, tried on the old one. */
function finishing({ spec, old }: Replacement, instance: Observed): Write[] {
  const { instanceId: InstanceId, networkInterfaceSet, machine } = instance;
  const [disk] = disksOf(instance);
  const NetworkInterfaceId = networkInterfaceSet[0]?.networkInterfaceId;
  const write = (action: string, params: Params): Write => ({ action, params });
  const tag = (id: string | undefined, tags: Record<string, string>): Write =>
    write("CreateTags", { ResourceId: [id], Tag: tagList(tags) });
  const writes = [tag(InstanceId, { [MARK_TAG]: machine.mark ?? "dry-run" })];
  if (disk) {
    const { volumes = [], del_all_vols_on_destroy, del_root_vol_on_destroy } = spec;
    for (const { volume_id: VolumeId = disk.volumeId, device: Device } of volumes)
      writes.push(write("AttachVolume", { InstanceId, VolumeId, Device }));
    const makes = volumes.some(({ volume_id }) => !volume_id);
    if (makes) writes.push(disownWrite(disk.volumeId));
    if ((makes && del_all_vols_on_destroy) || del_root_vol_on_destroy !== undefined)
      writes.push(fateWrite(InstanceId, [disk.device], disk.deleteOnTermination));
    for (const mapping of spec.block_device_mappings ?? [])
      if (mapping.tag) writes.push(tag(disk.volumeId, mapping.tag));
  }
  const spare = old?.addresses.find(({ elastic }) => elastic)?.elastic?.allocationId ?? NO_ADDRESS;
  for (const nic of NetworkInterfaceId ? (spec.network_interfaces ?? []) : []) {
    const { Name, SourceDestCheck: Value } = nic;
    if (Name !== undefined) writes.push(tag(NetworkInterfaceId, { Name }));
    if (Value !== undefined)
      writes.push(
        write("ModifyNetworkInterfaceAttribute", { NetworkInterfaceId, SourceDestCheck: { Value } }),
      );
    const AllocationId =
      givenAddress(nic) ?? (nic.allocate_new_eip || nic.allocate_new_eips ? spare : undefined);
    if (AllocationId)
      writes.push(write("AssociateAddress", { AllocationId, NetworkInterfaceId, AllowReassociation: false }));
  }
  return writes;
}

async function trialsFor(replacement: Replacement): Promise<Trial[]> {
  const { at, old } = replacement;
  const trials = (await creations(replacement)).map((write) => ({ ...write, at }));
  if (!old?.instance || isGone(old.instance)) return trials;
  const there = { ...at, region: regionOf(old.instance.machine) };
  const { before, cancel, terminate, after } = destroyWrites(old);
  return [
    ...trials,
    ...[...before, cancel, terminate].flatMap((write) => (write ? { ...write, at: there } : [])),
    ...[...after, ...finishing(replacement, old.instance)].map((write) => ({
      ...write,
      at: there,
      early: true,
    })),
  ];
}

async function refusalOf({ client, name }: Replacement, trial: Trial): Promise<string[]> {
  try {
    await dryRun(client, trial.at, trial);
    return [];
  } catch (error) {
    if (!isDriverError(error) || isDriverError(error, "throttled")) throw error;
    if (hasCode(error, ...IN_USE)) return [];
    if (trial.early && isDriverError(error, "fatal", "conflict", "not-found")) return [];
    return [`${name} cannot be replaced, since a dry run of ${describeError(error)}`];
  }
}

export async function checkDryRuns(replacement: Replacement): Promise<Finding[]> {
  const { client, at, name } = replacement;
  // Some imitations of EC2 ignore DryRun, and would carry the writes out. A read finds that out safely.
  if (!(await dryRun(client, at, { action: INSTANCES.action, params: { MaxResults: 5 } }))) {
    const message = `Whether the replacement of ${name} would be allowed is not known: the endpoint ignores DryRun`;
    return [{ severity: "warning", message }];
  }
  const refusals = await Promise.all(
    (await trialsFor(replacement)).map((trial) => refusalOf(replacement, trial)),
  );
  return [...new Set(refusals.flat())].map((message) => ({ severity: "error", message }));
}
