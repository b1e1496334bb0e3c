import type { CreateRequest } from "@spindrift/core";
import { MARK_TAG } from "@spindrift/core/kit";
import type { Client } from "../../../api/client.ts";
import type { Spec } from "../spec.ts";
import { deletesDataDisks, keepsOsDisk } from "./destroy-plan.ts";
import { osProfile } from "./guest.ts";
import { identityBody } from "./identity.ts";
import { specIds } from "./ids.ts";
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
    const managedDisk = { id: disk?.id ?? volume.id };
    return { lun, caching, createOption: "Attach", deleteOption: "Detach", managedDisk };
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

/** Built before the network profile is known, so that a bad profile is refused before any write. */
export function vmBody(
  client: Client,
  request: CreateRequest<Spec>,
  volumes: readonly Volume[],
): (networkProfile: object) => object {
  const { name, spec, mark } = request;
  const { availabilitySet, identities } = specIds(client, spec);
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
    availabilitySet: availabilitySet && { id: availabilitySet },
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
    identity: identityBody({ type: spec.identity_type, assigned: identities }),
  };
  return (networkProfile) => ({ ...outer, properties: { ...properties, networkProfile } });
}
