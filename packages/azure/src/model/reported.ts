// What a machine's record says about the keys of a profile.
import type { Change, Json, Machine } from "@spindrift/core";
import * as z from "zod";
import { groupOf, nameOf, same } from "../api/ids.ts";
import { list, resource } from "../api/wire.ts";

const word = z.string().optional();
const truth = z.boolean().optional();
const reference = z.object({ id: word });

const disk = z.object({
  name: word,
  lun: z.number().optional(),
  caching: word,
  create_option: word,
  disk_size_gb: z.number().optional(),
  managed_disk: z.object({ id: word, storage_account_type: word }).optional(),
  diff_disk_settings: z.unknown().optional(),
});

const publicAddress = z.object({
  id: z.string(),
  name: word,
  ip_address: word,
  sku: z.object({ name: word }).optional(),
  public_ip_allocation_method: word,
  delete_option: word,
});

const networkInterface = z.object({
  id: z.string(),
  primary: truth,
  network_security_group: reference.optional(),
  ip_configurations: list(
    z.object({
      primary: truth,
      subnet: reference.optional(),
      private_ip_address: word,
      private_ip_allocation_method: word,
      public_ip_address: publicAddress.optional(),
      load_balancer_backend_address_pools: list(z.object({ id: z.string() })),
    }),
  ),
});

const details = z.object({
  location: word,
  resource_group: z.string(),
  zones: list(z.string()),
  tags: resource.shape.tags,
  availability_set: reference.optional(),
  priority: word,
  eviction_policy: word,
  billing_profile: z.object({ max_price: z.number().optional() }).optional(),
  plan: z.object({ name: word, publisher: word, product: word }).optional(),
  identity: z
    .object({ type: word, user_assigned_identities: z.record(z.string(), z.unknown()).optional() })
    .optional(),
  security_profile: z
    .object({
      security_type: word,
      uefi_settings: z.object({ secure_boot_enabled: truth, v_tpm_enabled: truth }).optional(),
    })
    .optional(),
  os_profile: z
    .object({
      admin_username: word,
      linux_configuration: z
        .object({
          disable_password_authentication: truth,
          ssh: z.object({ public_keys: list(z.object({ key_data: word })) }).optional(),
        })
        .optional(),
    })
    .optional(),
  storage_profile: z
    .object({
      image_reference: z.object({ exact_version: word }).optional(),
      os_disk: disk.optional(),
      data_disks: list(disk),
    })
    .optional(),
  network_profile: z.object({ network_interfaces: list(networkInterface) }),
  instance_view: z.object({ statuses: list(z.object({ code: word })) }).optional(),
});

export type Reported = z.output<typeof details>;
export type ReportedDisk = z.output<typeof disk>;
export type ReportedInterface = z.output<typeof networkInterface>;

export const reportedOf = (machine: Machine): Reported => details.parse(machine.details);

/** No change if `to` was not declared. Azure ignores letter case. */
export function compare(
  field: string,
  from: Json | undefined,
  to: Json | undefined,
  needs?: Change["needs"],
): Change[] {
  if (to === undefined || same(JSON.stringify(from), JSON.stringify(to))) return [];
  return [{ field, from: from ?? null, to, ...(needs && { needs }) }];
}

export function sorted(names: readonly string[]): string[] {
  const unique = new Map(names.map((name) => [name.toLowerCase(), name]));
  return [...unique].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, name]) => name);
}

/** As a profile would write it: by name in the VM's own group, and otherwise by id. */
export function asWritten(groupId: string, id: string, name = nameOf): string {
  const isNear = same(id.split("/")[2], groupId.split("/")[2]) && same(groupOf(id), groupOf(groupId));
  return isNear ? name(id) : id;
}
