import type { CreateRequest } from "@spindrift/core";
import type { Client } from "./client.ts";
import { deletesDataDisks, keepsOsDisk } from "./fates.ts";
import { base64, osProfile } from "./guest.ts";
import { idIn } from "./ids.ts";
import type { Spec } from "./spec.ts";
import { MARK_TAG } from "./tags.ts";
import type { Volume } from "./volumes.ts";

/** The token in this name shows which create a VM came from, and no kept disk can be in its way. */
export function osDiskName({ name, token }: CreateRequest<Spec>): string {
  return `${name}-os-${token.slice(0, 6)}${token.slice(-6)}`;
}

function dataDisk({ settings }: Client, volume: Volume): object {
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

function identity(group: string, { identity_type, user_assigned_identities = [] }: Spec): object | undefined {
  const ids = user_assigned_identities.map((name) => idIn(group, "userAssignedIdentities", name));
  if (ids.length === 0) return identity_type === undefined ? undefined : { type: identity_type };
  return {
    type: identity_type?.includes("SystemAssigned") ? "SystemAssigned, UserAssigned" : "UserAssigned",
    userAssignedIdentities: Object.fromEntries(ids.map((id) => [id, {}])),
  };
}

/** The VM request, all but its network profile. */
export async function vmBody(
  client: Client,
  request: CreateRequest<Spec>,
  volumes: readonly Volume[],
): Promise<{ readonly properties: object }> {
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
    osProfile: await osProfile(client, name, spec),
    userData: base64(spec.user_data),
    availabilitySet: spec.availability_set && { id: idIn(group, "availabilitySets", spec.availability_set) },
    ...(spec.spot && {
      priority: "Spot",
      evictionPolicy: spec.eviction_policy ?? "Deallocate",
      billingProfile: { maxPrice: spec.max_price ?? -1 },
    }),
    ...(spec.trusted_launch && {
      securityProfile: {
        securityType: "TrustedLaunch",
        uefiSettings: { secureBootEnabled: true, vTpmEnabled: true },
      },
    }),
  };
  const outer = {
    location: spec.location,
    tags: { ...spec.tags, [MARK_TAG]: mark },
    zones: spec.zone && [spec.zone],
    plan: spec.plan,
    identity: identity(group, spec),
  };
  return { ...outer, properties };
}
