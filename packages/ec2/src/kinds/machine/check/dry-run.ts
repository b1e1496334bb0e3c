// Asks EC2 whether it would accept the writes of a replacement, without making them.
import { describeError, type Finding, isDriverError } from "@spindrift/core";
import { error, MARK_TAG, warning } from "@spindrift/core/kit";
import { dryRun, forRegion, type RegionClient, type Write } from "../../../api/client.ts";
import { hasCode } from "../../../api/errors.ts";
import { type Params, tagsOnCreation } from "../../../api/params.ts";
import * as wire from "../../../api/wire.ts";
import { disksOf } from "../../../model/disks.ts";
import { type Instance, isGone, regionOf } from "../../../model/instances.ts";
import { availableZones } from "../../../model/lookups.ts";
import { disownWrite } from "../../../model/ownership.ts";
import { OWNER_TAG, tagWrite } from "../../../model/tags.ts";
import { deletionWrite } from "../../../model/volumes.ts";
import { destroyWrites } from "../destroy.ts";
import { launchParams } from "../shared/launch.ts";
import { allocatesAddress, namedAddress, zoneOf } from "../shared/network.ts";
import { volumeParams } from "../shared/volumes.ts";
import type { Replacement } from "./handover.ts";

interface DryRun extends Write {
  readonly aws: RegionClient;
  /** What it names is still in use, or stands in for what does not exist yet. Only a denial tells anything. */
  readonly early?: boolean;
}

/** The old instance has these until it goes, and other checks have found that it will free them. */
const IN_USE = ["InvalidIPAddress.InUse", "InvalidNetworkInterface.InUse"];

/** Stands in for an address that has yet to be allocated. */
const NO_ADDRESS = "eipalloc-00000000000000000";

/** The launch and what `finish` makes, with the parameters that they will have. */
async function creations({ aws, name, spec, old }: Replacement): Promise<Write[]> {
  const mark = old?.instance?.machine.mark ?? "dry-run";
  const tags = { [MARK_TAG]: mark, [OWNER_TAG]: old?.instance?.instanceId ?? "dry-run" };
  const writes: Write[] = [];
  if (!spec.instance_id)
    writes.push({ action: "RunInstances", params: await launchParams(aws, { name, spec, mark }) });
  const sameRegion = old?.instance && regionOf(old.instance.machine) === aws.region;
  const oldZone = sameRegion ? old.instance?.placement?.availabilityZone : undefined;
  for (const volume of spec.volumes?.filter(({ volume_id }) => !volume_id) ?? []) {
    const zone = (await zoneOf(aws, spec)) ?? oldZone ?? (await availableZones(aws))[0];
    writes.push({ action: "CreateVolume", params: volumeParams(volume, zone, tags) });
  }
  if (spec.network_interfaces?.some(allocatesAddress)) {
    const params = { Domain: "vpc", TagSpecification: tagsOnCreation("elastic-ip", tags) };
    writes.push({ action: "AllocateAddress", params });
  }
  return writes;
}

/** What `finish` and the mark will do to the new instance, tried on the old one. */
function finishing({ spec, old }: Replacement, instance: Instance): Write[] {
  const { instanceId: InstanceId, networkInterfaceSet, machine } = instance;
  const [disk] = disksOf(instance);
  const NetworkInterfaceId = networkInterfaceSet[0]?.networkInterfaceId;
  const write = (action: string, params: Params): Write => ({ action, params });

  const writes = [tagWrite(InstanceId, { [MARK_TAG]: machine.mark ?? "dry-run" })];
  if (disk) {
    const { volumes = [], del_all_vols_on_destroy, del_root_vol_on_destroy } = spec;
    for (const { volume_id: VolumeId = disk.volumeId, device: Device } of volumes)
      writes.push(write("AttachVolume", { InstanceId, VolumeId, Device }));
    const makes = volumes.some(({ volume_id }) => !volume_id);
    if (makes) writes.push(disownWrite(disk.volumeId));
    if ((makes && del_all_vols_on_destroy) || del_root_vol_on_destroy !== undefined)
      writes.push(deletionWrite(InstanceId, [disk.device], disk.deleteOnTermination));
    for (const mapping of spec.block_device_mappings ?? [])
      if (mapping.tag) writes.push(tagWrite(disk.volumeId, mapping.tag));
  }
  const spare = old?.addresses.find(({ elastic }) => elastic)?.elastic?.allocationId ?? NO_ADDRESS;
  if (!NetworkInterfaceId) return writes;
  for (const nic of spec.network_interfaces ?? []) {
    const { Name, SourceDestCheck: Value } = nic;
    if (Name !== undefined) writes.push(tagWrite(NetworkInterfaceId, { Name }));
    if (Value !== undefined)
      writes.push(
        write("ModifyNetworkInterfaceAttribute", { NetworkInterfaceId, SourceDestCheck: { Value } }),
      );
    const AllocationId = namedAddress(nic) ?? (allocatesAddress(nic) ? spare : undefined);
    if (AllocationId)
      writes.push(write("AssociateAddress", { AllocationId, NetworkInterfaceId, AllowReassociation: false }));
  }
  return writes;
}

async function dryRunsFor(replacement: Replacement): Promise<DryRun[]> {
  const { aws, old } = replacement;
  const dryRuns = (await creations(replacement)).map((write) => ({ ...write, aws }));
  if (!old?.instance || isGone(old.instance)) return dryRuns;
  const there = forRegion(aws.client, regionOf(old.instance.machine), aws.signal);
  const { before, cancel, terminate, after } = destroyWrites(old);
  const later = [...after, ...finishing(replacement, old.instance)];
  return [
    ...dryRuns,
    ...[...before, cancel, terminate].flatMap((write) => (write ? { ...write, aws: there } : [])),
    ...later.map((write) => ({ ...write, aws: there, early: true })),
  ];
}

async function refusalOf(name: string, write: DryRun): Promise<string[]> {
  try {
    await dryRun(write.aws, write);
    return [];
  } catch (cause) {
    if (!isDriverError(cause) || isDriverError(cause, "throttled")) throw cause;
    if (hasCode(cause, ...IN_USE)) return [];
    if (write.early && isDriverError(cause, "fatal", "conflict", "not-found")) return [];
    return [`${name} cannot be replaced, since a dry run of ${describeError(cause)}`];
  }
}

export async function checkDryRuns(replacement: Replacement): Promise<Finding[]> {
  const { aws, name } = replacement;
  // Some imitations of EC2 ignore DryRun, and would carry the writes out. A read finds that out safely.
  if (!(await dryRun(aws, { action: wire.INSTANCES.action, params: { MaxResults: 5 } }))) {
    const message = `Whether the replacement of ${name} would be allowed is not known: the endpoint ignores DryRun`;
    return [warning(undefined, message)];
  }
  const refusals = await Promise.all((await dryRunsFor(replacement)).map((write) => refusalOf(name, write)));
  return [...new Set(refusals.flat())].map((message) => error(undefined, message));
}
