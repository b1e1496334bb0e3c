import type { CreateRequest } from "@spindrift/core";
import type { Client } from "./client.ts";
import { base64, osProfile } from "./guest.ts";
import { idIn } from "./ids.ts";
import type { Spec } from "./spec.ts";
import { MARK_TAG } from "./tags.ts";

export interface DataDisk {
  readonly lun: number;
  readonly name?: string;
  readonly caching: string;
  readonly createOption: "Attach" | "Empty" | "FromImage";
  readonly deleteOption: "Delete" | "Detach";
  readonly diskSizeGB?: number | undefined;
  readonly managedDisk: { readonly id?: string; readonly storageAccountType?: string | undefined };
}

/** The token in this name shows which create a VM came from, and no kept disk can be in its way. */
export function osDiskName({ name, token }: CreateRequest<Spec>): string {
  return `${name}-os-${token.slice(0, 6)}${token.slice(-6)}`;
}

export function dataDisks(client: Client, vmName: string, spec: Spec): DataDisk[] {
  const taken = new Set(spec.volumes.flatMap(({ lun }) => lun ?? []));
  let next = 0;
  return spec.volumes.map((volume) => {
    while (taken.has(next)) next++;
    const lun = volume.lun ?? next++;
    const name = volume.name ?? `${vmName}-datadisk${lun}`;
    const caching = volume.caching ?? volume.host_caching ?? "ReadOnly";
    if (volume.attach) {
      const id = idIn(
        client.group(spec.resource_group),
        "disks",
        volume.attach === true ? name : volume.attach,
      );
      return { lun, caching, createOption: "Attach", deleteOption: "Detach", managedDisk: { id } };
    }
    const size = volume.disk_size_gb ?? volume.logical_disk_size_in_gb ?? volume.size;
    return {
      lun,
      name,
      caching,
      createOption: volume.image ? "FromImage" : "Empty",
      deleteOption: "Delete",
      diskSizeGB: size ?? (volume.image ? undefined : 100),
      managedDisk: {
        storageAccountType: volume.storage_account_type ?? volume.managed_disk?.storage_account_type,
      },
    };
  });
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
        deleteOption: "Delete",
        diskSizeGB: spec.os_disk_size_gb,
        managedDisk: { storageAccountType: spec.os_disk_type },
      },
      dataDisks: spec.volumes.length > 0 ? dataDisks(client, name, spec) : undefined,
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
