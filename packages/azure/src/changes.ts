import {
  type Change,
  DriverError,
  isDriverError,
  type Json,
  type MachineRequest,
  type MachineSpecRequest,
} from "@spindrift/core";
import * as z from "zod";
import type { Client } from "./client.ts";
import { operationError } from "./errors.ts";
import { regionOf, same } from "./ids.ts";
import { failureOf, imageName, isHibernated } from "./machine.ts";
import { submit, write } from "./operations.ts";
import type { Spec } from "./spec.ts";
import { tagOf, withTags } from "./tags.ts";
import { idleVm, ifUnchanged, ownVm, untilUncontested } from "./vm.ts";
import { list, resource, type Vm } from "./wire.ts";

const publicAddress = z.object({
  ip_address: z.string().optional(),
  public_ip_allocation_method: z.string().optional(),
});
const details = z.object({
  location: z.string().optional(),
  resource_group: z.string(),
  zones: z.array(z.string()).optional(),
  priority: z.string().optional(),
  tags: resource.shape.tags,
  storage_profile: z
    .object({ os_disk: z.object({ diff_disk_settings: z.unknown().optional() }).optional() })
    .optional(),
  network_profile: z.object({
    network_interfaces: list(
      z.object({ ip_configurations: list(z.object({ public_ip_address: publicAddress.optional() })) }),
    ),
  }),
});

const withoutVersion = (image: string): string => image.replace(/\|[^|]*$/, "");

/** Reads only the listed record, so a plan costs no request per machine. */
export async function diff(_: Client, { machine, spec }: MachineSpecRequest<Spec>): Promise<Change[]> {
  const current = details.parse(machine.details);
  const changes: Change[] = [];
  function compare(
    field: string,
    from: Json | undefined,
    to: Json | undefined,
    needs: Change["needs"],
  ): void {
    if (to !== undefined && !same(String(from), String(to)))
      changes.push({ field, from: from ?? null, to, needs });
  }

  // Azure wipes an ephemeral OS disk in a resize.
  const ephemeral = current.storage_profile?.os_disk?.diff_disk_settings;
  compare("size", machine.size, spec.size, ephemeral ? "replace" : "restart");
  const dynamic = current.network_profile.network_interfaces
    .flatMap((nic) => nic.ip_configurations)
    .flatMap(
      ({ public_ip_address: ip }) =>
        (same(ip?.public_ip_allocation_method, "Dynamic") && ip?.ip_address) || [],
    );
  // The stop before a resize deallocates, which releases these.
  if (changes[0]?.needs === "restart" && dynamic.length > 0)
    changes.push({ field: "public_ips", from: dynamic, to: "whichever Azure gives it", needs: "restart" });
  const image = imageName(spec.image);
  const anyVersion =
    same(spec.image.version, "latest") && same(withoutVersion(machine.image), withoutVersion(image));
  // A VM that was made from a disk does not know its image.
  if (machine.image !== "" && !anyVersion) compare("image", machine.image, image, "replace");
  compare("location", regionOf(current.location), spec.location, "replace");
  compare("resource_group", current.resource_group, spec.resource_group, "replace");
  compare("zone", current.zones?.[0], spec.zone, "replace");
  compare("spot", same(current.priority, "Spot"), spec.spot, "replace");
  for (const [name, to] of Object.entries(spec.tags)) {
    const from = tagOf(current, name) ?? null;
    if (from !== to) changes.push({ field: `tags.${name}`, from, to });
  }
  return changes;
}

/** Returns when the tags are stored. Their operation ends only after any provisioning ahead of it. */
export function setTags(
  client: Client,
  request: MachineRequest,
  tags: Readonly<Record<string, string>>,
  allow?: (vm: Vm) => void,
): Promise<void> {
  return untilUncontested(client, request, async () => {
    const vm = await ownVm(client, request);
    if (Object.entries(tags).every(([name, value]) => tagOf(vm, name) === value)) return;
    allow?.(vm);
    // A PATCH replaces all tags, so the user's go back with ours.
    await submit(client, ifUnchanged("PATCH", vm, { tags: withTags(vm, tags) }), request);
  });
}

export async function resize(client: Client, vm: Vm, request: MachineSpecRequest<Spec>): Promise<void> {
  const { size } = request.spec;
  if (vm.properties.storageProfile?.osDisk?.diffDiskSettings) {
    const hint = `Use --replace ${vm.name}.`;
    throw new DriverError("fatal", `A resize would wipe the ephemeral OS disk of ${vm.name}`, { hint });
  }
  if (isHibernated(vm))
    throw new DriverError("fatal", `${vm.name} is hibernated, and cannot be resized`, {
      hint: "Start it first.",
    });
  const body = { properties: { hardwareProfile: { vmSize: size } } };
  request.progress(`resizing to ${size}`);
  try {
    await write(client, `the resize of ${vm.name}`, { method: "PATCH", path: vm.id, body }, request);
  } catch (error) {
    // A later write, such as a renewed mark, takes over the work. The VM itself shows how it ended.
    if (!isDriverError(error) || error.code !== "OperationPreempted") throw error;
    const after = await idleVm(client, request);
    const failure = failureOf(after);
    if (failure && same(after.properties.provisioningState, "Failed"))
      throw operationError(`The resize of ${vm.name}`, failure);
    if (!same(after.properties.hardwareProfile?.vmSize, size)) throw error;
  }
}

export async function update(
  client: Client,
  request: MachineSpecRequest<Spec> & { readonly changes: readonly Change[] },
): Promise<void> {
  const { spec, changes } = request;
  const fixed = changes.find(({ field }) => !/^(size$|public_ips$|tags\.)/.test(field));
  if (fixed) throw new DriverError("unsupported", `Azure cannot change the ${fixed.field} of an existing VM`);
  const asked = (field: string): boolean => changes.some((change) => change.field === field);
  const tags = Object.entries(spec.tags).filter(([name]) => asked(`tags.${name}`));
  if (tags.length > 0) await setTags(client, request, Object.fromEntries(tags));
  if (!asked("size")) return;
  const vm = await idleVm(client, request);
  if (!same(vm.properties.hardwareProfile?.vmSize, spec.size)) await resize(client, vm, request);
}
