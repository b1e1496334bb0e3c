// Whether a volume or interface that is named by its id can be what the keys beside the id say.
import type { Finding } from "@spindrift/core";
import type { RegionClient } from "../../../api/client.ts";
import { findInterface } from "../../../model/lookups.ts";
import { findVolume } from "../../../model/ownership.ts";
import { requireAsDeclared } from "../shared/compare/add-interface.ts";
import { type DeclaredDisk, declaredDisks } from "../shared/compare/declared-disks.ts";
import { fixedDifferences } from "../shared/compare/volume.ts";
import type { InterfaceSpec, Spec } from "../spec.ts";
import { failureOf } from "./findings.ts";

async function checkVolume(aws: RegionClient, disk: DeclaredDisk): Promise<void> {
  const { volume_id: id, size, encrypted } = disk;
  const volume = id && (size ?? encrypted) !== undefined && (await findVolume(aws, id));
  if (volume) await fixedDifferences(aws, disk, volume);
}

async function checkInterface(aws: RegionClient, nic: InterfaceSpec): Promise<void> {
  const { NetworkInterfaceId: id, SubnetId, subnetname, PrivateIpAddress, PrivateIpAddresses } = nic;
  const found =
    id &&
    (SubnetId ?? subnetname ?? PrivateIpAddress ?? PrivateIpAddresses) &&
    (await findInterface(aws, id));
  if (found) await requireAsDeclared(aws, nic, found);
}

export async function checkExisting(aws: RegionClient, spec: Spec): Promise<Finding[]> {
  const found = await Promise.all([
    ...declaredDisks(spec).map((disk) => failureOf("volumes", checkVolume(aws, disk))),
    ...(spec.network_interfaces ?? []).map((nic) =>
      failureOf("network_interfaces", checkInterface(aws, nic)),
    ),
  ]);
  return found.flat();
}
