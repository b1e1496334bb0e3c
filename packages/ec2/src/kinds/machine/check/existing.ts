// Whether a volume or interface that is named by its id can be what the keys beside the id say.
import { type Finding, isDriverError } from "@spindrift/core";
import type { Client, Place } from "../../../api/client.ts";
import { findInterface } from "../../../model/lookups.ts";
import { findVolume } from "../../../model/ownership.ts";
import { type DeclaredDisk, declaredDisks } from "../shared/compare/declared-disks.ts";
import { givenVolumeError, lastingDifferences } from "../shared/compare/volume.ts";
import { requireAsDeclared } from "../shared/interfaces.ts";
import type { InterfaceSpec, Spec } from "../spec.ts";

async function checkVolume(client: Client, at: Place, disk: DeclaredDisk): Promise<void> {
  const { volume_id: id, size, encrypted } = disk;
  const volume = id && (size ?? encrypted) !== undefined && (await findVolume(client, at, id));
  const [fault] = volume ? await lastingDifferences(client, at, disk, volume) : [];
  if (fault) throw givenVolumeError(disk, fault);
}

async function checkInterface(client: Client, at: Place, nic: InterfaceSpec): Promise<void> {
  const { NetworkInterfaceId: id, SubnetId, subnetname, PrivateIpAddress, PrivateIpAddresses } = nic;
  const found =
    id &&
    (SubnetId ?? subnetname ?? PrivateIpAddress ?? PrivateIpAddresses) &&
    (await findInterface(client, at, id));
  if (found) await requireAsDeclared(client, at, nic, found);
}

export async function checkGiven(client: Client, at: Place, spec: Spec): Promise<Finding[]> {
  async function findings(key: string, checking: Promise<void>): Promise<Finding[]> {
    try {
      await checking;
      return [];
    } catch (error) {
      if (!isDriverError(error, "fatal")) throw error;
      return [{ severity: "error", key, message: error.message, hint: error.hint }];
    }
  }
  const found = await Promise.all([
    ...declaredDisks(spec).map((disk) => findings("volumes", checkVolume(client, at, disk))),
    ...(spec.network_interfaces ?? []).map((nic) =>
      findings("network_interfaces", checkInterface(client, at, nic)),
    ),
  ]);
  return found.flat();
}
