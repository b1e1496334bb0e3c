import type { CreateRequest } from "@spindrift/core";
import type { Client } from "../../../api/client.ts";
import { idIn } from "../../../api/ids.ts";
import { MARK_TAG } from "../../../model/tags.ts";
import type { Spec } from "../spec.ts";
import { deletesDataDisks, keepsOsDisk } from "./destroy-plan.ts";
import { osProfile } from "./guest.ts";
import { identityBody } from "./identity.ts";
import type { Volume } from "./volumes.ts";

/** The token in this name shows which create a VM came from, and no kept disk can be in its way. */
export function osDiskName({ name, token }: CreateRequest<Spec>): string {
  return `${name}-os-${token.slice(0, 6)}${token.slice(-6)}`;
}

export const TRUSTED_LAUNCH = {
  securityType: "TrustedLaunch",
  uefiSettings: { secureBootEnabled: true, vTpmEnabled: true },
};

export function dataDisk({ settings }: Client, volume: Volume): object {
  const { lun, name, caching, disk, fromImage } = volume;
  if (disk || volume.attach) {
    return {
      lun,
      caching,
      createOption: "Attach",
      deleteOption: "Detach",
      managedDisk: { id: disk?.id ?? volume.id },
    };
  }
  return {
    lun,
    name,
    caching,
    createOption: fromImage ? "FromImage" : "Empty",
    // An eviction, or a delete in the portal, goes by this too.
    deleteOption: deletesDataDisks(settings) ? "Delete" : "Detach",
    diskSizeGB: volume.sizeGb ?? (fromImage ? undefined : 100),
    managedDisk: { storageAccountType: volume.storageType },
  };
}

/** The VM request, all but its network profile. */
export function vmBody(
  client: Client,
  request: CreateRequest<Spec>,
  volumes: readonly Volume[],
): { readonly properties: object } {
  const { name, spec, mark } = request;
  const group = client.group(spec.resource_group);
  const properties = {
    hardwareProfile: { vmSize: spec.size },
    storageProfile: {
      imageReference: spec.image,
      osDisk: {
        name: osDiskName(request),
        createOption: "FromImage",
        deleteOption: keepsOsDisk(client.settings) ? "Detach" : "Delete",
        diskSizeGB: spec.os_disk_size_gb,
        managedDisk: { storageAccountType: spec.os_disk_type },
      },
      dataDisks: volumes.length > 0 ? volumes.map((volume) => dataDisk(client, volume)) : undefined,
    },
    osProfile: osProfile(client, name, spec),
    userData: spec.user_data?.toString("base64"),
    availabilitySet: spec.availability_set && { id: idIn(group, "availabilitySets", spec.availability_set) },
    ...(spec.spot && {
      priority: "Spot",
      evictionPolicy: spec.eviction_policy ?? "Deallocate",
      billingProfile: { maxPrice: spec.max_price ?? -1 },
    }),
    ...(spec.trusted_launch && { securityProfile: TRUSTED_LAUNCH }),
  };
  const outer = {
    location: spec.location,
    tags: { ...spec.tags, [MARK_TAG]: mark },
    zones: spec.zone && [spec.zone],
    plan: spec.plan,
    identity: identityBody(group, spec),
  };
  return { ...outer, properties };
}
