import {
  type Change,
  DriverError,
  type Json,
  type MachineRequest,
  type MachineSpecRequest,
} from "@spindrift/core";
import * as z from "zod";
import type { Client } from "./client.ts";
import { same } from "./ids.ts";
import { imageName } from "./machine.ts";
import { submit, write } from "./operations.ts";
import type { Spec } from "./spec.ts";
import { tagOf, withTags } from "./tags.ts";
import { idleVm, ifUnchanged, ownVm, untilUncontested } from "./vm.ts";
import { resource, type Vm } from "./wire.ts";

const details = z.object({
  location: z.string().optional(),
  resource_group: z.string(),
  zones: z.array(z.string()).optional(),
  priority: z.string().optional(),
  tags: resource.shape.tags,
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

  compare("size", machine.size, spec.size, "restart");
  const image = imageName(spec.image);
  const anyVersion =
    same(spec.image.version, "latest") && same(withoutVersion(machine.image), withoutVersion(image));
  // A VM that was made from a disk does not know its image.
  if (machine.image !== "" && !anyVersion) compare("image", machine.image, image, "replace");
  compare("location", current.location, spec.location, "replace");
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

export function resize(client: Client, vm: Vm, request: MachineSpecRequest<Spec>): Promise<void> {
  const body = { properties: { hardwareProfile: { vmSize: request.spec.size } } };
  request.progress(`resizing to ${request.spec.size}`);
  return write(client, `the resize of ${vm.name}`, { method: "PATCH", path: vm.id, body }, request);
}

export async function update(
  client: Client,
  request: MachineSpecRequest<Spec> & { readonly changes: readonly Change[] },
): Promise<void> {
  const { spec, changes } = request;
  const fixed = changes.find(({ field }) => field !== "size" && !field.startsWith("tags."));
  if (fixed) throw new DriverError("unsupported", `Azure cannot change the ${fixed.field} of an existing VM`);
  const asked = (field: string): boolean => changes.some((change) => change.field === field);
  const tags = Object.entries(spec.tags).filter(([name]) => asked(`tags.${name}`));
  if (tags.length > 0) await setTags(client, request, Object.fromEntries(tags));
  if (!asked("size")) return;
  const vm = await idleVm(client, request);
  if (!same(vm.properties.hardwareProfile?.vmSize, spec.size)) await resize(client, vm, request);
}
