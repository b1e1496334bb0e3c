import type { Machine, MachineSpecRequest } from "@spindrift/core";
import type { Client, Place } from "./client.ts";
import { unaskedDevices } from "./disks.ts";
import { type Observed, placeOf, watchInstance } from "./instances.ts";
import { finishInterface } from "./interfaces.ts";
import { settled, start } from "./power.ts";
import type { Spec } from "./spec.ts";
import { ensureAssociation } from "./ssm.ts";
import { ensureTags } from "./tags.ts";
import { ensureVolumes, finishPlan, setDeleteOnTermination, volumeAt } from "./volumes.ts";

/** Each step looks before it writes, so a later run can pick up from anywhere. */
export async function finish(
  client: Client,
  request: MachineSpecRequest<Spec> & { readonly start: boolean },
): Promise<Machine> {
  const { spec, progress } = request;
  const at = placeOf(request);
  progress("waiting for the instance");
  let instance = await (request.start ? start(client, request) : settled(client, request));

  await finishLaunchDisks(client, at, instance, spec);
  if (spec.volumes?.length) {
    progress("attaching volumes");
    await ensureVolumes(client, at, instance, finishPlan(spec));
  }
  const elastic: string[] = [];
  for (const nic of spec.network_interfaces ?? [])
    elastic.push(...(await finishInterface(client, at, instance, nic)));
  if (spec.ssm_document) {
    progress(`associating ${spec.ssm_document}`);
    await ensureAssociation(client, at, instance.instanceId, spec.ssm_document);
  }

  // An elastic address displaces the one from the launch, which nobody must then try to log in to.
  if (elastic.length > 0 || spec.volumes?.length || spec.del_root_vol_on_destroy !== undefined) {
    instance = await watchInstance(client, request, "to show its addresses", ({ machine }) =>
      elastic.every((address) => machine.publicIps.includes(address)),
    );
  }
  return instance.machine;
}

async function finishLaunchDisks(client: Client, at: Place, instance: Observed, spec: Spec): Promise<void> {
  const { instanceId, rootDeviceName } = instance;
  const deleteRoot = spec.del_root_vol_on_destroy;
  if (
    rootDeviceName &&
    deleteRoot !== undefined &&
    volumeAt(instance, rootDeviceName)?.deleteOnTermination === !deleteRoot
  ) {
    await setDeleteOnTermination(client, at, instanceId, [rootDeviceName], deleteRoot);
  }
  await setDeleteOnTermination(client, at, instanceId, unaskedDevices(instance, spec), false);
  for (const { device, tag } of spec.block_device_mappings ?? []) {
    if (!tag) continue;
    const id = volumeAt(instance, device)?.volumeId;
    if (id) await ensureTags(client, at, id, tag);
    else client.context.log.warn(`${instance.machine.name} has no EBS volume at ${device} to tag`);
  }
}
