import type { Machine, MachineSpecRequest } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { disksOf, unaskedDevices } from "../../model/disks.ts";
import { current, placeOf } from "../../model/instances.ts";
import { ensureAssociation } from "../../model/ssm.ts";
import { ensureVolumes, finishPlan, setDeleteOnTermination, withVolumes } from "../../model/volumes.ts";
import { settled, start } from "./power.ts";
import { declaredDisks } from "./shared/compare/declared-disks.ts";
import type { Difference, Subject } from "./shared/compare/difference.ts";
import { diskDifferences, sameDevice } from "./shared/compare/disks.ts";
import { differences } from "./shared/compare/index.ts";
import { interfaceDifferences } from "./shared/compare/interfaces.ts";
import { inPlace, reconcile } from "./shared/compare/reconcile.ts";
import type { Spec } from "./spec.ts";

/** Each step looks before it writes, so a later run can pick up from anywhere. */
export async function finish(
  client: Client,
  request: MachineSpecRequest<Spec> & { readonly start: boolean },
): Promise<Machine> {
  const { spec, progress } = request;
  const at = placeOf(request);
  progress("waiting for the instance");
  let instance = await (request.start ? start(client, request) : settled(client, request));

  await setDeleteOnTermination(client, at, instance.instanceId, unaskedDevices(instance, spec), false);
  if (spec.volumes?.length) {
    progress("attaching volumes");
    await ensureVolumes(client, at, instance, finishPlan(spec));
    instance = await withVolumes(client, request, spec.volumes);
  }
  instance = await reconcile(client, request, (subject) => leftByLaunch(subject, spec), instance);
  if (spec.ssm_document) {
    progress(`associating ${spec.ssm_document}`);
    await ensureAssociation(client, at, instance.instanceId, spec.ssm_document);
  }
  return instance.machine;
}

/** The volumes that are not attached yet. */
export async function unfinished(client: Client, request: MachineSpecRequest<Spec>): Promise<string[]> {
  const attached = disksOf(await current(client, request));
  return declaredDisks({ volumes: request.spec.volumes })
    .filter((volume) => !attached.some((disk) => sameDevice(disk, volume)))
    .map(({ field }) => field);
}

/** An instance that is taken over had no launch of ours, so any of its settings may be left. */
async function leftByLaunch(subject: Subject, spec: Spec): Promise<Difference[]> {
  const found = spec.instance_id
    ? await differences(subject, spec)
    : [...(await diskDifferences(subject, spec)), ...(await interfaceDifferences(subject, spec))];
  // A disk of the launch that EC2 has yet to show must not be made a second time.
  const isLate = ({ field }: Difference): boolean =>
    !spec.instance_id && /^(block_device_mappings|volumes)\.[^.]+$/.test(field);
  return found.filter((one) => inPlace(one) && !isLate(one));
}
